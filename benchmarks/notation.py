"""Is the notation worth it? `python benchmarks/notation.py [--split test] [--sample N] [--results FILE]`

One embedded model answers the same hard questions three ways: in the notation, with DSPy's own chain of thought, and
at once. docs/evaluation.md has the figures.
"""

import argparse
import json
import random
from dataclasses import replace
from math import comb
from pathlib import Path
from statistics import fmean
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError
from tokenizers import Tokenizer
from tqdm import tqdm

from rewright import Rewright
from rewright.data.examples.reading import Example
from rewright.optimize.evaluate.job import chosen_examples
from rewright.optimize.metrics.reasoning import is_right_answer
from rewright.optimize.records.journal import Journal
from rewright.programs.answer import REPLY_TOKENS
from rewright.programs.model.meter import Meter
from rewright.runtime.backends.hub import store
from rewright.runtime.backends.hub.catalog import CATALOG
from rewright.runtime.pipeline import Pipeline


class Plain(dspy.Signature):
    """Answer the question briefly, in its language. Files outrank what you remember."""

    files: dict[str, str] = dspy.InputField()
    history: list[str] = dspy.InputField()
    question: str = dspy.InputField()
    answer: str = dspy.OutputField()


def in_prose(pipeline: Pipeline, request: Any) -> dict[str, Any]:
    meter, history = Meter(), [f"{turn.role}: {turn.content}" for turn in request.history]
    with dspy.context(lm=pipeline.model.load().copy(max_tokens=REPLY_TOKENS), callbacks=[meter]):
        try:
            reply = dspy.ChainOfThought(Plain)(files=request.files, history=history, question=request.question)
            answer, reasoning = reply.answer, str(reply.reasoning)
        except (AdapterParseError, dspy.LMError):
            answer = reasoning = ""
    return {"answer": answer, "reasoning": reasoning, "tokens": meter.completion_tokens}


def by_rewright(pipeline: Pipeline, request: Any, thinking: str) -> dict[str, Any]:
    result = pipeline.run_for_scoring(dict(request) | {"thinking": thinking})
    reasoning = "".join(result.get("chains", ()))
    return {"answer": result["answer"], "reasoning": reasoning, "tokens": result["meta"]["completion_tokens"]}


def replies(system: str, pipeline: Pipeline, examples: list[Example], file: Path | None) -> list[dict[str, Any]]:
    journal = Journal(file, f"{system} {pipeline.model.name} {pipeline.artifact}") if file else None
    found = []
    for example in tqdm(examples, desc=system, disable=None):
        if (reply := journal.find(example) if journal else None) is None:
            if system == "prose":
                reply = in_prose(pipeline, example.request)
            else:
                reply = by_rewright(pipeline, example.request, "always" if system == "notation" else "never")
            if journal:
                journal.add(example, reply)
        found.append(reply | {"right": is_right_answer(example.labels, reply["answer"])})
    return found


def sign_test(wins: int, losses: int) -> float:
    """How likely so uneven a split is, if the two systems are equally good."""
    return min(
        1.0, 2 * sum(comb(wins + losses, fewer) for fewer in range(min(wins, losses) + 1)) / 2 ** (wins + losses)
    )


def tokenizer_of(model: str) -> Tokenizer:
    published = CATALOG[model]
    only_it = replace(published, files=tuple(file for file in published.files if file.name == "tokenizer.json"))
    return Tokenizer.from_file(
        str(store.downloaded(only_it, store.folder_of(published) / "tokenizer") / "tokenizer.json")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local", choices=("local", *CATALOG))
    parser.add_argument("--split", default="validation")
    parser.add_argument("--sample", type=int, help="only so many questions, drawn with a fixed seed")
    parser.add_argument("--results", type=Path, help="keep each reply here, and resume from it")
    options = parser.parse_args()
    pipeline = Rewright(options.model).pipeline("answer")
    examples = [
        one for one in chosen_examples(pipeline.task, None, options.split) if dict(one.labels)["needs_thinking"]
    ]
    random.Random(0).shuffle(examples)
    tokenizer = tokenizer_of(pipeline.model.name)
    systems = {
        name: replies(name, pipeline, examples[: options.sample], options.results)
        for name in ("notation", "none", "prose")
    }
    report = {}
    for name, rows in systems.items():
        pairs = [(ours["right"], theirs["right"]) for ours, theirs in zip(systems["notation"], rows, strict=True)]
        wins, losses = pairs.count((True, False)), pairs.count((False, True))
        lengths = [len(tokenizer.encode(row["reasoning"], add_special_tokens=False)) for row in rows]
        report[name] = {
            "questions": len(rows),
            "right": sum(row["right"] for row in rows),
            "no_answer": sum(not row["answer"] for row in rows),
            "reasoning_tokens": round(fmean(lengths), 1),
            "output_tokens": round(fmean(row["tokens"] for row in rows), 1),
            "notation_wins_losses_p": [wins, losses, round(sign_test(wins, losses), 3)],
        }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
