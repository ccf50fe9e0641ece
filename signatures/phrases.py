"""How a label is looked for in a text. It shares no code with the checks, so that they cannot move the scores."""

import math
import unicodedata
from collections.abc import Iterable

import regex

_TOKEN = regex.compile(r"(?V1)\p{Han}|[[\p{L}\p{N}]--\p{Han}]+")


def plain_words(text: str) -> list[str]:
    """Without letter case, accents, a plural or possessive s, or the marks that Armenian puts inside a word."""
    letters = regex.sub(r"[\p{M}՞՛՜]|['’]s\b|(?<=\d),(?=\d{3})", "", unicodedata.normalize("NFKD", text.casefold()))
    return [word.removesuffix("s") if len(word) > 3 else word for word in _TOKEN.findall(letters)]


def has(text: str, label: str) -> bool:
    """Whether one of the phrases that `|` parts stands in the text, as whole words and in order."""
    return first_place(text, [label]) < math.inf


def first_place(text: str, labels: Iterable[str]) -> float:
    """Where the earliest of the labels' phrases stands, for comparing places. Infinity if none does."""
    found = f" {' '.join(plain_words(text))} "
    phrases = (f" {' '.join(plain_words(phrase))} " for label in labels for phrase in label.split("|"))
    return min((found.index(phrase) for phrase in phrases if phrase in found), default=math.inf)
