"""Work on a daemon thread: a pool's thread that waits on a stuck server would hold up the program's exit."""

import asyncio
import atexit
import contextvars
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from rewright.runtime.forks import holding_back_forks

Given = ParamSpec("Given")
Value = TypeVar("Value")

_in_native_code: list[threading.Thread] = []
_exiting = threading.Event()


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


def async_twin(method: Callable[Given, Value]) -> Callable[Given, Coroutine[Any, Any, Value]]:
    @wraps(method)
    async def twin(*given: Given.args, **named: Given.kwargs) -> Value:
        return await in_thread(lambda: method(*given, **named))

    return twin


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For short work in C++, which a fork and the program's exit both wait for.

    A daemon thread that returns from it while Python shuts down aborts the process.
    """
    thread = threading.current_thread()
    _in_native_code.append(thread)
    try:
        if thread.daemon and _exiting.is_set():
            raise RuntimeError("the program is exiting")
        with holding_back_forks():
            yield
    finally:
        _in_native_code.remove(thread)


@atexit.register
def _wait_for_native_code() -> None:
    _exiting.set()
    # After a fork, the list may hold threads that only the parent has.
    while any(thread.is_alive() for thread in _in_native_code.copy()):
        time.sleep(0.01)
