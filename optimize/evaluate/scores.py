"""One system's scores with their intervals, and a paired comparison of two."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from rewright.data.examples.reading import Example
from rewright.optimize.evaluate.intervals import Intervals, intervals
from rewright.optimize.metrics.base import QUALITY, Fields, Scores, Tallies, metric_of, ratio
from rewright.runtime.tasks import Task


def tallied(task: Task, examples: Sequence[Example], results: Sequence[Fields]) -> list[Tallies]:
    return list(map(metric_of(task).all_tallies, examples, results))


def scored(task: Task, examples: Sequence[Example], results: Sequence[Fields], *, by_slice: bool = True) -> Fields:
    """`scores` and `intervals`, and the same for each slice in `slices` and `slice_intervals`."""
    rows = tallied(task, examples, results)

    def of(places: Sequence[int]) -> tuple[Scores, Intervals]:
        chosen, its_rows = [examples[place] for place in places], [rows[place] for place in places]
        scores = _scores(task, chosen, [results[place] for place in places], its_rows)
        return scores, _beside(scores, intervals(chosen, its_rows))

    members = defaultdict(list)
    for place, example in enumerate(examples if by_slice else ()):
        for name in set(example.slices):
            members[name].append(place)
    slices = {name: of(places) for name, places in sorted(members.items())}
    scores, spans = of(range(len(examples)))
    return {
        "scores": scores,
        "intervals": spans,
        "slices": {name: {"examples": len(members[name]), **found[0]} for name, found in slices.items()},
        "slice_intervals": {name: found[1] for name, found in slices.items()},
    }


def comparison(task: Task, examples: Sequence[Example], ours: Sequence[Fields], theirs: Sequence[Fields]) -> Fields:
    """How far `ours` is ahead on each score, and how many examples it improved or broke."""
    our_rows, their_rows = tallied(task, examples, ours), tallied(task, examples, theirs)
    our_scores, their_scores = _scores(task, examples, ours, our_rows), _scores(task, examples, theirs, their_rows)
    spans = intervals(examples, our_rows, their_rows)
    gains = [one[QUALITY].won - other[QUALITY].won for one, other in zip(our_rows, their_rows, strict=True)]
    scores: dict[str, Any] = {
        name: {"difference": score - other, "interval": spans.get(name)}
        | {"verdict": _verdict(spans.get(name), less_is_better=name in metric_of(task).faults)}
        for name, score in our_scores.items()
        if score is not None and (other := their_scores[name]) is not None
    }
    return {"scores": scores, "improved": sum(gain > 0 for gain in gains), "broke": sum(gain < 0 for gain in gains)}


def _verdict(interval: list[float] | None, *, less_is_better: bool) -> str:
    if interval is None:
        return ""
    if interval == [0, 0]:
        return "same"
    if interval[0] <= 0 <= interval[1]:
        return "unclear"
    return "better" if (interval[0] > 0) != less_is_better else "worse"


def _scores(task: Task, examples: Sequence[Example], results: Sequence[Fields], rows: Sequence[Tallies]) -> Scores:
    return metric_of(task).scores(examples, results) | {QUALITY: ratio(row[QUALITY] for row in rows)}


def _beside(scores: Scores, spans: Intervals) -> Intervals:
    return {name: None if score is None else spans.get(name) for name, score in scores.items()}
