"""`rewright run TASK`: a file of requests in, their results out."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rewright.cli.options import (
    EXIT_INVALID_INPUT,
    EXIT_SETUP_FAULT,
    add_model_options,
    add_ray_options,
    add_store_options,
    count,
    rewright_from,
    seconds,
    settings_from,
)
from rewright.data.formats.text import DataError, json_line
from rewright.runtime.errors import SetupError
from rewright.runtime.tasks import TASKS

if TYPE_CHECKING:
    from rewright.batch.answers import Job
    from rewright.data.requests import Row

SUMMARY = "give a result for each request in a file or on stdin; with --out, run it again to resume"
LARGEST_BATCH = 256
WAIT_SECONDS = 300


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    parser.add_argument(
        "file", nargs="?", default="-", help="the requests: JSON Lines, a JSON array, CSV or Parquet; - for stdin"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="write to a .jsonl, .csv or .parquet file; run again, it resumes"
    )
    parser.add_argument(
        "--batch", type=count, metavar="N", help="requests at once (default: 16 on a fast model, else 1)"
    )
    parser.add_argument(
        "--wait",
        type=seconds,
        metavar="SECONDS",
        help=f"for a served model that is down, and then stop (default with --out: {WAIT_SECONDS}); 0 falls back",
    )
    add_ray_options(parser, "--workers")
    add_store_options(parser)
    add_model_options(parser)
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    from rewright.batch.output import Output
    from rewright.batch.tally import Tally
    from rewright.data.formats.parquet import is_parquet, require_pyarrow
    from rewright.data.requests import read_requests

    if (options.batch or 1) > LARGEST_BATCH:
        raise DataError(f"--batch may be at most {LARGEST_BATCH}")
    if options.ray and options.file == "-" and (Path(options.ray).exists() or options.ray == "-"):
        options.file, options.ray = options.ray, ""  # As in `--ray requests.jsonl`.
    if options.workers and options.ray is None:
        raise DataError("--workers needs --ray; on one machine, --batch works on several requests at once")
    if options.out and is_parquet(options.out):
        require_pyarrow()
    task = TASKS[options.task]
    # The reading thread may still wait for a line at exit. Python would abort if it held the lock of stdin's buffer.
    source = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer) if options.file == "-" else Path(options.file)
    rows = read_requests(source, task.program_type.request_type, task.text_field)
    tally, sources = Tally(), [source if isinstance(source, Path) else None]
    output, stdout = Output(options.out, task, sources, tally) if options.out else None, sys.stdout
    status, remarks = 0, []
    try:
        with ExitStack() as stack:
            job, answering = _answering(options, stack)
            for row, answer in answering(job, stack.enter_context(output.resumed(rows)) if output else rows):
                if output:
                    output.add(row, answer)
                else:
                    print(json_line(answer), file=stdout, flush=True)
                tally.add(row, answer, is_redone=False)
            if output:
                for row, answer in answering(replace(job, is_redoing=True), output.rows_to_redo()):
                    output.add(row, answer)
                    tally.add(row, answer, is_redone=True)
    except SetupError as error:
        status, remarks = EXIT_SETUP_FAULT, [f"rewright: {error}"]
    if output and tally.has_invalid_rows:
        remarks += [f"rewright: some requests were invalid; see `error` in their rows of {options.out}"]
    sys.stderr.writelines(f"{line}\n" for line in [*remarks, *tally.summary(can_resume=bool(output))])
    return status or (EXIT_INVALID_INPUT if tally.has_invalid_rows else EXIT_SETUP_FAULT if tally.has_failed else 0)


def _answering(
    options: argparse.Namespace, stack: ExitStack
) -> "tuple[Job, Callable[[Job, Iterator[Row]], Iterator[tuple[Row, dict[str, Any]]]]]":
    """Faults of set-up are raised here, before the output is touched."""
    from rewright.batch.answers import Job, answers

    rewright = rewright_from(options, options.task, loads=options.ray is None)
    pipeline = rewright.pipeline(options.task)
    pipeline.require_cover()
    wait = options.wait if options.wait is not None else WAIT_SECONDS if options.out else 0
    job = Job(options.task, options.batch or pipeline.model.batch, wait)
    if options.ray is None:
        return job, partial(answers, rewright)
    from rewright.cluster.batches import answers_on_ray
    from rewright.cluster.connection import connected
    from rewright.cluster.workers import WorkerSettings

    stack.enter_context(connected(options.ray))
    return job, partial(answers_on_ray, WorkerSettings.like(settings_from(options), pipeline.model), options.workers)
