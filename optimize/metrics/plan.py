"""Scores for `plan`. docs/evaluation.md says what each measures."""

from typing import Any

import regex

from rewright.data.examples.reading import Example
from rewright.optimize.metrics.base import Metric, counting, pooled
from rewright.optimize.metrics.expand import token_f1
from rewright.signatures.phrases import has, plain_words
from rewright.signatures.plan import texts_in

# Written apart from the product's own check, so that a gap in that check can show here.
_CITED = regex.compile(
    r"(?:§|\b(?:USC|CFR|ILCS|(?i:rule|section|article|art|title|code|stat|ст))\b\.?"
    r"|\b\p{Lu}\p{L}{0,4}\.(?:\dd|\dth)?) ?"
    r"(\d[\w.:-]*\w|\d)|\bv\. (\p{Lu}\w+)"
)


def plan_outcomes(example: Example, result: dict[str, Any]) -> dict[str, list[bool]]:
    labels: Any = example.labels
    request: Any = example.request
    queries = result["queries"]
    packet = request.context_packet
    source = " ".join(texts_in(request.model_dump(exclude={"count", "today"})))
    cited = [number or party for query in queries for number, party in _CITED.findall(query)]
    covered = [any(has(query, element.any_of) for query in queries) for element in labels.elements]
    distinct = {frozenset(plain_words(query)) for query in queries}
    statutes = packet.key_statutes if packet else []
    return {
        "count_right": [len(queries) == len(distinct) == request.count],
        "statutes_covered": [any(statute in query for query in queries) for statute in statutes],
        "no_invented_citation": [all(has(source, citation) for citation in cited)],
        "elements_covered": covered if packet else [],
        "topics_without_packet": [] if packet else covered,
    }


def _quality(example: Example, result: dict[str, Any]) -> float:
    """The checks repair most misses, so the words shared with the reference queries make up half."""
    passed = pooled(PLAN.tallies(example, result).values())
    reference = " ".join(example.expected or ())
    return (passed + token_f1(" ".join(result["queries"]), reference)) / 2 if reference else passed


PLAN = Metric(counting(plan_outcomes), _quality, ("count_right", "statutes_covered", "no_invented_citation"))
