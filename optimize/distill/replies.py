"""The reply that a student should give to an example: written in it, implied by its labels, or a teacher's."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import dspy

from rewright.data.examples import Example
from rewright.data.labels import AnalyzeLabels
from rewright.optimize.journal import Journal
from rewright.programs.base import Program, adapter
from rewright.runtime.pipeline import Pipeline

Reply = dict[str, Any]
_SCORES_OF_FAULTS = ("clear_asked_back",)


def labelled_reply(example: Example) -> Reply | None:
    labels = example.labels
    if example.reply is not None or labels is None:
        return example.reply or ({"rewritten": example.expected} if example.expected else None)
    if isinstance(labels, AnalyzeLabels) and labels.processed_query and labels.intent and labels.query_category:
        category = "numbers" if labels.query_category == "AGGREGATE" else "records"
        return {
            "verdict": "follow-up" if labels.carried else "clear",
            "rewritten": labels.processed_query,
            "kind": f"{category}, {labels.intent}, {labels.complexity or 'medium'}",
        }
    return None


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
        agrees = all(score in (None, name not in _SCORES_OF_FAULTS) for name, score in scores.items())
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
