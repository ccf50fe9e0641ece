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
from rewright.optimize.compile.demos import labelled_demo
from rewright.optimize.compile.models import Served
from rewright.optimize.compile.optimizers import OPTIMIZE, TEACHING, Course, expected_runs
from rewright.optimize.compile.progress import Progress, optimizers_silenced
from rewright.optimize.compile.recipe import Recipe
from rewright.optimize.compile.trainee import Case, Judge, Trainee, run_with
from rewright.optimize.metrics.base import Fields, metric_of
from rewright.optimize.records.spans import model_calls
from rewright.programs.model.adapter import LabelledLines
from rewright.runtime.artifacts import UNCOMPILED, State
from rewright.runtime.errors import SetupError
from rewright.runtime.failures import reason_for
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.tasks import Task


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
        trace: bool,
    ) -> None:
        self._task, self._recipe, self._rivals, self._trace = task, recipe, rivals, trace
        self._train, validation = examples
        self.contest = Contest([Case(example) for example in validation], metric_of(task), self._announce)
        entries = {id(self.contest.entry(state, name)) for name, state in rivals.items()}
        for model, _ in models:
            model.load()  # A download shows its own progress, so it comes before our bar.
        expected = len(entries) * len(validation) + expected_runs(recipe, len(validation))
        self._progress = Progress(recipe, expected, shown=progress)
        self.calls = Calls(record, recipe, self._progress.advance)
        self._student, self._teacher = (
            Pipeline(task, self.calls.recording(*served), artifact=UNCOMPILED, disabled=False) for served in models
        )
        self.ran_to_the_end = False

    def rival(self, name: str) -> Candidate:
        return self.contest.entry(self._rivals[name])

    def run(self) -> Candidate:
        """The best candidate. A new one must beat both the start and the uncompiled program."""
        # The adapter is for the teacher's proposals: a small model loses its way in DSPy's own markers.
        own = {"lm": self._student.model.load(), "adapter": LabelledLines(), "disable_history": True, "trace": None}
        try:
            with optimizers_silenced(), dspy.context(**own):
                course = self._course()
                # The start comes last, since an embedded model then holds the demos that candidates begin with.
                for name in sorted(self._rivals, key=START.__eq__):
                    self._score(self.rival(name))
                self._score(self.contest.propose(OPTIMIZE[self._recipe.optimizer](course).state()))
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

    def _course(self) -> Course:
        name, program = self._task.name, self._task.program_type()()
        train = [Case(example, labelled_demo(name, program, example)) for example in self._train]
        random.Random(self._recipe.seed).shuffle(train)
        if self._recipe.optimizer == "labeled" and not any(case.demo for case in train):
            raise DataError(
                f"no train example makes a labelled demo: each needs a {self._task.output_field!r} that the checks "
                "accept, and a request that needs the model. Try --optimizer bootstrap"
            )
        return Course(
            trainee=Trainee(self._rivals[START], program, self._run),
            train=[case.for_dspy() for case in train],
            validation=[case.for_dspy() for case in self.contest.validation],
            judge=Judge(metric_of(self._task)),
            recipe=self._recipe,
            lm=self._student.model.load(),
            teacher_lm=self._teacher.model.load(),
        )

    def _run(self, state: State, case: Case) -> tuple[Fields, list[Any]]:
        if dspy.settings.get(TEACHING):
            return run_with(self._teacher, state, case.example)
        if not self.contest.counts(case):
            return run_with(self._student, state, case.example)
        return self._validate(self.contest.propose(state), case)

    def _validate(self, candidate: Candidate, case: Case) -> tuple[Fields, list[Any]]:
        with model_calls(wanted=self._trace) as spans:
            result, calls = run_with(self._student, candidate.state, case.example)
        self.contest.record(candidate, case, result, spans)
        return result, calls

    def _score(self, candidate: Candidate) -> None:
        for case in self.contest.validation if candidate.quality is None else ():
            self._validate(candidate, case)

    def _announce(self, candidate: Candidate) -> None:
        self._progress.say(f"{candidate.name}: quality {candidate.quality:.3f} on the validation examples")
