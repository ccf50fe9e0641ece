"""The `rewright` command. Anything heavy is imported inside a command, so that `--help` is quick."""

import argparse
import io
import logging
import os
import re
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version

from rewright.cli import bench, compile, data, distill, evaluate, explain, models, run, serve, task
from rewright.cli.options import EXIT_INVALID_INPUT, EXIT_SETUP_FAULT
from rewright.data.formats.text import DataError
from rewright.runtime.errors import SetupError, StoreError
from rewright.runtime.tasks import TASKS


def console() -> int:
    # Python would hold Ctrl-C back until the model's native code returns, which can take minutes.
    # Nothing is lost by stopping at once: downloads resume, and files are written atomically or line by line.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return main()


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        options = _parsed(arguments)
        _log_to_stderr(getattr(options, "verbose", 0))
        status: int = options.handle(options)
        sys.stdout.flush()
    except (DataError, SetupError, StoreError) as error:
        print(f"rewright: {error}", file=sys.stderr)
        return EXIT_INVALID_INPUT if isinstance(error, DataError) else EXIT_SETUP_FAULT
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain once more when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status


def _parsed(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Before Python 3.12, argparse loses an optional FILE that stands after a flag."""
    parser = _parser(sys.argv[1:] if arguments is None else arguments)
    options, rest = parser.parse_known_args(arguments)
    if options.handle is run.handle and options.file == "-" and len(rest) == 1 and not re.match("-.", rest[0]):
        options.file = rest.pop()
    return parser.parse_args(arguments) if rest else options


def _parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    """Only the task that is named gets its flags, since finding them may import its module."""
    parser = argparse.ArgumentParser(
        prog="rewright", description="Turn what a person typed into what a search engine, database or agent needs."
    )
    parser.add_argument("--version", action="version", version=f"rewright {version('rewright')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for row in TASKS.values():
        of_task = commands.add_parser(row.name, help=row.summary.replace("%", "%%"), description=row.summary)
        if row.name in arguments[:1]:
            task.add_arguments(of_task, row)
    for command in (run, serve, explain, data, compile, evaluate, distill, bench, models):
        name = command.__name__.rpartition(".")[2]
        command.add_arguments(commands.add_parser(name, help=command.SUMMARY, description=command.SUMMARY))
    return parser


def _log_to_stderr(verbosity: int) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rewright").setLevel((logging.WARNING, logging.INFO, logging.DEBUG)[min(verbosity, 2)])
