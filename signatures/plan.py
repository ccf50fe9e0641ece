"""`plan`: a research question and a context packet in, targeted search queries out."""

from typing import Annotated, Any

import dspy
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, StrictInt, StrictStr, model_validator

from rewright.signatures.common import (
    Items,
    Name,
    Question,
    Request,
    Result,
    Text,
    Texts,
    Today,
    json_text,
    null_as_empty,
)
from rewright.signatures.limits import (
    DEEPEST_NESTING,
    MOST_PACKET_CHARACTERS,
    MOST_PACKET_VALUES,
    MOST_QUERIES,
    MOST_STATUTE_CHARACTERS,
    MOST_STATUTES,
)
from rewright.signatures.sizes import holds_values, nested_values


class Parties(BaseModel):
    model_config = ConfigDict(extra="allow", hide_input_in_errors=True)
    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)

    plaintiff: Text | None = None
    defendant: Text | None = None


class ContextPacket(BaseModel):
    """A digest of a matter. Every field is optional, and further fields are passed along."""

    model_config = ConfigDict(extra="allow", hide_input_in_errors=True)
    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)

    parties: Parties | None = None
    jurisdiction: Text | None = None
    claims: Texts = []
    opposing_argument: Text | None = None
    key_statutes: Annotated[
        Items[Annotated[StrictStr, Field(max_length=MOST_STATUTE_CHARACTERS)]],
        BeforeValidator(null_as_empty),
        Field(max_length=MOST_STATUTES),
    ] = []
    our_position: Text | None = None
    key_facts: Text | Items[Text] | None = None

    @model_validator(mode="before")
    @classmethod
    def _refuse_too_many_values(cls, packet: Any) -> Any:
        for number, (depth, _) in enumerate(nested_values(packet)):
            if depth > DEEPEST_NESTING:
                raise ValueError("is nested too deeply")
            if number > MOST_PACKET_VALUES:
                raise ValueError(f"has over {MOST_PACKET_VALUES:,} values; give a digest, not whole documents")
        return packet

    @model_validator(mode="after")
    def _refuse_whole_documents(self) -> "ContextPacket":
        if len(" ".join(texts_in(json_text(self.model_dump())))) > MOST_PACKET_CHARACTERS:
            raise ValueError(f"is over {MOST_PACKET_CHARACTERS:,} characters; give a digest, not whole documents")
        return self


def texts_in(value: Any) -> list[str]:
    """Every text and number in a field's value, however it is nested."""
    leaves = (item for _, item in nested_values(value) if item is not None and not holds_values(item))
    return [text for leaf in leaves if (text := " ".join(str(leaf).split()))]


class PlanRequest(Request):
    query: Question = Field(description="The research question.")
    context_packet: ContextPacket | None = None
    research_type: Name | None = Field(default=None, description="Such as `opposition_brief`.")
    count: StrictInt = Field(default=7, ge=1, le=MOST_QUERIES, description="How many queries to write.")
    today: Today = Field(default=None, description="Gives the year. By default, the clock's date.")


class PlanResult(Result):
    queries: list[str]


class PlanSignature(dspy.Signature):
    """Plan web searches for a research question. Write short keyword queries, each on a different aspect. \
If angles are given, write one query for each, in order: copy its names and citations, \
put the key terms of a field in place of its name in brackets, and add the issue to look for. \
Copy citations exactly. Never cite a statute, rule or case that is not in the packet."""

    packet: list[str] = dspy.InputField(default=[], desc="what is known about the matter")
    question: str = dspy.InputField()
    angles: list[str] = dspy.InputField(default=[], desc="what each query must cover")
    count: int = dspy.InputField(desc="how many queries to write")
    queries: list[str] = dspy.OutputField(desc="one query per line")
