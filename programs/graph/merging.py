"""Where a name stands in a text, and which of the names found in its chunks are one entity."""

from collections import defaultdict
from dataclasses import dataclass

import regex

from rewright.programs.reasoning.chunks import Chunk
from rewright.signatures.entities import Entity

_PEOPLE = ("person", "per", "people", "human")
_SPACED_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"
_IS_SPACED = regex.compile(rf"(?V1){_SPACED_LETTER}{{2}}")

Span = tuple[int, int]


@dataclass
class Mention:
    entity: Entity
    spans: list[Span]


def located(name: str, chunk: Chunk) -> tuple[str, list[Span]] | None:
    """The name as the text spells it, and its places. Only whole words count, so "Ann" is not in "Annex"."""
    pattern = r"\s+".join(map(regex.escape, name.split()))
    for flags in (0, regex.IGNORECASE) if pattern else ():
        matches = regex.compile(pattern, flags, cache_pattern=False).finditer(chunk.text)
        if found := [one for one in matches if not any(_splits_a_word(chunk.text, at) for at in one.span())]:
            return " ".join(found[0][0].split()), [
                (chunk.start + one.start(), chunk.start + one.end()) for one in found
            ]
    return None


def _splits_a_word(text: str, position: int) -> bool:
    return position > 0 and _IS_SPACED.match(text, position - 1) is not None


def merged(mentions: list[Mention]) -> list[Entity]:
    """One entity for each name, in the text's order. The first mention gives its type and description."""
    by_name: dict[str, Mention] = {}
    by_spelling: dict[tuple[str, str], Mention] = {}
    for mention in mentions:
        name, spelling = mention.entity.name, (mention.entity.name.casefold(), mention.entity.type)
        # In code, `Cache` and `cache` may be two things, so letter case is passed over only within a type.
        first = by_name.setdefault(name, by_spelling.setdefault(spelling, mention))
        if first is not mention:
            first.spans += mention.spans
            first.entity.reasoning = first.entity.reasoning or mention.entity.reasoning
    for name, first in by_name.items():
        first.entity.aliases += [name] if name != first.entity.name else []
    distinct = [mention for name, mention in by_name.items() if name == mention.entity.name]
    return _without_short_names(
        [one.entity for one in sorted(_without_fragments(distinct), key=lambda one: min(one.spans))]
    )


def _without_fragments(mentions: list[Mention]) -> list[Mention]:
    """A name that only ever stands inside a longer one is a piece of that one."""
    spans = sorted((start, -end, number) for number, one in enumerate(mentions) for start, end in one.spans)
    whole, covering = set(), (0, 0)
    for start, negative_end, number in spans:
        if -negative_end > covering[1] or (start, -negative_end) == covering:
            whole.add(number)
            covering = (start, -negative_end)
    return [mentions[number] for number in sorted(whole)]


def _without_short_names(entities: list[Entity]) -> list[Entity]:
    """A person's first or last name becomes an alias, if only one person's full name has it."""
    people = [entity for entity in entities if entity.type.lower() in _PEOPLE]
    bearers: dict[str, list[Entity]] = defaultdict(list)
    for person in people:
        parts = person.name.split()
        for part in {parts[0], parts[-1]} if len(parts) > 1 else ():
            bearers[part].append(person)
    short = {person.name: bearers[person.name][0] for person in people if len(bearers.get(person.name, ())) == 1}
    for name, person in short.items():
        person.aliases.append(name)
    return [entity for entity in entities if entity.name not in short]
