"""What grammar and the profile show about a question. The model is told, and decides all that is not certain."""

from itertools import pairwise
from typing import NamedTuple

import regex

from rewright.programs.analyze import glossary
from rewright.programs.analyze.conversation import Conversation
from rewright.programs.analyze.domain import Domain
from rewright.programs.analyze.options import Reading
from rewright.programs.checks.rewrites import is_question
from rewright.programs.text.glossary import AUXILIARIES, DEMONSTRATIVES, FILLERS, ORDINALS, QUESTION_WORDS
from rewright.programs.text.words import Word, words

FOLLOW_UP = "It builds on the conversation."
WORDS_IN_A_CLAUSE = 8
MOST_SUBJECTS_IN_A_VAGUE_QUESTION = 3
_SEVERAL_ITEMS = regex.compile(r"\p{L}(?:, | and |、| y | и )\p{L}")


class Doubt(NamedTuple):
    reason: str
    certain: bool = False
    readings: tuple[Reading, ...] = ()


def doubt_about(question: str, conversation: Conversation, domain: Domain) -> Doubt | None:
    asked = words(question)
    subjects = [word for word in asked if domain.names_something(word)]
    if conversation.has_a_subject:
        return _unsettled_pronoun(asked, subjects, conversation) or _no_measure(asked, domain)
    return (
        _ambiguous_noun(question, asked, domain)
        or _dangling_pronoun(asked, subjects)
        or (None if subjects else Doubt("The question names no kind of record.", certain=True))
        or _vague_object(asked, subjects, domain)
        or _no_measure(asked, domain)
    )


def is_a_bare_name(question: str) -> bool:
    """Such as "Aram Sahakyan" or "doctor Sahakyan". Only needed where the model cannot read the question."""
    asked = words(question)
    is_short = 1 < len(asked) <= 3 and not any(word.key in glossary.NAMES_NO_RECORDS for word in asked)
    return is_short and all(word.is_name for word in asked[1:]) and not is_question(question)


def leans_on_the_conversation(question: str, domain: Domain) -> bool:
    asked = words(question)
    subjects = [word for word in asked if domain.names_something(word)]
    keys = {word.key for word in asked}
    is_a_fragment = len(subjects) < 3 and keys.isdisjoint(AUXILIARIES | QUESTION_WORDS | glossary.COMMANDS)
    points_back = _pronoun(asked, subjects) or _points_back(asked, subjects)
    is_short_reply = not subjects or asked[0].key in FILLERS or (is_a_fragment and question.isascii())
    return bool(points_back or is_short_reply or glossary.OPENS_A_FOLLOW_UP.search(question))


def _points_back(asked: list[Word], subjects: list[Word]) -> bool:
    """Not the "them" of "list the shops and sort them", or the "one" of "more than one"."""
    after_a_subject = False
    for before, word in pairwise(asked):
        if word.key in glossary.POINTS_BACK or (word.key == "one" and before.key in ORDINALS | {"which"}):
            return True
        after_a_subject = after_a_subject or before in subjects[:1]
        if after_a_subject and word.key in ("and", "then", "who", "that", "whose"):
            return False
    return False


def _ambiguous_noun(question: str, asked: list[Word], domain: Domain) -> Doubt | None:
    """One of the profile's nouns, with no scope at all."""
    nouns = {noun.casefold(): meanings for noun, meanings in domain.profile.ambiguous_nouns.items()}
    noun = " ".join(word.key for word in asked if word.key in nouns or domain.names_something(word))
    if noun not in nouns or any(word.key in glossary.SCOPES or word.is_number for word in asked):
        return None
    meanings = nouns[noun]
    before, found, after = regex.split(rf"(?i)({regex.escape(noun)}|$)", question.strip(), maxsplit=1)
    says_what_to_do = any(word.key in glossary.MEASURES or word.key == "many" for word in asked)
    frame = (before, after) if says_what_to_do and found else ("List ", "")
    readings = tuple(Reading(meaning[0].upper() + meaning[1:], meaning.join(frame)) for meaning in meanings)
    return Doubt(f"{noun!r} may mean {', '.join(meanings[:-1])} or {meanings[-1]}.", True, readings)


def _dangling_pronoun(asked: list[Word], subjects: list[Word]) -> Doubt | None:
    if pronoun := _pronoun(asked, subjects):
        # Typed without capitals, "it" may be the department.
        comes_first = not subjects or (asked.index(pronoun) < asked.index(subjects[0]) and pronoun.key != "it")
        return Doubt(f"{pronoun.text!r} has nothing to refer to.", certain=comes_first)
    return None


def _pronoun(asked: list[Word], subjects: list[Word]) -> Word | None:
    """A pronoun in the first clause, with nothing before it that it could stand for."""
    after_a_subject = False
    for word, following in zip(asked[:WORDS_IN_A_CLAUSE], [*(word.key for word in asked[1:]), ""], strict=False):
        if word.key in DEMONSTRATIVES and following in ("", "one", "in", "as", "for", "by"):
            return word
        if after_a_subject and (word.opens_sentence or word.key in glossary.OPENS_A_CLAUSE):
            return None
        needs_nothing = word.key == "it" and following in ("possible", "true", "s", "take", "takes", "took")
        needs_nothing = needs_nothing or (word.key == "those" and _is_defined_next(asked, word))
        may_own = after_a_subject and word.key in glossary.POSSESSIVES
        if word.key in glossary.PRONOUNS and not (word.is_name or needs_nothing or may_own):
            return word
        if word.is_name:
            return None
        after_a_subject = after_a_subject or word == next(iter(subjects), None)
    return None


def _is_defined_next(asked: list[Word], word: Word) -> bool:
    """As in "those who left" and "those shops that closed"."""
    place = asked.index(word)
    return any(later.key in ("who", "whose", "that", "which", "with") for later in asked[place + 1 : place + 3])


def _unsettled_pronoun(asked: list[Word], subjects: list[Word], conversation: Conversation) -> Doubt | None:
    pronoun, last = _pronoun(asked, subjects), conversation.lines[-1]
    is_a_list = (
        last.speaker == "assistant" and _SEVERAL_ITEMS.search(last.text) and not regex.search(r"[.?!] ", last.text)
    )
    if pronoun and pronoun.key in glossary.SINGULAR_PRONOUNS and is_a_list:
        return Doubt(f"{pronoun.text!r} may mean several things in the last answer.")
    only_a_count = glossary.ASKS_FOR_A_NUMBER.search(conversation.lines[0].text) and len(conversation.lines) <= 2
    if pronoun and pronoun.key in glossary.PERSONS and only_a_count and not conversation.names_someone:
        return Doubt(f"{pronoun.text!r} has nothing to refer to.")
    return None


def _vague_object(asked: list[Word], subjects: list[Word], domain: Domain) -> Doubt | None:
    """ "Details" is vague, and "contact details" is not."""
    says_much = len(subjects) > MOST_SUBJECTS_IN_A_VAGUE_QUESTION
    for before, word, after in zip([None, *asked], asked, [*asked[1:], None], strict=False):
        if word.key in domain.vague_terms and not (word.is_name and before and before.is_name):
            is_narrowed = before and domain.names_something(before) and not before.is_name and len(asked) > 4
            is_owned = before and before.key in glossary.POSSESSIVES
            is_whole = (before and before.key == "all") or (after and (after.key in ("of", "in") or after.is_content))
            if word.key in glossary.ALWAYS_VAGUE or not (is_narrowed or is_owned or is_whole or says_much):
                return Doubt(f"{word.text!r} does not say what to show.")
    return None


def _no_measure(asked: list[Word], domain: Domain) -> Doubt | None:
    keys = {word.key for word in asked}
    judgement = next((word for word in asked if word.key in glossary.JUDGEMENTS and not word.is_name), None)
    has_a_measure = sum(map(domain.names_something, asked)) > 3 or not keys.isdisjoint(glossary.GIVES_A_MEASURE)
    return Doubt(f"{judgement.text!r} can be measured in several ways.") if judgement and not has_a_measure else None
