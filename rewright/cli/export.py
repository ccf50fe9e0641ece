"""`rewright data export TASK`: callers' corrections as labelled examples, or the results that were kept."""

import argparse
import sys
from pathlib import Path

from rewright.cli.options import add_store_options
from rewright.cli.run import as_line
from rewright.runtime.errors import SetupError
from rewright.runtime.tasks import TASKS

SUMMARY = "write the stored corrections as examples that `compile` reads"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--out", type=Path, metavar="FILE", help="a new JSONL file (default: stdout)")
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")
    parser.add_argument(
        "--results", action="store_true", help="write the kept results instead, as `explain` reads them"
    )
    add_store_options(parser, keeps=False)
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    from rewright.runtime.corrections import corrected_examples
    from rewright.runtime.memory import Memory
    from rewright.runtime.versioned import write_whole

    if options.out and options.out.exists() and not options.force:
        raise SetupError(f"{options.out} exists; name another file, or pass --force")
    store = Memory(options.store, keep=()).store()
    if store.database.is_sqlite and not Path(store.database.name).exists():
        raise SetupError(f"there is no store at {store.database.name}; name it with --store or REWRIGHT_STORE")
    kept = (
        {"id": row["result_id"], "request": row["request"], "result": row["result"]}
        for row in store.all_of("results", options.task)
    )
    written = 0

    def counted(record: dict[str, object]) -> str:
        nonlocal written
        written += 1
        return f"{as_line(record)}\n"

    lines = map(counted, kept if options.results else corrected_examples(store, options.task))
    if options.out:
        write_whole(options.out, lines)
    else:
        sys.stdout.writelines(lines)
    kind = "kept result(s)" if options.results else "example(s)"
    print(f"{written} {kind} of {options.task}, from {store.database.name}", file=sys.stderr)
    return 0
