"""Whether reasoning holds together, and stands on its input. It cannot tell whether a step is a sound one."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import regex

from rewright.programs.notation.tree import Reasoning
from rewright.programs.text.glossary import NUMBER_WORDS
from rewright.programs.text.history import shortened
from rewright.programs.text.words import Vocabulary, Word, words

_INSIDE_AN_IDENTIFIER = regex.compile(r"_|(?<=\p{Ll})(?=\p{Lu})|(?<=\d)(?=\p{L})|(?<=\p{L})(?=\d)|(?<=\d),(?=\d)")
_SHOWN_BYTES = 80


class Source:
    """The input that facts must come from."""

    def __init__(self, text: str) -> None:
        self._text = text
        readings = dict.fromkeys((text, _INSIDE_AN_IDENTIFIER.sub(" ", text)))
        found = [word for reading in readings for word in words(reading)]
        self._words = Vocabulary([*found, *words(" ".join(map(str, _spelt_numbers(found))))])

    def invented_in(self, statement: str) -> list[str]:
        """The names and numbers that the input does not have."""
        return [word.text for word in words(statement) if (word.is_name or word.is_number) and word not in self._words]

    def supports(self, fact: str) -> bool:
        """A fact may be reworded, if it invents no name or number, and half of its content words are the input's."""
        found = [word in self._words for word in words(fact) if word.is_content]
        if not found:
            return fact.strip() in self._text
        return 2 * sum(found) >= len(found) and not self.invented_in(fact)


def _spelt_numbers(found: list[Word]) -> set[int]:
    """So that "forty-two" supports 42."""
    values = [NUMBER_WORDS.get(word.key, 0) for word in found]
    return {*values, *(tens + units for tens, units in pairwise(values) if tens >= 20 and units < 10)} - {0}


def _cites_ahead(premises: dict[str, tuple[str, ...]]) -> bool:
    """Without that there can be no circle, and looking for one costs as much as parsing."""
    ahead = set(premises)
    for label, cited in premises.items():
        if not ahead.isdisjoint(cited):
            return True
        ahead.remove(label)
    return False


def problems(reasoning: Reasoning, source: Source | None = None) -> list[str]:
    """What is wrong, if anything. Without a `source`, the facts are taken on trust."""
    premises = {one.label: one.premises for one in reasoning.conclusions}
    defined = premises.keys() | {fact.label for fact in reasoning.facts}
    found = [f"{label} is cited but not defined" for label in reasoning.cited() if label not in defined]
    found += [f"{label} follows from nothing" for label, labels in premises.items() if not labels]
    if not premises:
        found.append("nothing is concluded")
    try:
        if _cites_ahead(premises):
            TopologicalSorter(premises).prepare()
    except CycleError as error:
        found.append(f"the steps go round in a circle: {shortened(' > '.join(error.args[1]), _SHOWN_BYTES)}")
    ungrounded = [fact for fact in reasoning.facts if source and not source.supports(fact.text)]
    return found + [f"{fact.label} is not in the input: {shortened(fact.text, _SHOWN_BYTES)!r}" for fact in ungrounded]
