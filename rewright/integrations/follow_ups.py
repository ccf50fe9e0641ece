"""`expand` for a framework's chat, where nothing that a user types may raise."""

import logging
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from rewright.api import Rewright
from rewright.programs.history import newest_that_fit, spoken
from rewright.signatures.common import Turn
from rewright.signatures.invalid import describe_invalid
from rewright.signatures.limits import MAX_REQUEST_BYTES

logger = logging.getLogger("rewright")

Said = Iterable[tuple[str, str]]
"""Each message's role and text."""


def standalone(rewright: Rewright, question: str, said: Said) -> str:
    try:
        return rewright.expand(question, as_history(said)).rewritten
    except ValidationError as error:
        return _as_it_came(question, error)


async def astandalone(rewright: Rewright, question: str, said: Said) -> str:
    try:
        return (await rewright.aexpand(question, as_history(said))).rewritten
    except ValidationError as error:
        return _as_it_came(question, error)


def as_history(said: Said) -> list[Turn]:
    """A chat's memory may outgrow a request, and only its end is shown to a model."""
    turns = [Turn.model_validate({"role": by, "content": text}) for by, text in said if by in ("user", "assistant")]
    return newest_that_fit(spoken(turns), MAX_REQUEST_BYTES // 2)


def _as_it_came(question: Any, error: ValidationError) -> str:
    if not isinstance(question, str):
        raise error
    logger.warning("The question was not rewritten: %s", describe_invalid(error))
    return question
