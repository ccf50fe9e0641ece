"""A task as DSPy's optimizers see it. It runs the way that production does: under the grammar, through the checks."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import dspy

from rewright.data.examples.reading import Example
from rewright.optimize.metrics.base import Fields, Metric
from rewright.runtime.artifacts import State, set_state, state_of
from rewright.runtime.pipeline import Pipeline

GOOD_ENOUGH_FOR_A_DEMO = 0.8


@dataclass(frozen=True, eq=False)
class Case:
    """An example on its way through an optimizer."""

    example: Example
    demo: dict[str, Any] | None = None
    """What it is as a labelled demo."""

    def for_dspy(self) -> dspy.Example:
        return dspy.Example(case=self).with_inputs("case")

    def __deepcopy__(self, memo: Any) -> Self:
        return self


Runner = Callable[[State, Case], tuple[Fields, list[Any]]]


class Trainee(dspy.Module):
    """The optimizers replace `program`'s demos, so those that it starts with are kept apart, and always come first.

    An embedded model then reads only the added demos for each candidate.
    """

    def __init__(self, start: State, program: Any, run: Runner) -> None:
        super().__init__()
        set_state(program, start)
        self.program = program.reset_copy()
        # Inside functions, these stay out of the deep copies that optimizers make.
        self._kept: Callable[[str], list[Fields]] = lambda name: start[name].demos
        self._run: Runner = lambda state, case: run(state, case)

    def forward(self, case: Case) -> dspy.Prediction:
        result, calls = self._run(self.state(), case)
        predictors = dict(self.program.named_predictors())
        for name, inputs, outputs in calls if dspy.settings.trace is not None else ():
            written = {field: outputs[field] for field in predictors[name].signature.output_fields}
            dspy.settings.trace.append((predictors[name], inputs, dspy.Prediction(**written)))
        return dspy.Prediction(result=result)

    def state(self) -> State:
        state = state_of(self.program)
        labelled = [demo.case.demo for demo in self.program.predict.demos if "case" in demo and demo.case.demo]
        for name, predictor in state.items():
            kept = self._kept(name)
            added = [*predictor.demos, *(labelled if name == "predict" else ())]
            predictor.demos = [*kept, *(demo for demo in added if demo not in kept)]
        return state


def run_with(pipeline: Pipeline, state: State, example: Example) -> tuple[Fields, list[Any]]:
    """The result, and each model call as its predictor's name, inputs and outputs."""
    program, trace = pipeline.task.program_type()(), list[Any]()
    set_state(program, state)
    shown, work = pipeline.trying(program, trace).run_keeping_work(dict(example.request))
    names = {id(predictor): name for name, predictor in program.named_predictors()}
    return shown.model_dump(mode="json") | work, [(names[id(predictor)], *call) for predictor, *call in trace]


class Judge:
    """A task's metric, in the forms that the optimizers call."""

    def __init__(self, metric: Metric) -> None:
        self._metric = metric

    def score(self, gold: dspy.Example, prediction: dspy.Prediction, trace: Any = None) -> float:
        """With a trace, it says whether the replies may become demos. One that the checks had to mend may not."""
        quality = float(self._metric.quality(gold.case.example, prediction.result))
        if trace is None:
            return quality
        is_clean = prediction.result["meta"]["status"] in ("ok", "unchanged")
        return bool(trace) and is_clean and quality >= GOOD_ENOUGH_FOR_A_DEMO

    def feedback(
        self,
        gold: dspy.Example,
        prediction: dspy.Prediction,
        trace: Any = None,
        pred_name: Any = None,
        pred_trace: Any = None,
    ) -> dspy.Prediction:
        """The score, with what the checks and the labels have to say."""
        example, meta = gold.case.example, prediction.result["meta"]
        score = self.score(gold, prediction)
        said = [f"A check failed: {meta['reason']}."] if meta["status"] in ("repaired", "fallback") else []
        if score < 1:
            labels = (
                example.labels.model_dump(mode="json", exclude_defaults=True) if example.labels else example.expected
            )
            missed = ", ".join(self._metric.missed(example, prediction.result)) or "the wording"
            said.append(f"It missed on {missed}. Expected: {json.dumps(labels, ensure_ascii=False)}")
        return dspy.Prediction(score=score, feedback=" ".join(said) or "Right.")
