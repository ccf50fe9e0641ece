"""Every candidate's results on the validation examples, so that the best is known whenever the search ends."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from rewright.data.examples.reading import Example
from rewright.optimize.metrics.base import Fields, Metric
from rewright.optimize.records.spans import Span
from rewright.runtime.artifacts import State

NONE, START, EXISTING = "uncompiled", "start", "existing"


@dataclass
class Candidate:
    name: str
    state: State
    results: dict[int, Fields] = field(default_factory=dict)
    spans: dict[int, list[Span]] = field(default_factory=dict)
    quality: float | None = None
    """None until it has answered every validation example."""

    @property
    def in_order(self) -> list[Fields]:
        return [result for _, result in sorted(self.results.items())]

    @property
    def rank(self) -> tuple[float, int]:
        """Between equals, the one that the checks had to repair less often is the better."""
        repaired = sum(result["meta"]["status"] in ("repaired", "fallback") for result in self.results.values())
        return round(self.quality or 0, 9), -repaired


class Contest:
    def __init__(self, validation: Sequence[Example], metric: Metric, on_scored: Callable[[Candidate], None]) -> None:
        self.validation, self._metric, self._on_scored = validation, metric, on_scored
        self._candidates: dict[str, Candidate] = {}
        self._proposed = 0

    def entry(self, state: State, name: str = "") -> Candidate:
        """The same instructions and demos are one candidate, under the name that they had first."""
        key = json.dumps({part: predictor.model_dump() for part, predictor in state.items()}, sort_keys=True)
        return self._candidates.setdefault(key, Candidate(name, state))

    def propose(self, state: State) -> Candidate:
        """Enter what an optimizer found. If that is the existing artifact again, it is a candidate like any other."""
        candidate = self.entry(state)
        if candidate.name in ("", EXISTING):
            self._proposed += 1
            candidate.name = f"candidate {self._proposed}"
        return candidate

    def record(self, candidate: Candidate, place: int, result: Fields, spans: list[Span]) -> None:
        candidate.results.setdefault(place, result)
        candidate.spans.setdefault(place, spans)
        if candidate.quality is None and len(candidate.results) == len(self.validation):
            candidate.quality = fmean(map(self._metric.quality, self.validation, candidate.in_order))
            self._on_scored(candidate)

    @property
    def scored(self) -> list[Candidate]:
        return [candidate for candidate in self._candidates.values() if candidate.quality is not None]
