"""Hard checks on a follow-up's rewrite. They guard what is exact, and leave ordinary words to `confidence`.

Each returns what is wrong, in words that a person or an optimizer can act on.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher, get_close_matches
from itertools import pairwise

import regex

from rewright.programs import glossary
from rewright.programs.checks import Rewrite, is_question, listed, not_empty, same_script
from rewright.programs.expand.rarity import rarity
from rewright.programs.expand.sentences import lost_sentences, of_own_case, sentences
from rewright.programs.lexicons import ENGLISH
from rewright.programs.mending import QUOTED
from rewright.programs.once import once
from rewright.programs.words import Word, words

MOST_ADDED_WORDS = 50
TELLING = 0.3
RARE = 0.62
"""A word of this rarity is a term, and no turn of phrase."""
_MAY_BE_DROPPED = glossary.FILLERS | glossary.ORDINALS | glossary.GLUE
_BEFORE_A_POINTING_NOUN = {"the", "which", "its", "his", "her", "their"} | glossary.DEMONSTRATIVES | glossary.ORDINALS
_OPENS_A_REQUEST = glossary.REQUEST_VERBS | glossary.QUESTION_WORDS | glossary.AUXILIARIES
_OWN = glossary.word_set("my our i am m being as")
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "non", "dis")
_MARKUP = regex.compile(r"[^\p{L}\p{M}\p{N}\p{Pd} ,.;'’\"“”()/&?!¿¡，。？！、؟،՞՝։]")
_OPENING_MARK = regex.compile(r"[^\p{L}\p{N}¿¡《$€£]|\d+[.)]\s")
_PICK = regex.compile(r"(?i)(?:#|\b(?:number|no\.|option|step|item|point) )\d\b|^\W*\d\W*$")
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
_DIRECTIONS = glossary.word_set("from to into than before after over by onto")
_EITHER_WAY = glossary.word_set("and or vs versus between with the a an y o et ou und oder e")


class FollowUp(Rewrite):
    @once
    def kept(self) -> str:
        """The question without the remarks that the rewrite left out, such as "I didn't know that.", and its picks."""
        left_out = [one for one in lost_sentences(self) if not of_own_case(one, self)]
        said = " ".join(one for one in sentences(self.question) if one not in left_out)
        return _PICK.sub(" ", said) if self.restored else said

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
        return {get_close_matches(word.key, _keys(self.written), 1, 0.8)[0] for word in typos}


def stays_short(rewrite: FollowUp) -> str | None:
    growth = len(rewrite.written) - len(rewrite.asked)
    return f"is {growth} words longer than the question" if growth > MOST_ADDED_WORDS else None


def same_language(rewrite: FollowUp) -> str | None:
    small = [word for word in rewrite.asked if not word.is_content and word.key not in ENGLISH.function_words]
    is_translated = (
        len(small) > 1
        and rewrite.written[0].lexicon is ENGLISH
        and not any(word in rewrite.in_rewrite for word in small)
    )
    return "is in another language than the question" if is_translated else None


def only_the_question(rewrite: FollowUp) -> str | None:
    """No quotes around it, list mark, markup or further lines, unless the user or the context had them."""
    opening = _OPENING_MARK.match(rewrite.text)
    symbols = set(_MARKUP.findall(rewrite.text)) - set(rewrite.question) - set(rewrite.context)
    more_lines = len(rewrite.text.splitlines()) > len(rewrite.question.splitlines())
    label, colon, _ = rewrite.text.partition(": ")
    is_labelled = colon and ":" not in rewrite.question and any(word in rewrite.invented for word in words(label))
    is_quoted = any(
        rewrite.asked and rewrite.asked[0].key in _keys(words(one)) and _asks(one)
        for one in QUOTED.findall(rewrite.text)
    ) and not QUOTED.search(rewrite.question)
    if symbols or more_lines or is_labelled or is_quoted or (opening and opening[0] not in rewrite.question):
        return "has quotes, markup or lines that the question has not"
    return None


def still_a_question(rewrite: FollowUp) -> str | None:
    asked, written = sentences(rewrite.question), sentences(rewrite.text)
    if not any(map(_asks, written)):
        has_new_verb = any(word.key in glossary.COPULAS and word not in rewrite.in_question for word in rewrite.written)
        is_fragment = _keys(rewrite.asked)[1:2] == ["about"]
        was_asked = any(map(is_question, asked)) and (has_new_verb or not is_fragment)
        is_only_a_pointer = not rewrite.needed and (has_new_verb or any(map(_asks, asked)))
        if was_asked or is_only_a_pointer:
            return "answers or states, where the user asked"
    is_longer = len(written) > len(asked) and any(map(_asks, asked))
    return "adds a sentence" if is_longer and _has_new_sentence(rewrite, written) else None


def speaks_for_the_user(rewrite: FollowUp) -> str | None:
    """An accepted offer becomes a request. "Would you like...?" again would put it to the wrong party."""
    if not {"you", "i"} & {*_keys(rewrite.written)} - {*_keys(rewrite.asked)}:
        return None
    written = f" {' '.join(_keys(rewrite.written))} "
    said = (f" {' '.join(_keys(words(line.text)))} " for line in rewrite.lines[-2:] if line.speaker == "assistant")
    return "repeats the assistant" if any(written in turn for turn in said) else None


def keeps_names_and_numbers(rewrite: FollowUp) -> str | None:
    asked = words(rewrite.kept)
    spelt = {str(glossary.NUMBER_WORDS[key]) for key in _keys(rewrite.written) if key in glossary.NUMBER_WORDS}
    lost = [
        word
        for before, word in zip(["", *_keys(asked)], asked, strict=False)
        if (_is_a_name(word) or word.is_number or _is_a_count(word, before))
        and word.key not in glossary.ORDINALS | glossary.FILLERS | spelt
        and word not in rewrite.in_rewrite
        and not _is_corrected(asked, word)
    ]
    if lost:
        return f"loses {_listed(lost)}"
    units = {pair for pair in pairwise(_keys(asked)) if pair[0][0].isdigit()}
    after = {number: unit for number, unit in pairwise(rewrite.written) if number.is_number}
    for number, unit in after.items():
        was = [one for one in asked if (number.key, one.key) in units and one.is_content]
        if (
            was
            and unit.is_content
            and unit.key not in _keys(was)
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
    before, after = set(_keys(rewrite.asked)), set(_keys(rewrite.written))
    turned = {"non"} & before - after
    for plain, negated in ((before - after, after - before), (after - before, before - after)):
        turned |= negated & {prefix + key for key in plain if len(key) > 3 for prefix in _NEGATING_PREFIXES}
    if turned:
        return f"changes the negation in {listed(sorted(turned))}"
    asked, written = _negated(rewrite.kept), _negated(rewrite.text)
    kept = [
        word
        for word in asked
        if word is None or word in rewrite.in_rewrite or not _is_corrected(words(rewrite.kept), word)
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
    asked, written = (_keys(side) for side in (rewrite.asked, rewrite.written))
    for pair in _OPPOSITES:
        if (lost := pair.intersection(asked).difference(written)) and pair.intersection(written).difference(asked):
            return f"turns {min(lost)!r} into its opposite"
    once_each = {key for key in asked if asked.count(key) == written.count(key) == 1} if len(asked) < 200 else set()
    for place, pivot in enumerate(asked):
        joins_two = rewrite.asked[place].is_content or pivot in _DIRECTIONS or pivot not in ENGLISH.function_words
        if pivot not in once_each or pivot in _EITHER_WAY or not joins_two:
            continue
        left, right = (
            next((word.key for word in side if word.is_content or word.key in _PRONOUNS), "")
            for side in (reversed(rewrite.asked[max(0, place - 3) : place]), rewrite.asked[place + 1 : place + 4])
        )
        middle = written.index(pivot)
        crossed = (
            left in once_each and written.index(left) > middle,
            right in once_each and written.index(right) < middle,
        )
        now_left, now_right = (
            next((word for word in side if word.is_content), None) in rewrite.restored
            for side in (
                reversed(rewrite.written[max(0, middle - 2) : middle]),
                rewrite.written[middle + 1 : middle + 4],
            )
        )
        took_its_place = (crossed[0] and now_left and right in _PRONOUNS) or (
            crossed[1] and now_right and left in _PRONOUNS
        )
        if all(crossed) or took_its_place or (crossed[1] and pivot in _DIRECTIONS):
            return f"turns round what stands on each side of {pivot!r}"
    return None


def asks_the_same(rewrite: FollowUp) -> str | None:
    """A "where" does not become a "when". "What about" borrows its question from an earlier turn."""
    asked = {
        key
        for key, following in pairwise([*_keys(words(rewrite.kept)), ""])
        if following not in ("about", "come", "so", "if")
    }
    written = set(_keys(rewrite.written))
    for group in glossary.QUESTION_WORD_GROUPS[1:]:
        if group & asked and not group & written:
            return f"no longer asks {min(group & asked)!r}"
    return None


def keeps_what_was_asked(rewrite: FollowUp) -> str | None:
    if own := [one for one in lost_sentences(rewrite) if of_own_case(one, rewrite)]:
        return f"leaves out {listed(own)}"
    is_asked = any(map(is_question, sentences(rewrite.kept)))
    telling = [word for word in rewrite.needed if rarity(word.key, word.lexicon) >= TELLING]
    lost = [word for word in telling if word in rewrite.dropped and not _is_corrected(rewrite.asked, word)]
    keys = _keys(rewrite.asked)
    owned = {key for place, key in enumerate(keys) if not _OWN.isdisjoint(keys[max(0, place - 2) : place])}
    has_lost_much = is_asked and (2 * len(lost) > len(telling) or not _replaced(rewrite).issuperset(lost))
    is_grave = any((_is_rare(word) and len(keys) > 2) or word.key in owned - glossary.REACTIONS for word in lost)
    return f"drops {_listed(lost)}" if has_lost_much or is_grave else None


def invents_nothing(rewrite: FollowUp) -> str | None:
    invented = [word for word in rewrite.invented if _is_a_name(word) or word.is_number or _is_rare(word)]
    is_mostly_new = len(rewrite.invented) > max(2, len(rewrite.restored))
    return f"adds {_listed(invented or rewrite.invented)}, which nobody said" if invented or is_mostly_new else None


CHECKS = (
    not_empty,
    stays_short,
    same_script,
    same_language,
    only_the_question,
    still_a_question,
    speaks_for_the_user,
    keeps_signs_and_code,
    keeps_names_and_numbers,
    keeps_each_negation,
    keeps_direction,
    asks_the_same,
    keeps_what_was_asked,
    invents_nothing,
)


def first_fault(rewrite: FollowUp) -> str | None:
    """Why a rewrite cannot be trusted, or None if it passes every check."""
    return next((f"the rewrite {fault}" for check in CHECKS if (fault := check(rewrite))), None)


def _listed(found: Iterable[Word]) -> str:
    return listed(word.text for word in found)


def _keys(found: Iterable[Word]) -> list[str]:
    return [word.key for word in found]


def _is_a_name(word: Word) -> bool:
    """German gives every noun a capital."""
    return word.is_name and (word.lexicon.code != "de" or not word.text.istitle() or _is_rare(word))


def _is_a_count(word: Word, before: str) -> bool:
    return word.key in glossary.NUMBER_WORDS and word.key != "one" and before not in _BEFORE_A_POINTING_NOUN


def _is_respelt(word: Word, rewrite: FollowUp) -> bool:
    is_unknown = rarity(word.key, word.lexicon) >= min(1, 0.2 * len(word.key))
    return is_unknown and bool(get_close_matches(word.key, _keys(rewrite.written), 1, 0.8))


def _is_rare(word: Word) -> bool:
    return rarity(word.key, word.lexicon) >= RARE


def _asks(sentence: str) -> bool:
    """A request such as "Tell me about Denali" asks as much as a question does."""
    openings = (
        next((word.key for word in words(clause) if word.key not in glossary.FILLERS), "")
        for clause in sentence.split(",")
    )
    return is_question(sentence) or not _OPENS_A_REQUEST.isdisjoint(openings)


def _has_new_sentence(rewrite: FollowUp, written: Sequence[str]) -> bool:
    """Such as "Sure!" before the question, or an answer after it."""
    opening = words(written[0])
    is_a_preamble = not any(word in rewrite.in_question or word in rewrite.restored for word in opening)
    return is_a_preamble or (not _asks(written[-1]) and _asks(sentences(rewrite.question)[-1]))


def _points(asked: Sequence[Word], place: int) -> bool:
    """As "drug" in "this drug", and "cheaper" in "the cheaper one"."""
    before, after = _keys(asked[max(0, place - 2) : place]), _keys(asked[place + 1 : place + 3])
    is_general = asked[place].key.removesuffix("s") in glossary.GENERAL_NOUNS or after[:1] == ["s"]
    follows_pointer = before == ["the", "other"] or (not glossary.DEMONSTRATIVES.isdisjoint(before[-1:]) and place > 1)
    is_marked = not _BEFORE_A_POINTING_NOUN.isdisjoint(before)
    return not asked[place].is_name and (
        (is_marked and (is_general or not {"one", "ones", "thing"}.isdisjoint(after)))
        or (follows_pointer and bool(after))
    )


def _replaced(rewrite: FollowUp) -> set[Word]:
    """The question's words that gave way to others: in their very place, or as the whole was reworded."""
    if rewrite.invented:
        return set(rewrite.asked)
    changes = SequenceMatcher(None, _keys(rewrite.asked), _keys(rewrite.written)).get_opcodes()
    return {
        word
        for change, start, end, *_ in changes
        if change == "replace" or not start
        for word in rewrite.asked[start:end]
    }


def _is_corrected(asked: Sequence[Word], word: Word) -> bool:
    """As "Paris" in "I meant Rome, not Paris"."""
    keys = _keys(asked)
    corrects = keys[:1] == ["no"] or not {"mean", "meant", "sorry", "asked", "said"}.isdisjoint(keys)
    return corrects and word.key in keys and "not" in keys[max(0, keys.index(word.key) - 4) : keys.index(word.key)]


def _negated(text: str) -> list[Word | None]:
    """For each negation, the next content word. An opening "No," corrects the assistant, and negates nothing."""
    found = words(_NEGATES_NOTHING.sub(" ", text))
    return [
        next((one for one in found[place + 1 : place + 6] if one.is_content), None)
        for place, word in enumerate(found)
        if word.is_negation
    ]
