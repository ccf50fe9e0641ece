"""One system's turns, timed. It runs in a process of its own, so that its peak memory is its own."""

import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import dspy
from dspy.lm15 import Request
from tqdm import tqdm

from rewright.optimize.bench import hardware
from rewright.optimize.bench.peers import PROMPTERS, peer_rewrite
from rewright.optimize.bench.two_calls import TwoCalls
from rewright.runtime import settings
from rewright.runtime.backends.base import Backend
from rewright.runtime.backends.choice import choose_backend
from rewright.runtime.failover import Route
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.tasks import TASKS
from rewright.signatures.expand import ExpandRequest

Fields = dict[str, Any]


def measure(system: str, task: str, model_name: str, api_base: str | None, requests: Sequence[Fields]) -> Fields:
    """Loading, and reading instructions and demos, come before the clock starts."""

    def new_model() -> Backend:
        return choose_backend(model_name, settings.server_settings(api_base, None), settings.timeout_seconds(None))

    model = new_model()
    pipeline = Pipeline(TASKS[task], Route(model))
    run: Callable[[Fields], Fields] = _peer(system, pipeline) if system in PROMPTERS else _ours(pipeline)
    if system == "two-calls":
        pipeline.program.predict = TwoCalls(pipeline.program.predict.demos, new_model().load())
    if system in ("general", "two-calls"):
        run(_WARM_UP[task])
    elif system == "fast":
        pipeline.warm_up()
    is_our_engine = not model.is_served and system in ("fast", "general")
    in_engine = _timed_engine(model.load()) if is_our_engine else []
    turns = []
    for request in tqdm(requests, system, unit="turn", disable=None):
        in_engine.clear()
        started = time.perf_counter()
        result = run(request)
        turns.append({"result": result, "seconds": time.perf_counter() - started, "in_engine": sum(in_engine)})
    measured: Fields = {"model": model.name, "turns": turns, "peak_bytes": _peak_bytes()}
    if model.batch > 1:
        started = time.perf_counter()
        with ThreadPoolExecutor(model.batch) as pool:
            list(pool.map(run, requests))
        measured["batched_seconds"] = time.perf_counter() - started
    if is_our_engine:
        measured["decoding"] = hardware.decoding(model)
    return measured


_WARM_UP: dict[str, Fields] = {
    "expand": {"question": "Why?", "known_answers": ["It rains."]},
    "search": {"question": "Why does it rain?"},
    "analyze": {"query": "List all rivers."},
}


def _ours(pipeline: Pipeline) -> Callable[[Fields], Fields]:
    return lambda request: pipeline.run(request).model_dump(mode="json")


def _peer(system: str, pipeline: Pipeline) -> Callable[[Fields], Fields]:
    lm = pipeline.model.load()

    def run(fields: Fields) -> Fields:
        return peer_rewrite(system, lm, ExpandRequest(**fields))

    run(_WARM_UP["expand"])
    return run


def _timed_engine(lm: dspy.LM) -> list[float]:
    """A list that gains the seconds of each call to the engine."""
    seconds: list[float] = []
    complete = lm.engine.complete

    def timed(request: Request) -> Any:
        started = time.perf_counter()
        try:
            return complete(request)
        finally:
            seconds.append(time.perf_counter() - started)

    lm.engine.complete = timed
    return seconds


def _peak_bytes() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
