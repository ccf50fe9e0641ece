"""How rare a word is in its language, by wordfreq's lists."""

import math
from functools import cache

from rewright.programs.text.lexicons import Lexicon
from rewright.programs.text.words import script_of

_LIST_FOR_SCRIPT = {
    "CYRILLIC": "ru",
    "GREEK": "el",
    "ARABIC": "ar",
    "HEBREW": "he",
    "DEVANAGARI": "hi",
    "BENGALI": "bn",
    "TAMIL": "ta",
    "HANGUL": "ko",
    "CJK": "zh",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
}
_LONGEST_UNSPACED_WORD = 4


@cache
def _frequencies(language: str) -> dict[str, float]:
    from wordfreq import available_languages, get_frequency_dict

    return get_frequency_dict(language, "small") if language in available_languages("small") else {}


def _list_for(word: str, lexicon: Lexicon) -> dict[str, float]:
    if word.isascii() or lexicon.code == "ja":
        return _frequencies(lexicon.code)
    return _frequencies(_LIST_FOR_SCRIPT.get(script_of(word[0]), lexicon.code))


def rarity(key: str, lexicon: Lexicon) -> float:
    """From 0, for a word in every hundred, to 1, for one in ten million. Short words that no list has are common."""
    if frequency := _list_for(key, lexicon).get(key) or _frequencies("en").get(key):
        return max(0.0, (-math.log10(frequency) - 2) / 5)
    return 0.5 if key[0].isdigit() else min(1.0, 0.2 * len(key))


def unspaced_words(run: str, lexicon: Lexicon) -> list[str]:
    """Chinese and Japanese are cut into their list's longest words. A script with no list stays whole."""
    known, found = _list_for(run, lexicon), []
    if not known or script_of(run[0]) not in ("CJK", "HIRAGANA"):
        return [run]
    start = 0
    while start < len(run):
        size = next((size for size in range(_LONGEST_UNSPACED_WORD, 1, -1) if run[start : start + size] in known), 1)
        found.append(run[start : start + size])
        start += size
    return found
