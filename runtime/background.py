"""Work on a daemon thread: a pool's thread that waits on a stuck server would hold up the program's exit."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Value = TypeVar("Value")


def in_background(work: Callable[[], Value]) -> "Future[Value]":
    future: Future[Value] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True, name="rewright-call").start()
    return future


async def in_thread(work: Callable[[], Value]) -> Value:
    return await asyncio.wrap_future(in_background(work))
