"""Answer several lines at once, in order, without ever waiting for a line that has not come."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from queue import Queue
from typing import Any


def in_order(work: Callable[[Any], Any], items: Iterable[tuple[str, Any]], at_once: int) -> Iterator[Any]:
    """`items` are (key, item). One waits for an earlier one with its key, so that it finds that result cached."""
    if at_once == 1:
        yield from (work(item) for _, item in items)
        return
    started: Queue[Future[Any] | None] = Queue(at_once)
    pool = ThreadPoolExecutor(at_once, thread_name_prefix="rewright-run")

    def after(earlier: Future[Any] | None, item: Any) -> Any:
        wait([earlier] if earlier else [])
        return work(item)

    def read() -> None:
        running: dict[str, Future[Any]] = {}
        try:
            for key, item in items:
                running = {known: future for known, future in running.items() if not future.done()}
                running[key] = pool.submit(after, running.get(key), item)
                started.put(running[key])
        except Exception as error:
            failed: Future[Any] = Future()
            failed.set_exception(error)
            started.put(failed)
        started.put(None)

    threading.Thread(target=read, daemon=True, name="rewright-read").start()
    try:
        while future := started.get():
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
