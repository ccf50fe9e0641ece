"""Words, as the checks and the scores see them, in any script."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import regex

from rewright.programs.text.lexicons import Lexicon, lexicon_of

# Scripts that are written without spaces are compared character by character.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"(?V1)[{UNSPACED}]|\d+(?:[.,]\d+)+|[\w--[{UNSPACED}]]+(?:[+#]+(?!\w))?")
_CONTRACTED_NOT = regex.compile(
    r"(?i)\b(?:(do|does|did|is|are|was|were|has|have|had|would|could|should|must|need)n['’]?t|(can)['’]?t|(can)not"
    r"|(wo)n['’]t)\b"
)
# Armenian writes its question and stress marks inside the word.
_MARKS_INSIDE_WORDS = str.maketrans("", "", "՞՛՜")
_SENTENCE_BREAK = regex.compile(r"[.!?:;։。！？\n\"“«¿¡(]")
_SHORTEST_STEM = 3
_LONGEST_ENDING = 3


@dataclass(frozen=True)
class Word:
    text: str
    key: str
    opens_sentence: bool
    lexicon: Lexicon = field(compare=False, repr=False)

    @property
    def is_number(self) -> bool:
        return any(character.isdigit() for character in self.text)

    @property
    def is_name(self) -> bool:
        """Whether a capital marks it as a name or an acronym, and not just as the start of a sentence."""
        if self.key == "i":
            return False
        return self.text[1:] != self.text[1:].lower() or (self.text[0].isupper() and not self.opens_sentence)

    @property
    def is_content(self) -> bool:
        return self.key not in self.lexicon.function_words or self.is_name

    @property
    def is_negation(self) -> bool:
        return self.key in self.lexicon.negations


def words(text: str) -> list[Word]:
    """Split a text into words. "Don't" becomes "do" and "not", so that a negation is always one word."""
    text = unicodedata.normalize("NFKC", text).translate(_MARKS_INSIDE_WORDS)
    text = _CONTRACTED_NOT.sub(lambda found: f"{'will' if found[4] else found[found.lastindex or 0]} not", text)
    if text.isupper():
        text = text.lower()  # Capitals mark nothing in a text that has only capitals.
    in_title_case = text.istitle()
    found, end = [], 0
    matches = list(_WORD.finditer(text))
    lexicon = lexicon_of(match[0].casefold() for match in matches)
    for match in matches:
        opens_sentence = end == 0 or _SENTENCE_BREAK.search(text, end, match.start()) is not None
        key = match[0].casefold()
        is_small = in_title_case and key in lexicon.function_words
        found.append(Word(key if is_small else match[0], key, opens_sentence, lexicon))
        end = match.end()
    return found


def plain_form(key: str) -> str:
    """Without accents, which people often leave out, and without the commas in a number."""
    return "".join(
        part for part in unicodedata.normalize("NFD", key) if not unicodedata.combining(part) and part != ","
    )


def _stems(plain: str) -> set[str]:
    """The word, and what is left of it without an ending."""
    if not plain.isalpha():
        return {plain}
    shortest = max(_SHORTEST_STEM + (len(plain) > 4), len(plain) - _LONGEST_ENDING)
    return {plain, *(plain[:length] for length in range(shortest, len(plain)))}


class Vocabulary:
    """The words of some texts. `word in vocabulary` allows for another ending, as in "freeze" and "freezing"."""

    def __init__(self, known: Iterable[Word]) -> None:
        self._words = {plain_form(key) for key in {word.key for word in known}}
        self._stems = {stem for plain in self._words for stem in _stems(plain)}

    def __contains__(self, word: Word) -> bool:
        plain = plain_form(word.key)
        if word.is_name and plain.isascii():  # Maria is not Mario. In other scripts, names take case endings.
            return not self._words.isdisjoint((plain, f"{plain}s", plain.removesuffix("s")))
        return not self._stems.isdisjoint(_stems(plain))


def main_script(text: str) -> str | None:
    """The script of most of a text's letters, such as "LATIN" or "ARMENIAN"."""
    scripts = Counter(script_of(character) for character in text if character.isalpha())
    return scripts.most_common(1)[0][0] if scripts else None


def script_of(letter: str) -> str:
    return unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "UNKNOWN").split()[0]
