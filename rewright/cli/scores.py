"""An evaluation's report, as text."""

from typing import Any

from rewright.runtime.tasks import TASKS

WORST_SLICES_SHOWN = 8


def report_as_text(report: dict[str, Any]) -> str:
    is_rewriting = not TASKS[report["task"]].is_reasoning
    standalone = f", {report['standalone_examples']} of them standalone"
    title = (
        f"{report['task']} on {report['model']}, artifact {report['artifact'] or 'none'}: "
        f"{report['examples']} examples{standalone if is_rewriting else ''}"
    )
    parts = [[title], _scores(report, is_rewriting), _slices(report), _comparison(report), _counts(report)]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _scores(report: dict[str, Any], is_rewriting: bool) -> list[str]:
    main = next(iter(report["scores"]))
    widths = {name: max(len(name), 9) + 2 for name in report["scores"][main]}

    def row(title: str, cells: dict[str, str]) -> str:
        return title.ljust(15) + "".join(cells[name].rjust(width) for name, width in widths.items())

    lines = [row("", {name: name for name in widths})]
    for system, scores in report["scores"].items():
        title = "empty result" if system == "no_rewrite" and not is_rewriting else system.replace("_", " ")
        lines.append(row(title, {name: "-" if score is None else f"{score:.3f}" for name, score in scores.items()}))
        if system == main:
            lines.append(row("  95% interval", {name: _span(ends) for name, ends in report["intervals"][main].items()}))
    return lines


def _span(ends: list[float] | None) -> str:
    return f"{ends[0]:.2f}-{ends[1]:.2f}" if ends else "-"


def _slices(report: dict[str, Any]) -> list[str]:
    worst = sorted(report["slices"].items(), key=lambda one: one[1]["quality"])[:WORST_SLICES_SHOWN]
    width = max((len(name) for name, _ in worst), default=0)
    lines = [
        f"  {name:<{width}}  {scores['quality']:.3f}  {_span(report['slice_intervals'][name]['quality']):>9}"
        f"  of {scores['examples']}"
        for name, scores in worst
    ]
    more = f" ({len(worst)} of {len(report['slices'])}; --json and --report have all)"
    return (
        [f"Quality by slice, the worst first{more if len(worst) < len(report['slices']) else ''}:", *lines]
        if lines
        else []
    )


def _comparison(report: dict[str, Any]) -> list[str]:
    if not (found := report.get("comparison")):
        return []
    width = max(map(len, found["scores"]))
    lines = [f"Against {found['against']}: {found['improved']} improved, {found['broke']} broke"]
    for name, one in found["scores"].items():
        ends = "{:+.3f} to {:+.3f}".format(*one["interval"]) if one["interval"] else ""
        lines.append(f"  {name:<{width}}  {one['difference']:+.3f}  {ends:<16}  {one['verdict']}".rstrip())
    return lines


def _counts(report: dict[str, Any]) -> list[str]:
    lines = ["Statuses: " + ", ".join(f"{count} {status}" for status, count in report["statuses"].items())]
    if "rewright" in report["scores"]:
        skipped = report["gate"]
        lines.append(f"Skipped without a model call: {skipped['skipped']}, {skipped['wrongly_skipped']} wrongly")
    if len(report["models"]) > 1:
        lines.append("Answered by: " + ", ".join(f"{count} {name}" for name, count in report["models"].items()))
    if report["median_latency_ms"] is not None:
        lines.append(f"Median time with a model call: {report['median_latency_ms']:,.0f} ms")
    if "run_id" in report:
        lines.append(f"MLflow run: {report['run_id']}")
    if "baseline" in report:
        lines.append(f"Gate: {'FAILED' if report['baseline']['failures'] else 'passed'}")
    return lines
