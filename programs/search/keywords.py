"""Keywords: how a text is split into them, and when two are the same word."""

import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

import regex

from rewright.programs.text.words import plain_form

_KEYWORD = regex.compile(
    r"(?V1)\p{Han}+|[$€£]?[\w--\p{Han}]+(?:(?:[-'’&]|(?<=\d)[.,](?=\d)|(?<=\b\w)\.(?=\w\b))[\w--\p{Han}]+)*[+#%]*"
)
_POSSESSIVE = regex.compile(r"(?i)['’](?:s|re|ve|ll|d|m)\b")
_CONTRACTED_NOT = regex.compile(
    r"(?i)\b(?:can['’]?t|won['’]t|cannot|(?:do|does|did|is|are|was|were|has|have)n['’]?t|\w+n['’]t)\b"
)
_OPERATOR = regex.compile(
    r"(?i:\b(?:site|filetype|ext|inurl|before|after|lang|related):\S+|\b(?:intitle|intext):)|\b(?:AND|OR)\b"
    r"|(?<!\S)-\p{L}\w*"
)
_ENDING = regex.compile(r"(?:ies|ied|ing|ings|ed|es|s|e|y|ion|ions|ation|ment|ments|ly)$")
_SHORTEST_WORD_WITH_A_TYPO = 6


def keywords(text: str) -> list[str]:
    """The words of a text, without quotes, operators or other marks. "PRU-9" and "O'Brien" stay whole."""
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("_", " ", "՞՛՜"))
    if text.isupper():
        text = text.lower()
    return _KEYWORD.findall(_POSSESSIVE.sub("", _CONTRACTED_NOT.sub("not", _OPERATOR.sub(" ", text))))


@lru_cache(maxsize=8192)
def key(keyword: str) -> str:
    return plain_form(keyword.casefold()).replace("’", "'").replace(".", "")


def stem(keyword: str) -> str:
    short = _ENDING.sub("", key(keyword))
    return regex.sub(r"(.)\1$", r"\1", short) if len(short) > 2 else key(keyword)


class Keywords:
    """A set of keywords to look words up in."""

    def __init__(self, known: list[str]) -> None:
        parts = [*known, *(part for keyword in known for part in keyword.split("-"))]
        self._keys = {key(part) for part in parts}
        self._stems = {stem(part) for part in parts}
        self._unspaced = " ".join(keyword for keyword in known if regex.match(r"\p{Han}", keyword))

    def has_exactly(self, keyword: str) -> bool:
        """For a name, where Maria is not Mario. A possessive typed without its apostrophe still counts."""
        found = key(keyword)
        if found in self._keys or found.removesuffix("s") in self._keys or keyword in self._unspaced:
            return True
        return "-" in keyword and all(key(part) in self._keys for part in keyword.split("-"))

    def has(self, keyword: str) -> bool:
        return self.has_exactly(keyword) or stem(keyword) in self._stems

    def has_respelt(self, keyword: str) -> bool:
        found = key(keyword)
        return len(found) >= _SHORTEST_WORD_WITH_A_TYPO and any(
            abs(len(other) - len(found)) < 2 and SequenceMatcher(None, found, other).ratio() > 0.82
            for other in self._keys
        )
