"""One model's go at one request: under a deadline, with one retry, and behind the model's breaker."""

import asyncio
import logging
import time
from contextlib import AbstractContextManager

import dspy

from rewright.programs.base import Job, TaskProgram
from rewright.programs.model.meter import Meter
from rewright.runtime.background import in_background, in_thread
from rewright.runtime.errors import SetupError
from rewright.runtime.failover import Turn
from rewright.runtime.failures import DOWN, impersonal, is_outage, pause_before_retry, reason_for, trace_of
from rewright.runtime.files import Sources

logger = logging.getLogger("rewright")


class Attempt:
    """`run` and `arun` give the outcome, which is a fallback if the model failed. Only a `SetupError` is raised."""

    def __init__(
        self, program: TaskProgram, job: Job, turn: Turn, demo_sources: Sources, *, heeds_breaker: bool
    ) -> None:
        self._program, self._job, self._demo_sources = program, job, demo_sources
        self._allowed, self._ends = turn.seconds, None if turn.seconds is None else turn.started + turn.seconds
        self._breaker = turn.backend.breaker if heeds_breaker else None
        self.model, self.meter = turn.backend, Meter()

    def run(self) -> dspy.Prediction:
        if self._breaker and not self._breaker.admits(self._allowed or 0):
            return self._fall_back(f"{DOWN}, and was not asked; last time, {self._breaker.last_reason}")
        try:
            if self._ends is None:
                return self._answered(self._ask(self.model.load()))
            lm = self.model.loading().result(self._seconds_left())
            # A client's own timeout bounds each read, not the whole reply, so the wait is bounded here.
            return self._answered(in_background(lambda: self._ask(lm)).result(self._seconds_left()))
        except Exception as error:
            return self._failed(error)

    async def arun(self) -> dspy.Prediction:
        if self._breaker and not self._breaker.admits(self._allowed or 0):
            return self._fall_back(f"{DOWN}, and was not asked; last time, {self._breaker.last_reason}")
        try:
            async with asyncio.timeout(self._seconds_left()):
                lm = self.model.load() if self.model.loaded else await asyncio.wrap_future(self.model.loading())
                if not isinstance(lm.engine, str) and lm.async_engine is None:
                    return self._answered(await in_thread(lambda: self._ask(lm)))
                return self._answered(await self._aask(lm))
        except Exception as error:
            return self._failed(error)

    def _ask(self, lm: dspy.LM) -> dspy.Prediction:
        with self._context(lm):
            try:
                return self._program(self._job)
            except dspy.LMError as error:
                time.sleep(self._pause_or_raise(lm, error))
                return self._program(self._job)

    async def _aask(self, lm: dspy.LM) -> dspy.Prediction:
        with self._context(lm):
            try:
                return await self._program.acall(self._job)
            except dspy.LMError as error:
                await asyncio.sleep(self._pause_or_raise(lm, error))
                return await self._program.acall(self._job)

    def _context(self, lm: dspy.LM) -> AbstractContextManager[None]:
        """Settings for this call alone. Nothing is kept in DSPy's history, or sent to the caller's stream."""
        context: AbstractContextManager[None] = dspy.context(
            lm=lm,
            callbacks=[*dspy.settings.callbacks, self.meter],
            disable_history=True,
            send_stream=None,
            deadline=self._ends,
            trace=None,
            demo_sources=self._demo_sources,
        )
        return context

    def _seconds_left(self) -> float | None:
        return None if self._ends is None else max(self._ends - time.perf_counter(), 0)

    def _pause_or_raise(self, lm: dspy.LM, error: Exception) -> float:
        may_retry = self._program.may_retry and not lm.num_retries and self.model.is_served
        pause = pause_before_retry(error, self._seconds_left() or 0) if may_retry else None
        if pause is None:
            raise error
        return pause

    def _answered(self, outcome: dspy.Prediction) -> dspy.Prediction:
        if self._breaker and self.meter.replies:
            self._breaker.answered()
        return outcome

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
        return self._answered(self._fall_back(reason))

    def _fall_back(self, reason: str) -> dspy.Prediction:
        return self._job.own_words("fallback", reason)
