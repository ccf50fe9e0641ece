"""Our eight tasks. Which of them prefer the fast model follows from the validation figures in docs/evaluation.md."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from rewright.runtime.tasks.task import Task


def _ours(name: str, summary: str, program: str, metric: str, **parts: Any) -> Task:
    examples, artifacts = (Path(str(files(package))) for package in ("rewright.data", "rewright.artifacts"))
    artifact, baseline = artifacts / f"{name}.json", artifacts / "baselines" / f"{name}.json"
    program, metric = f"rewright.programs.{program}", f"rewright.optimize.metrics.{metric}"
    return Task(name, summary, program, metric, examples=examples / name, artifact=artifact, baseline=baseline, **parts)


def _classes(result: Any) -> str | None:
    classes = f"{result.query_category}, {result.intent}, {result.complexity}"
    return f"{classes}; confidence {result.confidence:.2f}" if result.query_category else None


def _changes(result: Any) -> Iterator[str]:
    yield from (f"add\t{one.text}\t{one.importance}" for one in result.additions)
    yield from (f"remove\t{note_id}" for note_id in result.removals)


def _relationships(result: Any) -> Iterator[str]:
    return (f"{one.source}\t{one.type}\t{one.target}\t{one.description}" for one in result.relationships)


SHIPPED = (
    _ours("expand", "make a follow-up question standalone", "expand:Expand", "expand:EXPAND", prefers_fast=True),
    _ours(
        "search",
        "turn a question put to a persona into a web query",
        "search:Search",
        "search:SEARCH",
        prefers_fast=True,
    ),
    _ours(
        "analyze",
        "repair and classify a question about data, or ask what was meant",
        "analyze:Analyze",
        "analyze:ANALYZE",
        remark=_classes,
    ),
    _ours("plan", "plan the search queries for a research question", "plan:Plan", "plan:PLAN"),
    _ours("answer", "answer a question, with compact reasoning when it is hard", "answer:Answer", "reasoning:ANSWER"),
    _ours(
        "notes",
        "say which notes a conversation adds to a memory, and which it removes",
        "notes:Notes",
        "reasoning:NOTES",
        lines=_changes,
        remark=lambda result: result.summary,
    ),
    _ours(
        "entities",
        "find the entities in prose or source code",
        "graph.entities:Entities",
        "graph:ENTITIES",
        lines=lambda result: (f"{one.name}\t{one.type}\t{one.description}" for one in result.entities),
    ),
    _ours(
        "relations",
        "find the relationships between a text's entities",
        "graph.relations:Relations",
        "graph:RELATIONS",
        lines=_relationships,
    ),
)
