"""A batch's results in a file, from which the same command goes on after any interruption.

The results are in the requests' order, and each begins with a key made from its request. So the file alone says how far
the work got, and that it is this batch's.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, zip_longest
from pathlib import Path

from rewright.batch.lines import KEY, Lines, key_of, naming_faults, opened, whole
from rewright.batch.redoing import Redoing
from rewright.batch.tables import columns_of, is_table, records_in_table, write_table
from rewright.batch.tally import Answer, Tally
from rewright.data.formats.text import DataError, json_line
from rewright.data.requests import Row
from rewright.runtime.errors import SetupError
from rewright.runtime.failures import failure_of
from rewright.runtime.files import PRIVATE, Sources, restrict, write_whole
from rewright.runtime.tasks import Task

logger = logging.getLogger("rewright")


class Output:
    """CSV and Parquet cannot be added to safely, so until the end their results gather as JSON Lines beside them."""

    _results: Lines
    _redone: Lines
    _redoing: Redoing

    def __init__(self, path: Path, task: Task, sources: Sources, tally: Tally) -> None:
        self._path, self._task, self._sources, self._tally = path, task, sources, tally
        self._unfinished = path.with_name(f"{path.name}.unfinished.jsonl")
        self._is_a_finished_table = is_table(path) and os.path.lexists(path)
        self._has_read_the_store = self._is_redoing = False

    @contextmanager
    def resumed(self, rows: Iterator[Row]) -> Iterator[Iterator[Row]]:
        """Give the rows that have no result yet, each of which must be added before the block ends."""
        with ExitStack() as stack:
            if self._is_a_finished_table:
                self._results = stack.enter_context(opened(self._path, self._sources, "rb"))
            else:
                lines = self._unfinished if is_table(self._path) else self._path
                self._results = stack.enter_context(opened(lines, self._sources))
            with naming_faults(redone := self._path.with_name(f"{self._path.name}.redone.jsonl")):
                self._redoing = Redoing(redone, stack)
                remaining = self._beyond_the_table(rows) if self._is_a_finished_table else self._beyond_the_lines(rows)
                if self._redoing.has_work:
                    if self._redoing.is_anothers:
                        raise DataError(f"{redone} is not this batch's, which needs that name; move it away")
                    self._redone = stack.enter_context(opened(redone, PRIVATE))
                    self._redone.file.truncate(self._redoing.bytes_kept)
                restrict(self._results.path, self._sources)
            try:
                yield remaining
            except SetupError:
                if self._is_redoing:  # Every row has a result, so the new ones need not wait for the others.
                    self._finish()
                raise
            self._finish()

    def rows_to_redo(self) -> Iterator[Row]:
        """Those that got no reply in an earlier run. They come last, so that they cannot hold up the others."""
        self._is_redoing = True
        if self._redoing.waiting:
            logger.warning("Asking again for %s row(s) that got no reply.", f"{self._redoing.waiting:,}")
        return self._redoing.rows()

    def add(self, row: Row, answer: Answer) -> None:
        if (answer.get("meta") or {}).get("history") == "stored" and not self._has_read_the_store:
            self._has_read_the_store = True
            with naming_faults(self._results.path):
                restrict(self._results.path, PRIVATE)
        (self._redone if self._is_redoing else self._results).add({KEY: key_of(self._task.name, row)} | answer)

    def _finish(self) -> None:
        sources = [*self._sources, self._results.path]
        if not self._is_a_finished_table:
            self._results.sync()
        if not is_table(self._path) and self._redoing.has_work:
            write_whole(self._path, (f"{json_line(record)}\n" for record in self._records()), sources)
        elif is_table(self._path) and (self._redoing.has_work or not self._is_a_finished_table):
            if os.path.lexists(self._path) and not self._is_a_finished_table:
                raise SetupError(f"{self._path} was made while the batch ran; move it away, and run the command again")
            write_table(self._path, self._records, self._task, sources)
        with naming_faults(self._path):
            if not self._redoing.is_anothers:
                self._redoing.path.unlink(missing_ok=True)
            if is_table(self._path) and (not self._is_a_finished_table or self._was_left_by_a_kill()):
                self._unfinished.unlink()

    def _was_left_by_a_kill(self) -> bool:
        """Whether the unfinished file has just the rows of the finished table."""
        if not self._unfinished.is_file():
            return False
        with self._unfinished.open("rb") as file:
            pairs = zip_longest(map(whole, file), records_in_table(self._path, KEY))
            return all(left and finished and left.get(KEY) == finished[KEY] for left, finished in pairs)

    def _records(self) -> Iterator[Answer]:
        earlier = records_in_table(self._path, KEY) if self._is_a_finished_table else self._results.records()
        return self._redoing.merged(earlier)

    def _take_earlier(self, row: Row, answer: Answer) -> None:
        redone = self._redoing.note(row, answer[KEY]) if failure_of(answer) else None
        self._tally.add_earlier(redone or answer)

    def _beyond_the_lines(self, rows: Iterator[Row]) -> Iterator[Row]:
        file, done, end = self._results.file, 0, 0
        file.seek(0)
        while line := file.readline():
            row = next(rows, None)
            opening = json_line({KEY: key_of(self._task.name, row)})[:-1].encode() if row else None
            if row and opening and line.startswith(opening) and (answer := whole(line)):
                self._take_earlier(row, answer)
                done, end = done + 1, end + len(line)
                continue
            # A kill leaves a line cut short, and a power cut may leave zeros in place of what follows.
            start = line.partition(b"\0")[0][: len(opening or b"")]
            is_torn = (b"\0" in line or not line.endswith(b"\n")) and (start or done)
            if not (row and opening and opening.startswith(start) and is_torn):
                raise self._foreign(done + 1, row)
            file.truncate(end)
            rows = chain([row], rows)
            break
        if done:
            logger.warning("Going on after the %s results in %s.", f"{done:,}", self._results.path)
        return rows

    def _beyond_the_table(self, rows: Iterator[Row]) -> Iterator[Row]:
        done, columns = 0, set[str]()
        for answer in records_in_table(self._path, KEY):
            if (row := next(rows, None)) is None or answer.get(KEY) != key_of(self._task.name, row):
                raise self._foreign(done + 1, row)
            self._take_earlier(row, answer)
            done, columns = done + 1, columns | answer.keys()
        if next(rows, None):
            raise DataError(f"{self._path} is finished, with {done:,} results; name another file for more requests")
        if self._redoing.has_work and (added := columns - columns_of(self._task).keys()):
            raise DataError(f"{self._path} has gained the column {min(added)!r}, which redoing its rows would lose")
        logger.warning("%s already has all %s results.", self._path, f"{done:,}")
        return iter(())

    def _foreign(self, number: int, row: Row | None) -> DataError:
        fault = f"is not for the {self._task.name} request at line {row.line}" if row else "has no request"
        return DataError(
            f"{self._results.path} is not this batch's: its row {number} {fault}; name another file, or delete it"
        )
