"""Fit `expand`'s confidence on the fast model's replies to examples that it was not trained on.

python -m rewright.optimize.distill.confidence OUT FILE [FILE ...]
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import dspy
import numpy as np
from tqdm import tqdm

from rewright.data.examples.reading import Example, read_examples
from rewright.optimize.distill.replies import raw_reply
from rewright.optimize.evaluate.job import example_shape
from rewright.optimize.metrics.expand import is_right, restored_words
from rewright.programs.base import Job
from rewright.programs.checks.rewrites import cannot_stand_alone
from rewright.programs.expand import Expand, checked
from rewright.programs.expand.confidence import CERTAINTIES, Signs, signs_of_a_rewrite, signs_of_own_words
from rewright.runtime.backends.onnx.backend import OnnxBackend
from rewright.runtime.backends.onnx.folder import FastModel
from rewright.runtime.tasks import TASKS

PENALTY = 1.0
NEWTON_STEPS = 25

Observation = tuple[str, Signs, bool]


def observations(program: Expand, lm: dspy.LM, example: Example) -> Iterator[Observation]:
    """A rewrite is harmful if neither the label nor the turn's answer has any word that it restores."""
    if (reply := raw_reply(program, lm, example)) is None:
        return
    reading = Job(program, dict(example.request)).reading
    logprobs, typed = [token.logprob for token in reply.logprobs], reading.request.question
    rewrite, _, fault = checked(reading, reply.rewritten)
    needs_nothing = is_right(typed, typed, example.expected)
    if fault or (not rewrite.restored and cannot_stand_alone(typed)):
        yield "fallback_right", signs_of_own_words(reading), needs_nothing
    elif not rewrite.restored:
        yield "unchanged_right", signs_of_own_words(reading, logprobs), needs_nothing
    else:
        signs = signs_of_a_rewrite(reading, rewrite, logprobs)
        yield "rewrite_right", signs, is_right(typed, rewrite.text, example.expected)
        wanted = restored_words(typed, f"{example.expected} {example.answer or ''}")
        yield "rewrite_harmful", signs, wanted.isdisjoint(restored_words(typed, rewrite.text))


def fitted(seen: Sequence[Observation]) -> dict[str, dict[str, float]]:
    """Each is fitted with the model's certainty, and all but the chance of harm also without it, for other models."""
    groups = defaultdict(list)
    for name, signs, outcome in seen:
        groups[name].append(({key: value for key, value in signs.items() if key not in CERTAINTIES}, outcome))
        if "certainty" in signs:
            groups[f"{name}_with_certainty"].append((signs, outcome))
    return {name: _regression(rows) for name, rows in sorted(groups.items()) if name != "rewrite_harmful"}


def _regression(rows: Sequence[tuple[Signs, bool]]) -> dict[str, float]:
    values = np.array([[1, *signs.values()] for signs, _ in rows], float)
    outcomes, weights = np.array([outcome for _, outcome in rows], float), np.zeros(values.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-values @ weights))
        curvature = values.T * (chances * (1 - chances)) @ values + PENALTY * np.eye(len(weights))
        weights += np.linalg.solve(curvature, values.T @ (outcomes - chances) - PENALTY * weights)
    return dict(zip(["bias", *rows[0][0]], weights.round(3).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    options, program = parser.parse_args(), Expand()
    examples = [one for path in options.files for one in read_examples(path, example_shape(TASKS["expand"]))]
    lm = OnnxBackend(FastModel.shipped()).load()
    seen = [found for one in tqdm(examples) if one.split != "test" for found in observations(program, lm, one)]
    options.out.write_text(json.dumps(fitted(seen), indent=2) + "\n")


if __name__ == "__main__":
    main()
