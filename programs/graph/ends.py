"""The entities that a relationship may join, and which of them a chunk mentions."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import regex

from rewright.programs.reasoning.chunks import Chunk
from rewright.programs.reasoning.findings import Findings
from rewright.signatures.entities import Entity
from rewright.signatures.relations import KnownEntity

ALWAYS_SHOWN = 12
"""So few entities are shown with every chunk, which may mention them only as "she" or "the firm"."""
MOST_SHOWN = 150
_WORD = regex.compile(r"(?V1)[\p{Han}\p{Hiragana}\p{Katakana}]|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+")


def _in_a_row(name: str) -> str:
    return " ".join(name.replace("|", " ").split())


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.casefold()))


class Ends:
    def __init__(self, entities: Sequence[Entity] | Sequence[KnownEntity]) -> None:
        self._names = {_in_a_row(entity.name): entity.name for entity in entities}
        self._order = {name: number for number, name in enumerate(self._names)}
        spellings = [(alias, entity.name) for entity in entities for alias in entity.aliases]
        spellings += [(entity.name, entity.name) for entity in entities]
        self._in_any_case = {_in_a_row(spelling).casefold(): name for spelling, name in spellings}
        uses = Counter(word for spelling, _ in spellings for word in _words(spelling))
        self._by_rarest_word: dict[str, list[tuple[frozenset[str], str]]] = defaultdict(list)
        for spelling, name in spellings:
            if words := _words(spelling):
                self._by_rarest_word[min(words, key=uses.__getitem__)].append((words, _in_a_row(name)))
        self._unshown = dict.fromkeys(self._names)

    def named(self, written: str) -> str | None:
        """The entity's name, as the caller spells it."""
        plain = _in_a_row(written)
        spellings = (plain.casefold(), plain.casefold().strip('*`"“” .'))
        return self._names.get(plain) or next(filter(None, map(self._in_any_case.get, spellings)), None)

    def for_chunk(self, chunk: Chunk, findings: Findings) -> list[str]:
        present = _words(chunk.text)
        found = {name for word in present for words, name in self._by_rarest_word.get(word, ()) if words <= present}
        shows_all = len(self._names) <= (MOST_SHOWN if chunk.is_whole else ALWAYS_SHOWN)
        names = sorted(self._names if shows_all else found, key=self._order.__getitem__)
        if len(names) > MOST_SHOWN:
            findings.faults.append(f"{chunk.place}only the first {MOST_SHOWN} of {len(names)} entities were considered")
        for name in names:
            self._unshown.pop(name, None)
        return names[:MOST_SHOWN]

    def never_shown(self) -> list[str]:
        return [f"the entity {name!r} was not found in the text" for name in self._unshown]
