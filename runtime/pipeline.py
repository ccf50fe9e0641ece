"""What production adds to a task's module: the off switch, the result cache, failover, `meta` and the log."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import dspy

from rewright.programs.base import WORK_FIELDS, Job
from rewright.runtime.artifacts import load_artifact, sources_of
from rewright.runtime.attempt import Attempt
from rewright.runtime.errors import SetupError
from rewright.runtime.failover import Route, Turn
from rewright.runtime.failures import impersonal
from rewright.runtime.result_cache import ResultCache
from rewright.runtime.tasks import Task
from rewright.signatures.common import Meta, Result

logger = logging.getLogger("rewright")


class Pipeline:
    """One task on its backends. It may be shared between threads and event loops."""

    def __init__(
        self,
        task: Task,
        route: Route,
        *,
        artifact: str | Path | None = None,
        disabled: bool = False,
        cache: bool = False,
    ) -> None:
        self.task, self.route, self.model, self.disabled = task, route, route.first, disabled
        self.program = task.program_type()
        self.prompt_artifact = load_artifact(self.program, task.name, artifact)
        self.artifact, self.demo_sources = self.model.weights or self.prompt_artifact, sources_of(task.name, artifact)
        self.cache = ResultCache() if cache else None

    def require_cover(self) -> None:
        if not (self.disabled or self.model.covers(self.task.name)):
            raise SetupError(f"the model {self.model.name} was not trained for {self.task.name}; use auto or local")

    def warm_up(self, *, with_standby: bool = True) -> None:
        self.require_cover()
        if self.disabled:
            return
        self.program.warm_up()
        standby = self.route.present_standby if with_standby else None
        with dspy.context(demo_sources=self.demo_sources):
            for model in filter(None, (self.model, standby, self.route.backup)):
                model.prepare(self.program)

    def run(self, fields: dict[str, Any]) -> Result:
        self.require_cover()
        call = _Call(self, fields)
        while attempt := call.next_attempt():
            with call.passing_over_setup_faults():
                call.outcome = attempt.run()
        return call.finish()

    async def arun(self, fields: dict[str, Any]) -> Result:
        self.require_cover()
        call = _Call(self, fields)
        while attempt := call.next_attempt():
            with call.passing_over_setup_faults():
                call.outcome = await attempt.arun()
        return call.finish()

    def fall_back(self, fields: dict[str, Any], reason: str) -> Result:
        """The user's own words, with no model asked."""
        call = _Call(self, fields)
        call.outcome, call.cached = call.job.own_words("fallback", reason), False
        return call.finish()

    def run_for_scoring(self, fields: dict[str, Any]) -> dict[str, Any]:
        """The result as JSON, with its `WORK_FIELDS`. No breaker or backup has a part: the score is this model's."""
        self.require_cover()
        call = _Call(self, fields, is_scored=True)
        while attempt := call.next_attempt():
            call.outcome = attempt.run()
        work = call.outcome or {}
        return call.finish().model_dump(mode="json") | {name: work[name] for name in WORK_FIELDS if work.get(name)}


class _Call:
    """One request on its way through a pipeline, from model to model until one gives a result."""

    def __init__(self, pipeline: Pipeline, fields: dict[str, Any], *, is_scored: bool = False) -> None:
        self.started = time.perf_counter()
        self.pipeline, self.program, self.job = pipeline, pipeline.program, Job(pipeline.program, fields)
        self.is_scored, self.route = is_scored, replace(pipeline.route, backup=None) if is_scored else pipeline.route
        self.typed = getattr(self.job.request, pipeline.task.text_field)
        self.model = self.route.start_for((self.typed, self.program.background(self.job.request)))
        self.attempts: list[Attempt] = []
        self.first_reason: str | None = None
        self.cache_key = self.program.cache_key(self.job.request)
        self.cached = False
        self.outcome = self._without_model()

    def next_attempt(self) -> Attempt | None:
        """None once `outcome` is final."""
        turn = self.route.turn_of(self.model, self.started) if self.outcome is None else self._take_over(self.outcome)
        if turn is None:
            return None
        if self.is_scored and not turn.backend.loaded:
            turn.backend.load()
            turn = turn._replace(started=time.perf_counter())
        self.model, sources = turn.backend, self.pipeline.demo_sources
        self.attempts.append(Attempt(self.program, self.job, turn, sources, heeds_breaker=not self.is_scored))
        return self.attempts[-1]

    def _take_over(self, outcome: dspy.Prediction) -> Turn | None:
        if not self.attempts or outcome.status != "fallback":
            return None
        meter, name = self.attempts[-1].meter, self.pipeline.task.name
        if turn := self.route.turn_after(self.model, meter, self.started, may_retry=self.program.may_retry):
            logger.info("task=%s goes on to %s: %s", name, turn.backend.name, impersonal(outcome.reason))
            self.first_reason = outcome.reason if turn.backend is self.route.backup else None
        return turn

    @contextmanager
    def passing_over_setup_faults(self) -> Iterator[None]:
        """A model that cannot be loaded is raised only if it is the request's first, and nothing can take over."""
        try:
            yield
        except SetupError as error:
            if self.outcome is None and self.route.backup is None:
                raise
            logger.error("task=%s: %s", self.pipeline.task.name, error)
            reason = "the model could not be loaded; the log says why"
            self.outcome = self.job.own_words("fallback", reason)

    def finish(self) -> Result:
        assert self.outcome is not None
        fields, task = self.outcome.toDict(), self.pipeline.task
        meters = [attempt.meter for attempt in self.attempts]
        calls = sum(meter.model_calls for meter in meters)
        # What came of a failure is not kept: the next request may find the model working again.
        is_worth_keeping = calls and fields["status"] != "fallback" and self.model is not self.route.backup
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
            artifact=self.model.weights or self.pipeline.prompt_artifact,
            model_calls=calls,
            prompt_tokens=sum(meter.prompt_tokens for meter in meters),
            completion_tokens=sum(meter.completion_tokens for meter in meters),
            latency_ms=round((time.perf_counter() - self.started) * 1000, 1),
            cached=self.cached,
        )
        reason = impersonal(meta.reason)
        logger.info("task=%s status=%s reason=%r latency_ms=%s", task.name, meta.status, reason, meta.latency_ms)
        logger.debug("task=%s %r -> %r reason=%r", task.name, self.typed, fields[task.output_field], meta.reason)
        return self.program.result_type(**fields, meta=meta)

    def _without_model(self) -> dspy.Prediction | None:
        if self.pipeline.disabled:
            return self.job.own_words("disabled", f"{self.pipeline.task.name} is switched off")
        if reason := self.job.reason_to_skip:
            return self.job.own_words("unchanged", reason)
        known = self.pipeline.cache.find(*self.cache_key) if self.pipeline.cache and self.cache_key else None
        self.cached = known is not None
        return dspy.Prediction(**known) if known else None
