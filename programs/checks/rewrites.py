"""A rewrite beside its question, and what grammar alone can tell of a question. Several tasks' checks use these."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from rewright.programs.text import glossary
from rewright.programs.text.history import Line
from rewright.programs.text.once import once
from rewright.programs.text.words import Vocabulary, Word, main_script, plain_form, script_of, words

QUESTION_MARKS = "?？؟՞"
_MOST_WORDS_NAMED = 5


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
        """Only its words that begin as an added word does, since a long conversation has thousands."""
        starts = {plain_form(word.key)[:2] for word in self.added}
        tokens = set(self.context.casefold().split())
        return Vocabulary(words(" ".join(one for one in tokens if _may_hold(one, starts))))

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


def _keys(found: Iterable[Word]) -> list[str]:
    return [word.key for word in found]


def _may_hold(token: str, starts: set[str]) -> bool:
    return not (token.isascii() and token.isalpha()) or token[:2] in starts
