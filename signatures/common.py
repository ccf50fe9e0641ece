"""What the requests and results of all tasks share."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Annotated, Any, ClassVar, Literal, TypeVar

import dspy
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictStr, model_validator

from rewright.signatures.limits import MAX_QUESTION_CHARACTERS, MOST_NAME_CHARACTERS
from rewright.signatures.sizes import refuse_many_unknown, refuse_oversized

Status = Literal["ok", "unchanged", "repaired", "fallback", "disabled"]
Item = TypeVar("Item")


def valid_unicode(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("is not valid Unicode text") from None
    return text


def json_text(value: Any) -> Any:
    """`valid_unicode` for every text in a JSON value."""
    try:
        valid_unicode(json.dumps(value, ensure_ascii=False))
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    return value


def _not_blank(text: str) -> str:
    if not any(character.isprintable() and not character.isspace() for character in text):
        raise ValueError("must not be empty")
    return text


def _iso_date(value: Any) -> Any:
    """Pydantic alone would read a number as seconds since 1970."""
    if value is None or isinstance(value, date):
        return value
    try:
        return date.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError("must be an ISO date, such as 2026-03-31") from None


def null_as_empty(value: Any) -> Any:
    return [] if value is None else value


Text = Annotated[StrictStr, AfterValidator(valid_unicode)]
Question = Annotated[
    StrictStr, Field(max_length=MAX_QUESTION_CHARACTERS), AfterValidator(valid_unicode), AfterValidator(_not_blank)
]
Document = Annotated[StrictStr, AfterValidator(valid_unicode), AfterValidator(_not_blank)]
Name = Annotated[
    StrictStr, Field(max_length=MOST_NAME_CHARACTERS), AfterValidator(valid_unicode), AfterValidator(_not_blank)
]
Items = Annotated[list[Item], Field(fail_fast=True)]
"""It stops at the first bad item: the errors of a million would take ten seconds and 2 GB."""
Texts = Annotated[Items[Text], BeforeValidator(null_as_empty)]
Today = Annotated[date | None, BeforeValidator(_iso_date)]


def _text_of_parts(content: Any) -> Any:
    if content is None:
        return ""
    if not isinstance(content, list):
        return content
    texts = []
    for part in content:
        if isinstance(part, Mapping) and "text" not in part and part.get("type") not in (None, "text"):
            continue
        text = part.get("text") if isinstance(part, Mapping) else part
        if not isinstance(text, str):
            raise ValueError('a content part must look like {"type": "text", "text": "..."}')
        texts.append(text)
    return "\n".join(texts)


def any_letter_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


_Content = str | list[str | dict[str, Any]] | None


class Turn(BaseModel):
    """One OpenAI-style message. Only its text is kept: images and tool calls are passed over."""

    role: Annotated[
        Literal["user", "assistant", "system", "developer", "tool", "function"],
        BeforeValidator(any_letter_case),
    ]
    content: Annotated[Text, BeforeValidator(_text_of_parts, json_schema_input_type=_Content)]

    @model_validator(mode="before")
    @classmethod
    def _allow_messages_without_text(cls, message: Any) -> Any:
        if not isinstance(message, Mapping):
            return message
        if message.get("role") in ("tool", "function"):
            return {**message, "content": ""}
        if message.keys() & {"tool_calls", "function_call", "refusal"}:
            return {"content": "", **message}
        return message


def _as_messages(history: Any) -> Any:
    """An exchange in a `dspy.History` is a signature's fields: the user's text first, and the reply last."""
    if not isinstance(history, dspy.History):
        return null_as_empty(history)
    messages = []
    for exchange in history.messages:
        texts = [text for name, text in exchange.items() if isinstance(text, str) and name not in _NEVER_SAID]
        said = zip(("user", "assistant"), [*texts[:1], *texts[1:][-1:]], strict=False)
        messages += [exchange] if "role" in exchange else [{"role": role, "content": text} for role, text in said]
    return messages


_NEVER_SAID = ("reasoning", "rewritten", "original", "status", "reason")
Messages = Sequence[Mapping[str, Any] | Turn] | dspy.History
History = Annotated[Items[Turn], BeforeValidator(_as_messages)]


class Request(BaseModel):
    """The base of every task's request. A field that the task does not know is an error."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)
    takes_a_profile: ClassVar[bool] = False
    """Whether its `domain` is a profile, which Python and the command may read from a file."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_oversized(cls, fields: Any) -> Any:
        return refuse_oversized(refuse_many_unknown(cls, fields))


class Meta(BaseModel):
    """How a result came about."""

    status: Status
    reason: str | None = Field(description="Why the status is not `ok`.")
    model: str
    artifact: str | None = Field(description="The instructions and demos in use, as `name@fingerprint`.")
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    latency_ms: float
    cached: bool = Field(default=False, description="Whether an identical, earlier request supplied the result.")
    history: Literal["stored", "unavailable"] | None = Field(
        default=None, description="If the request named a session: whether its stored turns could be read."
    )
    result_id: str | None = Field(default=None, description="If the result was kept: the id to correct it by.")


class Result(BaseModel):
    """The base of every task's result."""

    meta: Meta
