"""Text to tree, in one pass, for the inline and the block form."""

import re
from itertools import count

from rewright.programs.notation.statements import CITED, LABEL, read_statement
from rewright.programs.notation.tree import Conclusion, Fact, Reasoning
from rewright.signatures.limits import MOST_PREMISES

_SHOWN_AROUND_AN_ERROR = 30

_SECTIONS = {
    "facts": "facts",
    "observations": "facts",
    "reasoning": "chains",
    "answer": "answer",
    "conclusion": "answer",
}
_HEADING = re.compile(rf"(?ai)[#* ]{{0,8}}({'|'.join(_SECTIONS)})\*{{0,2}}:\*{{0,2}}")
_BETWEEN_CHAINS = re.compile(r"[\s;\ufeff]*+(?:[-*•] ++)?")
_SPACE, _SPACE_IN_LINE = re.compile(r"\s*+"), re.compile(r"[^\S\n]*+")
_DEFINITION, _CITATION = re.compile(rf"({LABEL}):[^\S\n]*+"), re.compile(CITED)
_MARK = re.compile(r"[,>…]|\.\.\.")


class NotationError(ValueError):
    """The text is not notation. `line` and `column` count from 1, and `pointer` shows the place."""

    def __init__(self, problem: str, text: str, position: int) -> None:
        line_start = text.rfind("\n", 0, position) + 1
        self.line, self.column = text.count("\n", 0, position) + 1, position - line_start + 1
        before = text[max(line_start, position - _SHOWN_AROUND_AN_ERROR) : position]
        after = text[position : position + _SHOWN_AROUND_AN_ERROR].partition("\n")[0]
        self.pointer = f"{before}{after}\n{' ' * len(before)}^"
        super().__init__(f"line {self.line}, column {self.column}: {problem}")


def parse(text: str) -> Reasoning:
    """Read either form. A conclusion that has no label is given a free one.

    Raises:
        NotationError: If the text is not notation.
    """
    return _Parser(text).reasoning()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._facts: dict[str, Fact] = {}
        self._conclusions: dict[str, Conclusion] = {}
        taken = set(re.findall(LABEL, text))
        self._free_labels = (label for number in count(1) if (label := f"C{number}") not in taken)

    def reasoning(self) -> Reasoning:
        section, answer = "chains", None
        waiting: list[str] = []
        while self._take(_BETWEEN_CHAINS) and self._at < len(self._text):
            if heading := self._take(_HEADING):
                section, waiting = _SECTIONS[heading[1].lower()], []
                if section == "answer":
                    answer = self._text[self._at :].strip() or None
                    break
            elif section == "facts":
                self._listed_fact()
            else:
                waiting = self._chain(waiting)
        if not (self._facts or self._conclusions):
            raise self._error("expected a fact, such as `F1: the disk is full`", 0)
        facts = sorted(self._facts.values(), key=lambda fact: (int(fact.label[1:]), fact.label))
        return Reasoning(tuple(facts), tuple(self._conclusions.values()), answer)

    def _listed_fact(self) -> None:
        start = self._at
        defined = self._take(_DEFINITION)
        if not defined or not defined[1].startswith("F"):
            raise self._error("expected a fact, such as `F1: ...`, or the heading `Reasoning:`", start)
        self._facts[defined[1]] = Fact(self._new(defined[1], start), self._statement(in_a_list=True))
        self._at += self._text.startswith(",", self._at)

    def _chain(self, waiting: list[str]) -> list[str]:
        """`waiting` are facts that were parted by `;`, and belong to this chain if it opens with one more."""
        start = self._at
        if not (self._text.startswith("F", start) and _DEFINITION.match(self._text, start)):
            waiting = []
        known = len(self._conclusions)
        terms, mark = self._terms((), leap=False)
        waiting += terms
        if mark is None:
            if not _DEFINITION.match(self._text, start):
                raise self._error("expected `>` or `...` and a conclusion")
            return waiting if len(self._conclusions) == known else []
        terms = waiting
        while mark:
            premises = tuple(dict.fromkeys(terms))
            if len(premises) > MOST_PREMISES:
                raise self._error(f"a step may have at most {MOST_PREMISES} premises", start)
            start, known = self._at, len(self._conclusions)
            terms, mark = self._terms(premises, leap=mark != ">")
            if len(self._conclusions) == known:
                raise self._error("expected a conclusion, such as `C1: the disk is full`", start)
        return []

    def _terms(self, premises: tuple[str, ...], *, leap: bool) -> tuple[list[str], str | None]:
        """The labels up to the next `>` or `...`, and that mark, or None at the chain's end."""
        labels = []
        while True:
            labels.append(self._term(premises, leap))
            self._take(_SPACE_IN_LINE)
            if not (mark := self._take(_MARK)):
                return labels, None
            self._take(_SPACE)
            if mark[0] != ",":
                return labels, mark[0]

    def _term(self, premises: tuple[str, ...], leap: bool) -> str:
        start = self._at
        if cited := self._take(_CITATION):
            return cited[0]
        defined = self._take(_DEFINITION)
        if not (defined or premises):
            raise self._error("expected a label, such as `F1: ...` or `C1`")
        label = self._new(defined[1], start) if defined else next(self._free_labels)
        if label.startswith("F"):
            self._facts[label] = Fact(label, self._statement())
        else:
            self._conclusions[label] = Conclusion(label, self._statement(), premises, leap)
        return label

    def _statement(self, *, in_a_list: bool = False) -> str:
        text, end = read_statement(self._text, self._at, in_a_list=in_a_list)
        if not text.strip():
            raise self._error("expected a statement")
        self._at = end
        return text

    def _new(self, label: str, position: int) -> str:
        if label in self._facts or label in self._conclusions:
            raise self._error(f"{label} is defined twice", position)
        return label

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _error(self, problem: str, position: int | None = None) -> NotationError:
        return NotationError(problem, self._text, self._at if position is None else position)
