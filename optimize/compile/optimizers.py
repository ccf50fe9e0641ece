"""DSPy's optimizers, each set up for a task's module. Every one returns its best program."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import dspy
from dspy.teleprompt.gepa import InstructionProposer

from rewright.optimize.compile.recipe import Recipe
from rewright.programs.model.adapter import LabelledLines

EXAMPLES_PER_REFLECTION = 3
_BRIEF = (
    "Reply with the whole new instruction, in at most 150 words. Give general rules, and no single example's answer."
)


@dataclass(frozen=True)
class Course:
    """What an optimizer is given."""

    program: dspy.Module
    train: list[dspy.Example]
    validation: list[dspy.Example]
    metric: Callable[..., Any]
    recipe: Recipe
    lm: dspy.LM
    teacher_lm: dspy.LM

    @property
    def teacher(self) -> dspy.Module:
        teacher = self.program.deepcopy()
        teacher._compiled = True  # Else DSPy gives it new demos for each round, which a CPU is slow to read.
        return teacher

    @property
    def bootstrapping(self) -> dict[str, object]:
        return {
            "metric": self.metric,
            "teacher_settings": {"lm": self.teacher_lm},
            "max_bootstrapped_demos": self.recipe.demos,
            "max_errors": 1,
        }


def labeled(course: Course) -> dspy.Module:
    with_demos = list(islice(filter(course.program.demo_from, course.train), course.recipe.demos))
    return dspy.LabeledFewShot(k=course.recipe.demos).compile(course.program, trainset=with_demos, sample=False)


def bootstrap(course: Course) -> dspy.Module:
    optimizer = dspy.BootstrapFewShot(**course.bootstrapping, max_labeled_demos=0)
    return optimizer.compile(course.program, teacher=course.teacher, trainset=course.train)


def random_search(course: Course) -> dspy.Module:
    """Its first two candidates are the labelled and the bootstrapped demos; the others mix them."""
    recipe = course.recipe
    optimizer = dspy.BootstrapFewShotWithRandomSearch(
        **course.bootstrapping, max_labeled_demos=recipe.demos, num_candidate_programs=recipe.trials, num_threads=1
    )
    return optimizer.compile(
        course.program,
        teacher=course.teacher,
        trainset=course.train,
        valset=course.validation,
        restrict=range(-2, recipe.trials - 2),
    )


def mipro(course: Course) -> dspy.Module:
    recipe = course.recipe
    optimizer = dspy.MIPROv2(
        **course.bootstrapping,
        max_labeled_demos=recipe.demos,
        prompt_model=course.teacher_lm,
        task_model=course.lm,
        auto=None,
        num_candidates=max(3, recipe.trials // 2),
        num_threads=1,
        seed=recipe.seed,
        init_temperature=course.teacher_lm.kwargs.get("temperature") or 0.7,
    )
    # The two proposers that are left out need prompts that are too long for a small teacher.
    return optimizer.compile(
        course.program,
        teacher=course.teacher,
        trainset=course.train,
        valset=course.validation,
        num_trials=recipe.trials,
        minibatch=False,
        program_aware_proposer=False,
        data_aware_proposer=False,
    )


def gepa(course: Course) -> dspy.Module:
    optimizer = dspy.GEPA(
        course.metric,
        max_metric_calls=len(course.validation) + _gepa_runs(course.recipe, len(course.validation)),
        reflection_lm=course.teacher_lm,
        reflection_minibatch_size=EXAMPLES_PER_REFLECTION,
        instruction_proposer=InstructionProposer(additional_instructions=_BRIEF, adapter=LabelledLines()),
        num_threads=1,
        seed=course.recipe.seed,
    )
    return optimizer.compile(course.program, trainset=course.train, valset=course.validation)


def _gepa_runs(recipe: Recipe, validation: int) -> int:
    return recipe.trials * (validation + 2 * EXAMPLES_PER_REFLECTION)


def expected_runs(recipe: Recipe, validation: int) -> int:
    """About how many requests the optimizer will make, if half of the teacher's replies pass."""
    search = recipe.trials * (validation + recipe.demos)
    by_optimizer = {
        "labeled": validation,
        "bootstrap": 2 * recipe.demos + validation,
        "gepa": _gepa_runs(recipe, validation),
    }
    return by_optimizer.get(recipe.optimizer, search)


OPTIMIZE: dict[str, Callable[[Course], dspy.Module]] = {
    "labeled": labeled,
    "bootstrap": bootstrap,
    "random-search": random_search,
    "mipro": mipro,
    "gepa": gepa,
}
