"""The options to offer for a question that cannot be run as it stands."""

from typing import NamedTuple

from rewright.programs.analyze.domain import Domain
from rewright.programs.checks.repairs import bare_line
from rewright.programs.text.words import words
from rewright.signatures.analyze import ClarificationOption

FEWEST_OPTIONS, MOST_OPTIONS = 3, 5
LONGEST_OPTION = 300
_ANY_RECORDS = (("A list", "List {}"), ("A count", "Count {}"), ("A file", "Export {}"))


class Reading(NamedTuple):
    label: str
    question: str


def read_options(lines: list[str], question: str) -> list[Reading]:
    readings = []
    for line in lines[: 4 * MOST_OPTIONS]:
        label, _, example = (bare_line(part) for part in line[:LONGEST_OPTION].partition("|"))
        if words(example or label) and not (example or label).endswith(":"):
            readings.append(Reading(label or example, example or label))
    return _distinct(readings, question)[:MOST_OPTIONS]


def filled(readings: list[Reading], question: str, domain: Domain) -> list[Reading]:
    """At least three readings. Those that a model left out are formed from the profile's entities."""
    subject = " ".join(word.text for word in words(question) if domain.names_something(word))[:LONGEST_OPTION]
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
