"""Every candidate's results on the validation examples, so that the best is known whenever the search ends."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from rewright.optimize.compile.trainee import Case
from rewright.optimize.metrics.base import Fields, Metric
from rewright.optimize.records.spans import Span
from rewright.runtime.artifacts import State

NONE, START, EXISTING = "uncompiled", "start", "existing"


@dataclass
class Candidate:
    name: str
    state: State
    results: dict[Case, Fields] = field(default_factory=dict)
    spans: dict[Case, list[Span]] = field(default_factory=dict)
    quality: float | None = None
    """None until it has answered every validation example."""

    @property
    def rank(self) -> tuple[float, int]:
        """Between equals, the one that the checks had to mend less often is the better."""
        mended = sum(result["meta"]["status"] in ("repaired", "fallback") for result in self.results.values())
        return round(self.quality or 0, 9), -mended


class Contest:
    def __init__(self, validation: Sequence[Case], metric: Metric, on_scored: Callable[[Candidate], None]) -> None:
        self.validation, self._metric, self._on_scored = validation, metric, on_scored
        self._counted = set(validation)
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

    def counts(self, case: Case) -> bool:
        return case in self._counted

    def record(self, candidate: Candidate, case: Case, result: Fields, spans: list[Span]) -> None:
        candidate.results.setdefault(case, result)
        candidate.spans.setdefault(case, spans)
        if candidate.quality is None and len(candidate.results) == len(self.validation):
            candidate.quality = fmean(self._metric.quality(one.example, its) for one, its in candidate.results.items())
            self._on_scored(candidate)

    @property
    def scored(self) -> list[Candidate]:
        return [candidate for candidate in self._candidates.values() if candidate.quality is not None]
