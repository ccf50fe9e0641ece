"""Find the relationships between the entities of a text, extracting those first if none are given.

relations = Relations()
with dspy.context(lm=lm):
    relations(text="Ada Quill founded Fenwick Mills.", entities=["Ada Quill", "Fenwick Mills"]).relationships
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import regex

from rewright.programs.graph.ends import Ends
from rewright.programs.graph.entities import Entities
from rewright.programs.graph.types import TypeList, in_capitals
from rewright.programs.model.steps import Ask, Steps
from rewright.programs.notation import Source, render
from rewright.programs.notation.statements import written
from rewright.programs.reasoning.chunks import chunk_bytes, chunks
from rewright.programs.reasoning.findings import NO_REASONING, Findings
from rewright.programs.reasoning.forms import one_of, quote_rules, words_up_to
from rewright.programs.reasoning.stepwise import StepwiseProgram
from rewright.signatures.entities import EntitiesRequest
from rewright.signatures.labels import RelationsLabels
from rewright.signatures.relations import Relationship, RelationsRequest, RelationsResult, RelationsSignature

TOKENS_PER_LINE = 80
_ROW = regex.compile(
    r"(?:(?P<facts>F\d+:.*?)\|)?(?P<source>[^|]+)\|(?P<type>[^|]+)\|(?P<target>[^|]+)\|(?P<why>[^|]*)"
    r"(?:\|\s*+not (?P<rival>[^|]*))?"
)


class Relations(StepwiseProgram):
    request_type = RelationsRequest
    result_type = RelationsResult
    signature = RelationsSignature
    output_field = "relationships"
    labels_type = RelationsLabels

    def __init__(self) -> None:
        super().__init__()
        self.extract = Entities()

    def empty_result(self) -> dict[str, Any]:
        return {"relationships": [], "entities": []}

    def reason_to_skip(self, request: RelationsRequest) -> str | None:
        are_too_few = request.entities is not None and len(request.entities) < 2
        return "fewer than two entities were given" if are_too_few else None

    def reply_for(self, request: RelationsRequest, example: Mapping[str, Any]) -> dict[str, Any] | None:
        labelled = RelationsLabels.model_validate(example).relationships
        found = [(one.source, one.type.partition("|")[0], one.target) for one in labelled]
        lines = [f"{' | '.join(parts)} | {' '.join(parts).replace('_', ' ').lower()}" for parts in found]
        return {"relationships": lines or ["none"]} if "relationships" in example else None

    def steps(self, request: RelationsRequest) -> Steps:
        findings, extracted = Findings(), []
        if request.entities is None:
            extracted = yield from self.extract.find(EntitiesRequest(text=request.text, thinking="never"), findings)
            if len(extracted) < 2:
                return findings.outcome(relationships=[], entities=[entity.model_dump() for entity in extracted])
            findings.begin_another_pass()
        ends, types = Ends(request.entities or extracted), TypeList(request.types)
        reasons = request.thinking != "never"
        found: dict[tuple[str, str, str], Relationship] = {}
        for chunk in chunks(request.text, chunk_bytes(), overlap=True):
            if findings.can_be_read(chunk.text, chunk.place) and len(names := ends.for_chunk(chunk, findings)) > 1:
                reply = yield self._ask(chunk.text.strip(), names, types, reasons)
                source = Source("\n".join([chunk.text, *names])) if reasons else None
                for row in findings.rows(reply, "relationships", _ROW, chunk.place):
                    if one := _relationship(row, ends, types, source, findings):
                        found.setdefault((one.source, one.type, one.target), one)
        findings.faults += ends.never_shown()
        return findings.outcome(
            relationships=[one.model_dump() for one in found.values()],
            entities=[] if findings.nothing_was_read else [entity.model_dump() for entity in extracted],
        )

    def _ask(self, text: str, names: list[str], types: TypeList, reasons: bool) -> Ask:
        note = "" if reasons else NO_REASONING
        inputs = {"types": types.for_the_model, "text": text, "entities": "; ".join(names), "note": note}
        grammar = partial(_grammar, text, names, types, reasons)
        return Ask.for_a_list(self.predict, inputs, grammar, min(len(names) + 2, 40), TOKENS_PER_LINE)


def _relationship(
    row: dict[str, str], ends: Ends, types: TypeList, text: Source | None, findings: Findings
) -> Relationship | None:
    source, kind, target = ends.named(row["source"]), types.named(row["type"]), ends.named(row["target"])
    subject = f"{row['source']} {row['type']} {row['target']}"
    if types.is_declined(row["type"]):
        return None
    if not (source and kind and target) or source == target:
        why = (
            "its type is not one of the types"
            if not kind
            else "it has one end"
            if source and target
            else "an end is not a known entity"
        )
        findings.faults.append(f"{subject[:80]!r} was dropped: {why}")
        return None
    description = row["why"]
    chain = f"{row['facts']} > {written(description)}" if row["facts"] and description else ""
    reasoning = findings.checked(chain, text, subject) if text else None
    rival = types.named(row["rival"]) or in_capitals(row["rival"])
    verdict = f"{kind}, not {rival}" if rival and rival != kind and not types.is_declined(row["rival"]) else kind
    shown = render(reasoning.concluding(verdict)) if reasoning else None
    return Relationship(source=source, target=target, type=kind, description=description, reasoning=shown)


def _grammar(text: str, names: list[str], types: TypeList, reasons: bool, most_lines: int) -> str:
    fact, rival = ('"F1: " quote " | "', '" | not " type') if reasons else ("", "")
    return rf"""root ::= "Relationships:" ("\nnone" | line{{1,{most_lines}}})
line ::= "\n" {fact} end " | " type " | " end " | " why {rival}
why ::= {words_up_to(140)}
end ::= {one_of(names)}
type ::= {types.rule}
{quote_rules([text])}"""
