"""The flags and exit statuses that commands share."""

import argparse
import math
import os
from typing import TYPE_CHECKING, Any

from rewright.runtime.errors import SetupError

if TYPE_CHECKING:
    from rewright.api import Rewright

EXIT_SETUP_FAULT = 1
EXIT_INVALID_INPUT = 2
EXIT_WORSE = 3
_SETTINGS = ("model", "api_base", "timeout", "artifact", "store", "keep", "backup_model", "backup_api_base")


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)


def positive_number(text: str) -> float:
    if not (math.isfinite(float(text)) and float(text) > 0):
        raise argparse.ArgumentTypeError("must be a number above 0")
    return float(text)


def seconds(text: str) -> float:
    return 0 if text == "0" else positive_number(text)


def add_ray_options(parser: argparse.ArgumentParser, copies_flag: str) -> None:
    group = parser.add_argument_group("Ray")
    group.add_argument(
        "--ray", nargs="?", const="", metavar="ADDRESS", help="use this Ray cluster; with no address, start one here"
    )
    group.add_argument(copies_flag, type=count, metavar="N", help="each has a model (default: as many as have cores)")


def add_tracking_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group("MLflow")
    group.add_argument("--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, or else ./mlflow.db")
    group.add_argument("--trace", action="store_true", help="add each request's prompts and replies to the run")
    return group


def use_tracking_uri(options: argparse.Namespace) -> None:
    if options.tracking_uri:
        os.environ["MLFLOW_TRACKING_URI"] = options.tracking_uri


def add_model_options(parser: argparse.ArgumentParser, *, has_backup: bool = True) -> None:
    group = parser.add_argument_group("model")
    group.add_argument(
        "--model",
        help="auto (default), fast, local, a name from `rewright models`, provider/NAME, a .gguf or a model's folder",
    )
    group.add_argument("--api-base", metavar="URL", help="a served model's address; its key goes in REWRIGHT_API_KEY")
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="for a whole request (30 on a served model)")
    if has_backup:
        group.add_argument("--backup-model", metavar="MODEL", help="takes over a request that the first model fails")
        group.add_argument("--backup-api-base", metavar="URL", help="its address; its key: REWRIGHT_BACKUP_API_KEY")
    group.add_argument("--artifact", metavar="PATH", help="an artifact, a folder of them, models:/NAME/1, or none")
    parser.add_argument("-v", "--verbose", action="count", default=0, help="log each status; twice, the texts too")


def add_store_options(parser: argparse.ArgumentParser, *, keeps: bool = True) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group("conversation store")
    group.add_argument("--store", metavar="FILE|URL", help="a SQLite file or a postgresql:// URL (REWRIGHT_STORE)")
    if keeps:
        group.add_argument("--keep", metavar="KINDS", help="results to keep there: pairs, reasoning (default: none)")
    return group


def settings_from(options: argparse.Namespace) -> dict[str, Any]:
    """`Rewright`'s arguments."""
    return {name: getattr(options, name, None) for name in _SETTINGS}


def rewright_from(
    options: argparse.Namespace, task: str | None = None, *, cache: bool = True, loads: bool = True
) -> "Rewright":
    from rewright.api import Rewright
    from rewright.runtime.artifacts import task_of
    from rewright.runtime.registry import fetched

    with fetched(options.artifact) as artifact:
        if task and (own_task := task_of(artifact)) not in (None, task):
            raise SetupError(f"the artifact {options.artifact} does not fit {task}: it is for {own_task!r}")
        chosen = settings_from(options)
        chosen["artifact"] = artifact
        rewright = Rewright(**chosen, cache=cache)
    # A command that gave up on a model while it loads would end, and never get further.
    if loads and task and (pipeline := rewright.pipeline(task)).model.timeout:
        pipeline.warm_up(with_standby=False)
    return rewright
