"""A task's examples and metric, in the forms that DSPy's `Evaluate` and optimizers take."""

import json
from pathlib import Path
from typing import Any

import dspy

from rewright.data.examples.reading import Example, example_from
from rewright.data.examples.sources import Source
from rewright.optimize.evaluate.job import all_examples, example_shape, in_split
from rewright.optimize.evaluate.outputs import result_from
from rewright.optimize.metrics.base import Fields, as_dspy_example, metric_of
from rewright.runtime.tasks import Task, task_named

GOOD_ENOUGH_FOR_A_DEMO = 0.8


def task_examples(task: str, data: Source | None = None, split: str | None = None) -> list[dspy.Example]:
    """Labelled examples, with the request's fields as their inputs. By default, the task's own train split."""
    return list(map(as_dspy_example, in_split(all_examples(task_named(task), data, split or "train"), split)))


def task_metric(task: str) -> "DspyMetric":
    """A task's `quality`, for `dspy.Evaluate` and any of DSPy's optimizers."""
    return DspyMetric(task_named(task))


class DspyMetric:
    def __init__(self, task: Task) -> None:
        self._task, self._metric, self._shape = task, metric_of(task), example_shape(task)

    def __call__(
        self,
        gold: dspy.Example,
        pred: dspy.Prediction,
        trace: Any = None,
        pred_name: str | None = None,
        pred_trace: Any = None,
    ) -> Any:
        """With a trace it says whether the replies may become demos, and for GEPA it adds feedback."""
        example = example_from("an example", dict(gold.items()), "", self._shape, Path())
        result = result_from(self._task, "", example, "a prediction", pred.toDict())
        score = float(self._metric.quality(example, result))
        if pred_name is not None:
            return dspy.Prediction(score=score, feedback=self._feedback(example, result, score))
        if trace is not None:
            return bool(trace) and result["meta"]["status"] in ("ok", "unchanged") and score >= GOOD_ENOUGH_FOR_A_DEMO
        return score

    def _feedback(self, example: Example, result: Fields, score: float) -> str:
        """What the checks and the labels have to say."""
        meta = result["meta"]
        said = [f"A check failed: {meta['reason']}."] if meta["status"] in ("repaired", "fallback") else []
        if score < 1:
            labels = example.labels and example.labels.model_dump(mode="json", exclude_defaults=True)
            expected = json.dumps(labels or example.expected, ensure_ascii=False)
            missed = ", ".join(self._metric.missed(example, result)) or "the wording"
            said.append(f"It missed on {missed}. Expected: {expected}")
        return " ".join(said) or "Right."
