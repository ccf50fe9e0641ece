"""Where a statement's text ends, and how any text is written so that it ends in the right place."""

import re

LABEL = r"[FC][0-9]{1,6}"
_LEAP = r"(?:\.\.\.|…)"
CITED = rf"{LABEL}(?=[ \t\r]*+(?:[,;>\n]|{_LEAP}|\Z))"
_DEFINED_NEXT = rf"(?=[ \t]*+{LABEL}:)"
# A sign is a mark only where it stands as one, so "1,200", "List<int>", "a -> b" and "wait..." are plain text.
_MARK = (
    rf"\n|\Z|,(?=\s*+(?:{LABEL}:|{CITED}))|;(?=\s|\Z|{LABEL}:|{CITED})"
    rf"|(?<=\s)(?:>|{_LEAP})(?=\s|\Z)|(?:(?<![-=])>|{_LEAP}){_DEFINED_NEXT}"
)
_NEXT_FACT = rf"\n|\Z|[,;]{_DEFINED_NEXT}"
_CODE = r"(?P<code>`[^`\n]*+`)"
_IN_A_CHAIN, _IN_A_LIST = re.compile(f"{_CODE}|{_MARK}"), re.compile(f"{_CODE}|{_NEXT_FACT}")
_QUOTED = re.compile(rf'"((?:[^"\\\n]|\\.)*+)"[ \t\r]*+(?=[;>]|{_LEAP}|{_MARK})')
_ESCAPED = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}
_ESCAPING = str.maketrans(_ESCAPED)
_UNESCAPED = {written: meant for meant, written in _ESCAPED.items()}


def read_statement(text: str, start: int, *, in_a_list: bool = False) -> tuple[str, int]:
    """The statement at `start`, and its end. Nothing is inferred in a list of facts, so `>` is text there."""
    if found := _QUOTED.match(text, start):
        return re.sub(r"\\.", lambda escape: _UNESCAPED.get(escape[0], escape[0]), found[1]), found.end()
    marks = (_IN_A_LIST if in_a_list else _IN_A_CHAIN).finditer(text, start)
    end = next(mark.start() for mark in marks if not mark["code"])
    return text[start:end].strip(), end


def escaped(text: str) -> str:
    return text.translate(_ESCAPING)


def written(text: str) -> str:
    """The text itself where that reads back the same, and otherwise in quotes."""
    is_plain = not text.startswith('"') and not text.endswith(",") and text.count("`") % 2 == 0 and "\r" not in text
    survives = is_plain and read_statement(f" {text} > C1: more", 1) == (text, len(text) + 2)
    return text if survives else f'"{escaped(text)}"'
