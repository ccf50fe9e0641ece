"""An engine of our own as a `dspy.LM`."""

import asyncio
import contextvars
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import dspy
from dspy.lm15 import Request, Response

from rewright.runtime.forks import per_process


class _AsyncEngine:
    """Waits on threads of its own, so that queued requests never fill the event loop's pool."""

    def __init__(self, engine: Any, at_once: int = 1) -> None:
        self._engine, self._at_once = engine, at_once

    @per_process
    def _workers(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._at_once, thread_name_prefix="rewright-model")

    async def complete(self, request: Request) -> Response:
        return await asyncio.wrap_future(
            self._workers.submit(contextvars.copy_context().run, self._engine.complete, request)
        )


def in_process_lm(name: str, engine: Any, at_once: int = 1) -> dspy.LM:
    """`at_once` is how many async requests may be inside the engine together."""
    async_engine = _AsyncEngine(engine, at_once)
    return dspy.LM(f"embedded/{name}", engine=engine, async_engine=async_engine, cache=False, num_retries=0)


def chat_messages(request: Request) -> list[dict[str, str]]:
    system = [("system", request.system)] if isinstance(request.system, str) else []
    turns = [*system, *((message.role, message.text or "") for message in request.messages)]
    return [{"role": role, "content": text} for role, text in turns]
