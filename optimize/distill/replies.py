"""The reply that a student should give to an example: written in it, implied by its labels, or a teacher's."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import dspy

from rewright.data.examples.reading import Example
from rewright.signatures.labels import AnalyzeLabels
from rewright.optimize.records.journal import Journal
from rewright.optimize.metrics.base import metric_of
from rewright.programs.analyze.classes import Classes
from rewright.programs.base import Program, adapter
from rewright.runtime.pipeline import Pipeline

Reply = dict[str, Any]


def labelled_reply(example: Example) -> Reply | None:
    labels = example.labels
    if example.reply is not None or labels is None:
        return example.reply or ({"rewritten": example.expected} if example.expected else None)
    if isinstance(labels, AnalyzeLabels) and labels.processed_query and labels.intent and labels.query_category:
        classes = Classes(labels.query_category, labels.intent, labels.complexity or "medium")
        return analysis_reply(labels.processed_query, classes, follows=bool(labels.carried))
    return None


def analysis_reply(rewritten: str, classes: Classes, *, follows: bool) -> Reply:
    category = "numbers" if classes.query_category == "AGGREGATE" else "records"
    return {
        "verdict": "follow-up" if follows else "clear",
        "rewritten": rewritten,
        "kind": f"{category}, {classes.intent}, {classes.complexity}",
    }


def reviewed(program: Program, request: Any, reply: Reply) -> dspy.Prediction:
    """What the task would make of this reply."""
    blank = {
        name: [] if field.annotation == list[str] else "" for name, field in program.signature.output_fields.items()
    }
    return program.review(request, dspy.Prediction(**blank | reply))


class Teacher:
    """A larger model, asked once for each example. Its replies are kept in `journal`."""

    def __init__(self, pipeline: Pipeline, journal: Path) -> None:
        self._pipeline = pipeline
        self._journal = Journal(journal, f"{pipeline.task.name} {pipeline.model.name} {pipeline.artifact}")

    def checked_reply(self, example: Example) -> Reply | None:
        """Only a reply that needed no mending, and that agrees with whatever labels there are."""
        reply = self._journal.find(example) or self._ask(example)
        if reply is None:
            return None
        outcome = reviewed(self._pipeline.program, example.request, reply)
        scores = resolve_name(self._pipeline.task.scorer)([example], [outcome.toDict()]) if example.labels else {}
        faults = metric_of(self._pipeline.task).faults
        agrees = all(score in (None, name not in faults) for name, score in scores.items())
        return reply if agrees and outcome.status in ("ok", "unchanged") else None

    def _ask(self, example: Example) -> Reply | None:
        program, model = self._pipeline.program, self._pipeline.model
        lm = model.load().copy(**program.engine_options(example.request) if model.embedded else {})
        try:
            with dspy.context(lm=lm, disable_history=True), dspy.context(adapter=adapter()):
                said = program.predict(**program.model_inputs(example.request))
        except (dspy.LMError, dspy.utils.exceptions.AdapterParseError):
            return None
        reply = {name: said[name] for name in program.signature.output_fields}
        self._journal.add(example, reply)
        return reply
