"""Evaluation from Python: scores, a comparison, the gate, the report and the MLflow run."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, TypeGuard

import dspy
from tqdm import tqdm

from rewright.api import Rewright
from rewright.data.examples.corpus import read_corpus
from rewright.data.examples.reading import Example
from rewright.data.examples.sources import Source
from rewright.data.examples.splits import fingerprint, sampled
from rewright.data.formats.text import DataError
from rewright.optimize.evaluate import gate
from rewright.optimize.evaluate.job import (
    all_examples,
    example_shape,
    in_split,
    report_on,
    results_of,
    sources_of_examples,
    withheld,
)
from rewright.optimize.evaluate.outputs import result_of_module, saved_results
from rewright.optimize.evaluate.retrieval import Retrieval
from rewright.optimize.evaluate.scores import comparison, scored
from rewright.optimize.metrics.base import Fields
from rewright.optimize.records.tracking import Run, tracked
from rewright.runtime.files import Sources, write_whole
from rewright.runtime.tasks import Task, task_named

System: TypeAlias = Rewright | dspy.Module | str | Path
"""A `Rewright` or a DSPy module to run, or the path of another system's saved outputs."""


@dataclass(frozen=True)
class Evaluation:
    task: Task
    report: dict[str, Any]
    """What `rewright evaluate --json` prints."""
    examples: list[Example]
    results: list[Fields]
    results_against: list[Fields] | None
    selection: gate.Selection
    data: Path | None
    sources: Sources
    """Where the texts of its report came from."""

    @property
    def scores(self) -> dict[str, float | None]:
        found: dict[str, float | None] = next(iter(self.report["scores"].values()))
        return found

    @property
    def failures(self) -> list[str]:
        """Why the gate fails. Empty if it passes."""
        if "baseline" not in self.report:
            raise ValueError("nothing was gated: give `baseline` to evaluate_task")
        return list(self.report["baseline"]["failures"])

    def write_report(self, path: str | Path) -> None:
        """As one HTML file."""
        from rewright.optimize.evaluate.page import page

        if Path(path).exists() and Path(path).suffix.lower() not in (".html", ".htm"):
            raise DataError(f"{path} exists and is kept; give the report a name that ends in .html")
        html = page(self.task, self.report, self.examples, self.results, self.results_against)
        write_whole(Path(path), html, self.sources)

    def save_baseline(self, path: str | Path, slack: float = 0) -> None:
        """`slack` is how many examples may later go from right to wrong on any score."""
        about = {"model": self.report["model"], "artifact": self.report["artifact"], "selection": self.selection}
        gate.write_baseline(
            Path(path), self.task, self.examples, self.results, about=about, data=self.data, slack=slack
        )


def evaluate_task(
    task: str,
    data: Source | None = None,
    *,
    system: System | None = None,
    against: System | None = None,
    metric: Callable[..., Any] | None = None,
    baseline: str | Path | None = None,
    split: str | None = None,
    sample: int | None = None,
    limit: int | None = None,
    without: str | None = None,
    thinking: str | None = None,
    results: str | Path | None = None,
    corpus: str | Path | None = None,
    dense: bool = False,
    track: bool = False,
    trace: bool = False,
) -> Evaluation:
    """Score a system on labelled examples.

    Args:
        task: Its name, such as "expand".
        data: A file, a folder, a `datasets` data set or a list of dicts or `dspy.Example`s. By default, its own set.
        system: A `Rewright`, a DSPy module, or a file of another system's outputs. By default, `Rewright()`.
            A module runs on DSPy's current model, or else on the one that `Rewright()` gives the task.
        against: A second such system, for a paired comparison.
        metric: A DSPy metric, `(example, prediction)`, whose value from 0 to 1 takes the place of the task's scores.
        baseline: A stored baseline to gate on. It names its data and selection, so these may be left out.
        split: Only the examples of this split. `sample` then draws some of them, and `limit` takes the first.
        without: A request's field to withhold.
        thinking: "auto", "always" or "never", for every example of a reasoning task.
        results: A file that keeps each result as it comes, to resume from.
        corpus: For `expand`, a file of documents on which each query is scored by what BM25 finds.
        dense: Score with a dense retriever too.
        track: Record a run in MLflow. `trace` does so too, and adds a trace of each request.
    """
    row, selection = task_named(task), gate.Selection(split=split, sample=sample, limit=limit)
    row = replace(row, metric=metric) if metric else row
    stored = gate.read_baseline(Path(baseline), task) if baseline else None
    if stored and baseline:
        data = Path(baseline).parent / stored.data if data is None and stored.data else data
        selection = stored.selection.model_copy(update=selection.model_dump(exclude_none=True))
    whole_set = all_examples(row, data, selection.split or "validation")
    examples = sampled(in_split(whole_set, selection.split), selection.sample)[: selection.limit]
    if stored and baseline:
        gate.require_same_examples(stored, Path(baseline), examples)
    asked = _as_asked(row, examples, without, thinking)
    retrieval = _retrieval(row, corpus, examples, dense)
    if results and isinstance(system, dspy.Module):
        raise DataError("only a Rewright's results can be kept, since a module has no fingerprint to resume by")
    systems = [system or Rewright(cache=False), *([against] if against else [])]
    saved = [saved_results(row, Path(one), examples, whole_set) if _is_a_file(one) else None for one in systems]
    pipelines = [one.pipeline(task) if isinstance(one, Rewright) else None for one in systems]
    sources = [*sources_of_examples(data), *(Path(one) for one in systems if _is_a_file(one))]
    demos = [source for one in pipelines if one and trace for source in one.demo_sources]
    with tracked(f"evaluate {task}", [*sources, *demos], traces=trace) if track or trace else nullcontext() as run:
        journal, traces = Path(results) if results else None, run if trace else None
        ours, *theirs = (
            results_of(pipeline, asked, journal, traces, sources) if pipeline else found or _run(row, one, asked)
            for one, pipeline, found in zip(systems, pipelines, saved, strict=True)
        )
        if retrieval:
            ours, *theirs = (retrieval.with_findings(examples, found) for found in (ours, *theirs))
        report = report_on(row, examples, ours, pipelines[0], retrieval)
        if theirs:
            other = pipelines[1]
            name = (
                f"{other.model.name}, artifact {other.artifact or 'none'}" if other else theirs[0][0]["meta"]["model"]
            )
            _add_comparison(report, row, examples, ours, theirs[0], name)
        if stored:
            report["baseline"] = {"file": str(baseline), "failures": gate.failures(row, stored, examples, ours)}
        if run:
            _log(run, report, selection, examples)
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    return Evaluation(row, report, examples, ours, next(iter(theirs), None), selection, path, sources)


def _is_a_file(system: System) -> TypeGuard[str | Path]:
    return isinstance(system, str | os.PathLike)


def _run(task: Task, module: dspy.Module, examples: list[Example]) -> list[Fields]:
    has_a_model = dspy.settings.lm or all(predictor.lm for predictor in module.predictors())
    with dspy.context(lm=dspy.settings.lm if has_a_model else Rewright().pipeline(task.name).model.load()):
        return [result_of_module(task, module, example) for example in tqdm(examples, "Evaluating", disable=None)]


def _retrieval(task: Task, corpus: str | Path | None, examples: list[Example], dense: bool) -> Retrieval | None:
    if corpus is None:
        if dense:
            raise DataError("--dense goes with --corpus")
        if example_shape(task).is_searched and (bare := [one for one in examples if one.relevant and not one.expected]):
            raise DataError(f"{bare[0].place}: it has only `relevant` ids, so give their documents with --corpus")
        return None
    if not example_shape(task).is_searched:
        raise DataError(f"{task.name} takes no --corpus")
    return Retrieval(read_corpus(Path(corpus)), examples, dense=dense)


def _as_asked(task: Task, examples: list[Example], without: str | None, thinking: str | None) -> list[Example]:
    if without not in (None, *task.further_inputs):
        raise DataError(f"--without takes one of {', '.join(task.further_inputs)}")
    if thinking and not task.is_reasoning:
        raise DataError(f"{task.name} takes no --thinking")

    if thinking:
        examples = [
            replace(one, request=type(one.request)(**dict(one.request) | {"thinking": thinking})) for one in examples
        ]
    return [withheld(without, example) for example in examples]


def _add_comparison(
    report: Fields, task: Task, examples: list[Example], ours: list[Fields], theirs: list[Fields], name: str
) -> None:
    found = scored(task, examples, theirs, by_slice=False)
    report["scores"]["against"], report["intervals"]["against"] = found["scores"], found["intervals"]
    report["comparison"] = {"against": name} | comparison(task, examples, ours, theirs)


def _log(run: Run, report: Fields, selection: gate.Selection, examples: list[Example]) -> None:
    about = {name: report[name] for name in ("task", "model", "artifact", "examples")}
    run.log_parameters(about | selection.model_dump() | {"data_fingerprint": fingerprint(examples)})
    run.log_report("scores", next(iter(report["scores"].values())), report["slices"])
    run.log_json(report, "report.json")
    report["run_id"] = run.id
