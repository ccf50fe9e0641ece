"""The reply that leads to a labelled analysis."""

from typing import Any

from rewright.programs.analyze.classes import Classes, checked_classes
from rewright.signatures.analyze import AnalyzeRequest
from rewright.signatures.labels import AnalyzeLabels
from rewright.signatures.phrases import has


def labelled_reply(request: AnalyzeRequest, labels: AnalyzeLabels) -> dict[str, Any] | None:
    """Labels hold no options, so a question to ask back gives no demo."""
    if not labels.processed_query:
        return None
    by_wording = checked_classes(None, labels.processed_query)
    classes = Classes(*(getattr(labels, name) or value for name, value in by_wording._asdict().items()))
    said = " ".join(turn.content for turn in request.history)
    carries = any(has(said, word) and not has(request.query, word) for word in labels.processed_query.split())
    follows = bool(labels.carried) if "carried" in labels.model_fields_set else carries
    return analysis_reply(labels.processed_query, classes, follows=follows)


def analysis_reply(rewritten: str, classes: Classes, *, follows: bool) -> dict[str, Any]:
    category = "numbers" if classes.query_category == "AGGREGATE" else "records"
    return {
        "verdict": "follow-up" if follows else "clear",
        "rewritten": rewritten,
        "kind": f"{category}, {classes.intent}, {classes.complexity}",
    }
