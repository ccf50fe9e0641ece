"""The way of a request, for every task: off switch, skip gate, program under a deadline, fallback, `meta`, log."""

import copy
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import dspy
from dspy.lm15 import Config, Request

from rewright.programs.model.adapter import LabelledLines
from rewright.programs.base import TaskProgram
from rewright.programs.checks.forgeries import word_from_a_forgery
from rewright.runtime.artifacts import load_artifact, sources_of
from rewright.runtime.attempt import Attempt
from rewright.runtime.errors import SetupError
from rewright.runtime.failures import impersonal
from rewright.runtime.files import PRIVATE
from rewright.runtime.backends.choice import Model
from rewright.runtime.routes import Standby
from rewright.runtime.result_cache import ResultCache
from rewright.runtime.tasks import Task
from rewright.signatures.common import Meta, Result

logger = logging.getLogger("rewright")

WORK_FIELDS = ("unmended", "chains")
"""What a prediction may hold for scoring, beside its result: the fields and the reasoning as the model wrote them."""
SHARE_BEFORE_BACKUP = 0.5
"""Of the deadline. A model that hangs must leave its backup some time."""


class Pipeline:
    """One task on one model, perhaps with others behind it. It may be shared between threads and event loops."""

    def __init__(
        self,
        task: Task,
        model: Model,
        *,
        artifact: str | Path | None,
        disabled: bool,
        cache: bool = True,
        standby: Standby | None = None,
        backup: Model | None = None,
    ) -> None:
        self.task, self.model, self.disabled, self.standby = task, model, disabled, standby
        self.backup = backup
        self.program = task.program_type()()
        self._instructions = load_artifact(self.program, task.name, artifact)
        self.artifact, self.demo_sources = self.artifact_on(model), sources_of(task.name, artifact)
        self.cache = ResultCache() if cache else None
        self.trace: list[Any] | None = None

    def trying(self, program: TaskProgram, trace: list[Any]) -> Self:
        """The same way for a program that is being compiled. Its predictors' calls are added to `trace`."""
        trial = copy.copy(self)
        trial.program, trial.trace, trial.cache, trial.demo_sources = program, trace, None, PRIVATE
        return trial

    def artifact_on(self, model: Model) -> str | None:
        """What a model knows of the task: a student has it in its weights."""
        return model.student.fingerprint if model.student else self._instructions

    def present_standby(self) -> Model | None:
        return self.standby.model if self.standby and self.standby.is_present else None

    def require_cover(self) -> None:
        if not (self.disabled or self.model.covers(self.task.name)):
            raise SetupError(f"the model {self.model.name} was not trained for {self.task.name}; use auto or local")

    def warm_up(self, *, with_standby: bool = True) -> None:
        """Load the models. An embedded one also reads this task's instructions and demos."""
        self.require_cover()
        if not self.disabled:
            self.program.warm_up()
        models = (self.model, self.present_standby() if with_standby else None, self.backup)
        for model in filter(None, () if self.disabled else models):
            self._prepare(model)

    def _prepare(self, model: Model) -> None:
        lm = model.load()
        for predictor in self.program.predictors() if model.embedded and not model.student else ():
            no_inputs = dict.fromkeys(predictor.signature.input_fields, "")
            prompt = LabelledLines().format(predictor.signature, predictor.demos, no_inputs)
            one_token = Config(max_tokens=1, logprobs=0 if self.program.needs_logprobs else None)
            with dspy.context(demo_sources=self.demo_sources):
                lm.engine.complete(
                    Request(model=lm.model, system=prompt.system, messages=prompt.messages, config=one_token)
                )

    def run(self, fields: dict[str, Any]) -> Result:
        self.require_cover()
        call = _Call(self, fields)
        while attempt := call.next_attempt():
            with call.passing_over_setup_faults():
                call.take(attempt.run())
        return call.finish()

    async def arun(self, fields: dict[str, Any]) -> Result:
        self.require_cover()
        call = _Call(self, fields)
        while attempt := call.next_attempt():
            with call.passing_over_setup_faults():
                call.take(await attempt.arun())
        return call.finish()

    def fall_back(self, fields: dict[str, Any], reason: str) -> Result:
        """The user's own words, with no model asked."""
        call = _Call(self, fields)
        call.outcome, call.cached = self.program.own_words(call.request, "fallback", reason), False
        return call.finish()

    def run_showing_work(self, fields: dict[str, Any]) -> tuple[Result, dict[str, Any] | None]:
        """The result, and its fields before the checks mended them, for a task that reports those."""
        result, work = self.run_keeping_work(fields)
        return result, work.get("unmended")

    def run_keeping_work(self, fields: dict[str, Any]) -> tuple[Result, dict[str, Any]]:
        """For scoring: the result, and those of `WORK_FIELDS` that the task reports.

        No breaker or backup has a part, since the score would then not be this model's.
        """
        self.require_cover()
        call = _Call(self, fields, is_scored=True)
        while attempt := call.next_attempt():
            call.take(attempt.run())
        result, work = call.finish(), call.outcome or {}
        return result, {name: work[name] for name in WORK_FIELDS if work.get(name)}


class _Call:
    """One request on its way through a pipeline, from model to model until one gives a result."""

    def __init__(self, pipeline: Pipeline, fields: dict[str, Any], *, is_scored: bool = False) -> None:
        self.started = time.perf_counter()
        self.pipeline, self.program, self.model = pipeline, pipeline.program, pipeline.model
        self.request = self.program.request_type.model_validate(fields)
        texts = (getattr(self.request, pipeline.task.text_field), self.program.background(self.request))
        if pipeline.standby and any(map(pipeline.standby.takes, texts)):
            self.model = pipeline.standby.model
        self.is_scored, self.backup = is_scored, None if is_scored else pipeline.backup
        self.attempts: list[Attempt] = []
        self.first_reason: str | None = None
        self.cache_key = self.program.cache_key(self.request)
        self.cached = False
        self.outcome = self._without_model()

    def next_attempt(self) -> Attempt | None:
        """None once `outcome` is final."""
        model = self.model if self.outcome is None else self._successor(self.outcome)
        if model is None:
            return None
        started, seconds = self.started, self.pipeline.model.timeout
        if self.is_scored and not model.loaded:
            model.load()
            started = time.perf_counter()
        if seconds is None:
            started, seconds = time.perf_counter(), model.timeout
        elif self.backup and model is not self.backup:
            seconds *= SHARE_BEFORE_BACKUP
        if self.attempts and seconds is not None and started + seconds <= time.perf_counter():
            if self.backup is None or model is self.backup:
                return None
            model, seconds = self.backup, self.pipeline.model.timeout
        if self.outcome is not None:
            logger.info(
                "task=%s goes on to %s: %s", self.pipeline.task.name, model.name, impersonal(self.outcome.reason)
            )
            self.first_reason = self.outcome.reason if model is self.backup else None
        self.model, context = model, {"trace": self.pipeline.trace, "demo_sources": self.pipeline.demo_sources}
        self.attempts.append(
            Attempt(
                self.program, self.request, model, started, seconds, heeds_breaker=not self.is_scored, context=context
            )
        )
        return self.attempts[-1]

    def take(self, outcome: dspy.Prediction) -> None:
        written, fields = outcome[self.pipeline.task.output_field], self.program.forgeable_fields
        if outcome.status in ("ok", "repaired") and (word := word_from_a_forgery(self.request, fields, written)):
            reason = f"the result took {word!r} from text that poses as a field or a turn"
            outcome = self.program.own_words(self.request, "fallback", reason)
        self.outcome = outcome

    @contextmanager
    def passing_over_setup_faults(self) -> Iterator[None]:
        """A model that cannot be loaded is raised only if it is the request's first, and nothing can take over."""
        try:
            yield
        except SetupError as error:
            if self.outcome is None and self.backup is None:
                raise
            logger.error("task=%s: %s", self.pipeline.task.name, error)
            reason = "the model could not be loaded; the log says why"
            self.outcome = self.program.own_words(self.request, "fallback", reason)

    def finish(self) -> Result:
        assert self.outcome is not None
        fields, task = self.outcome.toDict(), self.pipeline.task
        meters = [attempt.meter for attempt in self.attempts]
        calls = sum(meter.model_calls for meter in meters)
        # What came of a failure is not kept: the next request may find the model working again.
        is_worth_keeping = calls and fields["status"] != "fallback" and self.model is not self.backup
        if self.pipeline.cache and self.cache_key and is_worth_keeping:
            self.pipeline.cache.keep(*self.cache_key, dict(fields))
        for name in WORK_FIELDS:
            fields.pop(name, None)
        if self.first_reason and fields["status"] == "fallback":
            fields["reason"] = f"{self.first_reason}; and with the backup, {fields['reason']}"
        meta = Meta(
            status=fields.pop("status"),
            reason=fields.pop("reason"),
            model=self.model.name,
            artifact=self.pipeline.artifact_on(self.model),
            model_calls=calls,
            prompt_tokens=sum(meter.prompt_tokens for meter in meters),
            completion_tokens=sum(meter.completion_tokens for meter in meters),
            latency_ms=round((time.perf_counter() - self.started) * 1000, 1),
            cached=self.cached,
        )
        reason, typed = impersonal(meta.reason), getattr(self.request, task.text_field)
        logger.info("task=%s status=%s reason=%r latency_ms=%s", task.name, meta.status, reason, meta.latency_ms)
        logger.debug("task=%s %r -> %r reason=%r", task.name, typed, fields[task.output_field], meta.reason)
        return self.program.result_type(**fields, meta=meta)

    def _without_model(self) -> dspy.Prediction | None:
        if self.pipeline.disabled:
            return self.program.own_words(self.request, "disabled", f"{self.pipeline.task.name} is switched off")
        if reason := self.program.reason_to_skip(self.request):
            return self.program.own_words(self.request, "unchanged", reason)
        known = self.pipeline.cache.find(*self.cache_key) if self.pipeline.cache and self.cache_key else None
        self.cached = known is not None
        return dspy.Prediction(**known) if known else None

    def _successor(self, outcome: dspy.Prediction) -> Model | None:
        """Who takes over a failed request. A task that promises one call goes on only if it has had no reply."""
        if not self.attempts or outcome.status != "fallback" or self.model is self.backup:
            return None
        meter = self.attempts[-1].meter
        if meter.replies and not self.program.may_retry:
            return None
        standby = self.pipeline.present_standby()
        has_standby = standby not in (None, self.model) and (self.program.may_retry or not meter.model_calls)
        return standby if has_standby else self.backup
