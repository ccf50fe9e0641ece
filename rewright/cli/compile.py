"""`rewright compile TASK`: optimize a task against labelled examples, and write an artifact."""

import argparse
import json
import sys
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING

from rewright.cli.options import EXIT_WORSE, add_tracking_options, count, positive_number, use_tracking_uri
from rewright.optimize.compile.recipe import OPTIMIZERS, Recipe
from rewright.runtime.tasks import TASKS

if TYPE_CHECKING:
    from rewright.optimize.compile.job import Compiled

SUMMARY = "optimize a task against labelled examples, and write an artifact; run it again to resume"
_PASSED_ON = ("out", "model", "teacher", "start", "api_base", "teacher_api_base", "timeout", "force", "track", "trace")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    parser.add_argument(
        "--data", type=Path, metavar="FILE", help="JSONL, CSV, Parquet or a folder (default: our own set)"
    )
    parser.add_argument("--out", metavar="PATH", help="the artifact's file or folder (default: ./TASK.json)")
    parser.add_argument(
        "--from", dest="start", metavar="ARTIFACT", help="build on this, or none (default: the shipped one)"
    )
    parser.add_argument("--force", action="store_true", help="overwrite --out even with a worse artifact")
    parser.add_argument("--json", action="store_true", help="print the outcome as JSON")
    search = parser.add_argument_group("search")
    search.add_argument(
        "--optimizer", default=Recipe.optimizer, metavar="NAME", help=f"{', '.join(OPTIMIZERS)} (default: %(default)s)"
    )
    for name, meaning in (
        ("demos", "the most demos to add"),
        ("trials", "how many candidates a search tries"),
        ("sample", "the most validation examples to score each on"),
    ):
        search.add_argument(
            f"--{name}",
            type=count,
            default=getattr(Recipe, name),
            metavar="N",
            help=f"{meaning} (default: %(default)s)",
        )
    search.add_argument("--seed", type=int, default=Recipe.seed, metavar="N")
    search.add_argument(
        "--max-calls", type=count, metavar="N", help="stop after N model calls, and keep the best so far"
    )
    search.add_argument("--max-minutes", type=positive_number, metavar="N", help="the same, in minutes of model time")
    models = parser.add_argument_group("models")
    models.add_argument("--model", help="the model that the artifact is for (default: local)")
    models.add_argument("--api-base", metavar="URL", help="a served model's address; its key goes in REWRIGHT_API_KEY")
    models.add_argument("--teacher", metavar="MODEL", help="writes demos and instructions (default: the same model)")
    models.add_argument("--teacher-api-base", metavar="URL", help="its own address; key: REWRIGHT_TEACHER_API_KEY")
    models.add_argument("--timeout", type=float, metavar="SECONDS", help="for each call to a served model")
    tracking = add_tracking_options(parser)
    tracking.add_argument("--no-track", dest="track", action="store_false", help="record no run")
    tracking.add_argument("--register", metavar="NAME", help="register the artifact, to load it as models:/NAME/1")
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    from rewright.optimize.compile.job import compile_task

    use_tracking_uri(options)
    names = (*_PASSED_ON, "register", *(field.name for field in fields(Recipe)))
    compiled = compile_task(options.task, options.data, **{name: getattr(options, name) for name in names})
    print(json.dumps(asdict(compiled), indent=2, default=str) if options.json else _as_text(compiled))
    if compiled.refusal:
        print(f"rewright: {compiled.refusal}. To overwrite it, add --force", file=sys.stderr)
    return EXIT_WORSE if compiled.refusal else 0


def _as_text(compiled: "Compiled") -> str:
    about = compiled.provenance
    change = about["against_start"]
    lines = [f"{about['task']} on {about['model']}: quality on {about['validation_examples']} validation examples", ""]
    lines += [
        f"  {name:<14}{quality:.3f}{'  chosen' if name == about['chosen'] else ''}"
        for name, quality in about["candidates"].items()
    ]
    ending = f"{about['optimizer']} finished" if about["ended_by"] == "optimizer" else "The budget ended the search"
    lines += ["", f"{ending} after {about['model_calls']} model calls."]
    if about["chosen"] == "start":
        lines.append(f"Nothing beat the start ({about['start'] or 'none'}), so the artifact is a copy of that.")
        lines.append("For a gain, try another --optimizer or --seed, or add examples that the start gets wrong.")
    else:
        lines.append(f"Against the start, {change['improved']} example(s) improved and {change['broke']} broke.")
    lines.append(f"Wrote {compiled.path} ({compiled.artifact})")
    lines += [f"MLflow run: {compiled.run_id}"] if compiled.run_id else []
    lines += [] if compiled.refusal else [f"Use it with --artifact {compiled.uri or compiled.path}"]
    if TASKS[about["task"]].prefers_fast and not compiled.refusal:
        lines.append("With it, --model auto runs this task on the general model, which is slower than the fast one.")
    return "\n".join(lines)
