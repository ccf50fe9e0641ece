"""What goes into the conversation store, and what comes out."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StrictStr,
    field_validator,
    model_validator,
)

from rewright.signatures.common import Document, History, Name, Request, Turn, json_text
from rewright.signatures.limits import MOST_NAME_CHARACTERS, MOST_TURN_CHARACTERS, MOST_TURNS_AT_ONCE

RECALLED_TURNS = 200
_LARGEST_ROW_ID = 2**63 - 1


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) is int and abs(value) < 10**200 else value


def _printable(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise ValueError("must not be empty, or hold a line break or another control character")
    return text


Id = Annotated[
    StrictStr,
    Field(max_length=MOST_NAME_CHARACTERS),
    AfterValidator(_printable),
    BeforeValidator(_number_as_text, json_schema_input_type=str | int),
]


class Session(Request):
    user_id: Id
    session_id: Id


class Caller(BaseModel):
    """Two fields that any task's request may add."""

    model_config = ConfigDict(hide_input_in_errors=True)

    user_id: Id | None = Field(default=None, description="With `session_id`: the stored turns stand in for `history`.")
    session_id: Id | None = None

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.user_id is None) != (self.session_id is None):
            raise ValueError("give user_id and session_id together")
        return self


class NewTurns(Session):
    turns: History = Field(default=[], max_length=MOST_TURNS_AT_ONCE, description="Oldest first.")
    result_summary: Document | None = Field(
        default=None, max_length=MOST_TURN_CHARACTERS, description='Such as "42 rows". It is the last, assistant turn.'
    )
    idempotency_key: Id | None = Field(default=None, description="Sent again with the same key, they are stored once.")

    @field_validator("turns")
    @classmethod
    def _refuse_long_turns(cls, turns: list[Turn]) -> list[Turn]:
        for number, turn in enumerate(turns):
            if len(turn.content) > MOST_TURN_CHARACTERS:
                raise ValueError(f"item {number} is over {MOST_TURN_CHARACTERS:,} characters")
        return turns

    @model_validator(mode="after")
    def _refuse_nothing(self) -> Self:
        if not (self.turns or self.result_summary):
            raise ValueError("give turns, a result_summary or both")
        return self

    @property
    def in_order(self) -> list[Turn]:
        return self.turns + ([Turn(role="assistant", content=self.result_summary)] if self.result_summary else [])


class Owner(Request):
    """Whose text to delete."""

    user_id: Id | None = None
    session_id: Id | None = Field(default=None, description="If absent, all of the user's sessions.")
    result_id: Id | None = Field(default=None, description="Only this kept result, and its corrections.")
    without_ids: bool = Field(default=False, description="In place of `user_id`: all that was kept with no ids.")

    @model_validator(mode="after")
    def _somebody(self) -> Self:
        if self.user_id is None and (self.session_id is not None or not (self.result_id or self.without_ids)):
            raise ValueError("user_id: give it, or else result_id or without_ids for what was kept with no ids")
        if self.user_id is not None and self.without_ids:
            raise ValueError("without_ids: it cannot go with user_id")
        return self


class Page(Session):
    limit: int = Field(default=RECALLED_TURNS, ge=1, le=MOST_TURNS_AT_ONCE, description="The newest so many.")
    before: int | None = Field(default=None, ge=0, le=_LARGEST_ROW_ID, description="Only those with a lower `id`.")


class StoredTurn(Turn):
    id: int
    created_at: datetime


class KeptResult(BaseModel):
    id: int
    result_id: str
    task: str
    user_id: str | None
    session_id: str | None
    request: dict[str, Any]
    result: dict[str, Any]
    created_at: datetime


class Deleted(BaseModel):
    """How many of each were deleted."""

    turns: int
    results: int
    corrections: int
    clarifications: int


class Correction(Request, Caller):
    """What a result should have been. Name the result by its `result_id`, or give its `task` and `request` again."""

    task: Name | None = None
    request: dict[str, JsonValue] | None = None
    result_id: Id | None = Field(default=None, description="From the `meta` of a result that was kept.")
    corrected: JsonValue = Field(
        description="The result's fields as they should be, or the value of its main field alone."
    )

    _valid_unicode = field_validator("request", "corrected")(json_text)

    @model_validator(mode="after")
    def _one_result(self) -> Self:
        if (self.result_id is None) == (self.request is None) or (self.request is not None and not self.task):
            raise ValueError("give either result_id, or task and request")
        return self
