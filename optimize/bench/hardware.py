"""The hardware's limit: each decoding step reads all the decoder's weights from memory."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from rewright.runtime import settings
from rewright.runtime.backends.base import Backend

PROBE_BYTES = 1 << 29
STEPS = 24


def memory_bandwidth() -> float:
    """Bytes a second that the engines' threads can read, at best of five."""
    parts = np.array_split(np.ones(PROBE_BYTES // 8, np.int64), settings.threads())
    with ThreadPoolExecutor(len(parts)) as pool:
        return PROBE_BYTES / min(_seconds(lambda: list(pool.map(np.bitwise_or.reduce, parts))) for _ in range(5))


def decoding(model: Backend) -> dict[str, float]:
    """The bytes and the seconds of a step that writes one token."""
    engine = model.load().engine
    return {"weight_bytes": engine.step_bytes, "step_seconds": engine.step_seconds(STEPS)}


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
