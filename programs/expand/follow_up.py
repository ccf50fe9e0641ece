"""A follow-up's rewrite beside its question: which words it had to keep, and which it dropped or invented."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

import regex

from rewright.programs.checks.rewrites import Rewrite, listed
from rewright.programs.expand.rarity import rarity
from rewright.programs.expand.sentences import lost_sentences, of_own_case, sentences
from rewright.programs.text import glossary
from rewright.programs.text.once import once
from rewright.programs.text.words import Vocabulary, Word, words

RARE = 0.62
"""A word of this rarity is a term, and no turn of phrase."""
_MAY_BE_DROPPED = (
    glossary.FILLERS | glossary.ORDINALS | glossary.GLUE | glossary.word_set("though really maybe exactly")
)
BEFORE_A_POINTING_NOUN = {"the", "which", "its", "his", "her", "their"} | glossary.DEMONSTRATIVES | glossary.ORDINALS
_PICK = regex.compile(r"(?i)(?:#|\b(?:number|no\.|option|step|item|point) )\d\b|^\W*\d\W*$")
_COPIED = regex.compile(r"\b\p{Ll}{5,}\b|[=*&|<>!+:/_-]{2,}")
_MOST_TOKENS_COMPARED = 100
_LISTED = regex.compile(r"(?<!\S)[1-9](?![\w%°]|[.,:]\d)")


class FollowUp(Rewrite):
    items: Mapping[str, str] = {}
    """The newest list's, by number. A digit in the question may give way to the item that it picks."""

    @once
    def kept(self) -> str:
        """The question without the remarks that the rewrite left out, such as "I didn't know that.", and its picks."""
        left_out = [one for one in lost_sentences(self) if not of_own_case(one, self)]
        said = " ".join(one for one in sentences(self.question) if one not in left_out)
        return _LISTED.sub(self._unless_picked, _PICK.sub(" ", said)) if self.restored else said

    def _unless_picked(self, digit: "regex.Match[str]") -> str:
        item = Vocabulary(words(self.items.get(digit[0], "")))
        return "" if any(word in item for word in self.restored) else digit[0]

    @once
    def needed(self) -> list[Word]:
        """The content words that carry the question, less nouns that point, as in "this drug"."""
        asked = words(self.kept)
        return [
            word
            for place, word in enumerate(asked)
            if word.is_content
            and word.key not in _MAY_BE_DROPPED | word.lexicon.fillers | word.lexicon.greetings
            and not _points(asked, place)
        ]

    @once
    def dropped(self) -> list[Word]:
        return [word for word in self.needed if word not in self.in_rewrite and not _is_respelt(word, self)]

    @once
    def invented(self) -> list[Word]:
        return [
            word
            for word in self.added
            if word not in self.in_context and (word.is_name or word.key not in glossary.GLUE | self.respellings)
        ]

    @once
    def respellings(self) -> set[str]:
        typos = [word for word in self.asked if word not in self.in_rewrite and _is_respelt(word, self)]
        return {get_close_matches(word.key, keys_of(self.written), 1, 0.8)[0] for word in typos}


def as_typed(rewrite: FollowUp) -> str:
    """The rewrite, with each plain word or run of symbols that it garbled spelt as in the question."""
    asked, written = (_COPIED.findall(text) for text in (rewrite.question, rewrite.text))
    lost, new = [one for one in asked if one not in written], {word.key for word in rewrite.invented}

    def restored(found: "regex.Match[str]") -> str:
        is_garbled = found[0] in new or (not found[0].isalpha() and written.count(found[0]) > asked.count(found[0]))
        is_first_of_its_kind = found[0] in asked and found[0] not in _COPIED.findall(rewrite.text[: found.start()])
        alike = get_close_matches(found[0], lost, 1, 0.7) if is_garbled and not is_first_of_its_kind else []
        return alike[0] if alike else found[0]

    return _COPIED.sub(restored, rewrite.text) if len(asked) <= _MOST_TOKENS_COMPARED else rewrite.text


def quoted(found: Iterable[Word]) -> str:
    return listed(word.text for word in found)


def keys_of(found: Iterable[Word]) -> list[str]:
    return [word.key for word in found]


def is_a_name(word: Word) -> bool:
    """German gives every noun a capital."""
    return word.is_name and (word.lexicon.code != "de" or not word.text.istitle() or is_rare(word))


def _is_respelt(word: Word, rewrite: FollowUp) -> bool:
    is_unknown = rarity(word.key, word.lexicon) >= min(1, 0.2 * len(word.key))
    return is_unknown and bool(get_close_matches(word.key, keys_of(rewrite.written), 1, 0.8))


def is_rare(word: Word) -> bool:
    return rarity(word.key, word.lexicon) >= RARE


def _points(asked: Sequence[Word], place: int) -> bool:
    """As "drug" in "this drug", and "cheaper" in "the cheaper one"."""
    before, after = keys_of(asked[max(0, place - 2) : place]), keys_of(asked[place + 1 : place + 3])
    is_general = asked[place].key.removesuffix("s") in glossary.GENERAL_NOUNS or after[:1] == ["s"]
    follows_pointer = before == ["the", "other"] or (not glossary.DEMONSTRATIVES.isdisjoint(before[-1:]) and place > 1)
    is_marked = not BEFORE_A_POINTING_NOUN.isdisjoint(before)
    return not asked[place].is_name and (
        (is_marked and (is_general or not {"one", "ones", "thing"}.isdisjoint(after)))
        or (follows_pointer and bool(after))
    )


def is_corrected(asked: Sequence[Word], word: Word) -> bool:
    """As "Paris" in "I meant Rome, not Paris"."""
    keys = keys_of(asked)
    corrects = keys[:1] == ["no"] or not {"mean", "meant", "sorry", "asked", "said"}.isdisjoint(keys)
    return corrects and word.key in keys and "not" in keys[max(0, keys.index(word.key) - 4) : keys.index(word.key)]
