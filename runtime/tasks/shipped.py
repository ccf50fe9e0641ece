"""Our eight tasks. Which of them prefer the fast model follows from the validation figures in docs/evaluation.md."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from rewright.runtime.tasks.task import Task


def _ours(name: str, summary: str, **parts: Any) -> Task:
    examples, artifacts = (Path(str(files(package))) for package in ("rewright.data", "rewright.artifacts"))
    stored = {"artifact": artifacts / f"{name}.json", "baseline": artifacts / "baselines" / f"{name}.json"}
    return Task(name, summary, examples=examples / name, **parts | stored)


def _classes(result: Any) -> str | None:
    classes = f"{result.query_category}, {result.intent}, {result.complexity}"
    return f"{classes}; confidence {result.confidence:.2f}" if result.query_category else None


def _changes(result: Any) -> Iterator[str]:
    yield from (f"add\t{one.text}\t{one.importance}" for one in result.additions)
    yield from (f"remove\t{note_id}" for note_id in result.removals)


def _relationships(result: Any) -> Iterator[str]:
    return (f"{one.source}\t{one.type}\t{one.target}\t{one.description}" for one in result.relationships)


SHIPPED = (
    _ours(
        "expand",
        "make a follow-up question standalone",
        program="rewright.programs.expand:Expand",
        metric="rewright.optimize.metrics.expand:EXPAND",
        inputs=("question", "history", "known_answers", "domain", "today"),
        prefers_fast=True,
    ),
    _ours(
        "search",
        "turn a question put to a persona into a web query",
        program="rewright.programs.search:Search",
        metric="rewright.optimize.metrics.search:SEARCH",
        inputs=("question", "persona", "history", "specificity", "today"),
        prefers_fast=True,
    ),
    _ours(
        "analyze",
        "repair and classify a question about data, or ask what was meant",
        program="rewright.programs.analyze:Analyze",
        metric="rewright.optimize.metrics.analyze:ANALYZE",
        inputs=("query", "history", "domain", "today"),
        remark=_classes,
    ),
    _ours(
        "plan",
        "plan the search queries for a research question",
        program="rewright.programs.plan:Plan",
        metric="rewright.optimize.metrics.plan:PLAN",
        inputs=("query", "context_packet", "research_type", "count", "today"),
    ),
    _ours(
        "answer",
        "answer a question, with compact reasoning when it is hard",
        program="rewright.programs.answer:Answer",
        metric="rewright.optimize.metrics.reasoning:ANSWER",
        inputs=("question", "history", "files", "thinking"),
    ),
    _ours(
        "notes",
        "say which notes a conversation adds to a memory, and which it removes",
        program="rewright.programs.notes:Notes",
        metric="rewright.optimize.metrics.reasoning:NOTES",
        inputs=("history", "notes", "thinking"),
        lines=_changes,
        remark=lambda result: result.summary,
    ),
    _ours(
        "entities",
        "find the entities in prose or source code",
        program="rewright.programs.graph.entities:Entities",
        metric="rewright.optimize.metrics.graph:ENTITIES",
        inputs=("text", "types", "thinking"),
        lines=lambda result: (f"{one.name}\t{one.type}\t{one.description}" for one in result.entities),
    ),
    _ours(
        "relations",
        "find the relationships between a text's entities",
        program="rewright.programs.graph.relations:Relations",
        metric="rewright.optimize.metrics.graph:RELATIONS",
        inputs=("text", "entities", "types", "thinking"),
        lines=_relationships,
    ),
)
