"""What the service does beside its requests: it loads its models, and follows changes to its artifacts."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence
from pathlib import Path

from rewright.api import Rewright
from rewright.runtime.background import in_thread
from rewright.runtime.errors import SetupError, StoreError
from rewright.runtime.tasks import TASKS
from rewright.service.metrics import Metrics

logger = logging.getLogger(__name__)

LOADED_BY_DEFAULT = ("expand", "search")
"""The others would download the general model, which many services never use."""
WATCH_SECONDS = 1.0


def tasks_to_load(rewright: Rewright, chosen: Sequence[str] | None) -> Sequence[str]:
    covered = [name for name in LOADED_BY_DEFAULT if rewright.pipeline(name).model.covers(name)]
    return covered if chosen is None else chosen


class Upkeep:
    def __init__(self, rewright: Rewright, load: Sequence[str] | None, metrics: Metrics) -> None:
        self._rewright, self._metrics = rewright, metrics
        self._to_load = tasks_to_load(rewright, load)
        self._seen = self._artifact_files()
        self.is_ready = False
        self.fault: Exception | None = None
        """Why the service will never be ready."""
        self.reload_fault: str | None = None

    async def run(self) -> None:
        try:
            await in_thread(self._start)
        except Exception as error:
            self.fault = error
            logger.error("The service cannot start: %s", error, exc_info=not isinstance(error, SetupError))
            return
        self.is_ready = True
        logger.info("Ready.")
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            if self._artifact_files() != self._seen:
                await self.reload_quietly()

    async def reload(self) -> list[str]:
        self._seen = self._artifact_files()
        try:
            changed = await in_thread(self._rewright.reload)
        except Exception as error:  # Whatever it is, the watch goes on.
            logger.error("The artifacts stay as they were: %s", error)
            self._metrics.reloads.labels("refused").inc()
            self.reload_fault = str(error)
            raise SetupError(str(error)) from None
        logger.info("Artifacts reloaded. Changed: %s.", ", ".join(changed) or "none")
        self._metrics.reloads.labels("done").inc()
        self.reload_fault = None
        return changed

    async def reload_quietly(self) -> None:
        with contextlib.suppress(SetupError):
            await self.reload()

    def _start(self) -> None:
        if self._rewright.memory.was_chosen:
            try:
                self._rewright.store.database.open()
            except StoreError as error:
                logger.warning("Requests go without stored history until it is back: %s", error)
        if self._to_load:
            self._rewright.load(*self._to_load)

    def _artifact_files(self) -> list[tuple[int, ...] | None]:
        source = Path(self._rewright.artifact_source or "").expanduser()
        paths = [source, *(source / f"{name}.json" for name in TASKS)] if self._rewright.artifact_source else []
        return list(map(_state_of, paths))


def _state_of(path: Path) -> tuple[int, ...] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns) if path.is_file() else ()
