"""How reasoning looks at a terminal."""

import argparse
import re
import sys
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


def show_reasoning(result: Any, style: Any) -> None:
    """The reasoning goes to stderr, so that the result can be piped on."""
    from rewright.programs.notation.explanation import decisions_in, shown

    record = result.model_dump(exclude={"meta", "answer", "summary"})
    if decisions := [one for one in decisions_in(record) if one.reasoning]:
        print(printable(shown(decisions, style)), end="\n\n", file=sys.stderr)
