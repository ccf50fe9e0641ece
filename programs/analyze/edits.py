"""The difference between a question and its rewrite, word by word, and whether it keeps scope and intent."""

from difflib import SequenceMatcher, get_close_matches

import regex

from rewright.programs.analyze import glossary
from rewright.programs.analyze.conversation import Conversation
from rewright.programs.analyze.domain import Domain
from rewright.programs.checks import rewrites as checks
from rewright.programs.checks.repairs import QUOTED
from rewright.programs.checks.rewrites import Rewrite, listed
from rewright.programs.text.glossary import AUXILIARIES, FUNCTION_WORDS, ORDINALS
from rewright.programs.text.languages import is_english
from rewright.programs.text.words import Word, main_script, plain_form

MOST_CHANGED_WORDS = 60
LEAST_LIKENESS = 0.66


class Edits:
    """Each changed word is `respelt`, `carried` from the conversation, `dropped` or `new`."""

    def __init__(self, question: str, text: str, conversation: Conversation, domain: Domain) -> None:
        self.rewrite = Rewrite(question, text, conversation.lines)
        self._domain, self._said = domain, conversation.vocabulary
        asked, written = ({word.key: word for word in side} for side in (self.rewrite.asked, self.rewrite.written))
        lost = [word for key, word in asked.items() if key not in written]
        self.added = {key: word for key, word in written.items() if key not in asked}
        self._too_many = len(lost) + len(self.added) > MOST_CHANGED_WORDS
        self.respelt = {} if self._too_many else self._respellings(lost)
        rest = [word for word in self.added.values() if word not in self.respelt.values() and _has_weight(word)]
        rest = [word for word in rest if word not in self.rewrite.in_question]
        self.carried = [word for word in rest if word in conversation.vocabulary]
        self.new = [word for word in rest if word not in conversation.vocabulary]
        self.dropped = [
            word
            for word in lost
            if word not in self.respelt and _has_weight(word) and word not in self.rewrite.in_rewrite
        ]

    @property
    def completes_a_fragment(self) -> bool:
        asked = [word.key for word in self.rewrite.asked]
        has_a_verb = not (AUXILIARIES | glossary.COMMANDS | {"s", "who", "which", "whose"}).isdisjoint(asked)
        return bool(self.added) and not has_a_verb and is_english(self.rewrite.question)

    @property
    def is_only_a_rewording(self) -> bool:
        slang = any(word.key in glossary.SLANG and word not in self.rewrite.in_rewrite for word in self.rewrite.asked)
        return not (self.respelt or self.carried or self.dropped or self.new or self.completes_a_fragment or slang)

    @property
    def still_points(self) -> bool:
        return any(word.key in ("ones", "them", "these", "it") for word in self.rewrite.written)

    def fault(self) -> str | None:
        """Why the rewrite cannot be trusted, or None if it passes every check."""
        if self._too_many:
            return "the rewrite is another text than the question"
        common = (checks.not_empty, checks.same_script, self._one_question, self._keeps_negation)
        faults = (check(self.rewrite) for check in (*common, self._keeps_its_words, self._invents_nothing))
        return next((f"the rewrite {fault}" for fault in faults if fault), None)

    def only_respelt(self) -> str:
        """The question in the user's own words, with the spelling that the rewrite repaired."""
        spellings = {typed.text: right.text for typed, right in self.respelt.items()}
        return regex.sub(r"\w+", lambda found: spellings.get(found[0], found[0]), self.rewrite.question)

    def _respellings(self, lost: list[Word]) -> dict[Word, Word]:
        left = {plain_form(key): word for key, word in self.added.items() if not word.is_number}
        pairs = {}
        for word in lost:
            if self._is_fixed(word):
                continue
            typed = plain_form(word.key)
            close = get_close_matches(typed, left, 1, LEAST_LIKENESS) or [key for key in left if _shortens(typed, key)]
            if close and _is_a_typo(word, left[close[0]]) and not self._guesses_an_acronym(word, left[close[0]]):
                pairs[word] = left.pop(close[0])
        return pairs

    def _guesses_an_acronym(self, typed: Word, right: Word) -> bool:
        """Most short words are one letter away from some acronym, and a wrong one would become a filter."""
        is_known = right in self._said or right.key in self._domain.terms
        return len(right.text) > 1 and right.text.isupper() and not is_known and not set(right.key) <= set(typed.key)

    def _is_fixed(self, word: Word) -> bool:
        """Numbers, acronyms, in-house terms and quoted text are never corrected."""
        quoted = any(word.text in text for text in QUOTED.findall(self.rewrite.question))
        return (
            word.is_number or word.key in self._domain.terms or (len(word.text) > 1 and word.text.isupper()) or quoted
        )

    def _one_question(self, rewrite: Rewrite) -> str | None:
        if len(rewrite.text.splitlines()) > len(rewrite.question.splitlines()):
            return "has lines that the question has not"
        marks = set(regex.findall(r"[=*`{}<>;|]", rewrite.text)) - set(rewrite.question) - set(rewrite.context)
        return "has code or markup that the question has not" if marks else None

    def _keeps_negation(self, rewrite: Rewrite) -> str | None:
        asked, written = (glossary.EXCLUDES.search(text) for text in (rewrite.question, rewrite.text))
        if asked and not written:
            return f"loses the negation {asked[0]!r}"
        borrowed = self.carried and glossary.EXCLUDES.search(rewrite.context)
        mistyped = written and written[0] in [word.text for word in self.respelt.values()]
        return f"adds the negation {written[0]!r}" if written and not (asked or borrowed or mistyped) else None

    def _keeps_its_words(self, rewrite: Rewrite) -> str | None:
        dropped = [word for word in self.dropped if not (self.carried and _only_points(word, rewrite))]
        if exact := [word.text for word in dropped if word.is_name or self._is_fixed(word)]:
            return f"loses {listed(exact)}"
        if turned := [
            word.text for word in dropped if word.key in glossary.SETS_A_BOUND and not self._same_bound(word)
        ]:
            return f"loses {listed(turned)}"
        # A word may give way to a more formal one, or to what it pointed at. It may not just vanish.
        room = len(self.new) + bool(self.new) + bool(self.carried)
        return f"drops {listed(word.text for word in dropped)}" if len(dropped) > room else None

    def _same_bound(self, word: Word) -> bool:
        return any(word.key in group and not group.isdisjoint(self.added) for group in glossary.BOUNDS)

    def _invents_nothing(self, rewrite: Rewrite) -> str | None:
        new = [word for word in self.new if not (self.carried and word.key in glossary.MEASURES)]
        invented = [word for word in new if word.is_name or word.is_number]
        room = len(self.dropped) + bool(self.dropped) + bool(self.carried or self.completes_a_fragment)
        if main_script(rewrite.question) == "CJK":
            room *= 2
        invented = invented or (new if len(new) > room else [])
        return f"adds {listed(word.text for word in invented)}, which nobody said" if invented else None


def _has_weight(word: Word) -> bool:
    return word.is_content and (word.is_name or word.key not in glossary.ASKING_WORDS)


def _only_points(word: Word, rewrite: Rewrite) -> bool:
    """ "The second one" picks from a list too, and gives way to the thing picked."""
    return word.key in ORDINALS or rewrite.picks_by_number


def _shortens(short: str, full: str) -> bool:
    letters = iter(full)
    return (
        1 < len(short) < len(full) <= 3 * len(short) and short[0] == full[0] and all(part in letters for part in short)
    )


def _is_a_typo(typed: Word, right: Word) -> bool:
    """Not "is" for "as", "them" for "the", a plural for a singular, or "inactive" for "active"."""
    if typed.key in FUNCTION_WORDS and right.key in FUNCTION_WORDS:
        return {typed.key, right.key} in glossary.SOUND_THE_SAME
    if typed.key in FUNCTION_WORDS:
        return SequenceMatcher(None, typed.key, right.key).ratio() >= 0.75
    shorter, longer = sorted((typed.key, right.key), key=len)
    is_opposite = longer.removesuffix(shorter) in glossary.NEGATIVE_PREFIXES
    return not is_opposite and longer != f"{shorter}s" and not {shorter, longer} <= glossary.SETS_A_BOUND
