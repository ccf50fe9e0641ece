"""Confidence: a band for what was done to the question, and a place in it for how sure the model was."""

from math import exp

import dspy

from rewright.programs.model.abilities import abilities

CLEAR, SMALL_FIXES, ASSUMPTIONS, DOUBTFUL = (0.95, 0.99), (0.85, 0.94), (0.70, 0.84), (0.40, 0.69)
UNCHECKED = 0.3
LEAST_CERTAINTY = 0.3
_CERTAINTY_OF_A_SERVED_MODEL = 0.75


def confidence(band: tuple[float, float], certainty: float) -> float:
    if certainty < LEAST_CERTAINTY:
        band, share = DOUBTFUL, certainty / LEAST_CERTAINTY
    else:
        share = (certainty - LEAST_CERTAINTY) / (1 - LEAST_CERTAINTY)
    return round(band[0] + share * (band[1] - band[0]), 3)


def certainty(reply: dspy.Prediction, *labels: str) -> float:
    """The probability of the least likely word in some lines of a reply. Only an embedded model reports it.

    The line's first word and the complexity are left out: there, several choices are equally right.
    """
    unwritten = iter(() if abilities().adapter.writes_labels else ("Verdict:", "Rewritten:", "Kind:"))
    lowest, line = 0.0, next(unwritten, "")
    tokens = reply.get("logprobs") or ()
    for token in tokens:
        is_free_choice = line == "Rewritten:" or (line.startswith("Kind") and line.count(",") > 1)
        if line.startswith(labels) and any(map(str.isalnum, token.token)) and not is_free_choice:
            lowest = min(lowest, token.logprob)
        line = (line + token.token).rpartition("\n")[2] or next(unwritten, "")
    return exp(lowest) if tokens else _CERTAINTY_OF_A_SERVED_MODEL
