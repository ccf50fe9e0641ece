"""A question's category, intent and complexity: the model's choice, held to what the question says outright."""

from typing import Any, NamedTuple, get_args

from rewright.programs.analyze import glossary
from rewright.programs.text.languages import is_english
from rewright.programs.text.words import words
from rewright.signatures.analyze import Complexity, Intent

_GIVE_NUMBERS = ("aggregate", "calculate", "compare")


class Classes(NamedTuple):
    query_category: str
    intent: str
    complexity: str


def read_classes(kind: str) -> Classes | None:
    said = [word.key for word in words(kind[:200])]
    intent = _first(said, Intent)
    if intent is None:
        return None
    numbers = "numbers" in said or (intent in _GIVE_NUMBERS and not {"records", "detail"} & {*said})
    return Classes("AGGREGATE" if numbers else "DETAIL", intent, _first(said, Complexity) or "medium")


def checked_classes(chosen: Classes | None, question: str, *, filtered: bool = False) -> Classes:
    """With no choice from a model, the result rests on the closed lists alone."""
    category, intent, complexity = chosen or Classes("DETAIL", "list", "medium")
    intent = next((named for named, sign in glossary.NAMES_ITS_INTENT.items() if sign.search(question)), intent)
    if glossary.ASKS_FOR_A_NUMBER.search(question) or intent == "calculate":
        category = "AGGREGATE"
    elif is_english(question) and not glossary.MAY_ASK_FOR_A_NUMBER.search(glossary.PICKS_RECORDS.sub("", question)):
        category = "DETAIL"
    if is_english(question) and intent in glossary.GROUNDS and not glossary.GROUNDS[intent].search(question):
        intent = "list"
    if category == "AGGREGATE" and intent in ("list", "search"):
        intent = "aggregate"
    elif category == "DETAIL" and intent == "aggregate":
        intent = "list"
    return Classes(category, intent, "medium" if filtered and complexity == "simple" else complexity)


def _first(said: list[str], choices: Any) -> str | None:
    return next((word for word in said if word in get_args(choices)), None)
