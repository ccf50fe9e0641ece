"""Hard checks on a follow-up's rewrite. They guard what is exact, and leave ordinary words to `confidence`.

Each returns what is wrong, in words that a person or an optimizer can act on.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

import regex

from rewright.programs.checks.rewrites import is_question, listed, not_empty, same_script
from rewright.programs.expand.exact import (
    keeps_direction,
    keeps_each_negation,
    keeps_names_and_numbers,
    keeps_signs_and_code,
)
from rewright.programs.expand.follow_up import FollowUp, is_a_name, is_corrected, is_rare, keys_of, quoted
from rewright.programs.expand.rarity import rarity
from rewright.programs.expand.sentences import lost_sentences, of_own_case, sentences
from rewright.programs.text import glossary
from rewright.programs.text.lexicons import ENGLISH
from rewright.programs.text.words import Word, words

MOST_ADDED_WORDS = 50
TELLING = 0.3
_OPENS_A_REQUEST = glossary.REQUEST_VERBS | glossary.QUESTION_WORDS | glossary.AUXILIARIES
_OWN = glossary.word_set("my our i am m being as")
_MARKUP = regex.compile(r"[^\p{L}\p{M}\p{N}\p{Pd} ,.;'’\"“”()/&?!¿¡，。？！、؟،՞՝։]")
_OPENED_QUOTE = regex.compile(r"(?<!\S)[\"“«]([^\"“”«»]+)")
_OPENING_MARK = regex.compile(r"[^\p{L}\p{N}¿¡《$€£]|\d+[.)]\s")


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
        rewrite.asked and rewrite.asked[0].key in keys_of(words(one)) and _asks(one)
        for one in _OPENED_QUOTE.findall(rewrite.text)
    ) and not _OPENED_QUOTE.search(rewrite.question)
    if symbols or more_lines or is_labelled or is_quoted or (opening and opening[0] not in rewrite.question):
        return "has quotes, markup or lines that the question has not"
    return None


def still_a_question(rewrite: FollowUp) -> str | None:
    asked, written = sentences(rewrite.question), sentences(rewrite.text)
    if not any(map(_asks, written)):
        has_new_verb = any(word.key in glossary.COPULAS and word not in rewrite.in_question for word in rewrite.written)
        is_fragment = keys_of(rewrite.asked)[1:2] == ["about"]
        was_asked = any(map(is_question, asked)) and (has_new_verb or not is_fragment)
        is_only_a_pointer = not rewrite.needed and (has_new_verb or any(map(_asks, asked)))
        if was_asked or is_only_a_pointer:
            return "answers or states, where the user asked"
    is_longer = len(written) > len(asked) and any(map(_asks, asked))
    return "adds a sentence" if is_longer and _has_new_sentence(rewrite, written) else None


def speaks_for_the_user(rewrite: FollowUp) -> str | None:
    """An accepted offer becomes a request. "Would you like...?" again would put it to the wrong party."""
    if not {"you", "i"} & {*keys_of(rewrite.written)} - {*keys_of(rewrite.asked)}:
        return None
    written = f" {' '.join(keys_of(rewrite.written))} "
    said = (f" {' '.join(keys_of(words(line.text)))} " for line in rewrite.lines[-2:] if line.speaker == "assistant")
    return "repeats the assistant" if any(written in turn for turn in said) else None


def asks_the_same(rewrite: FollowUp) -> str | None:
    """A "where" does not become a "when". "What about" borrows its question from an earlier turn."""
    asked = {
        key
        for key, following in pairwise([*keys_of(words(rewrite.kept)), ""])
        if following not in ("about", "come", "so", "if")
    }
    written = set(keys_of(rewrite.written))
    for group in glossary.QUESTION_WORD_GROUPS[1:]:
        if group & asked and not group & written:
            return f"no longer asks {min(group & asked)!r}"
    return None


def keeps_what_was_asked(rewrite: FollowUp) -> str | None:
    if own := [one for one in lost_sentences(rewrite) if of_own_case(one, rewrite)]:
        return f"leaves out {listed(own)}"
    is_asked = any(map(is_question, sentences(rewrite.kept)))
    telling = [word for word in rewrite.needed if rarity(word.key, word.lexicon) >= TELLING]
    lost = [word for word in telling if word in rewrite.dropped and not is_corrected(rewrite.asked, word)]
    keys = keys_of(rewrite.asked)
    owned = {key for place, key in enumerate(keys) if not _OWN.isdisjoint(keys[max(0, place - 2) : place])}
    # "The pill" may give way to its name.
    pointers = {key for before, key in pairwise(keys) if before == "the"} & {word.key for word in _replaced(rewrite)}
    has_lost_much = is_asked and (2 * len(lost) > len(telling) or not _replaced(rewrite).issuperset(lost))
    is_grave = any(
        (is_rare(word) and len(keys) > 2 and word.key not in pointers) or word.key in owned - glossary.REACTIONS
        for word in lost
    )
    return f"drops {quoted(lost)}" if has_lost_much or is_grave else None


def invents_nothing(rewrite: FollowUp) -> str | None:
    invented = [word for word in rewrite.invented if is_a_name(word) or word.is_number or is_rare(word)]
    is_mostly_new = len(rewrite.invented) > max(2, len(rewrite.restored))
    return f"adds {quoted(invented or rewrite.invented)}, which nobody said" if invented or is_mostly_new else None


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


def _replaced(rewrite: FollowUp) -> set[Word]:
    """The question's words that gave way to others: in their very place, or as the whole was reworded."""
    if rewrite.invented:
        return set(rewrite.asked)
    changes = SequenceMatcher(None, keys_of(rewrite.asked), keys_of(rewrite.written)).get_opcodes()
    return {
        word
        for change, start, end, *_ in changes
        if change == "replace" or not start
        for word in rewrite.asked[start:end]
    }
