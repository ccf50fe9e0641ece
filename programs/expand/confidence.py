"""The chance that a result is right, and that a rewrite is harmful: logistic regressions on a few signs.

`python -m rewright.optimize.distill.confidence` fits their weights.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from rewright.programs.checks.rewrites import cannot_stand_alone
from rewright.programs.expand.follow_up import FollowUp
from rewright.programs.expand.phrases import stem_of
from rewright.programs.expand.rarity import rarity
from rewright.programs.expand.reading import Reading
from rewright.programs.text import glossary

WEIGHTS_FILE = "confidence.json"
CERTAINTIES = ("certainty", "weakest_token")

Signs = dict[str, float]


def signs_of_own_words(reading: Reading, logprobs: Sequence[float] = ()) -> Signs:
    marks = reading.marks
    return {
        "marker_says_alone": _logit(marks.stands_alone),
        "marked_words": math.log1p(sum(reading.worth.values())),
        "leans_on_the_chat": cannot_stand_alone(reading.question),
    } | ({"certainty": _logit(math.exp(sum(logprobs)))} if logprobs else {})


def signs_of_a_rewrite(reading: Reading, rewrite: FollowUp, logprobs: Sequence[float] = ()) -> Signs:
    restored = [reading.worth.get(stem, 0) for stem in {stem_of(word.key) for word in rewrite.restored}]
    signs = {
        "marker_says_alone": _logit(reading.marks.stands_alone),
        "marked_words": math.log1p(sum(reading.worth.values())),
        "marker_agrees": 2 * sum(restored) / (len(restored) + sum(reading.worth.values()) + 0.1),
        "best_restored": max(restored, default=0),
        "restored_words": math.log1p(len(restored)),
        "dropped_words": math.log1p(sum(rarity(word.key, word.lexicon) for word in rewrite.dropped)),
        "invented_words": math.log1p(len(rewrite.invented)),
        "pronoun_is_left": any(word.key in glossary.PERSONAL_PRONOUNS for word in rewrite.written),
    }
    return signs | ({"certainty": max(sum(logprobs), -8), "weakest_token": min(logprobs)} if logprobs else {})


def chance(of: str, signs: Signs) -> float:
    """`of` names a regression, such as "rewrite_right". Only the fast model gives its certainty."""
    weights = _weights()[f"{of}_with_certainty" if "certainty" in signs else of]
    score = weights["bias"] + sum(weights[name] * value for name, value in signs.items())
    return round(1 / (1 + math.exp(-max(score, -30))), 3)


@cache
def _weights() -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = json.loads((files("rewright.artifacts") / WEIGHTS_FILE).read_bytes())
    return found


def _logit(probability: float) -> float:
    within = min(max(probability, 0.002), 0.998)
    return math.log(within / (1 - within))
