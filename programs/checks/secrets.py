"""Keeps a request's keys, tokens, passwords and card numbers from the model, and so out of a search engine."""

from collections.abc import Collection, Iterator
from typing import Any, Generic, TypeVar

import dspy
import regex
from pydantic import BaseModel

from rewright.programs.checks.secret_forms import AROUND_A_VALUE, secrets_in
from rewright.programs.text.history import ends_of, known_within_reach, spoken, within_reach
from rewright.signatures.common import Request, Turn

LEFT_OUT = "a key, password or card number was left out"
NOTHING_ELSE = "the question holds nothing to look up"
_TOKEN = regex.compile(r"\S+")
_SHORTEST_RECOGNISED = 6
"""A shorter secret, such as a PIN, is taken out only beside its label: elsewhere it may be any number."""
_UNSEEN = "…"
_GAP = "\uffff"
_GAP_AND_ITS_QUOTES = regex.compile(rf"""[ ]?(?:(["'`]|\*\*){_GAP}\1|[“‘(]{_GAP}[”’)]|{_GAP})(?!\w)|{_GAP}""")

Asked = TypeVar("Asked", bound=Request)


class Screen(Generic[Asked]):
    """`request` is the one given, with no secret in `fields`. One that stands in another of its fields is spared."""

    def __init__(self, request: Asked, fields: Collection[str]) -> None:
        given = {name: _within_sight(name, getattr(request, name)) for name in fields}
        self._spared = _values(text for name, value in request if name not in fields for text in _texts(value))
        self._known = _values(text for value in given.values() for text in _texts(value)) - self._spared
        self.request = request.model_copy(update=self.cleared(given)) if self._known else request

    def reply(self, reply: dspy.Prediction) -> None:
        """A model may also have a secret from a demo. What it was shown is none, whatever label it now follows."""
        written = {name: one for name, one in reply.items() if name != "logprobs" and isinstance(one, str | list)}
        if unknown := _values(_texts(list(written.values()))) - self._known:
            texts = _texts({name: _within_sight(name, value) for name, value in self.request})
            shown = "\n".join(map(ends_of, texts)).lower()
            self._spared |= {value for value in unknown if value.lower() in shown}
        for name, value in written.items():
            reply[name] = self.cleared(value)

    def cleared(self, value: Any) -> Any:
        if isinstance(value, Turn):
            return (
                value
                if value.content == _UNSEEN
                else value.model_copy(update={"content": self._without_secrets(value.content)})
            )
        if isinstance(value, BaseModel):
            return value.model_copy(update=self.cleared(dict(value)))
        if isinstance(value, dict):
            return {name: self.cleared(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.cleared(item) for item in value]
        if isinstance(value, int) and str(value) in self._known:
            return None
        return self._without_secrets(value) if isinstance(value, str) else value

    def _without_secrets(self, text: str) -> str:
        if text.strip() in self._known:
            return ""
        text = ends_of(text)
        spans = [(start, end) for start, end in secrets_in(text) if text[start:end] not in self._spared]
        for token in _TOKEN.finditer(text) if self._known else ():
            for value in (token[0], token[0].rstrip(".,;:?"), token[0].strip(AROUND_A_VALUE)):
                if len(value) >= _SHORTEST_RECOGNISED and value in self._known:
                    spans.append((start := token.start() + token[0].index(value), start + len(value)))
        if not spans:
            return text
        kept, place = [], 0
        for start, end in sorted(spans):
            kept += [text[place:start]] if start >= place else []
            place = max(place, end)
        return _GAP_AND_ITS_QUOTES.sub("", _GAP.join([*kept, text[place:]])).strip()


def noting_the_gap(outcome: dspy.Prediction) -> dspy.Prediction:
    """For a result that would have held a secret."""
    outcome.reason = LEFT_OUT if outcome.status in ("ok", "unchanged") else f"{outcome.reason}; {LEFT_OUT}"
    outcome.status = "repaired" if outcome.status in ("ok", "unchanged") else outcome.status
    return outcome


def _within_sight(field: str, value: Any) -> Any:
    """Searching all of a long history would take longer than the model. Earlier turns keep only their places."""
    if field == "known_answers":
        return known_within_reach(value)
    if field != "history":
        return value
    said = spoken(value)
    unseen = len(said) - len(within_reach(said))
    blank = {role: Turn.model_validate({"role": role, "content": _UNSEEN}) for role in ("user", "assistant")}
    return [*(blank[turn.role] for turn in said[:unseen]), *said[unseen:]]


def _values(texts: Iterator[str]) -> set[str]:
    """They are read as one, since a turn may answer the one before it with a password."""
    text = "\n".join(map(ends_of, texts))
    return {text[start:end] for start, end in secrets_in(text)}


def _texts(value: Any, label: str = "") -> Iterator[str]:
    """A field's name may be the label, as in a packet's `"password": ...`."""
    if isinstance(value, Turn):
        yield from {value.content} - {_UNSEEN}
    elif isinstance(value, BaseModel | dict):
        for name, item in dict(value).items():
            yield from _texts(item, f"{name}: ")
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, label)
    elif isinstance(value, str | int):
        yield f"{label}{value}"
