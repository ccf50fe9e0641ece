"""How one result is judged. Optimizers, intervals and the gate all read a task's `Metric`."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dspy

from rewright.data.examples.reading import Example
from rewright.data.formats.text import DataError
from rewright.runtime.tasks import Task

QUALITY = "quality"

Fields = dict[str, Any]
Scores = dict[str, float | None]


class Tally(NamedTuple):
    """One example's part in a score, which is the sum of `won` over the sum of `possible`."""

    won: float
    possible: float


Tallies = dict[str, Tally]


@dataclass(frozen=True)
class Metric:
    tallies: Callable[[Example, Fields], Tallies]
    quality: Callable[[Example, Fields], float]
    """From 0 to 1: the one figure that compiling raises."""
    hard_rules: tuple[str, ...] = ()
    """The scores that must be 1."""
    faults: tuple[str, ...] = ()
    """The scores for which less is better."""
    of_the_set: Callable[[Sequence[Example], Sequence[Fields]], Scores] | None = None
    """All of a set's scores, where some are no sums of tallies."""

    def scores(self, examples: Sequence[Example], results: Sequence[Fields]) -> Scores:
        return self.of_the_set(examples, results) if self.of_the_set else ratios(map(self.tallies, examples, results))

    def all_tallies(self, example: Example, result: Fields) -> Tallies:
        return self.tallies(example, result) | {QUALITY: Tally(self.quality(example, result), 1)}

    def missed(self, example: Example, result: Fields) -> list[str]:
        """The scores on which this result lost something."""
        tallies = self.tallies(example, result).items()
        return [name for name, one in tallies if one.won != (0 if name in self.faults else one.possible)]


def metric_of(task: Task) -> Metric:
    """A plain DSPy metric gives the one score `quality`."""
    if isinstance(given := task.resolved(task.metric), Metric):
        return given

    def quality(example: Example, result: Fields) -> float:
        prediction = dspy.Prediction(**{key: result.get("meta", {}).get(key) for key in ("status", "reason")} | result)
        try:
            return float(given(as_dspy_example(example), prediction))
        except (AttributeError, LookupError, TypeError) as error:
            raise DataError(f"{example.place}: the metric cannot score it: {error!r}") from error

    return Metric(lambda example, result: {}, quality)


def as_dspy_example(example: Example) -> dspy.Example:
    """The request's fields are its inputs, and all the others its labels."""
    asked = example.request.model_dump(mode="json", exclude_unset=True)
    labels = {name: value for name, value in example.record.items() if name not in type(example.request).model_fields}
    return dspy.Example(**labels | asked).with_inputs(*asked)


def counted(outcomes: Mapping[str, list[bool]]) -> Tallies:
    return {name: Tally(sum(passed), len(passed)) for name, passed in outcomes.items()}


def counting(outcomes: Callable[[Example, Fields], Mapping[str, list[bool]]]) -> Callable[[Example, Fields], Tallies]:
    return lambda example, result: counted(outcomes(example, result))


def ratio(tallies: Iterable[Tally]) -> float | None:
    """None if the examples give no occasion for the score."""
    listed = list(tallies)
    possible = sum(one.possible for one in listed)
    return sum(one.won for one in listed) / possible if possible else None


def ratios(rows: Iterable[Tallies]) -> dict[str, float | None]:
    listed = list(rows)
    return {name: ratio(row[name] for row in listed) for name in listed[0]}


def pooled(tallies: Iterable[Tally]) -> float:
    """One example's share of all that it could win. With nothing to win, it lost nothing."""
    found = ratio(tallies)
    return 1.0 if found is None else found


def area_under_curve(confidences: list[float], right: list[bool]) -> float | None:
    """The chance that a right result has more confidence than a wrong one. A tie counts as half."""
    of_wrong = sorted(value for value, passed in zip(confidences, right, strict=True) if not passed)
    of_right = [value for value, passed in zip(confidences, right, strict=True) if passed]
    wins = sum(bisect_left(of_wrong, value) + bisect_right(of_wrong, value) for value in of_right) / 2
    return wins / (len(of_right) * len(of_wrong)) if of_right and of_wrong else None
