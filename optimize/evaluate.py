"""Run a task over labelled examples, and score it beside doing nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from statistics import median
from typing import Any

from tqdm import tqdm

from rewright.data.examples import Example, ExampleShape, read_examples
from rewright.data.sets import split_files
from rewright.data.text import DataError
from rewright.optimize.journal import Journal
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.tasks import Task

Fields = dict[str, Any]


def example_shape(task: Task) -> ExampleShape:
    labels_type = resolve_name(task.labels) if task.labels else None
    return ExampleShape(task.program_type().request_type, task.text_field, task.output_field, labels_type)


def chosen_examples(task: Task, data: Path | None = None, split: str | None = None) -> list[Example]:
    """From the file `data`, or else from our own set, by default its validation split."""
    paths = [data] if data else split_files(task.name, (split or "validation").lower())
    examples = [example for path in paths for example in read_examples(path, example_shape(task))]
    examples = [example for example in examples if not split or example.split == split.lower()]
    if not examples:
        raise DataError(f"{paths[0]} has no examples with the split {split!r}")
    return examples


def evaluate(
    pipeline: Pipeline, examples: Sequence[Example], results_file: Path | None = None, *, without: str | None = None
) -> dict[str, Any]:
    """Return the report that `rewright evaluate --json` prints.

    `without` names a request's field that the program is not given, to measure what that field is worth.
    """
    task = pipeline.task
    results = _results(pipeline, [_without(without, example) for example in examples], results_file)
    score = resolve_name(task.scorer)
    metas = [result["meta"] for result in results]
    standalone = [
        str(dict(example.request)[task.text_field]).strip() == str(example.expected).strip() for example in examples
    ]
    skipped = [meta["status"] == "unchanged" and not meta["model_calls"] for meta in metas]
    latencies = [meta["latency_ms"] for meta in metas if meta["model_calls"]]
    slices = {
        name: [pair for pair in zip(examples, results, strict=True) if name in pair[0].slices]
        for name in sorted({name for example in examples for name in example.slices})
    }
    return {
        "task": task.name,
        "model": pipeline.model.name,
        "artifact": pipeline.artifact,
        "examples": len(examples),
        "standalone_examples": sum(standalone),
        "scores": {name: score(examples, outputs) for name, outputs in _systems(pipeline, examples, results).items()},
        "slices": {
            name: {"examples": len(pairs), **score(*zip(*pairs, strict=True))} for name, pairs in slices.items()
        },
        "statuses": dict(Counter(meta["status"] for meta in metas).most_common()),
        "models": dict(Counter(meta["model"] for meta in metas).most_common()),
        "gate": {
            "skipped": sum(skipped),
            "wrongly_skipped": sum(skip and not alone for skip, alone in zip(skipped, standalone, strict=True)),
        },
        "model_calls": sum(meta["model_calls"] for meta in metas),
        "most_calls_per_request": max(meta["model_calls"] for meta in metas),
        "completion_tokens": sum(meta["completion_tokens"] for meta in metas),
        "median_latency_ms": round(median(latencies), 1) if latencies else None,
    }


def _systems(pipeline: Pipeline, examples: Sequence[Example], results: list[Fields]) -> dict[str, list[Fields]]:
    systems = {"rewright": results}
    if any(result.get("unmended") for result in results):
        systems["before_mending"] = [result.get("unmended") or result for result in results]
    systems["no_rewrite"] = [pipeline.program.own_words(one.request, "disabled", "").toDict() for one in examples]
    if all(example.peer is not None for example in examples):
        pairs = zip(systems["no_rewrite"], examples, strict=True)
        systems["recorded_peer"] = [plain | {pipeline.task.output_field: example.peer} for plain, example in pairs]
    return systems


def _without(field: str | None, example: Example) -> Example:
    given = {name: value for name, value in example.request if name != field}
    return replace(example, request=type(example.request)(**given)) if field else example


def _results(pipeline: Pipeline, examples: Sequence[Example], results_file: Path | None) -> list[Fields]:
    setup = f"{pipeline.task.name} {pipeline.model.name} {pipeline.artifact} {pipeline.disabled}"
    setup += f" {standby.name}" if (standby := pipeline.present_standby()) else ""
    journal = Journal(results_file, setup) if results_file else None
    results = []
    for example in tqdm(examples, desc="Evaluating", unit="example", disable=None):
        result = journal.find(example) if journal else None
        if result is None:
            shown, work = pipeline.run_keeping_work(dict(example.request))
            result = shown.model_dump(mode="json") | work
            if journal:
                journal.add(example, result)
        results.append(result)
    return results
