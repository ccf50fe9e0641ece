"""The part of the files that a model is shown: all of them if they fit, or else the passages nearest the question."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping

import regex

from rewright.programs.reasoning.chunks import chunks

PASSAGE_BYTES = 800
MOST_FILES_NAMED = 10
_LETTERS_COMPARED = 6
_TERM = regex.compile(r"(?V1)\p{Han}|\p{Lu}?\p{Ll}+|[\p{L}--\p{Han}--\p{Ll}]+(?!\p{Ll})|\d+")


class Excerpts:
    """`lines` are for the model, and `left_out` says what it does not see."""

    def __init__(self, files: Mapping[str, str], question: str, room: int) -> None:
        passages = [(name, chunk) for name, text in files.items() for chunk in chunks(text, PASSAGE_BYTES)]
        shown: dict[str, list[str]] = defaultdict(list)
        ends: dict[str, int] = {}
        for place in sorted(_nearest([f"--- {name} ---\n{chunk.text}" for name, chunk in passages], question, room)):
            name, chunk = passages[place]
            has_gap = files[name][ends.get(name, 0) : chunk.start].strip()
            shown[name].append(f"[…]\n{chunk.text}" if has_gap else chunk.text)
            ends[name] = chunk.start + len(chunk.text)
        self.lines = [f"--- {' '.join(name.split())} ---\n{''.join(texts).rstrip()}" for name, texts in shown.items()]
        parts = [
            f"{len(shown.get(name, ()))} of {total} passages of {name!r}"
            for name, total in Counter(name for name, _ in passages).items()
            if len(shown.get(name, ())) < total
        ]
        more = f", and part or none of {len(parts) - MOST_FILES_NAMED} more" if len(parts) > MOST_FILES_NAMED else ""
        said = f"the files are too long for the model, which read {', '.join(parts[:MOST_FILES_NAMED])}{more}"
        self.left_out = [said] if parts else []


def _nearest(passages: list[str], question: str, room: int) -> list[int]:
    """A word that few passages share with the question counts for more."""
    asked = _terms(question)
    shared = [_terms(passage) & asked for passage in passages]
    uses = Counter(term for terms in shared for term in terms)
    worth = [math.fsum(math.log((len(passages) + 1) / uses[term]) for term in terms) for terms in shared]
    chosen = []
    for place in sorted(range(len(passages)), key=lambda place: -worth[place]):
        if (size := len(passages[place].encode())) <= room:
            chosen.append(place)
            room -= size
    return chosen


def _terms(text: str) -> set[str]:
    return {term.casefold().removesuffix("s")[:_LETTERS_COMPARED] for term in _TERM.findall(text)}
