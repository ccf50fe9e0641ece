"""What an example may say about the right result. Every label is optional, and a score uses those that are given.

In a list of phrases, `a|b` accepts either.
"""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from rewright.signatures.analyze import Category, Complexity, Intent
from rewright.signatures.common import Items, Text, Texts, any_letter_case, null_as_empty
from rewright.signatures.notes import Addition, NoteId


def _upper(value: Any) -> Any:
    return value.strip().upper() if isinstance(value, str) else value


class Labels(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)


def _ids(value: Any) -> Any:
    given = [] if value in (None, "") else value if isinstance(value, list) else [value]
    return [str(one) if type(one) is int else one for one in given]


class Findable(Labels):
    relevant: Annotated[list[Text], BeforeValidator(_ids)] = []
    answer: Annotated[Text | None, BeforeValidator(lambda given: given if isinstance(given, str) else None)] = None


class SearchLabels(Labels):
    query: Text | None = None
    entities: Texts = []
    addressed: bool | None = None
    persona_spellings: Text | None = None
    context: Texts = []
    must_not_contain: Texts = []


class AnalyzeLabels(Labels):
    needs_clarification: bool | None = None
    processed_query: Text | None = None
    query_category: Annotated[Category | None, BeforeValidator(_upper)] = None
    intent: Annotated[Intent | None, BeforeValidator(any_letter_case)] = None
    complexity: Annotated[Complexity | None, BeforeValidator(any_letter_case)] = None
    carried: Texts = []
    must_contain: Texts = []
    must_not_contain: Texts = []


class ElementLabel(BaseModel):
    name: Text
    any_of: Text


class PlanLabels(Labels):
    queries: Texts = []
    elements: Annotated[Items[ElementLabel], BeforeValidator(null_as_empty)] = []


class AnswerLabels(Labels):
    answer: Text | None = None
    needs_thinking: bool | None = None
    must_contain: Texts = []
    rejected: Texts = []


class NotesLabels(Labels):
    additions: Annotated[Items[Addition], BeforeValidator(null_as_empty)] = []
    removals: Annotated[Items[NoteId], BeforeValidator(null_as_empty)] = []
    must_contain: Texts = []
    must_not_contain: Texts = []


class EntityLabel(BaseModel):
    name: Text
    type: Text | None = None
    aliases: Texts = []


class EntitiesLabels(Labels):
    entities: Items[EntityLabel] = []


class RelationshipLabel(BaseModel):
    source: Text
    target: Text
    type: Text


class RelationsLabels(Labels):
    relationships: Items[RelationshipLabel] = []
