"""A turn's sentences, and which of them a rewrite must not leave out."""

import regex

from rewright.programs.checks.rewrites import Rewrite, is_question
from rewright.programs.expand.rarity import rarity
from rewright.programs.text import glossary
from rewright.programs.text.words import Word, words

_BETWEEN = regex.compile(
    r"(?<=[^\s?!][?!]+|(?:\p{Ll}{2}|[\d)%\"]|\p{Lu}{2})\.+(?<!\b(?i:vs|mrs|etc|approx)\.))\s+"
    r"(?=[\p{L}¿¡\d])|(?<=[。！？])(?=\w)|\s*\n\s*"
)
_SPEAKS_OF_ONESELF = glossary.word_set("i my we our me mine im ive")
_OWNS = glossary.word_set("my our")
_TELLING = 0.45


def sentences(text: str) -> list[str]:
    return [one for one in _BETWEEN.split(text.strip()) if one]


def lost_sentences(rewrite: Rewrite) -> list[str]:
    """Those of the question's sentences whose content words are mostly gone. The only one is never among them."""
    said = sentences(rewrite.question)
    lost = []
    for sentence in said if len(said) > 1 else ():
        content = _content(sentence)
        if 2 * sum(word in rewrite.in_rewrite for word in content) < len(content) or not (
            content or is_question(sentence)
        ):
            lost.append(sentence)
    return lost if len(lost) < len(said) else lost[:-1]


def of_own_case(sentence: str, rewrite: Rewrite) -> bool:
    """Whether a sentence that was left out says or asks something of its own, and is no mere reaction."""
    found = words(sentence)
    keys = {word.key for word in found}
    lost = [word for word in _content(sentence) if word not in rewrite.in_rewrite]
    if any(word.is_name or word.is_number for word in lost) and found[0].key not in ("no", "not"):
        return True
    if is_question(sentence):
        return (len(found) > 3 and found[0].key not in ("is", "are")) or len(found) > 4
    telling = [word for word in lost if rarity(word.key, word.lexicon) >= _TELLING]
    is_a_reaction = found[0].key in glossary.DEMONSTRATIVES | {"what", "how"} or not keys.isdisjoint(glossary.REACTIONS)
    if not keys.isdisjoint(_SPEAKS_OF_ONESELF):
        return bool(lost) and (not is_a_reaction or (bool(telling) and not keys.isdisjoint(_OWNS)))
    return not is_a_reaction and len(found) > 2 and bool(telling)


def with_own_case(rewrite: Rewrite) -> str:
    """The rewrite, with the user's own statements and further questions put back where it left them out."""
    said = sentences(rewrite.question)
    lost = lost_sentences(rewrite)
    first_kept = next((place for place, one in enumerate(said) if one not in lost), 0)
    missing = [(place, one) for place, one in enumerate(said) if one in lost and of_own_case(one, rewrite)]
    before, after = (
        [one for place, one in missing if (place < first_kept) == is_before] for is_before in (True, False)
    )
    return " ".join([*before, rewrite.text, *after])


def _content(sentence: str) -> list[Word]:
    skipped = glossary.FILLERS | glossary.THANKS_AND_GREETINGS
    return [word for word in words(sentence) if word.is_content and word.key not in skipped]
