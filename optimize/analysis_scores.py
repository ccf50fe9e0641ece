"""Scores for `analyze`. docs/evaluation.md says what each measures."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

from rewright.data.examples import Example
from rewright.optimize.phrases import has, share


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
    labels: list[Any] = [example.labels for example in examples]
    asked = [result["needs_clarification"] for result in results]
    unclear = [did for label, did in zip(labels, asked, strict=True) if label.needs_clarification]
    clear = [did for label, did in zip(labels, asked, strict=True) if label.needs_clarification is False]
    outcomes = list(map(analysis_outcomes, examples, results))
    return {
        "clarification_f1": 2 * sum(unclear) / (len(unclear) + sum(unclear) + sum(clear)) if unclear else None,
        "clear_asked_back": share(clear),
        **{name: share(bool(one[name]) for one in outcomes if one[name] is not None) for name in outcomes[0]},
        "confidence_auc": _ranking(
            [result["confidence"] for result in results], list(map(is_right, examples, results))
        ),
    }


def _ranking(confidences: list[float], right: list[bool]) -> float | None:
    """The chance that a right result has more confidence than a wrong one. A tie counts as half."""
    of_wrong = sorted(value for value, passed in zip(confidences, right, strict=True) if not passed)
    of_right = [value for value, passed in zip(confidences, right, strict=True) if passed]
    wins = sum(bisect_left(of_wrong, value) + bisect_right(of_wrong, value) for value in of_right) / 2
    return wins / (len(of_right) * len(of_wrong)) if of_right and of_wrong else None
