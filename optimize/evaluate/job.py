"""Run a task over labelled examples, and score it beside doing nothing."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from tqdm import tqdm

from rewright.data.examples.reading import Example, ExampleShape
from rewright.data.examples.sources import Source, load_examples
from rewright.data.examples.splits import split_examples
from rewright.data.formats.text import DataError
from rewright.data.sets import SPLITS, split_files
from rewright.optimize.evaluate.outputs import result_from
from rewright.optimize.evaluate.retrieval import Retrieval
from rewright.optimize.evaluate.scores import scored
from rewright.optimize.metrics.base import Fields, Metric
from rewright.optimize.records.journal import Journal
from rewright.optimize.records.spans import model_calls
from rewright.optimize.records.tracking import Run
from rewright.programs.base import Job
from rewright.runtime.files import PRIVATE, Sources
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.tasks import Task


def example_shape(task: Task) -> ExampleShape:
    program, has_own_labels = task.program_type, not isinstance(task.resolved(task.metric), Metric)
    return ExampleShape(program.request_type, task.text_field, task.output_field, program.labels_type, has_own_labels)


def all_examples(
    task: Task, data: Source | None, own_split: str | None = None, faults: list[str] | None = None
) -> list[Example]:
    """From `data`, or else from the task's own set: its `own_split`, or all of it."""
    if data is not None:
        return load_examples(data, example_shape(task), faults)
    if task.examples is None:
        raise DataError(f"{task.name} has no examples of its own; give some with --data")
    return [
        replace(example, split=example.split or split)
        for split in ([own_split.lower()] if own_split else SPLITS)
        for path in split_files(task.examples, split)
        for example in load_examples(path, example_shape(task), faults)
    ]


def sources_of_examples(data: Source | None) -> Sources:
    """Our own set is public."""
    return [] if data is None else [Path(data)] if isinstance(data, str | os.PathLike) else PRIVATE


def in_split(examples: list[Example], split: str | None) -> list[Example]:
    """Those that name the split, or else those that compiling would put there."""
    if not split:
        return examples
    found = [example for example in examples if example.split == split.lower()]
    found = found or (split_examples(examples)[split.lower()] if split.lower() in SPLITS else [])
    if not found:
        raise DataError(f"{examples[0].place.rpartition(', ')[0]} has no examples with the split {split!r}")
    return found


def chosen_examples(task: Task, data: Path | None = None, split: str | None = None) -> list[Example]:
    """From the file `data`, or else from our own set, by default its validation split."""
    return in_split(all_examples(task, data, split or "validation"), split)


def withheld(field: str | None, example: Example) -> Example:
    given = {name: value for name, value in example.request if name in example.request.model_fields_set - {field}}
    return replace(example, request=type(example.request)(**given)) if field else example


def results_of(
    pipeline: Pipeline,
    examples: Sequence[Example],
    results_file: Path | None = None,
    traces: Run | None = None,
    sources: Sources = PRIVATE,
) -> list[Fields]:
    setup = f"{pipeline.task.name} {pipeline.model.name} {pipeline.artifact} {pipeline.disabled}"
    setup += f" {standby.name}" if (standby := pipeline.route.present_standby) else ""
    journal = Journal(results_file, setup, sources) if results_file else None
    results = []
    for example in tqdm(examples, desc="Evaluating", unit="example", disable=None):
        result = journal.find(example) if journal else None
        if result is None:
            with model_calls(wanted=traces is not None) as spans:
                result = pipeline.run_for_scoring(dict(example.request))
            if journal:
                journal.add(example, result)
            if traces:
                traces.log_trace(pipeline.task.name, example.request.model_dump(mode="json"), result, spans)
        results.append(result)
    return results


def report_on(
    task: Task,
    examples: Sequence[Example],
    results: list[Fields],
    pipeline: Pipeline | None,
    retrieval: Retrieval | None = None,
) -> Fields:
    """Without a pipeline, the results are another system's. With `retrieval`, they hold its findings."""
    metas = [result["meta"] for result in results]
    standalone = [
        str(dict(example.request)[task.text_field]).strip() == str(example.expected).strip() for example in examples
    ]
    skipped = [meta["status"] == "unchanged" and not meta["model_calls"] for meta in metas]
    latencies = [meta["latency_ms"] for meta in metas if meta["model_calls"]]
    main = scored(task, examples, results)
    beside = _beside(task, examples, results)
    if retrieval:
        beside |= _beside_in_retrieval(examples, retrieval)
        beside = {name: retrieval.with_findings(examples, outputs) for name, outputs in beside.items()}
    systems = {"rewright" if pipeline else "outputs": main}
    systems |= {name: scored(task, examples, outputs, by_slice=False) for name, outputs in beside.items()}
    return {
        "task": task.name,
        "model": pipeline.model.name if pipeline else metas[0]["model"],
        "artifact": pipeline.artifact if pipeline else None,
        "examples": len(examples),
        "standalone_examples": sum(standalone),
        "scores": {name: found["scores"] for name, found in systems.items()},
        "intervals": {name: found["intervals"] for name, found in systems.items()},
        "slices": main["slices"],
        "slice_intervals": main["slice_intervals"],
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


def _beside(task: Task, examples: Sequence[Example], results: list[Fields]) -> dict[str, list[Fields]]:
    systems, program = {}, task.program_type()
    if any(result.get("unrepaired") for result in results):
        systems["before_repair"] = [result.get("unrepaired") or result for result in results]
    typed = [(one, Job(program, dict(one.request)).own_words("disabled", "")) for one in examples]
    systems["no_rewrite"] = [result_from(task, "", one, one.place, own.toDict()) for one, own in typed]
    if all(example.peer is not None for example in examples):
        pairs = zip(systems["no_rewrite"], examples, strict=True)
        systems["recorded_peer"] = [
            plain | {"queries": None} | {task.output_field: example.peer} for plain, example in pairs
        ]
    return systems


def _beside_in_retrieval(examples: Sequence[Example], retrieval: Retrieval) -> dict[str, list[Fields]]:
    systems = {"telling_terms": [{"rewritten": retrieval.with_telling_terms(example)} for example in examples]}
    if all(example.expected for example in examples):
        systems["the_label"] = [{"rewritten": example.expected} for example in examples]
    return systems
