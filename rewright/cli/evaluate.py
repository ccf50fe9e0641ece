"""`rewright evaluate TASK`: scores on labelled examples."""

import argparse
import json
import random
from dataclasses import replace
from pathlib import Path
from typing import Any

from rewright.cli.options import add_model_options, count, rewright_from
from rewright.data.text import DataError
from rewright.runtime.tasks import TASKS

SUMMARY = "score a task on labelled examples, beside no rewrite"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--data", type=Path, metavar="FILE", help="JSONL, CSV or a public set (default: our own set)")
    parser.add_argument("--split", help="only the examples of this split, such as test (our own set: validation)")
    parser.add_argument("--limit", type=count, metavar="N", help="only the first N examples")
    parser.add_argument("--sample", type=count, metavar="N", help="only N examples, drawn at random with a fixed seed")
    parser.add_argument("--without", metavar="FIELD", help="withhold a field, such as context_packet, to see its worth")
    parser.add_argument("--thinking", choices=("auto", "always", "never"), help="for every example of a reasoning task")
    parser.add_argument("--results", type=Path, metavar="FILE", help="keep each result here, and resume from it")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_model_options(parser)
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    from rewright.optimize.evaluate import chosen_examples, evaluate

    task = TASKS[options.task]
    if options.without not in (None, *task.further_inputs):
        raise DataError(f"--without takes one of {', '.join(task.further_inputs)}")
    examples = chosen_examples(task, options.data, options.split)
    if options.thinking:
        if "thinking" not in task.further_inputs:
            raise DataError(f"{task.name} takes no --thinking")
        change = {"thinking": options.thinking}
        examples = [replace(one, request=one.request.model_copy(update=change)) for one in examples]
    if options.sample:
        random.Random(0).shuffle(examples)
    pipeline = rewright_from(options, task.name, cache=False).pipeline(task.name)
    report = evaluate(pipeline, examples[: options.sample][: options.limit], options.results, without=options.without)
    print(json.dumps(report, indent=2) if options.json else _as_text(report))
    return 0


def _as_text(report: dict[str, Any]) -> str:
    widths = {name: max(len(name), 5) + 2 for name in report["scores"]["rewright"]}
    is_rewriting = "thinking" not in TASKS[report["task"]].further_inputs
    standalone = f", {report['standalone_examples']} of them standalone"
    lines = [
        f"{report['task']} on {report['model']}, artifact {report['artifact'] or 'none'}: "
        f"{report['examples']} examples{standalone if is_rewriting else ''}",
        "",
        " " * 15 + "".join(name.rjust(width) for name, width in widths.items()),
    ]
    for system, scores in report["scores"].items():
        cells = (("-" if scores[name] is None else f"{scores[name]:.3f}").rjust(widths[name]) for name in widths)
        row = "empty result" if system == "no_rewrite" and not is_rewriting else system.replace("_", " ")
        lines.append(row.ljust(15) + "".join(cells))
    lines += [
        "",
        "Statuses: " + ", ".join(f"{count} {status}" for status, count in report["statuses"].items()),
        f"Skipped without a model call: {report['gate']['skipped']}, {report['gate']['wrongly_skipped']} wrongly",
    ]
    if len(report["models"]) > 1:
        lines.append("Answered by: " + ", ".join(f"{count} {name}" for name, count in report["models"].items()))
    if report["median_latency_ms"] is not None:
        lines.append(f"Median time with a model call: {report['median_latency_ms']:,.0f} ms")
    return "\n".join(lines)
