"""Confidence: a band for what was done to the question, and a place in it for how sure the model was."""

from math import exp

import dspy

CLEAR, SMALL_FIXES, ASSUMPTIONS, DOUBTFUL = (0.95, 0.99), (0.85, 0.94), (0.70, 0.84), (0.40, 0.69)
UNCHECKED = 0.3
LEAST_CERTAINTY = 0.5
_CERTAINTY_OF_A_SERVED_MODEL = 0.75


def confidence(band: tuple[float, float], certainty: float) -> float:
    if certainty < LEAST_CERTAINTY or band == DOUBTFUL:
        band, share = DOUBTFUL, certainty
    else:
        share = (certainty - LEAST_CERTAINTY) / (1 - LEAST_CERTAINTY)
    return round(band[0] + share * (band[1] - band[0]), 3)


def certainty(reply: dspy.Prediction, *, lines: int) -> float:
    """The probability of the least likely token in a reply's first lines. Only an embedded model reports it."""
    lowest, text = 0.0, ""
    tokens = (reply.get("logprobs") or {}).get("content") or []
    for token in tokens:
        if text.count("\n") < lines:
            lowest, text = min(lowest, token["logprob"]), text + token["token"]
    return exp(lowest) if tokens else _CERTAINTY_OF_A_SERVED_MODEL
