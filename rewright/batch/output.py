"""A batch's results in a file, from which the same command goes on after any interruption.

The results are in the requests' order, and each begins with a key made from its request. So the file alone says how far
the work got, and that it is this batch's.
"""

import hashlib
import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from rewright.batch.tables import is_table, keys_in_table, write_table
from rewright.data.requests import Row
from rewright.data.text import DataError, json_line
from rewright.runtime.errors import SetupError
from rewright.runtime.tasks import Task

logger = logging.getLogger("rewright")

FORMAT_VERSION = 1
KEY = "request_key"
SECONDS_BETWEEN_SYNCS = 1.0


def key_of(task: str, row: Row) -> str:
    request = json.dumps([task, row.echo, row.fields], sort_keys=True, default=str)
    return f"{FORMAT_VERSION}-{hashlib.sha256(request.encode()).hexdigest()[:16]}"


class Output:
    """CSV and Parquet cannot be added to safely, so until the end their results gather as JSON Lines beside them."""

    def __init__(self, path: Path, task: Task) -> None:
        self._path, self._task = path, task
        self._lines = path.with_name(f"{path.name}.unfinished.jsonl") if is_table(path) else path
        self._file: BinaryIO | None = None
        self._synced = time.monotonic()
        self.has_errors = False

    @contextmanager
    def resumed(self, rows: Iterator[Row]) -> Iterator[Iterator[Row]]:
        """Give the rows that have no result yet, each of which must be added before the block ends."""
        if self._lines != self._path and os.path.lexists(self._path) and not self._lines.exists():
            self._check_finished_table(rows)
            yield iter(())
            return
        with self._opened() as self._file:
            yield self._remaining(self._file, rows)
            self._sync(self._file)
            if self._lines != self._path:
                write_table(self._path, self._records, self._task)
                self._lines.unlink()

    def add(self, row: Row, answer: dict[str, Any]) -> None:
        assert self._file
        line = f"{json_line({KEY: key_of(self._task.name, row)} | answer)}\n".encode(errors="backslashreplace")
        with self._naming_faults():
            while line:
                line = line[os.write(self._file.fileno(), line) :]
        if time.monotonic() > self._synced + SECONDS_BETWEEN_SYNCS:
            self._sync(self._file)

    def _remaining(self, file: BinaryIO, rows: Iterator[Row]) -> Iterator[Row]:
        file.seek(0)
        done = end = 0
        while line := file.readline():
            row = next(rows, None)
            opening = json_line({KEY: key_of(self._task.name, row)})[:-1].encode() if row else None
            if opening and line.startswith(opening) and (answer := _whole(line)):
                self.has_errors |= "error" in answer
                done, end = done + 1, end + len(line)
                continue
            # A kill leaves a line cut short, and a power cut may leave zeros in place of what follows.
            start = line.partition(b"\0")[0][: len(opening or b"")]
            is_torn = (b"\0" in line or not line.endswith(b"\n")) and (start or done)
            if not (row and opening and opening.startswith(start) and is_torn):
                raise self._foreign(self._lines, done + 1, row)
            file.truncate(end)
            rows = chain([row], rows)
            break
        if done:
            logger.warning("Going on after the %s results in %s.", f"{done:,}", self._lines)
        return rows

    def _check_finished_table(self, rows: Iterator[Row]) -> None:
        done = 0
        for key, is_error in keys_in_table(self._path, KEY):
            if (row := next(rows, None)) is None or key != key_of(self._task.name, row):
                raise self._foreign(self._path, done + 1, row)
            done, self.has_errors = done + 1, self.has_errors or is_error
        if next(rows, None):
            raise DataError(f"{self._path} is finished, with {done:,} results; name another file for more requests")
        logger.warning("%s already has all %s results.", self._path, f"{done:,}")

    def _foreign(self, path: Path, number: int, row: Row | None) -> DataError:
        fault = f"is not for the {self._task.name} request at line {row.line}" if row else "has no request"
        return DataError(f"{path} is not this batch's: its row {number} {fault}; name another file, or delete it")

    def _records(self) -> Iterator[dict[str, Any]]:
        with self._lines.open("rb") as file:
            yield from map(json.loads, file)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with self._naming_faults():
            self._lines.parent.mkdir(parents=True, exist_ok=True)
            if self._lines.exists() and not self._lines.is_file():
                raise DataError(f"--out must name a file, and {self._lines} is none")
            file = self._lines.open("a+b")
        with file:
            _lock(file, self._lines)
            yield file

    def _sync(self, file: BinaryIO) -> None:
        with self._naming_faults():
            os.fsync(file.fileno())
        self._synced = time.monotonic()

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SetupError(f"cannot write {self._lines}: {error.strerror}") from None


def _lock(file: BinaryIO, path: Path) -> None:
    """On the file itself, so that no kill leaves anything behind. Windows has no such lock."""
    if os.name == "posix":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError(f"another run is writing {path}") from None
        except OSError as error:
            logger.warning("%s cannot be locked against a second run: %s", path, error.strerror)


def _whole(line: bytes) -> dict[str, Any] | None:
    try:
        return dict(json.loads(line)) if line.endswith(b"\n") else None
    except ValueError:
        return None
