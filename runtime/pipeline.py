"""The way of a request, for every task: off switch, skip gate, program under a deadline, fallback, `meta`, log."""

import asyncio
import copy
import logging
import time
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self

import dspy
from dspy.lm15 import Config, Request

from rewright.programs.adapter import LabelledLines
from rewright.programs.base import TaskProgram
from rewright.programs.meter import Meter
from rewright.runtime.artifacts import load_artifact
from rewright.runtime.background import in_background, in_thread
from rewright.runtime.errors import SetupError
from rewright.runtime.failures import pause_before_retry, reason_for
from rewright.runtime.models.choice import Model
from rewright.runtime.models.routes import Standby
from rewright.runtime.result_cache import ResultCache
from rewright.runtime.tasks import Task
from rewright.signatures.common import Meta, Result

logger = logging.getLogger("rewright")

WORK_FIELDS = ("unmended", "chains")
"""What a prediction may hold for scoring, beside its result: the fields and the reasoning as the model wrote them."""


class Pipeline:
    """One task on one model, perhaps with a larger one behind it. It may be shared between threads and event loops."""

    def __init__(
        self,
        task: Task,
        model: Model,
        *,
        artifact: str | Path | None,
        disabled: bool,
        cache: bool = True,
        standby: Standby | None = None,
    ) -> None:
        self.task, self.model, self.disabled, self.standby = task, model, disabled, standby
        self.program = task.program_type()()
        self._instructions = load_artifact(self.program, task.name, artifact)
        self.artifact = self.artifact_on(model)
        self.cache = ResultCache() if cache else None
        self.trace: list[Any] | None = None

    def trying(self, program: TaskProgram, trace: list[Any]) -> Self:
        """The same way for a program that is being compiled. Its predictors' calls are added to `trace`."""
        trial = copy.copy(self)
        trial.program, trial.trace, trial.cache = program, trace, None
        return trial

    def artifact_on(self, model: Model) -> str | None:
        """What a model knows of the task: a student has it in its weights."""
        return model.student.fingerprint if model.student else self._instructions

    def present_standby(self) -> Model | None:
        return self.standby.model if self.standby and self.standby.is_present else None

    def require_cover(self) -> None:
        if not (self.disabled or self.model.covers(self.task.name)):
            raise SetupError(f"the model {self.model.name} was not trained for {self.task.name}; use auto or local")

    def warm_up(self) -> None:
        """Load the models. An embedded one also reads this task's instructions and demos."""
        self.require_cover()
        for model in filter(None, () if self.disabled else (self.model, self.present_standby())):
            self._prepare(model)

    def _prepare(self, model: Model) -> None:
        lm = model.load()
        for predictor in self.program.predictors() if model.embedded and not model.student else ():
            no_inputs = dict.fromkeys(predictor.signature.input_fields, "")
            prompt = LabelledLines().format(predictor.signature, predictor.demos, no_inputs)
            one_token = Config(max_tokens=1, logprobs=0 if self.program.needs_logprobs else None)
            lm.engine.complete(
                Request(model=lm.model, system=prompt.system, messages=prompt.messages, config=one_token)
            )

    def run(self, fields: dict[str, Any]) -> Result:
        return self.run_keeping_work(fields)[0]

    async def arun(self, fields: dict[str, Any]) -> Result:
        self.require_cover()
        call = _Call(self, fields)
        outcome = call.without_model() or await call.awith_model()
        return call.finish(await call.awith_model() if call.goes_up(outcome) else outcome)

    def fall_back(self, fields: dict[str, Any], reason: str) -> Result:
        """The user's own words, with no model asked."""
        call = _Call(self, fields)
        return call.finish(self.program.own_words(call.request, "fallback", reason))

    def run_showing_work(self, fields: dict[str, Any]) -> tuple[Result, dict[str, Any] | None]:
        """The result, and its fields before the checks mended them, for a task that reports those."""
        result, work = self.run_keeping_work(fields)
        return result, work.get("unmended")

    def run_keeping_work(self, fields: dict[str, Any]) -> tuple[Result, dict[str, Any]]:
        """The result, and those of `WORK_FIELDS` that the task reports."""
        self.require_cover()
        call = _Call(self, fields)
        outcome = call.without_model() or call.with_model()
        if call.goes_up(outcome):
            outcome = call.with_model()
        return call.finish(outcome), {name: outcome[name] for name in WORK_FIELDS if outcome.get(name)}


class _Call:
    """One request on its way through a pipeline."""

    def __init__(self, pipeline: Pipeline, fields: dict[str, Any]) -> None:
        self.started = time.perf_counter()
        self.pipeline, self.program, self.model = pipeline, pipeline.program, pipeline.model
        self.request = self.program.request_type.model_validate(fields)
        texts = (getattr(self.request, pipeline.task.text_field), self.program.background(self.request))
        if pipeline.standby and any(map(pipeline.standby.takes, texts)):
            self.model = pipeline.standby.model
        self.meter = Meter()
        self.cache_key = self.program.cache_key(self.request)
        self.cached = False

    def without_model(self) -> dspy.Prediction | None:
        if self.pipeline.disabled:
            return self.program.own_words(self.request, "disabled", f"{self.pipeline.task.name} is switched off")
        if reason := self.program.reason_to_skip(self.request):
            return self.program.own_words(self.request, "unchanged", reason)
        known = self.pipeline.cache.find(*self.cache_key) if self.pipeline.cache and self.cache_key else None
        self.cached = known is not None
        return dspy.Prediction(**known) if known else None

    def goes_up(self, outcome: dspy.Prediction) -> bool:
        """Hand a failed request to the larger model, unless the task promises one call and has made it."""
        failed = outcome.status == "fallback" or self.meter.cut_off
        standby = self.pipeline.present_standby() if failed else None
        if standby is None or standby is self.model or (self.meter.model_calls and not self.program.may_retry):
            return False
        logger.info("task=%s goes up to %s: %s", self.pipeline.task.name, standby.name, outcome.reason)
        self.model, self.meter.cut_off = standby, False
        return True

    def with_model(self) -> dspy.Prediction:
        lm = self.model.load()
        try:
            if self.model.timeout is None:
                return self._ask(lm)
            # A client's own timeout bounds each read, not the whole reply, so the wait is bounded here.
            return in_background(lambda: self._ask(lm)).result(self._seconds_left())
        except Exception as error:
            return self._fall_back(error)

    async def awith_model(self) -> dspy.Prediction:
        lm = self.model.load() if self.model.loaded else await in_thread(self.model.load)
        try:
            async with asyncio.timeout(self.model.timeout and self._seconds_left()):
                if not isinstance(lm.engine, str) and lm.async_engine is None:
                    return await in_thread(lambda: self._ask(lm))
                return await self._aask(lm)
        except Exception as error:
            return self._fall_back(error)

    def finish(self, outcome: dspy.Prediction) -> Result:
        if self.meter.cut_off and not self.program.judges_cut_off_replies:
            outcome = self.program.own_words(self.request, "fallback", "the model's reply was cut off")
        fields, task = outcome.toDict(), self.pipeline.task
        # A fallback is not kept: the next request may find the model working again.
        if self.pipeline.cache and self.cache_key and self.meter.model_calls and outcome.status != "fallback":
            self.pipeline.cache.keep(*self.cache_key, dict(fields))
        for name in WORK_FIELDS:
            fields.pop(name, None)
        meta = Meta(
            status=fields.pop("status"),
            reason=fields.pop("reason"),
            model=self.model.name,
            artifact=self.pipeline.artifact_on(self.model),
            model_calls=self.meter.model_calls,
            prompt_tokens=self.meter.prompt_tokens,
            completion_tokens=self.meter.completion_tokens,
            latency_ms=round((time.perf_counter() - self.started) * 1000, 1),
            cached=self.cached,
        )
        logger.info("task=%s status=%s reason=%r latency_ms=%s", task.name, meta.status, meta.reason, meta.latency_ms)
        logger.debug("task=%s %r -> %r", task.name, getattr(self.request, task.text_field), fields[task.output_field])
        return self.program.result_type(**fields, meta=meta)

    def _ask(self, lm: dspy.LM) -> dspy.Prediction:
        with self._context(lm):
            try:
                return self.program(**dict(self.request))
            except dspy.LMError as error:
                time.sleep(self._pause_or_raise(lm, error))
                return self.program(**dict(self.request))

    async def _aask(self, lm: dspy.LM) -> dspy.Prediction:
        with self._context(lm):
            try:
                return await self.program.acall(**dict(self.request))
            except dspy.LMError as error:
                await asyncio.sleep(self._pause_or_raise(lm, error))
                return await self.program.acall(**dict(self.request))

    def _context(self, lm: dspy.LM) -> AbstractContextManager[None]:
        """Settings for this call alone. Nothing is kept in DSPy's history, or sent to the caller's stream."""
        if self.model.embedded and not self.model.student and (options := self.program.engine_options(self.request)):
            lm = lm.copy(**options)
        deadline = self.model.timeout and self.started + self.model.timeout
        callbacks = [*dspy.settings.callbacks, self.meter]
        context: AbstractContextManager[None] = dspy.context(
            lm=lm,
            callbacks=callbacks,
            disable_history=True,
            trace=self.pipeline.trace,
            send_stream=None,
            deadline=deadline,
        )
        return context

    def _seconds_left(self) -> float:
        return (self.model.timeout or 0) - (time.perf_counter() - self.started)

    def _pause_or_raise(self, lm: dspy.LM, error: Exception) -> float:
        may_retry = self.program.may_retry and not lm.num_retries
        pause = pause_before_retry(error, self._seconds_left()) if may_retry else None
        if pause is None:
            raise error
        return pause

    def _fall_back(self, error: Exception) -> dspy.Prediction:
        logger.debug("task=%s failed", self.pipeline.task.name, exc_info=error)
        timed_out = self.model.timeout is not None and self._seconds_left() <= 0
        reason = f"the model timed out after {self.model.timeout:g} s" if timed_out else reason_for(error)
        return self.program.own_words(self.request, "fallback", reason)
