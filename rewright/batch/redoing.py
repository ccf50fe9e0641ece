"""The rows of a batch that got no reply, and their new results.

Those gather in a file of their own, in the order of the failures, until the output is written anew in one step.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from rewright.batch.lines import KEY, whole
from rewright.batch.tally import Answer
from rewright.data.requests import Row
from rewright.runtime.failures import failure_of

_OPENING = f'{{"{KEY}"'.encode()


class Redoing:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path, self._stack = path, stack
        self._earlier = stack.enter_context(path.open("rb")) if path.exists() else None
        self.is_anothers = bool(self._earlier and not _OPENING.startswith(self._earlier.peek()[: len(_OPENING)]))
        self.bytes_kept = self.waiting = 0

    @cached_property
    def _rows(self) -> IO[str]:
        """They may be millions, and stdin cannot be read twice."""
        return self._stack.enter_context(TemporaryFile("w+"))

    @property
    def has_work(self) -> bool:
        return bool(self.waiting or self.bytes_kept)

    def note(self, row: Row, key: str) -> Answer | None:
        """Take the next failure. Return its new result if an interrupted run got one, and else it waits."""
        line = self._earlier.readline() if self._earlier and not self.waiting else b""
        if (answer := whole(line)) and answer.get(KEY) == key and failure_of(answer) != "provider":
            self.bytes_kept += len(line)
            return answer
        print(json.dumps(row, default=str), file=self._rows)
        self.waiting += 1
        return None

    def rows(self) -> Iterator[Row]:
        if not self.waiting:
            return iter(())
        self._rows.seek(0)
        return (Row(*json.loads(line)) for line in self._rows)

    def merged(self, answers: Iterator[Answer]) -> Iterator[Answer]:
        """Failures beyond the new results are this run's own."""
        if not self.has_work:
            yield from answers
            return
        with self.path.open("rb") as file:
            yield from ((whole(file.readline()) or answer) if failure_of(answer) else answer for answer in answers)
