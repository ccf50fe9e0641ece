"""`expand` for a framework's chat, where nothing that a user types may raise."""

import logging
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from rewright.api import Rewright
from rewright.programs.text.history import newest_that_fit, spoken
from rewright.signatures.common import Turn
from rewright.signatures.invalid import describe_invalid
from rewright.signatures.limits import MAX_REQUEST_BYTES

logger = logging.getLogger("rewright")

Said = Iterable[tuple[str, str]]
"""Each message's role and text."""
Found = TypeVar("Found")


class Standalone(NamedTuple):
    question: str
    queries: list[str]


def standalone(rewright: Rewright, question: str, said: Said) -> Standalone:
    try:
        result = rewright.expand(question, as_history(said))
    except ValidationError as error:
        return _as_it_came(question, error)
    return Standalone(result.rewritten, result.queries)


async def astandalone(rewright: Rewright, question: str, said: Said) -> Standalone:
    try:
        result = await rewright.aexpand(question, as_history(said))
    except ValidationError as error:
        return _as_it_came(question, error)
    return Standalone(result.rewritten, result.queries)


def in_turn(lists: Sequence[Sequence[Found]], key: Callable[[Found], Hashable]) -> list[Found]:
    """Each query's best result, then each one's second, and so on. What two queries found stands once."""
    if len(lists) == 1:
        return list(lists[0])
    merged: dict[Hashable, Found] = {}
    for rank in range(max(map(len, lists), default=0)):
        for found in (one[rank] for one in lists if rank < len(one)):
            merged.setdefault(key(found), found)
    return list(merged.values())


def as_history(said: Said) -> list[Turn]:
    """A chat's memory may outgrow a request, and only its end is shown to a model."""
    turns = [Turn.model_validate({"role": by, "content": text}) for by, text in said if by in ("user", "assistant")]
    return newest_that_fit(spoken(turns), MAX_REQUEST_BYTES // 2)


def _as_it_came(question: Any, error: ValidationError) -> Standalone:
    if not isinstance(question, str):
        raise error
    logger.warning("The question was not rewritten: %s", describe_invalid(error))
    return Standalone(question, [question])
