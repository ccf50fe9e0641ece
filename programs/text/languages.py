"""What can be told about a text's language without a model, and names across scripts."""

from difflib import SequenceMatcher
from functools import lru_cache

import regex
from anyascii import anyascii

from rewright.programs.model.abilities import abilities
from rewright.programs.text.glossary import word_set
from rewright.programs.text.words import script_of, words

_ENGLISH = word_set(
    "the is are was were do does did has have had what which who when where why how you your of to and for with about",
    "will would can could should it this that they our my at on by from show list",
)
_OTHER_LATIN = word_set(
    "el la los las del una en y por para con que qué cuál cuáles cuántos cuántas cuantos cuantas quién dónde cómo es",
    "de le les des du une et est dans pour avec sur vous der das und ist für mit wie sie il che di não uma",
)
# anyascii follows the scholars' system for Armenian, and search engines know the press's.
_ARMENIAN_AS_IN_THE_PRESS = (("ու", "u"), ("Ու", "U"), ("և", "ev"), ("ռ", "r"), ("Ռ", "R"))
_SAME_SOUNDS = tuple(
    (regex.compile(letters), sound)
    for letters, sound in (
        (r"[^a-z]", ""),
        (r"kh|gh", "h"),
        (r"ph", "f"),
        (r"dzh|zh|dj", "j"),
        (r"x", "ks"),
        (r"c(?!h)|q", "k"),
        (r"w", "v"),
        (r"y", "i"),
        (r"(.)\1+", r"\1"),
    )
)
_LEAST_LIKENESS = 0.72


def scripts_in(text: str) -> set[str]:
    return {script_of(letter) for letter in set(text) if letter.isalpha()}


def unreadable_script(text: str) -> str | None:
    """The script of a good part of `text`, if the current model is known not to read it."""
    known = abilities().scripts
    if known is None:
        return None
    scripts = [script_of(letter) for letter in text if letter.isalpha()]
    unknown = [script for script in scripts if script not in known]
    has_english_frame = any(word.key in _ENGLISH for word in words(text))
    return unknown[0] if 3 * len(unknown) > len(scripts) and not has_english_frame else None


def is_english(text: str) -> bool:
    """Bare keywords in Latin letters count as English, and so does English with a name in another script."""
    keys = [word.key for word in words(text) if not word.is_name]
    english = sum(key in _ENGLISH for key in keys)
    if scripts_in(text) - {"LATIN"}:
        return english > 0
    return english >= sum(key in _OTHER_LATIN for key in keys) + 2 * text.count("¿")


def in_latin_letters(name: str) -> str:
    """An Armenian, Cyrillic or Greek name, transliterated. Other scripts have no exact rule, and are kept."""
    if not scripts_in(name) & {"ARMENIAN", "CYRILLIC", "GREEK"}:
        return name
    return _transliterated(name)


def sounds_alike(one: str, other: str) -> bool:
    """Whether two spellings, in any scripts and with any case ending, may be one name."""
    first, second = sorted((_sounds(one), _sounds(other)), key=len)
    if len(first) < 2 or len(second) > 2 * len(first) + 2:
        return False
    return second.startswith(first) or SequenceMatcher(None, first, second).ratio() >= _LEAST_LIKENESS


def _transliterated(text: str) -> str:
    for letters, spelling in _ARMENIAN_AS_IN_THE_PRESS:
        text = text.replace(letters, spelling)
    return anyascii(text).replace("'", "")


@lru_cache(maxsize=4096)
def _sounds(word: str) -> str:
    sounds = _transliterated(word[:60]).lower()
    for letters, sound in _SAME_SOUNDS:
        sounds = letters.sub(sound, sounds)
    return sounds
