"""`entities`: prose or source code in, the things that it names out."""

from typing import Annotated

import dspy
from pydantic import BaseModel, BeforeValidator, Field

from rewright.signatures.common import Document, Items, Name, Result, null_as_empty
from rewright.signatures.limits import MOST_TYPES
from rewright.signatures.reasoning import ReasoningRequest

Types = Annotated[Items[Name], BeforeValidator(null_as_empty), Field(max_length=MOST_TYPES)]


class Entity(BaseModel):
    name: str = Field(description="As it stands in the text.")
    type: str
    description: str = ""
    reasoning: str | None = Field(default=None, description="In the inline notation.")
    aliases: list[str] = Field(default=[], description="Its other names in the text.")


class EntitiesRequest(ReasoningRequest):
    text: Document
    types: Types = Field(default=[], description="The only types wanted. By default, the model names them.")


class EntitiesResult(Result):
    entities: list[Entity]


class EntitiesSignature(dspy.Signature):
    """List every entity that the text names, once, in order: people, organizations, places, works, products, events, \
dates, amounts and technical terms, and in code its classes, functions, modules, constants and tables. \
Copy each name whole and exactly. If types are given, use only those, and `other` where none fits. One line each:
name | F1: "short exact quote" > what it is | type
If there is no entity, write: none"""

    types: str = dspy.InputField(default="")
    text: str = dspy.InputField()
    candidates: str = dspy.InputField(default="", desc="spans that look like names, dates or identifiers")
    note: str = dspy.InputField(default="", desc="whether to leave the reasoning out")
    entities: list[str] = dspy.OutputField(desc="one per line")
