"""Find the entities in prose or source code of any length.

entities = Entities()
with dspy.context(lm=lm):
    entities(text="Ada Quill founded Fenwick Mills in Leeds.").entities
"""

from collections.abc import Generator, Mapping
from functools import partial
from typing import Any

import regex

from rewright.programs.graph.candidates import candidates
from rewright.programs.graph.merging import Mention, located, merged
from rewright.programs.graph.types import TypeList
from rewright.programs.model.steps import Ask, Reply, Steps
from rewright.programs.notation import Source, render
from rewright.programs.reasoning.chunks import Chunk, chunk_bytes, chunks
from rewright.programs.reasoning.findings import NO_REASONING, Findings, chain_and_gist
from rewright.programs.reasoning.forms import mention_rules, words_up_to
from rewright.programs.reasoning.stepwise import StepwiseProgram
from rewright.signatures.entities import EntitiesRequest, EntitiesResult, EntitiesSignature, Entity
from rewright.signatures.labels import EntitiesLabels

LONGEST_NAME = 200
TOKENS_PER_LINE = 50
_ROW = regex.compile(r"(?P<name>[^|]+)\|(?P<why>.*)\|(?P<type>[^|]+)")


class Entities(StepwiseProgram):
    request_type = EntitiesRequest
    result_type = EntitiesResult
    signature = EntitiesSignature
    output_field = "entities"
    labels_type = EntitiesLabels

    def empty_result(self) -> dict[str, Any]:
        return {"entities": []}

    def reply_for(self, request: EntitiesRequest, example: Mapping[str, Any]) -> dict[str, Any] | None:
        entities = EntitiesLabels.model_validate(example).entities
        lines = [f"{one.name} | {one.type.lower()} | {one.type}" for one in entities if one.type]
        return {"entities": lines or ["none"]} if "entities" in example and len(lines) == len(entities) else None

    def steps(self, request: EntitiesRequest) -> Steps:
        findings = Findings()
        entities = yield from self.find(request, findings)
        return findings.outcome(entities=[entity.model_dump() for entity in entities])

    def find(self, request: EntitiesRequest, findings: Findings) -> Generator[Ask, Reply, list[Entity]]:
        types, reasons = TypeList(request.types), request.thinking != "never"
        mentions: list[Mention] = []
        for chunk in chunks(request.text, chunk_bytes(), overlap=True):
            if not findings.can_be_read(chunk.text, chunk.place):
                continue
            reply = yield self._ask(chunk.text.strip(), types, reasons)
            source = Source(chunk.text) if reasons else None
            rows = findings.rows(reply, "entities", _ROW, chunk.place)
            mentions += filter(None, (_mention(row, chunk, types, source, findings) for row in rows))
        return merged(mentions)

    def _ask(self, text: str, types: TypeList, reasons: bool) -> Ask:
        spans = candidates(text)
        note = "" if reasons else NO_REASONING
        inputs = {"types": types.for_the_model, "text": text, "candidates": "; ".join(spans), "note": note}
        lines = 4 + max(len(spans), len(text.encode()) // 40)
        return Ask.for_a_list(self.predict, inputs, partial(_grammar, text, types, reasons), lines, TOKENS_PER_LINE)


def _mention(
    row: dict[str, str], chunk: Chunk, types: TypeList, source: Source | None, findings: Findings
) -> Mention | None:
    written = row["name"].strip('*`"“” ')
    found = located(written, chunk) if len(written) <= LONGEST_NAME else None
    kind = types.named(row["type"])
    if not kind and types.is_declined(row["type"]):
        return None
    if not (found and kind):
        why = f"{row['type'][:40]!r} is not one of the types" if found else "it is not in the text"
        findings.faults.append(f"{written[:80]!r} was dropped: {why}")
        return None
    (name, spans), (chain, description) = found, chain_and_gist(row["why"])
    reasoning = findings.checked(chain, source, name) if source else None
    shown = render(reasoning.concluding(kind)) if reasoning else None
    return Mention(Entity(name=name, type=kind, description=description, reasoning=shown), spans)


def _grammar(text: str, types: TypeList, reasons: bool, most_lines: int) -> str:
    return rf"""root ::= "Entities:" ("\nnone" | line{{1,{most_lines}}})
line ::= "\n" mention "{" > " if reasons else " | "}" gist " | " type
gist ::= {words_up_to(80)}
type ::= {types.rule}
{mention_rules(text, quoted=reasons)}"""
