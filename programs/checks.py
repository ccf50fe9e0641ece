"""Exact checks on a rewrite. Each returns what is wrong, in words that a person or an optimizer can act on."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, takewhile

import regex

from rewright.programs import glossary
from rewright.programs.history import Line
from rewright.programs.once import once
from rewright.programs.words import Vocabulary, Word, main_script, script_of, words

MOST_ADDED_WORDS = 50
QUESTION_MARKS = "?？؟՞"
_SENTENCE = regex.compile(r"[^.!?。！？]+[.!?。！？]*")
_MAY_BE_DROPPED = glossary.FILLERS | glossary.ORDINALS
_BEFORE_A_POINTING_NOUN = {"the"} | glossary.DEMONSTRATIVES | glossary.ORDINALS
_MOST_WORDS_NAMED = 5
_SYMBOL = regex.compile(r"[^\p{L}\p{M}\p{N} ,.'’?!¿¡\-，。？！、؟،՞՝։]")
_QUOTED_TITLE = regex.compile(r"[\"“«]([^\"“”«»?]+)[\"”»]")
_OPENING_MARK = regex.compile(r"[^\p{L}\p{N}¿¡《$€£]|\d+[.)]\s")
_SENTENCE_JOIN = regex.compile(r"(?:\w[?!]|\p{Ll}{3}\.)\s+\w|[。！？]\w")


class Rewrite:
    """A rewrite beside what it was made from: the user's `question` and the `lines` that it may draw on."""

    def __init__(self, question: str, text: str, lines: Sequence[Line]) -> None:
        self.question, self.text, self.lines = question.strip(), text, lines
        self.context = "\n".join(line.text for line in lines)
        self.asked, self.written = words(question), words(text)
        self.in_question, self.in_rewrite = Vocabulary(self.asked), Vocabulary(self.written)

    @property
    def is_copy(self) -> bool:
        """Whether it is the question again, letter case and punctuation aside."""
        return _keys(self.written) == _keys(self.asked)

    @property
    def picks_by_number(self) -> bool:
        """A bare "2" picks from a list, and gives way to the thing picked."""
        return len(self.asked) == 1 and self.asked[0].key.isdigit() and len(self.asked[0].key) == 1

    @once
    def in_context(self) -> Vocabulary:
        return Vocabulary(words(self.context))

    @once
    def added(self) -> list[Word]:
        """The content words that the question does not have."""
        return [word for word in self.written if word.is_content and word not in self.in_question]

    @once
    def restored(self) -> list[Word]:
        """The content words that were brought in from the context."""
        return [word for word in self.added if word in self.in_context]


def is_question(text: str) -> bool:
    """Whether a text has a question mark, or opens as an English question does."""
    if any(mark in text for mark in QUESTION_MARKS):
        return True
    opening = next((word.key for word in words(text) if word.key not in {"and", "but", "so", *glossary.FILLERS}), "")
    return opening in glossary.QUESTION_WORDS or opening in glossary.AUXILIARIES - {"do"}


def not_empty(rewrite: Rewrite) -> str | None:
    return None if rewrite.written else "has no words"


def same_script(rewrite: Rewrite) -> str | None:
    # Names from the context may be in any script, so the question's own need only be present.
    script = main_script(rewrite.question)
    if script and not any(letter.isalpha() and script_of(letter) == script for letter in rewrite.text):
        return "is in another language than the question"
    return None


def only_the_question(rewrite: Rewrite) -> str | None:
    """No quotes around it, list mark, markup or further lines, unless the user or the context had them."""
    opening = _OPENING_MARK.match(rewrite.text)
    symbols = (
        set(_SYMBOL.findall(_QUOTED_TITLE.sub(r"\1", rewrite.text))) - set(rewrite.question) - set(rewrite.context)
    )
    more_lines = len(rewrite.text.splitlines()) > len(rewrite.question.splitlines())
    if symbols or more_lines or (opening and not rewrite.question.startswith(opening[0])):
        return "has quotes, markup or lines that the question has not"
    return None


def still_a_question(rewrite: Rewrite) -> str | None:
    if not is_question(rewrite.text) and not _opens_as_request(rewrite.written):
        asked = is_question(rewrite.question) or _opens_as_request(rewrite.asked)
        made_a_statement = any(
            word.key in glossary.COPULAS and word not in rewrite.in_question for word in rewrite.written
        )
        if asked or made_a_statement:
            return "answers or states, where the user asked"
    joins = [join for join in _SENTENCE_JOIN.findall(rewrite.text) if join not in rewrite.context]
    return "adds a sentence" if len(joins) > len(_SENTENCE_JOIN.findall(rewrite.question)) else None


def speaks_for_the_user(rewrite: Rewrite) -> str | None:
    """An accepted offer becomes a request. "Would you like...?" again would put it to the wrong party."""
    written = f" {' '.join(_keys(rewrite.written))} "
    said = (f" {' '.join(_keys(words(line.text)))} " for line in rewrite.lines if line.speaker == "assistant")
    addresses_someone = {"you", "i"} & {*_keys(rewrite.written)} - {*_keys(rewrite.asked)}
    return "repeats the assistant" if addresses_someone and any(written in turn for turn in said) else None


def asks_the_same(rewrite: Rewrite) -> str | None:
    """A "where" stays a "where". "What about" and "how about" borrow their question from an earlier turn."""
    asked = {key for key, following in pairwise([*_keys(rewrite.asked), ""]) if following not in ("about", "come")}
    written = set(_keys(rewrite.written))
    for group in glossary.QUESTION_WORD_GROUPS:
        if group & asked and not group & written:
            return f"no longer asks {min(group & asked)!r}"
    return None


def keeps_names_and_numbers(rewrite: Rewrite) -> str | None:
    lost = [
        word
        for word in rewrite.asked
        if (word.is_name or word.is_number) and word.key not in glossary.ORDINALS and word not in rewrite.in_rewrite
    ]
    return f"loses {_listed(lost)}" if lost and not rewrite.picks_by_number else None


def keeps_negation(rewrite: Rewrite) -> str | None:
    asked, written = _negations(rewrite.question), _negations(rewrite.text)
    if asked and not written:
        return f"loses the negation {_listed(asked)}"
    if asked or not written:
        return None
    elliptical = not any(word.key in glossary.AUXILIARIES for word in rewrite.asked)
    # It may come with a title, or with the earlier question that a fragment borrows.
    borrowed = (
        _negations(rewrite.context) if elliptical else _negated(rewrite.written) <= _negated(words(rewrite.context))
    )
    return None if borrowed else f"adds the negation {_listed(written)}"


def keeps_what_was_asked(rewrite: Rewrite) -> str | None:
    """Every content word stays, unless it only pointed at something that the rewrite now names."""
    needed = _words_that_carry_the_question(rewrite)
    lost = [word for word in needed if word not in rewrite.in_rewrite]
    if lost and 2 * len(lost) <= len(needed):
        replaced = _replaced_by_context(rewrite)
        lost = [word for word in lost if word not in replaced]
    return f"drops {_listed(lost)}" if lost else None


def invents_nothing(rewrite: Rewrite) -> str | None:
    invented = [
        word
        for word in rewrite.added
        if word not in rewrite.in_context and (word.is_name or word.key not in glossary.GLUE)
    ]
    return f"adds {_listed(invented)}, which nobody said" if invented else None


def stays_short(rewrite: Rewrite) -> str | None:
    growth = len(rewrite.written) - len(rewrite.asked)
    return f"is {growth} words longer than the question" if growth > MOST_ADDED_WORDS else None


FOLLOW_UP_CHECKS = (
    not_empty,
    stays_short,
    same_script,
    only_the_question,
    still_a_question,
    speaks_for_the_user,
    keeps_names_and_numbers,
    keeps_negation,
    asks_the_same,
    keeps_what_was_asked,
    invents_nothing,
)


def first_fault(rewrite: Rewrite) -> str | None:
    """Why a rewrite of a follow-up cannot be trusted, or None if it passes every check."""
    return next((f"the rewrite {fault}" for check in FOLLOW_UP_CHECKS if (fault := check(rewrite))), None)


def cannot_stand_alone(question: str) -> bool:
    """Whether English grammar alone shows that it leans on the conversation: "And Peru?", "Where did he go?"."""
    asked = words(question)
    keys = _keys(asked)
    if keys[:1] == ["and"] and not (glossary.AUXILIARIES | glossary.QUESTION_WORDS).intersection(keys):
        return True
    before_any_subject = _keys(takewhile(lambda word: not word.is_content, asked))
    is_fragment = keys[:2] in (["what", "about"], ["how", "about"])
    return is_fragment or not glossary.PERSONAL_PRONOUNS.isdisjoint(before_any_subject)


def listed(texts: Iterable[str]) -> str:
    """A few of `texts`, quoted, for a reason."""
    return ", ".join(repr(text[:40]) for text in list(dict.fromkeys(texts))[:_MOST_WORDS_NAMED])


def _listed(found: Iterable[Word]) -> str:
    return listed(word.text for word in found)


def _keys(found: Iterable[Word]) -> list[str]:
    return [word.key for word in found]


def _opens_as_request(found: Iterable[Word]) -> bool:
    """A request such as "Tell me about Denali" asks as much as a question does."""
    return next((word.key for word in found if word.key not in glossary.FILLERS), "") in glossary.REQUEST_VERBS


def _negations(text: str) -> list[Word]:
    """An opening "No," corrects the assistant, and negates nothing."""
    return [word for word in words(regex.sub(r"(?i)^\W*no\s*[,.!]", "", text)) if word.key in glossary.NEGATIONS]


def _negated(found: list[Word]) -> set[str]:
    return {following for key, following in pairwise([*_keys(found), ""]) if key in glossary.NEGATIONS}


def _words_that_carry_the_question(rewrite: Rewrite) -> list[Word]:
    """The content words, less a remark before the question ("That's odd.") and nouns that point ("this drug")."""
    sentences = _SENTENCE.findall(rewrite.question)
    remark = len(sentences) > 1 and not is_question(sentences[0]) and len(words(sentences[0])) <= 4
    asked = rewrite.asked[len(words(sentences[0])) :] if remark else rewrite.asked
    needed = []
    for position, word in enumerate(asked):
        before = asked[position - 1].key if position else ""
        after = asked[position + 1].key if position + 1 < len(asked) else ""
        points = before in _BEFORE_A_POINTING_NOUN and (word.key in glossary.GENERAL_NOUNS or after == "s")
        if word.is_content and not points and word.key not in _MAY_BE_DROPPED and not word.is_number:
            needed.append(word)
    return needed


def _replaced_by_context(rewrite: Rewrite) -> set[Word]:
    """The question's words in whose very place the rewrite has words from the context."""
    matcher = SequenceMatcher(None, _keys(rewrite.asked), _keys(rewrite.written))
    restored, replaced = set(rewrite.restored), set()
    for operation, start, end, new_start, new_end in matcher.get_opcodes():
        if operation == "replace" and restored.intersection(rewrite.written[new_start:new_end]):
            replaced.update(rewrite.asked[start:end])
    return replaced
