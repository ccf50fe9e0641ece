"""Exact checks on a rewrite. Each returns what is wrong, in words that a person or an optimizer can act on."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property

import regex

from rewright.programs import glossary
from rewright.programs.words import Vocabulary, Word, main_script, script_of, words

MOST_ADDED_WORDS = 50
QUESTION_MARKS = "?？؟՞"
_SENTENCE = regex.compile(r"[^.!?。！？]+[.!?。！？]*")
_MAY_BE_DROPPED = glossary.FILLERS | glossary.ORDINALS
_BEFORE_A_POINTING_NOUN = {"the"} | glossary.DEMONSTRATIVES | glossary.ORDINALS
_MOST_WORDS_NAMED = 5


class Rewrite:
    """A rewrite beside what it was made from: the user's `question` and the `context` that it may draw on."""

    def __init__(self, question: str, text: str, context: str) -> None:
        self.question, self.text, self.context = question, text, context
        self.asked, self.written = words(question), words(text)
        self.in_question, self.in_rewrite = Vocabulary(self.asked), Vocabulary(self.written)

    @cached_property
    def in_context(self) -> Vocabulary:
        return Vocabulary(words(self.context))

    @cached_property
    def added(self) -> list[Word]:
        """The content words that the question does not have."""
        return [word for word in self.written if word.is_content and word not in self.in_question]

    @cached_property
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


def still_a_question(rewrite: Rewrite) -> str | None:
    if is_question(rewrite.question) and not is_question(rewrite.text) and not _opens_as_request(rewrite):
        return "answers or states, where the user asked"
    if _statements(rewrite.text) > _statements(rewrite.question) and is_question(rewrite.question):
        return None if _opens_as_request(rewrite) else "puts a statement beside the question"
    return None


def asks_the_same(rewrite: Rewrite) -> str | None:
    """A "where" stays a "where". "What about" and "how about" borrow their question from an earlier turn."""
    keys = [word.key for word in rewrite.asked]
    asked = {key for key, following in zip(keys, [*keys[1:], ""], strict=True) if following not in ("about", "come")}
    written = {word.key for word in rewrite.written}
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
    # A bare "2" picks from a list, and gives way to the thing picked.
    picks = len(rewrite.asked) == 1 and rewrite.asked[0].key.isdigit() and len(rewrite.asked[0].key) == 1
    return f"loses {_listed(lost)}" if lost and not picks else None


def keeps_negation(rewrite: Rewrite) -> str | None:
    asked, written = _negations(rewrite.question), _negations(rewrite.text)
    if asked and not written:
        return f"loses the negation {_listed(asked)}"
    elliptical = not any(word.key in glossary.AUXILIARIES for word in rewrite.asked)
    if written and not asked and not (elliptical and _negations(rewrite.context)):
        return f"adds the negation {_listed(written)}"
    return None


def keeps_what_was_asked(rewrite: Rewrite) -> str | None:
    """Every content word stays, unless it only pointed at something that the rewrite now names."""
    needed = _words_that_carry_the_question(rewrite)
    lost = [word for word in needed if word not in rewrite.in_rewrite]
    if 2 * len(lost) <= len(needed):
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
    still_a_question,
    keeps_names_and_numbers,
    keeps_negation,
    asks_the_same,
    keeps_what_was_asked,
    invents_nothing,
)


def first_fault(rewrite: Rewrite) -> str | None:
    """Why a rewrite of a follow-up cannot be trusted, or None if it passes every check."""
    return next((f"the rewrite {fault}" for check in FOLLOW_UP_CHECKS if (fault := check(rewrite))), None)


def _listed(found: Iterable[Word]) -> str:
    return ", ".join(repr(text[:40]) for text in list(dict.fromkeys(word.text for word in found))[:_MOST_WORDS_NAMED])


def _opens_as_request(rewrite: Rewrite) -> bool:
    """ "And Denali?" after "Tell me about K2" rightly becomes "Tell me about Denali"."""
    return bool(rewrite.written) and rewrite.written[0].key in glossary.REQUEST_VERBS and _sentences(rewrite.text) == 1


def _sentences(text: str) -> int:
    return 1 + len(regex.findall(r"(?:[?!]|\p{Ll}{3}\.)\s+\w|[。！？]\w", text))


def _statements(text: str) -> int:
    """Sentences that do not end in a question mark. A full stop after a short word may be an abbreviation's."""
    return max(0, _sentences(text) - max(1, sum(text.count(mark) for mark in QUESTION_MARKS)))


def _negations(text: str) -> list[Word]:
    """An opening "No," corrects the assistant, and negates nothing."""
    return [word for word in words(regex.sub(r"(?i)^\W*no\s*[,.!]", "", text)) if word.key in glossary.NEGATIONS]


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
    matcher = SequenceMatcher(None, [word.key for word in rewrite.asked], [word.key for word in rewrite.written])
    restored, replaced = set(rewrite.restored), set()
    for operation, start, end, new_start, new_end in matcher.get_opcodes():
        if operation == "replace" and restored.intersection(rewrite.written[new_start:new_end]):
            replaced.update(rewrite.asked[start:end])
    return replaced
