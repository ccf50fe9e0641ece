"""95% intervals by the percentile bootstrap. Whole conversations are drawn, since their turns go wrong together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rewright.data.examples.reading import Example
from rewright.optimize.metrics.base import Tallies

RESAMPLES = 2_000
MOST_DRAWS_AT_ONCE = 1_000_000

Intervals = dict[str, list[float] | None]


def intervals(examples: Sequence[Example], rows: Sequence[Tallies], less: Sequence[Tallies] | None = None) -> Intervals:
    """For each score, or for its lead over `less` on the same draws. None where one conversation is all there is."""
    units: dict[str | int, int] = {}
    unit_of = [units.setdefault(example.conversation or place, len(units)) for place, example in enumerate(examples)]
    sums = _summed(rows, unit_of)
    drawn = _resampled(sums) - (_resampled(_summed(less, unit_of)) if less else 0)
    occasions = np.count_nonzero(sums[:, :, 1], axis=0)
    return {
        name: np.percentile(defined, [2.5, 97.5]).tolist() if count > 1 and defined.size else None
        for name, values, count in zip(rows[0], drawn.T, occasions, strict=True)
        for defined in [values[np.isfinite(values)]]
    }


def _summed(rows: Sequence[Tallies], unit_of: list[int]) -> NDArray[np.float64]:
    sums = np.zeros((max(unit_of) + 1, len(rows[0]), 2))
    np.add.at(sums, unit_of, np.array([list(row.values()) for row in rows], dtype=float))
    return sums


def _resampled(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """The seed is fixed, so two systems meet the same draws, and a report is the same each time."""
    size, random = len(sums), np.random.default_rng(0)
    step = max(1, MOST_DRAWS_AT_ONCE // size)
    blocks = []
    for done in range(0, RESAMPLES, step):
        weights = random.multinomial(size, np.full(size, 1 / size), min(step, RESAMPLES - done))
        blocks.append(np.tensordot(weights, sums, axes=1))
    totals = np.concatenate(blocks)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(totals[:, :, 0] / totals[:, :, 1], dtype=np.float64)
