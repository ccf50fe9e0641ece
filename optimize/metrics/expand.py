"""Scores for standalone rewrites. docs/evaluation.md says what each measures, and where it misleads."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics import BLEU

from rewright.data.examples.reading import Example
from rewright.data.formats.text import DataError
from rewright.optimize.metrics.base import Metric, Tallies, Tally, area_under_curve, pooled, ratios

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
    pairs = [(example, result) for example, result in zip(examples, results, strict=True) if example.expected]
    scores: dict[str, float | None] = {}
    if pairs:
        questions = [dict(example.request)["question"] for example, _ in pairs]
        rewrites, references = [result["rewritten"] for _, result in pairs], [one.expected for one, _ in pairs]
        scores = score_rewrites(questions, rewrites, references)
        rated = [(one, result) for one, result in pairs if result.get("confidence")]
        rights = [is_right(dict(one.request)["question"], result["rewritten"], one.expected) for one, result in rated]
        scores["confidence_auc"] = area_under_curve([result["confidence"] for _, result in rated], rights)
    return scores | ratios(map(_found, results))


def is_right(question: str, rewrite: str, reference: str) -> bool:
    """Whether it restores at least half of the right words, by F1, or adds none where none is wanted."""
    won, possible = rewrite_tallies(question, rewrite, reference)["restored_word_f1"]
    return 2 * won >= possible


def _found(result: dict[str, Any]) -> Tallies:
    return {name: Tally(score or 0, score is not None) for name, score in result.get("found", {}).items()}


def _tallies(example: Example, result: dict[str, Any]) -> Tallies:
    tallies = rewrite_tallies(dict(example.request)["question"], result["rewritten"], example.expected or "")
    return (tallies if example.expected else dict.fromkeys(tallies, Tally(0, 0))) | _found(result)


def _quality(example: Example, result: dict[str, Any]) -> float:
    tallies = _tallies(example, result)
    names = ("standalone_left_alone", "restored_word_f1") if example.expected else ("queries_ndcg",)
    if not tallies.keys() >= set(names):
        raise DataError(f"{example.place}: it has only `relevant` ids; give `evaluate` their documents with --corpus")
    return pooled(tallies[name] for name in names)


EXPAND = Metric(_tallies, _quality, of_the_set=score_expansions)
