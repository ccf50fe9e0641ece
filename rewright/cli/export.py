"""`rewright data export TASK`: callers' corrections as labelled examples, or the results that were kept."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rewright.cli.options import add_store_options
from rewright.data.formats.text import json_line
from rewright.runtime.errors import SetupError
from rewright.runtime.tasks import TASKS

SUMMARY = "write the stored corrections as examples that `compile` reads"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--out", type=Path, metavar="FILE", help="a new .jsonl or .csv file (default: stdout)")
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")
    parser.add_argument(
        "--results", action="store_true", help="write the kept results instead, as `explain` reads them"
    )
    add_store_options(parser, keeps=False)
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    from rewright.data.formats.tables import csv_lines
    from rewright.runtime.corrections import corrected_examples
    from rewright.runtime.files import write_whole
    from rewright.runtime.memory import Memory

    if options.out and options.out.exists() and not options.force:
        raise SetupError(f"{options.out} exists; name another file, or pass --force")
    store = Memory(options.store, keep=()).store()
    if store.database.is_sqlite and not Path(store.database.name).exists():
        raise SetupError(f"there is no store at {store.database.name}; name it with --store or REWRIGHT_STORE")

    def records() -> Iterator[dict[str, Any]]:
        if not options.results:
            return corrected_examples(store, options.task)
        kept = store.all_of("results", options.task)
        return ({"id": row["result_id"], "request": row["request"], "result": row["result"]} for row in kept)

    written = 0

    def counted() -> Iterator[dict[str, Any]]:
        nonlocal written
        for record in records():
            written += 1
            yield record

    if options.out and options.out.suffix.lower() == ".csv":
        lines = csv_lines(list(dict.fromkeys(name for record in records() for name in record)), counted())
    else:
        lines = (f"{json_line(record)}\n" for record in counted())
    if options.out:
        write_whole(options.out, lines, [Path(store.database.name) if store.database.is_sqlite else None])
    else:
        sys.stdout.writelines(lines)
    kind = "kept result(s)" if options.results else "example(s)"
    print(f"{written} {kind} of {options.task}, from {store.database.name}", file=sys.stderr)
    return 0
