"""What was dropped or left unread in one request, and the status that follows from it."""

from typing import Any

import dspy
import regex

from rewright.programs.checks.repairs import without_thinking
from rewright.programs.model.steps import Reply
from rewright.programs.notation import NotationError, Reasoning, Source, parse, problems
from rewright.programs.text.languages import unreadable_script

NO_REASONING = "Leave out the quotes and the reasoning."
MOST_FAULTS_NAMED = 10

_LIST_MARK = regex.compile(r"^(?:[-*•]|\d{1,3}[.)])\s+")
_OPENS_A_CHAIN = regex.compile(r"F\d+:")


class Findings:
    def __init__(self) -> None:
        self.faults: list[str] = []
        self.unread: list[str] = []
        self.chains: list[str] = []
        """Every chain that the model wrote, whether or not it passed."""
        self._parts_read = 0

    def can_be_read(self, text: str, place: str) -> bool:
        if script := unreadable_script(text):
            self.unread.append(f"{place}the model cannot read {script.title()}")
        return not script

    def checked(self, chain: str, source: Source, subject: str = "") -> Reasoning | None:
        """The chain's tree, or None if it fails."""
        about = f" for {subject[:80]!r}" if subject else ""
        if not chain:
            self.faults.append(f"the model gave no reasoning{about}")
            return None
        self.chains.append(chain)
        try:
            reasoning = parse(chain)
            wrong = problems(reasoning, source)
        except NotationError as error:
            wrong = [str(error)]
        if wrong:
            self.faults.append(f"the reasoning{about} was dropped: {wrong[0]}")
        return None if wrong else reasoning

    def rows(self, reply: Reply, field: str, form: "regex.Pattern[str]", place: str) -> list[dict[str, str]]:
        """The lines of a reply that have the `form`, as its named groups. Of a cut-off reply, the whole lines count."""
        written = without_thinking("\n".join(reply.fields[field])).split("\n") if reply.fields is not None else []
        lines = [_LIST_MARK.sub("", line.strip()) for line in (written[:-1] if reply.cut_off else written)]
        lines = [line for line in lines if line and not line.startswith("```") and not line.endswith(":")]
        says_none = [line.lower().strip(".") for line in lines] == ["none"] and not reply.cut_off
        rows = [found.groupdict("") for line in lines if len(line) < 4_000 and (found := form.fullmatch(line))]
        if not (rows or says_none):
            self.unread.append(f"{place}{reply.fault}")
            return []
        self._parts_read += 1
        if reply.cut_off:
            self.unread.append(f"{place}the model's reply was cut off, so some may be missing")
        elif reply.most_lines and len(lines) >= reply.most_lines:
            self.unread.append(
                f"{place}the model reached its limit of {reply.most_lines} lines, so some may be missing"
            )
        if rows and len(rows) < len(lines):
            self.faults.append(f"{place}{len(lines) - len(rows)} of the model's lines could not be read")
        return [{name: cell.strip() for name, cell in row.items()} for row in rows]

    def begin_another_pass(self) -> None:
        """What an earlier pass read does not save a request in which this one reads nothing."""
        self._parts_read = 0

    @property
    def nothing_was_read(self) -> bool:
        return bool(self.unread) and not self._parts_read

    @property
    def reason(self) -> str | None:
        """A part that was not read is always named, however many there are."""
        faults = list(dict.fromkeys(self.faults))
        more = [f"and {len(faults) - MOST_FAULTS_NAMED} more"] if len(faults) > MOST_FAULTS_NAMED else []
        return "; ".join([*self.unread, *faults[:MOST_FAULTS_NAMED], *more]) or None

    def outcome(self, **fields: Any) -> dspy.Prediction:
        status = "fallback" if self.nothing_was_read else "repaired" if self.reason else "ok"
        return dspy.Prediction(**fields, status=status, reason=self.reason, chains=self.chains)


def chain_and_gist(cell: str) -> tuple[str, str]:
    """A row's chain, if it has one, and what it concludes. Without a chain, the cell is the gist itself."""
    if not _OPENS_A_CHAIN.match(cell):
        return "", cell
    try:
        return cell, parse(cell).conclusions[-1].text
    except (NotationError, IndexError):
        return cell, ""
