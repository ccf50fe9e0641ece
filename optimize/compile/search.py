"""The search itself: score the artifacts to beat, run the optimizer, and stop when it or the budget ends."""

import random
from pathlib import Path
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError

from rewright.data.examples.reading import Example
from rewright.data.formats.text import DataError
from rewright.optimize.compile.calls import BudgetSpent, Calls, ModelFailed
from rewright.optimize.compile.contest import EXISTING, START, Candidate, Contest
from rewright.optimize.compile.models import Served
from rewright.optimize.compile.optimizers import OPTIMIZE, Course, expected_runs
from rewright.optimize.compile.progress import Progress, optimizers_silenced
from rewright.optimize.compile.recipe import Recipe
from rewright.optimize.evaluate.outputs import result_from, result_of_module
from rewright.optimize.metrics.base import as_dspy_example, metric_of
from rewright.optimize.metrics.for_dspy import DspyMetric
from rewright.optimize.records.spans import Recorder
from rewright.programs.base import TaskProgram
from rewright.programs.demos import keep_demos
from rewright.programs.model.adapter import LabelledLines
from rewright.runtime.artifacts import State, set_state, state_of
from rewright.runtime.errors import SetupError
from rewright.runtime.failures import reason_for
from rewright.runtime.tasks import Task

_PLACE = "place_in_validation"


class _LastRun(Recorder):
    """The task's module that ran last, and its model calls."""

    module: TaskProgram

    def on_module_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        if isinstance(instance, TaskProgram):
            self.module, self.spans = instance, []


class Search:
    """`rivals` has the states named `NONE` and `START`, and perhaps `EXISTING`, which is there to be overwritten."""

    def __init__(
        self,
        task: Task,
        recipe: Recipe,
        examples: tuple[list[Example], list[Example]],
        rivals: dict[str, State],
        models: tuple[Served, Served],
        record: Path,
        *,
        progress: bool,
    ) -> None:
        self._task, self._recipe, self._rivals, self._metric = task, recipe, rivals, DspyMetric(task)
        self._train, validation = examples
        self.contest = Contest(validation, metric_of(task), self._announce)
        self._validation = [as_dspy_example(example) for example in validation]
        for place, example in enumerate(self._validation):
            example[_PLACE] = place
        entries = {id(self.contest.entry(state, name)) for name, state in rivals.items()}
        for model, _ in models:
            model.load()  # A download shows its own progress, so it comes before our bar.
        expected = len(entries) * len(validation) + expected_runs(recipe, len(validation))
        self._progress = Progress(recipe, expected, shown=progress)
        self.calls = Calls(record, recipe, self._progress.advance)
        self._student, self._teacher = (self.calls.recording(*served) for served in models)
        self._last, self.ran_to_the_end = _LastRun(), False

    def rival(self, name: str) -> Candidate:
        return self.contest.entry(self._rivals[name])

    def run(self) -> Candidate:
        """The best candidate. A new one must beat both the start and the uncompiled program."""
        # The adapter is for the teacher's proposals: a small model loses its way in DSPy's own markers.
        own = {"lm": self._student, "adapter": LabelledLines(), "disable_history": True, "trace": None}
        try:
            with optimizers_silenced(), dspy.context(**own, callbacks=[*dspy.settings.callbacks, self._last]):
                course = self._course()
                # The start comes last, since an embedded model then holds the demos that candidates begin with.
                for name in sorted(self._rivals, key=START.__eq__):
                    self._score(self.rival(name))
                self._score(self.contest.propose(state_of(OPTIMIZE[self._recipe.optimizer](course))))
            self.ran_to_the_end = True
        except BudgetSpent:
            if any(self.rival(name).quality is None for name in self._rivals):
                raise SetupError(
                    f"the budget ended after {self.calls.count} calls, before any candidate was tried; raise it, or "
                    f"lower --sample from {len(self.contest.validation)}. The calls so far are kept"
                ) from None
        except ModelFailed as failure:
            raise SetupError(f"{failure}. The calls so far are kept: run it again to go on") from None
        except (AdapterParseError, dspy.LMError) as error:
            raise SetupError(f"the teacher proposed no instruction, as {reason_for(error)}; try another") from None
        finally:
            self._progress.close()
        found = [one for one in self.contest.scored if one.name != EXISTING]
        return max([self.rival(START), *found], key=lambda candidate: candidate.rank)

    def _module(self, state: State) -> dspy.Module:
        program = self._task.program_type()
        set_state(program, state)
        return program

    def _course(self) -> Course:
        """The start's demos stay first, so an embedded model reads only the added ones for each candidate."""
        keep_demos(program := self._module(self._rivals[START]))
        train = list(map(as_dspy_example, self._train))
        random.Random(self._recipe.seed).shuffle(train)
        if self._recipe.optimizer == "labeled" and not any(map(program.demo_from, train)):
            raise DataError(
                f"no train example makes a labelled demo: each needs a {self._task.output_field!r} that the checks "
                "accept, and a request that needs the model. Try --optimizer bootstrap"
            )
        return Course(program, train, self._validation, self._judge, self._recipe, self._student, self._teacher)

    def _judge(
        self,
        gold: dspy.Example,
        pred: dspy.Prediction,
        trace: Any = None,
        pred_name: Any = None,
        pred_trace: Any = None,
    ) -> Any:
        """The task's metric. An optimizer calls it straight after a candidate, so it also enters the result."""
        if pred_name is None and (place := gold.get(_PLACE)) is not None:
            result = result_from(self._task, self._student.model, self.contest.validation[place], "", pred.toDict())
            self.contest.record(self.contest.propose(state_of(self._last.module)), place, result, self._last.spans)
        return self._metric(gold, pred, trace, pred_name, pred_trace)

    def _score(self, candidate: Candidate) -> None:
        program = self._module(candidate.state)
        for place, example in enumerate(self.contest.validation if candidate.quality is None else ()):
            self.contest.record(candidate, place, result_of_module(self._task, program, example), self._last.spans)

    def _announce(self, candidate: Candidate) -> None:
        self._progress.say(f"{candidate.name}: quality {candidate.quality:.3f} on the validation examples")
