"""`rewright explain [FILE]`: the reasoning in saved results, as notation, prose or a graph."""

import argparse
import sys
from collections.abc import Iterator
from typing import Any

from rewright.cli.options import EXIT_INVALID_INPUT
from rewright.cli.reasoning import add_style_flag, printable
from rewright.data.formats.text import DataError, json_records, open_file, parse_json, read_text
from rewright.signatures.limits import MOST_EXAMPLE_FILE_CHARACTERS

SUMMARY = "show the reasoning in saved results, as notation, prose or a graph"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", help="results as JSON, or one chain; - or nothing for stdin")
    parser.add_argument("--id", help="only the result with this id")
    add_style_flag(parser)
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    from rewright.programs.notation.explanation import Decision, decision, decisions_in, shown

    name = "stdin" if options.file == "-" else options.file
    with sys.stdin.buffer if options.file == "-" else open_file(options.file) as file:
        text = read_text(file, name, MOST_EXAMPLE_FILE_CHARACTERS)
    if not text.strip():
        raise DataError(f"{name} holds no results")
    holds_json = any(line.lstrip().startswith(("{", "[")) for line in text.lstrip().split("\n", 3)[:3])
    decisions = [] if holds_json or options.id else [decision("", text)]
    for place, record in _records(text, name) if holds_json else ():
        if not isinstance(record, dict):
            fault = record if isinstance(record, DataError) else "not a JSON object"
            decisions.append(Decision(place, remark=str(fault), is_faulty=True))
        elif options.id in (None, str(record.get("id"))):
            decisions += decisions_in(record, str(record.get("id", place)))
    if not decisions:
        raise DataError(f"{name} holds no results" + (f" with the id {options.id!r}" if options.id else ""))
    print(printable(shown(decisions, options.style)))
    faults = [one for one in decisions if one.is_faulty]
    if faults:
        first = ": ".join(filter(None, [name, faults[0].title, faults[0].remark.partition("\n")[0]]))
        more = f"; and {len(faults) - 1} more" if len(faults) > 1 else ""
        print(printable(f"rewright: {first}{more}"), file=sys.stderr)
    return EXIT_INVALID_INPUT if faults else 0


def _records(text: str, name: str) -> Iterator[tuple[str, Any]]:
    """A line that was cut short costs only itself."""
    try:
        whole = json_records(text, name)
    except DataError:
        if text.lstrip().startswith("["):
            raise
    else:
        yield from ((f"result {number}", record) for number, (_, record) in enumerate(whole, 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield f"line {number}", parse_json(line)
        except DataError as error:
            yield f"line {number}", error
