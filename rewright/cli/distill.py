"""`rewright distill`: train a small model, and export it for `--model`."""

import argparse
import json
from dataclasses import fields
from pathlib import Path

from rewright.cli.options import count, positive_number
from rewright.data.formats.text import DataError
from rewright.optimize.distill.recipe import TASKS_TO_DISTILL, Recipe

SUMMARY = "train a small, fast model on examples; run it again to resume"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"any of {', '.join(TASKS_TO_DISTILL)} (default: all)")
    parser.add_argument("--out", type=Path, default=Path("student"), metavar="FOLDER", help="default: ./student")
    parser.add_argument("--data", action="append", default=[], metavar="[TASK=]FILE", help="more examples; may repeat")
    parser.add_argument("--only-data", action="store_true", help="leave out the shipped examples")
    parser.add_argument("--teacher", metavar="MODEL", help="answers the examples that have no full reply")
    parser.add_argument("--api-base", metavar="URL", help="a served teacher's address")
    parser.add_argument(
        "--student", dest="base", default=Recipe.base, metavar="NAME", help="flan-t5-base (default) or flan-t5-small"
    )
    parser.add_argument("--from", dest="start", metavar="MODEL", help="go on training this one: fast, or a folder")
    parser.add_argument("--epochs", type=count, default=Recipe.epochs, metavar="N")
    parser.add_argument("--lessons", dest="most_examples", type=count, metavar="N", help="train on only N examples")
    parser.add_argument("--rank", type=count, default=Recipe.rank, metavar="N", help="the adapter's rank")
    parser.add_argument("--learning-rate", type=positive_number, default=Recipe.learning_rate, metavar="RATE")
    parser.add_argument("--batch-tokens", type=count, default=Recipe.batch_tokens, metavar="N", help="per step")
    parser.add_argument("--seed", type=int, default=Recipe.seed, metavar="N")
    parser.add_argument("--json", action="store_true", help="print the fast model's record as JSON")
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    tasks = list(dict.fromkeys(options.tasks or TASKS_TO_DISTILL))
    if unknown := [task for task in tasks if task not in TASKS_TO_DISTILL]:
        raise DataError(f"cannot distil {unknown[0]!r}; the tasks are {', '.join(TASKS_TO_DISTILL)}")
    own = [_task_and_file(given, tasks) for given in options.data]

    if options.only_data and (bare := set(tasks) - {task for task, _ in own}):
        raise DataError(f"--only-data needs --data for each task, and {min(bare)} has none")

    from rewright.api import Rewright
    from rewright.optimize.distill.job import Distillation, files_for
    from rewright.runtime.backends.onnx.folder import SHIPPED_NAME, FastModel

    recipe = Recipe(**{field.name: getattr(options, field.name) for field in fields(Recipe)})
    teacher = Rewright(options.teacher, api_base=options.api_base).pipeline if options.teacher else None
    start = None
    if options.start:
        start = FastModel.shipped() if options.start == SHIPPED_NAME else FastModel.read(Path(options.start))
    files = files_for(tasks, own, shipped=not options.only_data)
    trained = Distillation(files, options.out, recipe, teacher=teacher, start=start).run()
    if options.json:
        print(trained.card.model_dump_json(indent=2))
        return 0
    for task, scores in trained.card.provenance["validation"].items():
        print(f"{task}, on its validation split: {json.dumps(scores)}")
    print(f"Use it with --model {options.out}")
    return 0


def _task_and_file(given: str, tasks: list[str]) -> tuple[str, Path]:
    task, _, file = given.partition("=")
    if task in tasks and file:
        return task, Path(file)
    if len(tasks) > 1:
        raise DataError(f"--data {given}: say which of {', '.join(tasks)} it is for, as in {tasks[0]}=FILE")
    return tasks[0], Path(given)
