"""Checks on what must survive a rewrite exactly: names, numbers, signs, code, negations and direction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import regex

from rewright.programs.checks.rewrites import listed
from rewright.programs.expand.follow_up import (
    BEFORE_A_POINTING_NOUN,
    FollowUp,
    is_a_name,
    is_corrected,
    keys_of,
    quoted,
)
from rewright.programs.text import glossary
from rewright.programs.text.lexicons import ENGLISH
from rewright.programs.text.words import Word, words

_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "non", "dis")
_SIGNED_NUMBER = regex.compile(
    r"(?:(?<![\w)])[-−+±~]|\p{Sc})+ ?\d[\d.,]*\d?(?<![.,])|\d[\d.,]*(?: ?[%°]|\p{Sc}|\+(?!\w))"
)
_OPERATOR = regex.compile(r"[!:]?[<>=≤≥≠&|^*+\\~×÷]+|(?<= )[/%]+(?= )")
_CODE = regex.compile(
    r"(?<=`)[^`\s][^`\n]*(?=`)|(?<!\S)(?:--?[A-Za-z]|[~.]{0,2}[/\\]\w|[.@$]\p{L})\S*|\S*\w(?:[_\\=]|::|\(\)|\.\p{L}{2})\S*"
)
_NEGATES_NOTHING = regex.compile(
    r"(?i)(?:^|[.!?] )\W*(?:(?:oh|ah|um|hmm|well|sorry)\W+)?no\b(?=\s*(?:[,.!]|$|(?:i|the|not|for)\b))|\bor not\b"
)
_AROUND_CODE = "`'\"“”(),.?!:;"
_PRONOUNS = glossary.PERSONAL_PRONOUNS | glossary.word_set("it this that there")
_OPPOSITES = tuple(
    map(glossary.word_set, ("before after", "more less fewer", "most least", "over under", "above below", "min max"))
)
_FROM = glossary.word_set("from desde depuis de von aus")
_TO = glossary.word_set("to into onto hacia vers à nach")
_DIRECTIONS = glossary.word_set("from to into than before after over by onto")
_EITHER_WAY = glossary.word_set("vs versus plus y o et ou und oder e")


def keeps_names_and_numbers(rewrite: FollowUp) -> str | None:
    asked = words(rewrite.kept)
    spelt = {str(glossary.NUMBER_WORDS[key]) for key in keys_of(rewrite.written) if key in glossary.NUMBER_WORDS}
    lost = [
        word
        for before, word in zip(["", *keys_of(asked)], asked, strict=False)
        if (is_a_name(word) or word.is_number or _is_a_count(word, before))
        and word.key not in glossary.ORDINALS | glossary.FILLERS | spelt
        and word not in rewrite.in_rewrite
        and not is_corrected(asked, word)
    ]
    if lost:
        return f"loses {quoted(lost)}"
    units = {pair for pair in pairwise(keys_of(asked)) if pair[0][0].isdigit()}
    after = {number: unit for number, unit in pairwise(rewrite.written) if number.is_number}
    for number, unit in after.items():
        was = [one for one in asked if (number.key, one.key) in units and one.is_content]
        if (
            was
            and unit.is_content
            and unit.key not in keys_of(was)
            and (was[0] not in rewrite.in_rewrite or unit in rewrite.in_question)
        ):
            return f"changes what {number.text[:40]!r} counts"
    return None


def keeps_signs_and_code(rewrite: FollowUp) -> str | None:
    def squeezed(found: Iterable[str]) -> Counter[str]:
        return Counter(one.replace(" ", "").replace("−", "-") for one in found)

    for pattern in (_SIGNED_NUMBER, _OPERATOR):
        asked, written = (squeezed(pattern.findall(text)) for text in (rewrite.kept, rewrite.text))
        if lost := [one for one in asked - written if one != "&"]:
            return f"loses {listed(lost)}"
        if added := [one for one in written - asked if one not in rewrite.question + rewrite.context.replace(" ", "")]:
            return f"adds {listed(added)}, which nobody said"
    written = Counter(token.strip(_AROUND_CODE) for token in rewrite.text.split())
    code = [one.strip(_AROUND_CODE) for one in _CODE.findall(rewrite.kept)]
    lost = [one for one in code if one not in written and (one not in rewrite.text or one.startswith("-"))]
    return f"loses {listed(lost)}" if lost else None


def keeps_each_negation(rewrite: FollowUp) -> str | None:
    before, after = set(keys_of(rewrite.asked)), set(keys_of(rewrite.written))
    turned = {"non"} & before - after
    for plain, negated in ((before - after, after - before), (after - before, before - after)):
        turned |= negated & {prefix + key for key in plain if len(key) > 3 for prefix in _NEGATING_PREFIXES}
    if turned:
        return f"changes the negation in {listed(sorted(turned))}"
    asked, written = _negated(rewrite.kept), _negated(rewrite.text)
    kept = [
        word
        for word in asked
        if word is None or word in rewrite.in_rewrite or not is_corrected(words(rewrite.kept), word)
    ]
    if len(written) < len(kept):
        return "loses a negation"
    if len(written) == len(kept):
        moved = {word.key for word in written if word and word in rewrite.in_question} - {
            word.key for word in asked if word
        }
        freed = {word.key for word in asked if word and word in rewrite.in_rewrite} - {
            word.key for word in written if word
        }
        return "moves a negation" if moved and freed else None
    # It may come with a title, or with the earlier question that a fragment borrows.
    is_fragment = before.isdisjoint(glossary.AUXILIARIES) and (len(before) < 5 or rewrite.asked[0].lexicon is ENGLISH)
    earlier = {word and word.key for line in rewrite.lines[-6:] for word in _negated(line.text)}
    new = [word for word in written if word is None or word.key not in {one.key for one in asked if one}]
    is_borrowed = all(word and word not in rewrite.in_question and word.key in earlier for word in new)
    is_a_flip = not rewrite.needed and rewrite.asked[-1].key in glossary.AUXILIARIES
    return None if (is_borrowed or (is_fragment and earlier)) and not is_a_flip else "adds a negation"


def keeps_direction(rewrite: FollowUp) -> str | None:
    """Two things may not change sides: "from Paris to Rome", "is Redis faster than it"."""
    asked, written = keys_of(rewrite.asked), keys_of(rewrite.written)
    for pair in _OPPOSITES:
        if (lost := pair.intersection(asked).difference(written)) and pair.intersection(written).difference(asked):
            return f"turns {min(lost)!r} into its opposite"
    for one, other in ((_FROM, _TO), (_TO, _FROM)):
        left_behind = _after(one, rewrite.asked) - _after(one, rewrite.written)
        if turned := left_behind & _after(other, rewrite.written) - _after(other, rewrite.asked):
            return f"turns round the way to or from {listed(sorted(turned))}"
    counts, new_counts = Counter(asked), Counter(written)
    places = {key: place for place, key in enumerate(written) if counts[key] == new_counts[key] == 1}
    for place, pivot in enumerate(rewrite.asked):
        joins_two = (pivot.is_content or pivot.key in _DIRECTIONS) and pivot.key not in _EITHER_WAY
        if joins_two and pivot.key in places and _has_sides_swapped(rewrite, place, places):
            return f"turns round what stands on each side of {pivot.key!r}"
    return None


def _after(prepositions: frozenset[str], said: Sequence[Word]) -> set[str]:
    following = (_nearest(said[place + 1 : place + 3]) for place, word in enumerate(said) if word.key in prepositions)
    return {word.key for word in following if word and word.is_content}


def _nearest(side: Iterable[Word]) -> Word | None:
    return next((word for word in side if word.is_content or word.key in _PRONOUNS), None)


def _has_sides_swapped(rewrite: FollowUp, place: int, places: dict[str, int]) -> bool:
    """`places` says where the rewrite has each word that stands once in both."""

    def sides(said: Sequence[Word], at: int) -> tuple[Word | None, Word | None]:
        return _nearest(reversed(said[max(0, at - 3) : at])), _nearest(said[at + 1 : at + 4])

    pivot = rewrite.asked[place].key
    left, right = (word.key if word else "" for word in sides(rewrite.asked, place))
    is_new_left, is_new_right = (word in rewrite.restored for word in sides(rewrite.written, places[pivot]))
    went_right, went_left = places.get(left, 0) > places[pivot], places.get(right, places[pivot]) < places[pivot]
    if went_left:
        return went_right or pivot in _DIRECTIONS or (is_new_right and left in _PRONOUNS)
    return went_right and is_new_left and right in _PRONOUNS


def _is_a_count(word: Word, before: str) -> bool:
    return word.key in glossary.NUMBER_WORDS and word.key != "one" and before not in BEFORE_A_POINTING_NOUN


def _negated(text: str) -> list[Word | None]:
    """For each negation, the next content word. An opening "No," corrects the assistant, and negates nothing."""
    found = words(_NEGATES_NOTHING.sub(" ", text))
    return [
        next((one for one in found[place + 1 : place + 6] if one.is_content), None)
        for place, word in enumerate(found)
        if word.is_negation
    ]
