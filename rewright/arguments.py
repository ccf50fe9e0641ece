"""The typed arguments of each task's method, as the request's fields. The method and its async twin share them."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from datetime import date
from inspect import Signature, signature
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from rewright.data.cases import packet_from_case
from rewright.signatures.common import Messages, Result
from rewright.signatures.domain import DomainProfile
from rewright.signatures.entities import Entity
from rewright.signatures.notes import Note
from rewright.signatures.plan import ContextPacket
from rewright.signatures.reasoning import Thinking
from rewright.signatures.search import Persona, Specificity

Fields = dict[str, Any]
Given = ParamSpec("Given")
Made = TypeVar("Made", bound=Result)


def methods(
    request: Callable[Given, Fields], result_type: type[Made]
) -> tuple[Callable[Concatenate[Any, Given], Made], Callable[Concatenate[Any, Given], Coroutine[Any, Any, Made]]]:
    def run(self: Any, /, *given: Given.args, **named: Given.kwargs) -> Made:
        return cast(Made, self.run(request.__name__, request(*given, **named)))

    async def arun(self: Any, /, *given: Given.args, **named: Given.kwargs) -> Made:
        return cast(Made, await self.arun(request.__name__, request(*given, **named)))

    parameters = [signature(run).parameters["self"], *signature(request).parameters.values()]
    for prefix, method in (("", run), ("a", arun)):
        method.__name__, method.__doc__ = prefix + request.__name__, request.__doc__
        vars(method)["__signature__"] = Signature(parameters, return_annotation=result_type)
    return run, arun


def _fields(arguments: Fields, *left_out: str) -> Fields:
    """An unknown argument is passed on, so that the request names it in a `ValidationError`."""
    known = {name: value for name, value in arguments.items() if name not in ("unknown", *left_out)}
    return {**known, **arguments["unknown"]}


def expand(
    question: str,
    history: Messages | None = None,
    *,
    known_answers: Sequence[str] | None = None,
    domain: str | Path | Mapping[str, Any] | DomainProfile | None = None,
    today: date | str | None = None,
    user_id: str | int | None = None,
    session_id: str | int | None = None,
    **unknown: Any,
) -> Fields:
    """Make a follow-up question standalone. Search with `queries`, and keep `original` for the answer.

    Raises:
        ValidationError: If a field is invalid or unknown. A model's failure is never raised: see `meta.status`.
    """
    return _fields(locals())


def search(
    question: str,
    persona: Mapping[str, str] | Persona | None = None,
    history: Messages | None = None,
    *,
    specificity: Specificity = "balanced",
    today: date | str | None = None,
    user_id: str | int | None = None,
    session_id: str | int | None = None,
    **unknown: Any,
) -> Fields:
    """Turn a question put to a persona, which has a `name` and an `identity`, into a keyword web query."""
    return _fields(locals())


def analyze(
    query: str,
    history: Messages | None = None,
    *,
    domain: str | Path | Mapping[str, Any] | DomainProfile = "general",
    today: date | str | None = None,
    user_id: str | int | None = None,
    session_id: str | int | None = None,
    **unknown: Any,
) -> Fields:
    """Repair and classify a question about data, or ask what was meant. `domain` may be a profile's file.

    Raises:
        DataError: If the profile's file cannot be used.
    """
    return _fields(locals())


def plan(
    query: str,
    context_packet: Mapping[str, Any] | ContextPacket | None = None,
    *,
    case: str | Path | None = None,
    research_type: str | None = None,
    count: int = 7,
    today: date | str | None = None,
    **unknown: Any,
) -> Fields:
    """Plan `count` search queries. `case` is a folder to build the packet from; `context_packet` overrides it.

    Raises:
        DataError: If the case folder holds nothing usable. What could not be used is logged as a warning.
    """
    context_packet = context_packet if case is None else packet_from_case(case, context_packet)
    return _fields(locals(), "case")


def answer(
    question: str,
    history: Messages | None = None,
    files: Mapping[str, str] | None = None,
    *,
    thinking: Thinking = "auto",
    user_id: str | int | None = None,
    session_id: str | int | None = None,
    **unknown: Any,
) -> Fields:
    """Answer a question. `files` maps names to texts. Under `auto`, only a hard question gets `thinking`."""
    return _fields(locals())


def notes(
    history: Messages | None = None,
    notes: Sequence[Mapping[str, Any] | Note] | None = None,
    *,
    thinking: Thinking = "auto",
    user_id: str | int | None = None,
    session_id: str | int | None = None,
    **unknown: Any,
) -> Fields:
    """Say what a conversation adds to the current `notes`, each an `id` and a `text`, and which it removes."""
    return _fields(locals())


def entities(text: str, types: Sequence[str] | None = None, *, thinking: Thinking = "auto", **unknown: Any) -> Fields:
    """Find the entities in prose or source code. A long text takes a model call for each chunk."""
    return _fields(locals())


def relations(
    text: str,
    entities: Sequence[str | Mapping[str, Any] | Entity] | None = None,
    types: Sequence[str] | None = None,
    *,
    thinking: Thinking = "auto",
    **unknown: Any,
) -> Fields:
    """Find the relationships between `entities`, which are extracted first if none are given."""
    return _fields(locals())
