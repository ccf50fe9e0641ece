"""One model's go at one request: under a deadline, with one retry, and behind the model's breaker."""

import asyncio
import logging
import time
from contextlib import AbstractContextManager
from typing import Any

import dspy

from rewright.programs.base import TaskProgram
from rewright.programs.model.meter import Meter, ending
from rewright.runtime.background import in_background, in_thread
from rewright.runtime.errors import SetupError
from rewright.runtime.failures import BROKEN_OFF, DOWN, impersonal, is_outage, pause_before_retry, reason_for, trace_of
from rewright.programs.checks.keys import holds_a_key
from rewright.runtime.backends.choice import Model
from rewright.signatures.common import Request

logger = logging.getLogger("rewright")


class _Watch(Meter):
    """Also notes a reply of which nothing may be used."""

    objection: str | None = None

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        super().on_lm_end(call_id, outputs, exception)
        if outputs is None:
            return
        if (ended := ending(outputs)) == "content_filter" or any(
            one.type == "refusal" for one in outputs.message.parts
        ):
            self.objection = "the model refused"
        elif ended == "error":
            self.objection = BROKEN_OFF
        elif holds_a_key(outputs.text or ""):
            self.objection = "the model's reply held an API key"


class Attempt:
    """`run` and `arun` give the outcome, which is a fallback if the model failed. Only a `SetupError` is raised."""

    def __init__(
        self,
        program: TaskProgram,
        request: Request,
        model: Model,
        started: float,
        seconds: float | None,
        *,
        heeds_breaker: bool,
        context: dict[str, Any],
    ) -> None:
        """It may take until `seconds` after `started`, which is by `time.perf_counter`. `context` is for DSPy."""
        self._program, self._request, self._settings = program, request, context
        self._allowed, self._ends = seconds, None if seconds is None else started + seconds
        self._breaker = model.breaker if heeds_breaker else None
        self.model, self.meter = model, _Watch()

    def run(self) -> dspy.Prediction:
        if self._breaker and not self._breaker.admits(self._allowed or 0):
            return self._fall_back(f"{DOWN}, and was not asked; last time, {self._breaker.last_reason}")
        try:
            if self._ends is None:
                return self._judged(self._ask(self.model.load()))
            lm = self.model.loading().result(self._seconds_left())
            # A client's own timeout bounds each read, not the whole reply, so the wait is bounded here.
            return self._judged(in_background(lambda: self._ask(lm)).result(self._seconds_left()))
        except Exception as error:
            return self._failed(error)

    async def arun(self) -> dspy.Prediction:
        if self._breaker and not self._breaker.admits(self._allowed or 0):
            return self._fall_back(f"{DOWN}, and was not asked; last time, {self._breaker.last_reason}")
        try:
            async with asyncio.timeout(self._seconds_left()):
                lm = self.model.load() if self.model.loaded else await asyncio.wrap_future(self.model.loading())
                if not isinstance(lm.engine, str) and lm.async_engine is None:
                    return self._judged(await in_thread(lambda: self._ask(lm)))
                return self._judged(await self._aask(lm))
        except Exception as error:
            return self._failed(error)

    def _ask(self, lm: dspy.LM) -> dspy.Prediction:
        with self._context(lm):
            try:
                return self._program(**dict(self._request))
            except dspy.LMError as error:
                time.sleep(self._pause_or_raise(lm, error))
                return self._program(**dict(self._request))

    async def _aask(self, lm: dspy.LM) -> dspy.Prediction:
        with self._context(lm):
            try:
                return await self._program.acall(**dict(self._request))
            except dspy.LMError as error:
                await asyncio.sleep(self._pause_or_raise(lm, error))
                return await self._program.acall(**dict(self._request))

    def _context(self, lm: dspy.LM) -> AbstractContextManager[None]:
        """Settings for this call alone. Nothing is kept in DSPy's history, or sent to the caller's stream."""
        if self.model.embedded and not self.model.student and (options := self._program.engine_options(self._request)):
            lm = lm.copy(**options)
        context: AbstractContextManager[None] = dspy.context(
            lm=lm,
            callbacks=[*dspy.settings.callbacks, self.meter],
            disable_history=True,
            send_stream=None,
            deadline=self._ends,
            **self._settings,
        )
        return context

    def _seconds_left(self) -> float | None:
        return None if self._ends is None else max(self._ends - time.perf_counter(), 0)

    def _pause_or_raise(self, lm: dspy.LM, error: Exception) -> float:
        may_retry = self._program.may_retry and not lm.num_retries and not self.model.embedded
        pause = pause_before_retry(error, self._seconds_left() or 0) if may_retry else None
        if pause is None:
            raise error
        return pause

    def _judged(self, outcome: dspy.Prediction) -> dspy.Prediction:
        if self._breaker and self.meter.replies:
            self._breaker.answered()
        is_cut_off = self.meter.cut_off and not self._program.judges_cut_off_replies
        objection = self.meter.objection or ("the model's reply was cut off" if is_cut_off else None)
        return self._fall_back(objection) if objection else outcome

    def _failed(self, error: Exception) -> dspy.Prediction:
        timed_out = self._seconds_left() == 0
        if isinstance(error, SetupError) or not (self.model.loaded or timed_out):
            raise error
        if logger.isEnabledFor(logging.DEBUG):
            logger.debug("model=%s failed\n%s", self.model.name, trace_of(error))
        fault = "timed out" if self.model.loaded else "was still loading"
        reason = f"the model {fault} after {self._allowed:g} s" if timed_out else reason_for(error)
        # A long text that outlasts its deadline, chunk by chunk, is no sign of a dead model.
        if self._breaker and not self.meter.replies and (timed_out or is_outage(error)):
            self._breaker.failed(str(impersonal(reason)), getattr(error, "retry_after", None))
        elif self._breaker:
            self._breaker.answered()
        return self._judged(self._fall_back(reason))

    def _fall_back(self, reason: str) -> dspy.Prediction:
        return self._program.own_words(self._request, "fallback", reason)
