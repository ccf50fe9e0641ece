"""What a data assistant is asked, and how far a question got."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from rewright.signatures.analyze import AnalyzeResult, ClarificationOption
from rewright.signatures.common import Question
from rewright.signatures.conversation import Id, Session
from rewright.signatures.domain import Domain


class Ask(Session):
    query: Question = Field(description="What the person typed. An open option's number or label chooses it.")
    domain: Domain = Field(default="general", description="A shipped profile's name, or a profile.")


class Choice(Session):
    option_id: Id
    clarification_id: Id | None = Field(
        default=None, description="If given, a choice for an older question is refused."
    )


class Clarification(BaseModel):
    """A question that waits for the user's choice."""

    clarification_id: str
    options: list[ClarificationOption]
    domain: Domain


class Outcome(BaseModel):
    # Every field is always sent, and a generated client should know it.
    model_config = ConfigDict(json_schema_extra=lambda schema: schema.update(required=list(schema["properties"])))

    status: Literal["ready", "clarification_needed", "error"]
    query: str | None = Field(default=None, description="When ready: the question to run.")
    reason: str | None = Field(default=None, description="Why the user is asked, or what the error is.")
    options: list[ClarificationOption] = []
    clarification_id: str | None = None
    analysis: AnalyzeResult | None = Field(default=None, description="The classes, the changes and `meta`.")
    warnings: list[str] = Field(default=[], description="What the store could not do.")
    timings_ms: dict[str, float] = Field(default={}, description="Each step that ran, and the `total`.")
