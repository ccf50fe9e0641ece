"""Scores for standalone rewrites. docs/evaluation.md says what each measures, and where it misleads."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics import BLEU

from rewright.data.examples import Example
from rewright.optimize.metric import Metric, Tallies, Tally, pooled, ratios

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
    return re.findall(r"\w+", unicodedata.normalize("NFC", text).lower())


def token_f1(rewrite: str, reference: str) -> float:
    written, wanted = Counter(tokens(rewrite)), Counter(tokens(reference))
    total = written.total() + wanted.total()
    return 2 * (written & wanted).total() / total if total else 1.0


def restored_words(question: str, rewrite: str) -> set[str]:
    """The content words that a rewrite adds to the question."""
    return set(tokens(rewrite)) - set(tokens(question)) - STOP_WORDS


def rewrite_tallies(question: str, rewrite: str, reference: str) -> Tallies:
    added, wanted = restored_words(question, rewrite), restored_words(question, reference)
    is_standalone = reference.strip() == question.strip()
    return {
        "token_f1": Tally(token_f1(rewrite, reference), 1),
        "restored_word_f1": Tally(2 * len(added & wanted), len(added) + len(wanted)),
        "standalone_left_alone": Tally(is_standalone and rewrite == question, is_standalone),
    }


def score_rewrites(
    questions: Sequence[str], rewrites: Sequence[str], references: Sequence[str]
) -> dict[str, float | None]:
    """Score a whole set. A score that the set gives no occasion for is None."""
    scores = ratios(rewrite_tallies(*texts) for texts in zip(questions, rewrites, references, strict=True))
    bleu = BLEU(lowercase=True, force=True).corpus_score(list(rewrites), [list(references)]).score / 100
    return {"token_f1": scores["token_f1"], "bleu": bleu} | scores


def score_expansions(examples: Sequence[Example], results: Sequence[dict[str, Any]]) -> dict[str, float | None]:
    questions = [dict(example.request)["question"] for example in examples]
    rewrites = [result["rewritten"] for result in results]
    return score_rewrites(questions, rewrites, [example.expected for example in examples])


def _tallies(example: Example, result: dict[str, Any]) -> Tallies:
    return rewrite_tallies(dict(example.request)["question"], result["rewritten"], example.expected)


def _quality(example: Example, result: dict[str, Any]) -> float:
    tallies = _tallies(example, result)
    return pooled([tallies["standalone_left_alone"], tallies["restored_word_f1"]])


EXPAND = Metric(_tallies, _quality)
