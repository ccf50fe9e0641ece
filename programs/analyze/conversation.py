"""The last five turns of a conversation, each with its number."""

from collections.abc import Iterable, Sequence

import regex

from rewright.programs.analyze.domain import Domain
from rewright.programs.checks.skipping import is_pleasantry
from rewright.programs.text.history import labelled, window
from rewright.programs.text.words import Vocabulary, Word, words
from rewright.signatures.common import Turn

TURNS_THAT_COUNT = 5
_ROW_COUNT = regex.compile(r"\d+(?:,\d{3})*")


class Conversation:
    """A turn is a user's message and the replies to it. `turn_1` is the first one given."""

    def __init__(self, history: Sequence[Turn], domain: Domain) -> None:
        starts = [place for place, turn in enumerate(history) if turn.role == "user" and turn.content.strip()]
        shown = window(history[starts[-TURNS_THAT_COUNT] :] if len(starts) > TURNS_THAT_COUNT else history)
        self.lines = [
            line._replace(text=domain.spelt_out(line.text)[0]) if line.speaker == "user" else line for line in shown
        ]
        self._said: dict[int, list[Word]] = {}
        number = len(starts)
        for line in reversed(self.lines):
            self._said.setdefault(max(number, 1), []).extend(words(line.text))
            number -= line.speaker == "user"
        self.vocabulary = Vocabulary(word for said in self._said.values() for word in said)

    @property
    def has_a_subject(self) -> bool:
        asked = [line.text for line in self.lines if line.speaker == "user"]
        return not all(map(is_pleasantry, asked)) if asked else bool(self.lines)

    @property
    def names_someone(self) -> bool:
        return any(word.is_name or word.key == "s" for said in self._said.values() for word in said)

    def without_row_counts(self, text: str, question: str) -> str:
        """ "How many of the 66 bookings": that 66 was the size of an answer, and would be read as a filter."""
        asked = " ".join([question, *(line.text for line in self.lines if line.speaker == "user")])
        answers = (_ROW_COUNT.match(line.text) for line in self.lines if line.speaker == "assistant")
        for count in {found[0] for found in answers if found and found[0] not in asked}:
            text = regex.sub(rf"\b(the|those|these) {regex.escape(count)} ", r"\1 ", text)
        return text

    def for_the_model(self) -> list[str]:
        return labelled(self.lines)

    def sources(self, carried: Iterable[Word]) -> dict[str, list[str]]:
        """For each turn, oldest first, the carried words that were last said there."""
        vocabularies = {number: Vocabulary(said) for number, said in self._said.items()}
        found: dict[int, list[str]] = {}
        for word in carried:
            number = max(number for number, vocabulary in vocabularies.items() if word in vocabulary)
            found.setdefault(number, []).append(word.text)
        return {f"turn_{number}": list(dict.fromkeys(found[number])) for number in sorted(found)}
