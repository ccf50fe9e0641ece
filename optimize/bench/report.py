"""Run the systems one after another on the same turns, and set their figures side by side."""

import multiprocessing
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib.util import find_spec
from statistics import fmean, median
from typing import Any

import numpy as np

from rewright.data.examples.reading import Example
from rewright.optimize.bench import hardware
from rewright.optimize.bench.peers import PACKAGES
from rewright.optimize.bench.systems import Fields, measure
from rewright.optimize.metrics.base import metric_of
from rewright.runtime import settings
from rewright.runtime.errors import SetupError
from rewright.runtime.tasks import Task


def is_installed(system: str) -> bool:
    return system not in PACKAGES or find_spec(PACKAGES[system]) is not None


def bench(task: Task, examples: Sequence[Example], models: Mapping[str, str], api_base: str | None = None) -> Fields:
    """Return the report that `rewright bench --json` prints. `models` names the model of each system to run."""
    if missing := [system for system in models if not is_installed(system)]:
        raise SetupError(f"the peer {missing[0]} is not installed; it comes with Rewright's `bench` extra")
    requests = [dict(example.request) for example in examples]
    measured = {system: _apart(system, task.name, model, api_base, requests) for system, model in models.items()}
    bandwidth = hardware.memory_bandwidth()
    systems = {system: _figures(task, examples, one, bandwidth) for system, one in measured.items()}
    return {
        "task": task.name,
        "turns": len(examples),
        "threads": settings.threads(),
        "memory_gb_per_second": round(bandwidth / 1e9, 1),
        "systems": systems,
        "ratios": _ratios(systems),
    }


def _apart(system: str, *arguments: Any) -> Fields:
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(measure, system, *arguments).result()
    except BrokenProcessPool:
        raise SetupError(f"the process that ran {system} died, perhaps for lack of memory") from None


def _figures(task: Task, examples: Sequence[Example], measured: Fields, bandwidth: float) -> Fields:
    turns = measured["turns"]
    called = [turn for turn in turns if turn["result"]["meta"]["model_calls"]]
    # By the label, so that every system is timed on the same turns.
    to_rewrite = [
        turn
        for turn, example in zip(turns, examples, strict=True)
        if example.expected and example.expected.strip() != dict(example.request)[task.text_field].strip()
    ]
    seconds = sum(turn["seconds"] for turn in turns)
    figures = {
        "model": measured["model"],
        "skipped_turns": len(turns) - len(called),
        "turns_to_rewrite": len(to_rewrite),
        "median_ms": _ms(called, 50),
        "p95_ms": _ms(called, 95),
        "median_ms_to_rewrite": _ms(to_rewrite, 50),
        "total_seconds": round(seconds, 2),
        "turns_per_second": round(len(turns) / seconds, 2),
        "batched_turns_per_second": (batched := measured.get("batched_seconds")) and round(len(turns) / batched, 2),
        "calls_per_turn": _mean(turns, "model_calls"),
        "prompt_tokens": _mean(called, "prompt_tokens"),
        "completion_tokens": _mean(called, "completion_tokens"),
        "peak_mb": measured["peak_bytes"] and round(measured["peak_bytes"] / 1e6),
    }
    if step := measured.get("decoding"):
        own = [1 - turn["in_engine"] / turn["seconds"] for turn in to_rewrite if turn["in_engine"]]
        figures |= {
            "own_work_share": round(median(own), 3) if own else None,
            "weight_mb_per_step": round(step["weight_bytes"] / 1e6),
            "ms_per_step": round(step["step_seconds"] * 1000, 1),
            "share_of_memory_limit": round(step["weight_bytes"] / step["step_seconds"] / bandwidth, 2),
        }
    scores = metric_of(task).scores(examples, [turn["result"] for turn in turns])
    return figures | {name: score and round(score, 3) for name, score in scores.items()}


def _ms(turns: Sequence[Fields], percentile: int) -> float | None:
    return round(1000 * float(np.percentile([turn["seconds"] for turn in turns], percentile)), 1) if turns else None


def _mean(turns: Sequence[Fields], name: str) -> float:
    return round(fmean([turn["result"]["meta"][name] or 0 for turn in turns] or [0]), 2)


def _ratios(systems: Mapping[str, Fields]) -> dict[str, float]:
    def amounts(figures: Fields) -> dict[str, float | None]:
        return {
            "total time": figures["total_seconds"],
            "median time of turns to rewrite": figures["median_ms_to_rewrite"],
            "tokens": figures["prompt_tokens"] + figures["completion_tokens"],
        }

    return {
        f"{slower} / {ours}: {name}": round(amount / own, 2)
        for ours in ("fast", "general")
        for slower in systems
        if ours in systems and slower not in ("fast", ours)
        for name, amount in amounts(systems[slower]).items()
        if amount and (own := amounts(systems[ours])[name])
    }
