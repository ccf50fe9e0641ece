"""From a path or a URL to an engine whose commits are durable and whose waits are short."""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from rewright.runtime.errors import SetupError

LOCK_WAIT_SECONDS = 4
IN_MEMORY = ":memory:"
_POSTGRESQL = {"connect_timeout": "2", "tcp_user_timeout": "10000", "client_encoding": "utf8"}
_USAGE = "the store (--store, REWRIGHT_STORE) must be a file's path, sqlite:///PATH or postgresql://USER@HOST/DATABASE"


def engine_for(address: str | Path) -> sa.Engine:
    """Nothing is opened yet."""
    try:
        url = sa.make_url(str(address)) if "://" in str(address) else sa.URL.create("sqlite", database=str(address))
    except (sa.exc.ArgumentError, ValueError):
        raise SetupError(_USAGE) from None
    if url.drivername in ("sqlite", "sqlite+pysqlite"):
        return _sqlite(url.database)
    if url.drivername not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise SetupError(_USAGE)
    url = url.set(drivername="postgresql+psycopg", query=_POSTGRESQL | dict(url.query))
    try:
        return sa.create_engine(url, pool_pre_ping=True, pool_timeout=LOCK_WAIT_SECONDS, hide_parameters=True)
    except ImportError:
        raise SetupError("a PostgreSQL store needs Rewright's `postgres` extra") from None


def _sqlite(name: str | None) -> sa.Engine:
    path = None if name in (None, "", IN_MEMORY) else Path(os.path.expanduser(name or "")).absolute()  # noqa: PTH111
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path or IN_MEMORY)),
        creator=lambda: _connect(path),
        poolclass=sa.QueuePool,
        pool_size=5 if path else 1,
        max_overflow=10 if path else 0,
        pool_timeout=LOCK_WAIT_SECONDS,
        hide_parameters=True,
    )

    # Python's driver would begin no transaction for a schema change, and take the write lock too late to wait for it.
    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        if connection.get_execution_options().get("writes"):
            connection.exec_driver_sql("BEGIN IMMEDIATE")

    return engine


def _connect(path: Path | None) -> Any:
    if path and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    elif path and path.is_file() and not (found := path.stat()).st_size and not found.st_mode & 0o022:
        with suppress(PermissionError):
            path.chmod(0o600)  # It was made by `touch`, and not for sharing.
    connection = sqlite3.connect(path or IN_MEMORY, LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        _use_a_write_ahead_log(connection)
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _use_a_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for this lock by itself, and two processes may open a new file together."""
    give_up = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.02)
