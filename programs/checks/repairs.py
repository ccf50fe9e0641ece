"""Find the rewrite inside a reply that has more than was asked for. Repair only ever takes away."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import regex

MOST_LINES = 20
MOST_PIECES_PER_LINE = 12

_LIST_MARK = regex.compile(r"^\s*(?:[-*•>#]+|\d{1,2}[.)])\s+")
_WRAPPING = " \t\"'“”‘’«»„*_`"
QUOTED = regex.compile(r"[\"“«]([^\"“”«»]+)[\"”»]")
_EMPHASIS = regex.compile(
    r"(?<![\p{Latin}\d*_`/])(?P<mark>\*{1,3}|__?|`)(?P<words>[^\s*_`][^\n`]{0,200}?(?<![\s*_]))(?P=mark)(?![\p{Latin}\d*_`])"
)
_AFTER_SENTENCE = regex.compile(r"(?<=[?!]|\p{Ll}{3}\.)\s+|(?<=[。！？])")
_NOT_IN_CODE = r"(?:(?m:^[ \t]*+```).*?\n[ \t]*+```|`[^`\n]*+`)(*SKIP)(*FAIL)"
# After a word and a space, or after a quote, the tag is being spoken of.
_THOUGHT = regex.compile(rf"""(?s){_NOT_IN_CODE}|<think>(?<!(?:[^\s:] |["'“(])<think>).*?(?:</think>|\Z)""")
_END_OF_A_THOUGHT = regex.compile(rf"(?s){_NOT_IN_CODE}|(?m:^)</think>")


def unwrap(reply: str, passes: Callable[[str], bool]) -> str | None:
    """The one piece of `reply` that `passes`. If several do, the model gave a choice, and none is picked."""
    lines = [line for line in without_thinking(reply).splitlines() if line.strip()]
    found = set()
    for line in lines[:MOST_LINES]:
        pieces = dict.fromkeys(islice(_pieces(line), MOST_PIECES_PER_LINE))
        if piece := next(filter(passes, pieces), None):
            found.add(piece)
    return found.pop() if len(found) == 1 else None


def without_emphasis(text: str, question: str, context: Sequence[str]) -> str:
    """Without the Markdown that a model puts around words. Marks that the user typed stay, and so does code."""

    def plain(found: "regex.Match[str]") -> str:
        may_be_code = found["mark"][0] != "*" and any(found[0] in line for line in context)
        return found[0] if may_be_code or found[0] in question else found["words"]

    return _EMPHASIS.sub(plain, _EMPHASIS.sub(plain, text))  # One kind may stand inside another.


def without_thinking(reply: str) -> str:
    return reply.rpartition("</think>")[2].partition("<think>")[0]


def well_formed(text: str) -> str:
    """Without lone surrogates, which JSON can spell and UTF-8 cannot."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def without_thoughts(reply: str) -> str:
    """A reply of several fields without the model's thinking, closed or not. Tags in code or in a sentence stay."""
    if "think>" not in reply:
        return reply
    # Some servers put the opening tag in the prompt, so the reply has only the closing one.
    return _END_OF_A_THOUGHT.split(_THOUGHT.sub("", reply), maxsplit=1)[-1]


def _pieces(line: str) -> Iterator[str]:
    """The parts of a line that might be the rewrite, the largest first."""
    line = _LIST_MARK.sub("", line)
    body = line.partition(": ")[2] or line
    for piece in (line, body, *QUOTED.findall(body), *_AFTER_SENTENCE.split(body)):
        yield piece.strip(_WRAPPING)


def bare_line(line: str) -> str:
    """A line without its list mark, and without the quotes or emphasis around it."""
    line = _LIST_MARK.sub("", line).strip()
    inside = line.strip(_WRAPPING)
    return line if line[:1] not in _WRAPPING or '"' in inside else inside
