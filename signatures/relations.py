"""`relations`: a text and its entities in, the relationships between them out."""

from typing import Annotated, Any

import dspy
from pydantic import BaseModel, ConfigDict, Field, model_validator

from rewright.signatures.common import Document, Items, Name, Result, Text
from rewright.signatures.entities import Entity, Types
from rewright.signatures.limits import MOST_ENTITIES
from rewright.signatures.reasoning import ReasoningRequest


class KnownEntity(BaseModel):
    """A name alone, or an entity as `entities` returns it."""

    model_config = ConfigDict(hide_input_in_errors=True, from_attributes=True)

    name: Name
    type: Text | None = None
    description: Text | None = None
    aliases: Items[Name] = []

    @model_validator(mode="before")
    @classmethod
    def _allow_a_bare_name(cls, entity: Any) -> Any:
        return {"name": entity} if isinstance(entity, str) else entity


class Relationship(BaseModel):
    source: str
    target: str
    type: str
    description: str = ""
    reasoning: str | None = Field(default=None, description="In the inline notation.")


class RelationsRequest(ReasoningRequest):
    text: Document
    entities: Annotated[list[KnownEntity], Field(max_length=MOST_ENTITIES)] | None = Field(
        default=None, description="If absent, they are extracted first."
    )
    types: Types = Field(
        default=[], description="The only relationship types wanted. By default, the model names them."
    )


class RelationsResult(Result):
    relationships: list[Relationship]
    entities: list[Entity] = Field(default=[], description="Those that were extracted, if none were given.")


class RelationsSignature(dspy.Signature):
    """List every relationship that the text states between two of the entities, once. What is denied or only \
planned has the type `other`. If types are given, use only those. Say why the type fits, \
and name the nearest that fits less well. One line each:
F1: "short exact quote" | source | type | target | why | not nearest type
If there is no relationship, write: none"""

    types: str = dspy.InputField(default="")
    text: str = dspy.InputField()
    entities: str = dspy.InputField(desc="their names")
    note: str = dspy.InputField(default="", desc="whether to leave the reasoning out")
    relationships: list[str] = dspy.OutputField(desc="one per line")
