"""How the results of the reasoning tasks look at a terminal."""

import argparse
import re
import sys
from collections.abc import Iterator
from typing import Any

STYLES = ("notation", "block", "prose", "mermaid")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def add_style_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--style", "--format", type=str.lower, choices=STYLES, default=STYLES[0], help="how reasoning is shown"
    )


def printable(text: str) -> str:
    """A terminal would obey the control characters in a user's text."""
    return _CONTROL.sub("\ufffd", text)


def show_with_reasoning(result: Any, style: Any) -> None:
    """The reasoning goes to stderr, so that the result can be piped on."""
    from rewright.programs.notation.explanation import decisions_in, shown

    record = result.model_dump(exclude={"meta", "answer", "summary"})
    if decisions := [one for one in decisions_in(record) if one.reasoning]:
        print(printable(shown(decisions, style)), end="\n\n", file=sys.stderr)
    for line in _lines(result):
        print(printable(line), flush=True)


def _lines(result: Any) -> Iterator[str]:
    if hasattr(result, "answer"):
        yield result.answer
    elif hasattr(result, "additions"):
        yield from (f"add\t{one.text}\t{one.importance}" for one in result.additions)
        yield from (f"remove\t{note_id}" for note_id in result.removals)
        if result.summary:
            print(printable(result.summary), file=sys.stderr)
    elif hasattr(result, "relationships"):
        yield from (f"{one.source}\t{one.type}\t{one.target}\t{one.description}" for one in result.relationships)
    else:
        yield from (f"{one.name}\t{one.type}\t{one.description}" for one in result.entities)
