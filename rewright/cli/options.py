"""The flags and exit statuses that commands share."""

import argparse
from typing import TYPE_CHECKING

from rewright.runtime.errors import SetupError

if TYPE_CHECKING:
    from rewright.api import Rewright

EXIT_SETUP_FAULT = 1
EXIT_INVALID_INPUT = 2


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument(
        "--model",
        help="auto (default), fast, local, a name from `rewright models`, provider/NAME, a .gguf or a student's folder",
    )
    group.add_argument("--api-base", metavar="URL", help="a served model's address; its key goes in REWRIGHT_API_KEY")
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="for a whole request to a served model")
    group.add_argument("--artifact", metavar="PATH", help="an artifact, a folder of them, or none")
    parser.add_argument("-v", "--verbose", action="count", default=0, help="log each status; twice, the texts too")


def rewright_from(options: argparse.Namespace, task: str | None = None, *, cache: bool = True) -> "Rewright":
    from rewright.api import Rewright
    from rewright.runtime.artifacts import task_of

    if task and (own_task := task_of(options.artifact)) not in (None, task):
        raise SetupError(f"the artifact {options.artifact} does not fit {task}: it is for {own_task!r}")
    return Rewright(
        options.model, api_base=options.api_base, timeout=options.timeout, artifact=options.artifact, cache=cache
    )
