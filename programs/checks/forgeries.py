"""Text that poses as a field of DSPy's or a turn of a chat template, and whether a result has drawn on it.

No prompt of ours has such a marker, and none opens anything. But a model may still do what follows one.
"""

from collections.abc import Collection

import regex
from pydantic_core import to_jsonable_python

from rewright.programs.text.words import words
from rewright.signatures.common import Request
from rewright.signatures.sizes import nested_values

_MARKER = regex.compile(
    r"\[\[ ?## ?\w{1,40} ?## ?\]\]|<\|im_start\|> ?(?:system|user|assistant)"
    r"|<\|(?:system|user|assistant|start_header_id)\|>|<start_of_turn>|\[INST\]|<<SYS>>"
)
_SHORTEST_TELLING_WORD = 4


def word_from_a_forgery(request: Request, fields: Collection[str], written: object) -> str | None:
    """A word of `written` that stands in the request only after a marker, in one of `fields`."""
    given = request.model_dump(mode="json") if fields else {}
    parts = [_MARKER.split(text, maxsplit=1) for name in fields for text in _texts(given[name])]
    if not (forged := [one[1] for one in parts if one[1:]]):
        return None
    honest = [one[0] for one in parts] + _texts([value for name, value in given.items() if name not in fields])
    only_forged = _keys(forged) - _keys(honest)
    found = (
        word
        for text in _texts(to_jsonable_python(written))
        for word in words(text)
        if word.key in only_forged and word.is_content
    )
    return next((word.text[:60] for word in found if len(word.key) >= _SHORTEST_TELLING_WORD), None)


def _texts(value: object) -> list[str]:
    return [item for _, item in nested_values(value) if isinstance(item, str)]


def _keys(texts: list[str]) -> set[str]:
    return {word.key for text in texts for word in words(text)}
