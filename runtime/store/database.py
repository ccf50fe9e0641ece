"""Reads and writes that end in time, whatever the database does."""

import logging
import threading
import time
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

from rewright.runtime.background import in_background
from rewright.runtime.errors import SetupError, StoreError
from rewright.runtime.forks import close_before_forks, holding_back_forks, per_process
from rewright.runtime.store import migrations
from rewright.runtime.store.engines import IN_MEMORY, LOCK_WAIT_SECONDS, engine_for

logger = logging.getLogger(__name__)

IN_A_REQUEST_SECONDS, WRITE_SECONDS, LONG_JOB_SECONDS = 2.0, 5.0, 60.0
REST_SECONDS = 5.0
"""After a timeout, calls fail at once for this long, so that a stuck database does not slow every turn."""
ERASING_PAUSE_SECONDS = 0.05
_LOCK_SPACE = 0x52575254
"""Keeps our advisory locks apart from those of other programs in the same PostgreSQL database."""

Value = TypeVar("Value")
Work = Callable[[sa.Connection], Value]


class Database:
    def __init__(self, address: str | Path) -> None:
        self._address, self._first_engine = address, engine_for(address)
        url = self._first_engine.url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.name = str(url.database) if self.is_sqlite else f"postgresql://{url.host or ''}/{url.database or ''}"
        self._is_migrated = False
        self._file: int | None = None
        self._resting_until = {"read": 0.0, "write": 0.0}
        if self.is_sqlite and self.name != IN_MEMORY:
            # SQLite notes in memory which locks its process has on a file. A child would inherit the note and not
            # the locks, so that even its own connections wrote to a log which the parent may delete.
            close_before_forks(self, lambda database: database._engine.dispose())
            weakref.finalize(self, self._engine.dispose)

    @per_process
    def _engine(self) -> sa.Engine:
        """SQLite's has no file open at a fork, so a child can go on with it."""
        return self._first_engine if self.is_sqlite else engine_for(self._address)

    @per_process
    def _one_writer(self) -> AbstractContextManager[object]:
        """SQLite's own wait is a sleep and another try, in which one writer among many can starve."""
        return threading.Lock() if self.is_sqlite else nullcontext()

    def open(self) -> None:
        """Connect and migrate now. An unusable file is a `SetupError`: unlike a server, it will not come back."""
        try:
            self._within(LONG_JOB_SECONDS if self.is_sqlite else WRITE_SECONDS, "read", lambda: None)
        except StoreError as error:
            if self.is_sqlite:
                raise SetupError(str(error)) from None
            raise

    def read(self, work: Work[Value], seconds: float = IN_A_REQUEST_SECONDS) -> Value:
        def connected() -> Value:
            with self._connection() as connection:
                return work(connection)

        return self._within(seconds, "read", connected)

    def write(self, user_id: str | None, work: Work[Value], seconds: float = WRITE_SECONDS) -> Value:
        """In one transaction, and one at a time for each user. It returns once the database has it on disk."""

        def committed() -> Value:
            with self._transaction(user_id or "") as connection:
                return work(connection)

        return self._within(seconds, "write", committed)

    def erase_deleted(self) -> None:
        """Deleted text stays in SQLite's log, and can stay in its file, until the log is emptied."""
        give_up = time.monotonic() + WRITE_SECONDS
        while self.is_sqlite and not self.read(_empty_the_log, LONG_JOB_SECONDS):
            if time.monotonic() > give_up:
                raise StoreError(
                    f"the rows are deleted, but their text is still in the files of {self.name}, because another "
                    "program is in the middle of reading them; delete again once it has finished"
                )
            time.sleep(ERASING_PAUSE_SECONDS)

    def close(self) -> None:
        with self._in_use():
            self._engine.dispose()

    def _in_use(self) -> AbstractContextManager[None]:
        return holding_back_forks() if self.is_sqlite else nullcontext()

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        with self._in_use(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def _transaction(self, lock: str) -> Iterator[sa.Connection]:
        with self._one_writer, self._connection() as connection, connection.execution_options(writes=True).begin():
            if not self.is_sqlite:
                keys = (sa.cast(key, sa.Integer) for key in (_LOCK_SPACE, zlib.crc32(lock.encode()) >> 1))
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(*keys)))
            yield connection

    def _migrate(self) -> None:
        with self._connection() as connection:
            is_current = migrations.is_current(connection)
        if not is_current:
            with self._transaction("") as connection:
                migrations.migrate(connection)
        self._is_migrated, self._file = True, self._file_number()

    def _file_number(self) -> int | None:
        return Path(self.name).stat().st_ino if self.is_sqlite and Path(self.name).exists() else None

    def _within(self, seconds: float, kind: str, work: Callable[[], Value]) -> Value:
        def migrated_first() -> Value:
            # An open connection would go on writing to a file that was moved or deleted.
            if self._is_migrated and self._file != self._file_number():
                logger.warning("The store %s was removed or replaced, and is opened anew.", self.name)
                self._is_migrated = False
                self.close()
            if not self._is_migrated:
                self._migrate()
            return work()

        if time.monotonic() < self._resting_until[kind]:
            raise StoreError(f"the store {self.name} did not answer a moment ago")
        try:
            return in_background(migrated_first).result(seconds)
        except TimeoutError:
            self._resting_until |= dict.fromkeys({kind, "write"}, time.monotonic() + REST_SECONDS)
            raise StoreError(f"the store {self.name} did not answer in {seconds:g} s") from None
        except (sa.exc.SQLAlchemyError, OSError) as error:
            # Further lines may quote a user's text.
            cause = str(getattr(error, "orig", error)).partition("\n")[0][:300]
            raise StoreError(f"the store {self.name} cannot be used: {cause}") from None


def _empty_the_log(connection: sa.Connection) -> bool:
    """Whether it could. It waits only a moment for readers, since nobody can write meanwhile."""
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {ERASING_PAUSE_SECONDS * 1000:.0f}")
    try:
        is_blocked, *_ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")
    return not is_blocked
