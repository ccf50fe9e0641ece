"""The CI gate: a stored baseline, and the reasons why an evaluation does not pass it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, PositiveInt

from rewright.data.examples.reading import Example
from rewright.data.examples.splits import fingerprint
from rewright.data.formats.text import DataError
from rewright.optimize.evaluate.scores import tallied
from rewright.optimize.metrics.base import Fields, metric_of, ratio, ratios
from rewright.runtime.errors import SetupError
from rewright.runtime.tasks import Task
from rewright.runtime.versioned import read_versioned, write_json

FORMAT_VERSION = 1
ROUNDING = 0.00005


class Selection(BaseModel):
    """Which examples are taken from a set."""

    model_config = ConfigDict(frozen=True)

    split: str | None = None
    sample: PositiveInt | None = None
    limit: PositiveInt | None = None


class Baseline(BaseModel):
    format_version: Literal[1]
    task: str
    model: str
    artifact: str | None
    data: str | None = Field(description="From this file's folder. None for our own set, or one that was no file.")
    selection: Selection
    data_fingerprint: str
    scores: dict[str, FiniteFloat]
    limits: dict[str, FiniteFloat] = Field(min_length=1, description="The worst value of each score that passes.")


def read_baseline(path: Path, task: str | None = None) -> Baseline:
    baseline = read_versioned(path, "baseline", Baseline, FORMAT_VERSION)
    if task not in (None, baseline.task):
        raise SetupError(f"the baseline {path} is for {baseline.task!r}, not {task}")
    return baseline


def require_same_examples(baseline: Baseline, path: Path, examples: Sequence[Example]) -> None:
    if baseline.data_fingerprint != fingerprint(examples):
        chosen = "".join(f" --{name} {value}" for name, value in baseline.selection if value)
        raise DataError(
            f"the baseline {path} was measured on other examples: {baseline.data or 'our own set, or no file'}"
            f"{chosen}, as it was then. If the examples are meant to differ, save a new one with --save-baseline FILE"
        )


def write_baseline(
    path: Path,
    task: Task,
    examples: Sequence[Example],
    results: Sequence[Fields],
    *,
    about: Fields,
    data: Path | None,
    slack: float,
) -> None:
    """`slack` is how many examples may go from right to wrong on any score. `about` names model and selection."""
    if path.exists():
        try:
            read_baseline(path, task.name)
        except SetupError as error:
            raise SetupError(f"{error}. It is kept; name another file, or delete it") from None
    rows, faults = tallied(task, examples, results), metric_of(task).faults
    scores = {name: round(score, 4) for name, score in ratios(rows).items() if score is not None}
    room = {name: slack / sum(bool(row[name].possible) for row in rows) for name in scores}
    baseline = Baseline(
        format_version=1,
        task=task.name,
        data=Path(os.path.relpath(data, path.parent)).as_posix() if data else None,
        data_fingerprint=fingerprint(examples),
        scores=scores,
        limits={
            name: round(min(score + room[name], 1) if name in faults else max(score - room[name], 0), 4)
            for name, score in scores.items()
        },
        **about,
    )
    write_json(path, baseline.model_dump(), [data] if data else [])


def failures(task: Task, baseline: Baseline, examples: Sequence[Example], results: Sequence[Fields]) -> list[str]:
    rows, metric = tallied(task, examples, results), metric_of(task)
    found = []
    for name, limit in baseline.limits.items():
        if name not in rows[0]:
            raise SetupError(f"the baseline has a limit for {name!r}, and the scores are {', '.join(rows[0])}")
        score, is_a_fault = ratio(row[name] for row in rows), name in metric.faults
        if score is None and limit and not is_a_fault:
            found.append(f"{name} can no longer be measured, and may not be below {limit:.3f}")
        elif score is not None and (score - limit if is_a_fault else limit - score) > 2 * ROUNDING:
            found.append(f"{name} is {score:.3f}, and may not be {'above' if is_a_fault else 'below'} {limit:.3f}")
    broken = {name: [row[name].won < row[name].possible for row in rows] for name in metric.hard_rules}
    if not task.program_type.may_retry:
        broken["one_model_call"] = [result["meta"]["model_calls"] > 1 for result in results]
    for name, breaks in broken.items():
        if ids := [example.id for example, does in zip(examples, breaks, strict=True) if does]:
            found.append(f"the hard rule {name} is broken by {len(ids)} example(s): {', '.join(ids[:5])}")
    return found
