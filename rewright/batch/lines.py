"""A file of results that is only ever added to, one JSON line at a time."""

import hashlib
import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from rewright.data.formats.text import DataError, json_line
from rewright.data.requests import Row
from rewright.runtime.errors import SetupError
from rewright.runtime.files import Sources, prepare

logger = logging.getLogger("rewright")

FORMAT_VERSION = 1
KEY = "request_key"
SECONDS_BETWEEN_SYNCS = 1.0


def key_of(task: str, row: Row) -> str:
    request = json.dumps([task, row.echo, row.fields], sort_keys=True, default=str)
    return f"{FORMAT_VERSION}-{hashlib.sha256(request.encode()).hexdigest()[:16]}"


def whole(line: bytes) -> dict[str, Any] | None:
    try:
        return dict(json.loads(line)) if line.endswith(b"\n") else None
    except (TypeError, ValueError):
        return None


class Lines:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path, self.file = path, file
        self._synced = time.monotonic()

    def add(self, record: dict[str, Any]) -> None:
        line = f"{json_line(record)}\n".encode(errors="backslashreplace")
        with naming_faults(self.path):
            while line:
                line = line[os.write(self.file.fileno(), line) :]
        if time.monotonic() > self._synced + SECONDS_BETWEEN_SYNCS:
            self.sync()

    def sync(self) -> None:
        with naming_faults(self.path):
            os.fsync(self.file.fileno())
        self._synced = time.monotonic()

    def records(self) -> Iterator[dict[str, Any]]:
        with self.path.open("rb") as file:
            yield from map(json.loads, file)


@contextmanager
def opened(path: Path, sources: Sources, mode: str = "a+b") -> Iterator[Lines]:
    """Locked against a second run. One that exists is not changed, since it may prove to be another's."""
    with naming_faults(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            raise DataError(f"--out must name a file, and {path} is none")
        if not path.exists():
            prepare(path.resolve(), sources)
        file: Any = path.open(mode)
    with file:
        _lock(file, path)
        yield Lines(path, file)


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}") from None


def _lock(file: BinaryIO, path: Path) -> None:
    """On the file itself, so that no kill leaves anything behind. Windows has no such lock."""
    if os.name != "posix":
        return
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        is_ours = os.path.samestat(os.fstat(file.fileno()), path.stat())  # A run that ends replaces or removes it.
    except (BlockingIOError, FileNotFoundError):
        is_ours = False
    except OSError as error:
        logger.warning("%s cannot be locked against a second run: %s", path, error.strerror)
        return
    if not is_ours:
        raise SetupError(f"another run is writing {path}")
