"""Run a task over labelled examples, and score it beside doing nothing."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from statistics import median
from typing import Any

from tqdm import tqdm

from rewright.data.examples import Example, ExampleShape
from rewright.optimize.journal import Journal
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.tasks import Task


def example_shape(task: Task) -> ExampleShape:
    return ExampleShape(task.program_type().request_type, task.text_field, task.output_field)


def evaluate(pipeline: Pipeline, examples: Sequence[Example], results_file: Path | None = None) -> dict[str, Any]:
    """Return the report that `rewright evaluate --json` prints."""
    task = pipeline.task
    results = _results(pipeline, examples, results_file)
    typed = [getattr(example.request, task.text_field) for example in examples]
    expected = [example.expected for example in examples]

    outputs = {"rewright": [result[task.output_field] for result in results], "no_rewrite": typed}
    if all(example.peer is not None for example in examples):
        outputs["recorded_peer"] = [example.peer for example in examples]
    score = resolve_name(task.scorer)

    metas = [result["meta"] for result in results]
    standalone = [text.strip() == wanted.strip() for text, wanted in zip(typed, expected, strict=True)]
    skipped = [meta["status"] == "unchanged" and not meta["model_calls"] for meta in metas]
    latencies = [meta["latency_ms"] for meta in metas if meta["model_calls"]]
    return {
        "task": task.name,
        "model": pipeline.model.name,
        "artifact": pipeline.artifact,
        "examples": len(examples),
        "standalone_examples": sum(standalone),
        "scores": {system: score(typed, texts, expected) for system, texts in outputs.items()},
        "statuses": dict(Counter(meta["status"] for meta in metas).most_common()),
        "gate": {
            "skipped": sum(skipped),
            "wrongly_skipped": sum(skip and not alone for skip, alone in zip(skipped, standalone, strict=True)),
        },
        "model_calls": sum(meta["model_calls"] for meta in metas),
        "median_latency_ms": round(median(latencies), 1) if latencies else None,
    }


def _results(pipeline: Pipeline, examples: Sequence[Example], results_file: Path | None) -> list[dict[str, Any]]:
    setup = f"{pipeline.task.name} {pipeline.model.name} {pipeline.artifact} {pipeline.disabled}"
    journal = Journal(results_file, setup) if results_file else None
    results = []
    for example in tqdm(examples, desc="Evaluating", unit="example", disable=None):
        result = journal.find(example) if journal else None
        if result is None:
            result = pipeline.run(dict(example.request)).model_dump(mode="json")
            if journal:
                journal.add(example, result)
        results.append(result)
    return results
