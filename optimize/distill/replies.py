"""The reply that a fast model should give to an example: written in it, implied by its labels, or a teacher's."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import dspy

from rewright.data.examples.reading import Example
from rewright.optimize.metrics.base import metric_of
from rewright.optimize.records.journal import Journal
from rewright.programs.analyze.classes import Classes
from rewright.programs.analyze.labelled import analysis_reply
from rewright.programs.base import Job, Program
from rewright.runtime.pipeline import Pipeline
from rewright.signatures.labels import AnalyzeLabels

Reply = dict[str, Any]


def labelled_reply(example: Example) -> Reply | None:
    labels = example.labels
    if example.reply is not None or labels is None:
        return example.reply or ({"rewritten": example.expected} if example.expected else None)
    if isinstance(labels, AnalyzeLabels) and labels.processed_query and labels.intent and labels.query_category:
        classes = Classes(labels.query_category, labels.intent, labels.complexity or "medium")
        return analysis_reply(labels.processed_query, classes, follows=bool(labels.carried))
    return None


def reviewed(program: Program, reading: Any, reply: Reply) -> dspy.Prediction:
    """What the task would make of this reply."""
    blank = {
        name: [] if field.annotation == list[str] else "" for name, field in program.signature.output_fields.items()
    }
    return program.review(reading, dspy.Prediction(**blank | reply))


def raw_reply(program: Program, lm: dspy.LM, example: Example) -> dspy.Prediction | None:
    """What the model writes, before the checks. None if it is not asked, or gives no reply that can be read."""
    trace: list[Any] = []
    with dspy.context(lm=lm, trace=trace, disable_history=True), suppress(dspy.LMError):
        program(**dict(example.request))
    return trace[0][2] if trace else None


class Teacher:
    """A larger model, asked once for each example. Its replies are kept in `journal`."""

    def __init__(self, pipeline: Pipeline, journal: Path) -> None:
        self._pipeline = pipeline
        self._journal = Journal(journal, f"{pipeline.task.name} {pipeline.model.name} {pipeline.artifact}")

    def checked_reply(self, example: Example) -> Reply | None:
        """Only a reply that needed no repair, and that agrees with whatever labels there are."""
        reply = self._journal.find(example) or self._ask(example)
        if reply is None:
            return None
        program, metric = self._pipeline.program, metric_of(self._pipeline.task)
        outcome = reviewed(program, Job(program, dict(example.request)).reading, reply)
        scores = metric.scores([example], [outcome.toDict()]) if example.labels else {}
        agrees = all(score in (None, name not in metric.faults) for name, score in scores.items())
        return reply if agrees and outcome.status in ("ok", "unchanged") else None

    def _ask(self, example: Example) -> Reply | None:
        program = self._pipeline.program
        if (said := raw_reply(program, self._pipeline.model.load(), example)) is None:
            return None
        reply = {name: said[name] for name in program.signature.output_fields}
        self._journal.add(example, reply)
        return reply
