"""When a question cannot be run as it stands, and the options to offer for it."""

from typing import NamedTuple

import regex

from rewright.programs.analyze import glossary
from rewright.programs.analyze.conversation import Conversation
from rewright.programs.analyze.domain import Domain
from rewright.programs.glossary import AUXILIARIES, DEMONSTRATIVES
from rewright.programs.mending import bare_line
from rewright.programs.words import Word, words
from rewright.signatures.analyze import ClarificationOption

FEWEST_OPTIONS, MOST_OPTIONS = 3, 5
LONGEST_OPTION = 300
REASONS = {
    "vague": "The question does not say what to show.",
    "incomplete": "The question does not say which records it means.",
    "subjective": "The question can be read in several ways.",
}
_ANY_RECORDS = (("A list", "List {}"), ("A count", "Count {}"), ("A file", "Export {}"))


class Reading(NamedTuple):
    label: str
    question: str


class Doubt(NamedTuple):
    """A fault that grammar or the profile shows for certain."""

    reason: str
    readings: tuple[Reading, ...] = ()


def certain_doubt(question: str, conversation: Conversation, domain: Domain) -> Doubt | None:
    if conversation.has_a_subject:
        return None
    asked = words(question)
    subjects = [word for word in asked if _names_something(word, domain)]
    nouns = {noun.casefold(): readings for noun, readings in domain.profile.ambiguous_nouns.items()}
    noun = " ".join(word.key for word in asked if word in subjects or word.key in nouns)
    if noun in nouns and not any(word.key in glossary.PERIODS or word.is_number for word in asked):
        return _several_readings(question, noun, nouns[noun])
    if pronoun := _dangling_pronoun(asked, subjects):
        return Doubt(f"{pronoun!r} has nothing to refer to.")
    if not subjects:
        return Doubt("The question names no kind of record.")
    return None


def read_options(lines: list[str], question: str) -> list[Reading]:
    readings = []
    for line in lines[: 4 * MOST_OPTIONS]:
        label, _, example = (bare_line(part) for part in line[:LONGEST_OPTION].partition("|"))
        if words(example or label) and not (example or label).endswith(":"):
            readings.append(Reading(label or example, example or label))
    return _distinct(readings, question)[:MOST_OPTIONS]


def filled(readings: list[Reading], question: str, domain: Domain) -> list[Reading]:
    """At least three readings. Those that a model left out are formed from the profile's entities."""
    subject = " ".join(word.text for word in words(question) if _names_something(word, domain))[:LONGEST_OPTION]
    about = f" related to {subject}" if subject else ""
    entities = [Reading(name.capitalize(), f"List {name}{about}") for name in domain.profile.entities[:MOST_OPTIONS]]
    any_records = [Reading(label, form.format(f"the records{about}")) for label, form in _ANY_RECORDS]
    return _distinct([*readings, *entities, *any_records], question)[: max(len(readings), FEWEST_OPTIONS)]


def as_options(readings: list[Reading]) -> list[ClarificationOption]:
    return [
        ClarificationOption(
            option_id=str(number),
            label=reading.label,
            description=f"Read the question as “{reading.question}”",
            example_query=reading.question,
            is_most_common=number == 1,
        )
        for number, reading in enumerate(readings, 1)
    ]


def _names_something(word: Word, domain: Domain) -> bool:
    if word.key in domain.vague_terms or word.key in glossary.PERIODS or word.key.isdigit():
        return False
    return word.is_content and word.key not in glossary.ASKING_WORDS | glossary.MEASURES | glossary.COMMANDS


def _several_readings(question: str, noun: str, meanings: list[str]) -> Doubt:
    asks_what = any(word.key in glossary.MEASURES or word.key == "many" for word in words(question))
    before, found, after = regex.split(rf"(?i)({regex.escape(noun)}|$)", question.strip(), maxsplit=1)
    frame = (before, after) if asks_what and found else ("List ", "")
    readings = tuple(Reading(meaning[0].upper() + meaning[1:], meaning.join(frame)) for meaning in meanings)
    return Doubt(f"{noun!r} may mean {', '.join(meanings[:-1])} or {meanings[-1]}.", readings)


def _dangling_pronoun(asked: list[Word], subjects: list[Word]) -> str | None:
    """A pronoun that comes before anything that it could stand for."""
    for place, word in enumerate(asked):
        following = asked[place + 1].key if place + 1 < len(asked) else ""
        if word in subjects:
            return None
        stands_alone = word.key in DEMONSTRATIVES and (not following or following in AUXILIARIES | {"one"})
        is_empty_it = word.key == "it" and following in ("possible", "true", "s")
        is_pronoun = word.key in glossary.SINGULAR_PRONOUNS | glossary.OTHER_PRONOUNS and not word.is_name
        if (is_pronoun or stands_alone) and not is_empty_it:
            return word.text
    return None


def _distinct(readings: list[Reading], question: str) -> list[Reading]:
    seen = {_keys(question)}
    distinct = []
    for reading in readings:
        if _keys(reading.question) not in seen:
            seen.add(_keys(reading.question))
            distinct.append(reading)
    return distinct


def _keys(text: str) -> tuple[str, ...]:
    return tuple(word.key for word in words(text))
