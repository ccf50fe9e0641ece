"""The reasoning in stored results, found, checked again and shown in a chosen style."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from textwrap import indent
from typing import Any

from pydantic import BaseModel

from rewright.programs.checks.repairs import well_formed
from rewright.programs.notation import NotationError, Reasoning, Style, parse, problems, render
from rewright.programs.notation.renderers import as_one_graph


@dataclass(frozen=True)
class Decision:
    title: str
    reasoning: Reasoning | None = None
    remark: str = ""
    """What is wrong with the reasoning, or why there is none."""
    is_faulty: bool = False


def explain(result: BaseModel | Mapping[str, Any] | str, style: Style = "notation") -> str:
    """Show the reasoning of a result, of a stored record of one, or of one chain.

    `style` is "notation", "block", "prose" or "mermaid".

    Raises:
        NotationError: If `result` is a text that is not notation. A faulty chain in a result is shown with its fault.
    """
    if isinstance(result, str):
        return render(parse(well_formed(result)), style)
    return shown(decisions_in(result.model_dump() if isinstance(result, BaseModel) else result), style)


def decisions_in(record: Mapping[str, Any], name: str = "") -> list[Decision]:
    """At least one, so that no record is passed over unseen. `name` opens each title."""
    result = record["result"] if isinstance(record.get("result"), Mapping) else record
    found = [
        decision(": ".join(filter(None, [name, title])), chain, answer)
        for title, chain, answer in _chains(result)
        if isinstance(chain, str) and chain.strip()
    ]
    meta = result["meta"] if isinstance(result.get("meta"), Mapping) else {}
    remarks = [f"{_text(meta.get('status'))}: {_text(meta['reason'])}"] if meta.get("reason") else []
    remarks += [f"error: {_text(result['error'])}"] if "error" in result else []
    if not found:
        # `analyze` gives its reasoning as a sentence.
        remarks.insert(0, result["reasoning"] if isinstance(result.get("reasoning"), str) else "no reasoning")
    return found + ([Decision(name, remark="\n".join(remarks))] if remarks else [])


def decision(title: str, chain: str, answer: Any = None) -> Decision:
    try:
        reasoning = parse(well_formed(chain))
    except NotationError as error:
        return Decision(title, remark=f"not notation: {error}\n{error.pointer}", is_faulty=True)
    if isinstance(answer, str) and answer.strip():
        reasoning = replace(reasoning, answer=answer.strip())
    wrong = problems(reasoning)
    return Decision(title, reasoning, "\n".join(f"fault: {problem}" for problem in wrong), is_faulty=bool(wrong))


def shown(decisions: Iterable[Decision], style: Style) -> str:
    if style == "mermaid":
        return as_one_graph((one.title, one.reasoning, one.remark) for one in decisions)
    paragraphs = []
    for one in decisions:
        body = "\n".join(filter(None, [render(one.reasoning, style) if one.reasoning else "", one.remark]))
        paragraphs.append(f"{' '.join(one.title.split())}\n{indent(body, '  ')}" if one.title else body)
    return well_formed("\n".join(paragraphs))


def _text(value: Any) -> str:
    try:
        return str(value)
    except RecursionError:
        return "(nested too deeply)"


def _chains(result: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """Each chain, with its subject and the answer that it led to."""
    if result.get("thinking") not in ("auto", "always", "never"):
        yield "", result.get("thinking"), result.get("answer") or result.get("summary")
    for field, parts in (("entities", ("name",)), ("relationships", ("source", "type", "target"))):
        for item in result[field] if isinstance(result.get(field), list) else ():
            if isinstance(item, Mapping):
                yield " ".join(_text(item.get(part, "?")) for part in parts), item.get("reasoning"), None
