"""Scores for `analyze`. docs/evaluation.md says what each measures."""

from collections.abc import Sequence
from typing import Any

from rewright.data.examples.reading import Example
from rewright.optimize.metrics.base import Metric, Tallies, Tally, area_under_curve, ratios
from rewright.optimize.metrics.expand import token_f1
from rewright.signatures.phrases import has


def analysis_outcomes(example: Example, result: dict[str, Any]) -> dict[str, bool | None]:
    """For each score, whether one example passed, or None. A clear question that was asked back fails them all."""
    labels: Any = example.labels
    request: Any = example.request
    text = result.get("processed_query") or ""
    repairs = [
        *(has(text, word) for word in labels.must_contain),
        *(not has(text, word) for word in labels.must_not_contain),
    ]

    def same(field: str) -> bool | None:
        return getattr(labels, field) and getattr(labels, field) == result.get(field)  # type: ignore[no-any-return]

    return {
        "category": same("query_category"),
        "intent": same("intent"),
        "complexity": same("complexity"),
        "filters_carried": all(has(text, word) for word in labels.carried) if labels.carried else None,
        "words_right": bool(text) and all(repairs) if repairs else None,
        "perfect_unchanged": text == request.query if labels.processed_query == request.query else None,
    }


def is_right(example: Example, result: dict[str, Any]) -> bool:
    """Whether it asked when it should, and else passed every label but complexity, which is the softest."""
    labels: Any = example.labels
    outcomes = analysis_outcomes(example, result) | {"complexity": None}
    return labels.needs_clarification in (None, result["needs_clarification"]) and False not in outcomes.values()


def score_analyses(examples: Sequence[Example], results: Sequence[dict[str, Any]]) -> dict[str, float | None]:
    scores = ratios(map(_tallies, examples, results))
    if not any(getattr(example.labels, "needs_clarification", None) for example in examples):
        scores["clarification_f1"] = None
    confidences = [result["confidence"] for result in results]
    return scores | {"confidence_auc": area_under_curve(confidences, list(map(is_right, examples, results)))}


def _tallies(example: Example, result: dict[str, Any]) -> Tallies:
    labels: Any = example.labels
    unclear, clear = labels.needs_clarification is True, labels.needs_clarification is False
    asked = result["needs_clarification"] and (unclear or clear)
    outcomes = analysis_outcomes(example, result).items()
    return {
        "clarification_f1": Tally(2 * (unclear and asked), unclear + asked),
        "clear_asked_back": Tally(clear and asked, clear),
        **{name: Tally(bool(passed), passed is not None) for name, passed in outcomes},
    }


def _quality(example: Example, result: dict[str, Any]) -> float:
    """Whether it is right. Where a reference question has no phrases labelled, the words shared with it count too."""
    labels: Any = example.labels
    has_phrases = labels.model_fields_set & {"carried", "must_contain", "must_not_contain"}
    if labels.processed_query and not has_phrases:
        return is_right(example, result) * token_f1(result.get("processed_query") or "", labels.processed_query)
    return is_right(example, result)


ANALYZE = Metric(_tallies, _quality, faults=("clear_asked_back",), of_the_set=score_analyses)
