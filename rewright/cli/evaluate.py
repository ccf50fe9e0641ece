"""`rewright evaluate TASK`: scores on labelled examples, a comparison, a report and the gate."""

import argparse
import json
import sys
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from rewright.cli.options import (
    EXIT_WORSE,
    add_model_options,
    add_tracking_options,
    count,
    positive_number,
    rewright_from,
    use_tracking_uri,
)
from rewright.cli.scores import report_as_text
from rewright.data.formats.text import DataError
from rewright.runtime.tasks import TASKS, task_named

if TYPE_CHECKING:
    from rewright.evaluating import Evaluation, System

SUMMARY = "score a task on labelled examples, compare two systems, or gate on a baseline"
_PASSED_ON = ("split", "sample", "limit", "without", "thinking", "results", "corpus", "dense", "track", "trace")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS, nargs="?", help="--gate alone gates every task")
    parser.add_argument(
        "--data", type=Path, metavar="FILE", help="JSONL, CSV, Parquet or a folder (default: our own set)"
    )
    parser.add_argument("--split", help="only the examples of this split, such as test (our own set: validation)")
    parser.add_argument("--limit", type=count, metavar="N", help="only the first N examples")
    parser.add_argument("--sample", type=count, metavar="N", help="only N examples, drawn at random with a fixed seed")
    parser.add_argument("--without", metavar="FIELD", help="withhold a field, such as context_packet, to see its worth")
    parser.add_argument("--thinking", choices=("auto", "always", "never"), help="for every example of a reasoning task")
    parser.add_argument("--results", type=Path, metavar="FILE", help="keep each result here, and resume from it")
    parser.add_argument("--outputs", type=Path, metavar="FILE", help="score another system's saved outputs instead")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument(
        "--report", type=Path, metavar="FILE.html", help="also write it as a page, with plots and diffs"
    )
    add_model_options(parser, has_backup=False)
    finding = parser.add_argument_group("scoring expand by what its queries find")
    finding.add_argument("--corpus", type=Path, metavar="FILE", help="documents with an id and a text, for BM25")
    finding.add_argument("--dense", action="store_true", help="also search them with a dense retriever")
    paired = parser.add_argument_group("paired comparison")
    paired.add_argument("--against", metavar="ARTIFACT", help="another artifact, shipped, or none")
    paired.add_argument("--against-model", metavar="MODEL", help="another model")
    paired.add_argument("--against-outputs", type=Path, metavar="FILE", help="another system's saved outputs")
    gate = parser.add_argument_group("gate")
    gate.add_argument("--gate", action="store_true", help="exit 3 below the baseline, or if a hard rule is broken")
    gate.add_argument("--baseline", type=Path, metavar="FILE", help="gate on this one (default: the shipped one)")
    gate.add_argument("--save-baseline", type=Path, metavar="FILE", help="store these scores as a baseline")
    gate.add_argument("--slack", type=positive_number, default=0, metavar="N", help="examples that it lets go wrong")
    add_tracking_options(parser).add_argument("--track", action="store_true", help="record a run")
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    if options.against_outputs and (options.against or options.against_model):
        raise DataError("--against-outputs cannot go with --against or --against-model")
    if options.slack and not options.save_baseline:
        raise DataError("--slack goes with --save-baseline, which stores it")
    use_tracking_uri(options)
    tasks, reports = _tasks(options), []
    for task in tasks:
        evaluation = _evaluated(options, task)
        reports.append(evaluation.report)
        if not options.json:
            print(report_as_text(evaluation.report), end="\n" if task == tasks[-1] else "\n\n", flush=True)
        elif task == tasks[-1]:
            print(json.dumps(reports if len(tasks) > 1 else evaluation.report, indent=2))
        if options.report:
            evaluation.write_report(options.report)
            print(f"Wrote {options.report}", file=sys.stderr)
        if options.save_baseline and not evaluation.report.get("baseline", {}).get("failures"):
            evaluation.save_baseline(options.save_baseline, options.slack)
            print(f"Wrote {options.save_baseline}", file=sys.stderr)
    failures = [(one["task"], failure) for one in reports for failure in one.get("baseline", {}).get("failures", ())]
    for task, failure in failures:
        print(f"rewright: {task} fails the gate: {failure}", file=sys.stderr)
    return EXIT_WORSE if failures else 0


def _tasks(options: argparse.Namespace) -> list[str]:
    if options.task:
        return [options.task]
    if options.baseline:
        from rewright.optimize.evaluate.gate import read_baseline

        if (task := read_baseline(options.baseline).task) not in TASKS:
            raise DataError(f"{options.baseline} is for the task {task!r}, which is not installed")
        return [task]
    if not options.gate or options.data or options.outputs or options.report or options.save_baseline:
        raise DataError(f"name a task: {', '.join(TASKS)}")
    return [name for name, task in TASKS.items() if task.baseline]


def _evaluated(options: argparse.Namespace, task: str) -> "Evaluation":
    from rewright.evaluating import evaluate_task

    if options.gate and not (options.baseline or task_named(task).baseline):
        raise DataError(f"{task} has no baseline of its own; store one with --save-baseline, and give it as --baseline")
    against: System | None = options.against_outputs
    if options.against or options.against_model:
        artifact = str(files("rewright.artifacts")) if options.against == "shipped" else options.against
        other = {"artifact": artifact or options.artifact, "model": options.against_model or options.model}
        against = rewright_from(argparse.Namespace(**vars(options) | other), task, cache=False)
    return evaluate_task(
        task,
        options.data,
        system=options.outputs or rewright_from(options, options.task, cache=False),
        against=against,
        baseline=options.baseline or (TASKS[task].baseline if options.gate else None),
        **{name: getattr(options, name) for name in _PASSED_ON},
    )
