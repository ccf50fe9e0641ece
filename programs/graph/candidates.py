"""Spans that have the shape of a name, a date, an amount or an identifier.

They are pointed out to the model, which is free to refuse them, to cut them otherwise, and to add others.
"""

import regex

from rewright.programs.text.glossary import FUNCTION_WORDS, word_set

MOST_CANDIDATES = 80

_NO_NAMES = FUNCTION_WORDS | word_set(
    "after before although though however despite following until once today later while under according",
    "all most several also thus therefore meanwhile currently originally yes please thanks",
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = rf"{_DAY} {_MONTH}(?:,? \d{{4}})?|{_MONTH} {_DAY}(?:,? \d{{4}})?|{_MONTH},? \d{{4}}"
_CAPITALISED = r"(?:\p{Lu}\.)+(?!\p{Ll})|(?:St|Dr|Mr|Mrs|Ms|Mt)\.|\p{Lu}[\w+#]*(?:[-'’.&](?!s\b)\w+)*"
_LINK = r"(?:(?:of|de|del|della|da|du|van|von|der|la|le|the|&) ){0,2}"
_YEAR_IN_A_NAME = r"(?:(?<=the )\d{4} (?=\p{Lu}\w+ \p{Lu}))?"
_NAME = rf"{_YEAR_IN_A_NAME}(?:{_CAPITALISED})(?: {_LINK}(?:{_CAPITALISED})){{0,7}}(?: \d{{1,3}}(?![.,]?\w))?"
_UNITS = (
    r"thousand|million|billion|[kmc]?m|[km]?g|m?[lL]|[kMG]?Wh?|[kMGT]B"
    r"|(?:mile|metre|meter|hour|day|week|month|year)s?|feet"
)
_AMOUNT = rf"(?<![=<>] )[$€£]?\d+(?:[.,:]\d+)*\w{{0,2}}(?: ?%| (?:{_UNITS}))?"
_IDENTIFIER = r"\p{Ll}\w*(?:_|\p{Lu})\w+|[\p{Ll}_]\w+(?=\()|(?<=: )\p{Ll}\w*(?:-\w+)+"
_CANDIDATE = regex.compile(rf"(?<!\w)(?:{_DATE}|{_NAME}|{_AMOUNT}|{_IDENTIFIER})(?!\w)")
_SENTENCE_BREAK = regex.compile(r"(?:^|[.!?]\W*)$")


def candidates(text: str) -> list[str]:
    """In the text's order, without one that only repeats a part of an earlier name."""
    found: list[str] = []
    for match in _CANDIDATE.finditer(text):
        parts = match[0].split()
        opens_sentence = _SENTENCE_BREAK.search(text[max(match.start() - 4, 0) : match.start()])
        while parts and _is_no_name(parts[0], opens_sentence=bool(opens_sentence), is_alone=len(parts) == 1):
            parts, opens_sentence = parts[1:], None
        span = " ".join(parts)
        is_repeated = span in found or (span.isalpha() and any(one.endswith(f" {span}") for one in found))
        if 0 < len(span) < 100 and not is_repeated:
            found.append(span)
    return found[:MOST_CANDIDATES]


def _is_no_name(word: str, *, opens_sentence: bool, is_alone: bool) -> bool:
    """Whether only its place gave a word its capital."""
    if len(word) > 1 and word.isupper():
        return False
    is_a_participle = opens_sentence and len(word) > 6 and word.endswith(("ed", "ing"))
    return is_a_participle or (word.lower() in _NO_NAMES and (opens_sentence or is_alone))
