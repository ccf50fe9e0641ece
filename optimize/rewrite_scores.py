"""Scores for standalone rewrites. docs/evaluation.md says what each measures, and where it misleads."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from sacrebleu.metrics import BLEU

from rewright.data.examples import Example

# The scores have a list of their own, so that a change to the product's glossary cannot move them.
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the this that these those some any i me my we us our you your he him his she her it its they them their
        there s t what which who whom whose when where why how am is are was were be been being do does did has have had
        can could will would should and or but so if as than not no of in on at to for from with by about into between
        during""",
    )
)


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def token_f1(rewrite: str, reference: str) -> float:
    written, wanted = Counter(tokens(rewrite)), Counter(tokens(reference))
    total = written.total() + wanted.total()
    return 2 * (written & wanted).total() / total if total else 1.0


def restored_words(question: str, rewrite: str) -> set[str]:
    """The content words that a rewrite adds to the question."""
    return set(tokens(rewrite)) - set(tokens(question)) - STOP_WORDS


def score_rewrites(
    questions: Sequence[str], rewrites: Sequence[str], references: Sequence[str]
) -> dict[str, float | None]:
    """Score a whole set. A score that the set gives no occasion for is None."""
    shared = total = 0
    left_alone = []
    for question, rewrite, reference in zip(questions, rewrites, references, strict=True):
        added, wanted = restored_words(question, rewrite), restored_words(question, reference)
        shared += len(added & wanted)
        total += len(added) + len(wanted)
        if reference.strip() == question.strip():
            left_alone.append(rewrite == question)
    return {
        "token_f1": fmean(map(token_f1, rewrites, references)),
        "bleu": BLEU(lowercase=True, force=True).corpus_score(list(rewrites), [list(references)]).score / 100,
        "restored_word_f1": 2 * shared / total if total else None,
        "standalone_left_alone": fmean(left_alone) if left_alone else None,
    }


def score_expansions(examples: Sequence[Example], results: Sequence[dict[str, Any]]) -> dict[str, float | None]:
    questions = [dict(example.request)["question"] for example in examples]
    rewrites = [result["rewritten"] for result in results]
    return score_rewrites(questions, rewrites, [example.expected for example in examples])
