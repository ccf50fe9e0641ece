"""Scores for `search`. docs/evaluation.md says what each measures."""

from typing import Any

from rewright.data.examples.reading import Example
from rewright.optimize.metrics.base import Metric, counting
from rewright.optimize.metrics.expand import token_f1
from rewright.signatures.phrases import has


def search_outcomes(example: Example, result: dict[str, Any]) -> dict[str, list[bool]]:
    """For each score, how one example went. The list is empty where it has no label for that score."""
    labels: Any = example.labels
    request: Any = example.request
    query = result["query"]
    spellings = labels.persona_spellings or (request.persona and request.persona.name.split()[-1])
    is_named = bool(spellings) and has(query, spellings)
    return {
        "entities_kept": [all(has(query, entity) for entity in labels.entities)] if labels.entities else [],
        "persona_right": [is_named == labels.addressed] if spellings and labels.addressed is not None else [],
        "context_added": [all(has(query, item) for item in labels.context)] if labels.context else [],
        "nothing_wrong_added": [not any(has(query, item) for item in labels.must_not_contain)]
        if labels.must_not_contain
        else [],
    }


def _quality(example: Example, result: dict[str, Any]) -> float:
    """Whether every label holds. Where a reference query is the only label, the words shared with it."""
    passed = [one for outcomes in search_outcomes(example, result).values() for one in outcomes]
    return token_f1(result["query"], example.expected) if example.expected and not passed else all(passed)


SEARCH = Metric(counting(search_outcomes), _quality, hard_rules=("entities_kept",))
