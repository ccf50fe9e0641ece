"""Decide which notes a conversation adds to an agent's memory, and which it makes obsolete.

notes = Notes()
with dspy.context(lm=lm):
    notes(history=history, notes=[{"id": "n1", "text": "Lives in Leeds"}]).removals
"""

from collections.abc import Generator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import dspy
import regex
from anyascii import anyascii

from rewright.programs.model.steps import Ask, Reply, Steps
from rewright.programs.notation import Fact, Reasoning, Source, joined, render
from rewright.programs.notation.statements import written
from rewright.programs.notes.conversation import Part, parts, spoken
from rewright.programs.notes.grammar import facts_grammar, verdict_grammar
from rewright.programs.notes.memory import Memory
from rewright.programs.reasoning.chunks import chunk_bytes
from rewright.programs.reasoning.findings import Findings
from rewright.programs.reasoning.stepwise import StepwiseProgram
from rewright.programs.text.languages import is_english
from rewright.signatures.labels import NotesLabels
from rewright.signatures.notes import VERDICTS, CompareSignature, NotesRequest, NotesResult, NotesSignature

TOKENS_PER_LINE = 150
_ROW = regex.compile(r"(?i)none\s*+(?:\|\s*+(?P<why>F\d+:.*))?|(?P<text>.+)\|\s*+(?P<importance>low|medium|high)\.?")


class _Verdict(NamedTuple):
    action: str
    note: int | None
    """Its place among the notes shown."""
    reason: str
    updated_note: str
    evidence: str


class Notes(StepwiseProgram):
    """The facts are found without the notes in sight, since a small model would copy those. Each is then compared."""

    request_type = NotesRequest
    result_type = NotesResult
    signature = NotesSignature
    output_field = "additions"
    labels_type = NotesLabels
    forgeable_fields = ("history",)

    def __init__(self) -> None:
        super().__init__()
        self.compare = dspy.Predict(CompareSignature)

    def empty_result(self) -> dict[str, Any]:
        return {"thinking": None, "additions": [], "removals": [], "summary": ""}

    def reason_to_skip(self, request: NotesRequest) -> str | None:
        return None if next(spoken(request.history), None) else "the history has no user or assistant turn"

    def reply_for(self, request: NotesRequest, example: Mapping[str, Any]) -> dict[str, Any] | None:
        facts = [f"{one.text} | {one.importance}" for one in NotesLabels.model_validate(example).additions]
        return {"facts": facts} if facts else None

    def steps(self, request: NotesRequest) -> Steps:
        findings = Findings()
        memory, chains = Memory(request.notes, findings), list[Reasoning]()
        for part in parts(request.history, chunk_bytes()):
            if findings.can_be_read(" ".join(part.texts), part.place):
                chains += yield from self._take_in(part, memory, findings, reasons=request.thinking != "never")
        if findings.nothing_was_read:
            return findings.outcome(**self.empty_result())
        return findings.outcome(thinking=render(joined(chains)) if chains else None, **memory.changes())

    def _take_in(
        self, part: Part, memory: Memory, findings: Findings, *, reasons: bool
    ) -> Generator[Ask, Reply, list[Reasoning]]:
        rows = findings.rows((yield self._ask_for_facts(part, reasons)), "facts", _ROW, part.place)
        notes = memory.show(" ".join([*part.texts, *(row["text"] for row in rows)]), 2 * chunk_bytes())
        source, chains = Source("\n".join([*part.lines, *notes])), list[Reasoning]()
        for row in {row["text"]: row for row in rows}.values():
            importance = anyascii(row["importance"]).lower()  # The pattern takes a Turkish "İ" for an "i".
            if not (fact := row["text"]):
                chains += filter(None, [findings.checked(row["why"], source)] if reasons and row["why"] else [])
            elif invented := source.invented_in(fact):
                findings.faults.append(f"the note {fact[:80]!r} was dropped: {invented[0]!r} is not in the input")
            elif not (notes or reasons):
                memory.apply("add", None, fact, importance)
            elif verdict := _verdict((yield self._ask_to_compare(part, notes, fact, reasons)), len(notes)):
                # The rewritten note keeps the old one's wording and language, but a small model may just copy that.
                updated = verdict.updated_note if verdict.action == "replace" else ""
                if updated and memory.is_an_update(updated, verdict.note or 0) and not source.invented_in(updated):
                    fact = updated
                memory.apply(verdict.action, verdict.note, fact, importance)
                chain = verdict.evidence and f"{verdict.evidence} > {written(fact)}"
                if reasons and (reasoning := findings.checked(chain, source, fact)):
                    chains.append(_with_verdict(reasoning, verdict, notes))
            else:
                findings.faults.append(
                    f"the note {fact[:80]!r} replaces none: the model gave no verdict on a known note"
                )
                memory.apply("add", None, fact, importance)
        return chains

    def _ask_for_facts(self, part: Part, reasons: bool) -> Ask:
        note = "" if is_english(" ".join(part.texts)) else "Write the facts in the user's language, not in English."
        inputs, lines = {"conversation": part.lines, "note": note}, 4 + sum(map(len, part.lines)) // 150
        return Ask.for_a_list(self.predict, inputs, partial(facts_grammar, part.texts, reasons), lines, TOKENS_PER_LINE)

    def _ask_to_compare(self, part: Part, notes: list[str], fact: str, reasons: bool) -> Ask:
        numbered = [f"{number}. {text}" for number, text in enumerate(notes, 1)]
        inputs = {"conversation": part.lines, "old_notes": numbered or ["none"], "new_fact": fact}
        grammar = partial(verdict_grammar, part.texts, numbered, reasons)
        return Ask(self.compare, inputs, lambda: {"grammar": grammar(), "max_tokens": 5 * TOKENS_PER_LINE})


def _verdict(reply: Reply, notes: int) -> _Verdict | None:
    """None if it is unreadable, or concerns a note that does not exist."""
    if reply.fields is None or reply.cut_off:
        return None
    action = next(iter(regex.findall(r"\w+", reply.fields.verdict.lower())), "")
    number = regex.match(r"\D{0,8}(\d{1,5})\b", reply.fields.closest_note)
    place = int(number[1]) - 1 if number and number[1].isdecimal() and 1 <= int(number[1]) <= notes else None
    is_sound = action in VERDICTS and (place is not None or action == "add")
    return (
        _Verdict(action, place, reply.fields.reason, reply.fields.updated_note, reply.fields.evidence)
        if is_sound
        else None
    )


def _with_verdict(chain: Reasoning, verdict: _Verdict, notes: list[str]) -> Reasoning:
    chain, cited = joined([chain]), []
    if verdict.note is not None and verdict.action != "add":
        cited.append(f"F{len(chain.facts) + 1}")
        chain = replace(chain, facts=(*chain.facts, Fact(cited[0], notes[verdict.note])))
    for step in filter(None, (verdict.reason, verdict.action)):
        chain, cited = chain.concluding(step, *cited), []
    return chain
