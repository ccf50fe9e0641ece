"""A batch on Ray Data. The command reads and writes the files, so no worker needs to see them."""

import json
import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any

from rewright.api import Rewright
from rewright.batch.answers import Job, answers
from rewright.cluster.workers import WorkerSettings
from rewright.data.requests import Row
from rewright.runtime.errors import SetupError

ROUNDS_PER_PART, LEAST_ROWS_PER_PART = 4, 8
"""A part is what a worker takes at a time, and what is done again if it dies."""
PARTS_PER_WINDOW, BYTES_PER_WINDOW = 2_000, 64 * 2**20
"""A window is what the cluster holds at a time, which bounds the memory. Its workers start anew for each."""


class Worker:
    def __init__(self, settings: WorkerSettings, job: Job) -> None:
        self._settings, self._job = settings, job
        self._rewright: Rewright | None = None

    def __call__(self, part: dict[str, str]) -> dict[str, str]:
        """A fault of set-up is handed back after the rows before it. Raised, it would come as Ray's traceback."""
        done: list[dict[str, Any]] = []
        fault = ""
        try:
            if self._rewright is None:
                self._rewright = self._settings.rewright()
                self._rewright.pipeline(self._job.task).warm_up(with_standby=False)
            rows = [Row(*row) for row in json.loads(part["rows"])]
            done.extend(answer for _, answer in answers(self._rewright, self._job, rows))
        except SetupError as error:
            fault = str(error)
        return {"rows": part["rows"], "answers": json.dumps(done), "fault": fault}


def answers_on_ray(
    settings: WorkerSettings, workers: int | None, job: Job, rows: Iterator[Row]
) -> Iterator[tuple[Row, dict[str, Any]]]:
    """Each row with its result, in order. Ray gives the part of a worker that dies to the next."""
    import ray
    from ray.exceptions import RayError

    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    while window := _window(rows, max(ROUNDS_PER_PART * job.at_once, LEAST_ROWS_PER_PART)):
        wanted = min(settings.copies(workers, "workers"), len(window))
        parts = ray.data.from_items(window, override_num_blocks=len(window)).map(
            Worker,
            fn_constructor_args=(settings, job),
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=wanted, max_size=wanted),
            num_cpus=settings.cores,
        )
        del window
        try:
            for batch in parts.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for part in batch.to_pylist():
                    yield from zip(
                        (Row(*row) for row in json.loads(part["rows"])), json.loads(part["answers"]), strict=False
                    )
                    if part["fault"]:
                        raise SetupError(f"on a worker: {part['fault']}")
        except RayError as error:
            raise SetupError(f"the Ray cluster failed: {str(error).strip()[-500:]}") from None


def _window(rows: Iterator[Row], rows_per_part: int) -> list[dict[str, str]]:
    parts: list[dict[str, str]] = []
    size = 0
    while len(parts) < PARTS_PER_WINDOW and size < BYTES_PER_WINDOW and (part := list(islice(rows, rows_per_part))):
        parts.append({"rows": json.dumps(part, default=str)})
        size += len(parts[-1]["rows"])
    return parts
