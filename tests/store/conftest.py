import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest


class PostgreSQL:
    """A server of the tests' own. It refuses to run as root."""

    def __init__(self, programs):
        self.programs, self.user = programs, "nobody" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="rewright-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run("initdb", "--auth=trust", "--username=tester", "--encoding=UTF8", "--no-locale", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://tester:s3cret@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, name, *arguments):
        line = [self.programs / name, "-D", self.folder / "data", *arguments]
        subprocess.run(line, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="session")
def postgresql(program):
    initdb = program("initdb", *map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")))
    running = PostgreSQL(Path(initdb).resolve().parent)
    running.start()
    yield running
    running.stop()
    shutil.rmtree(running.folder)


@pytest.fixture(params=["sqlite", "postgresql"])
def address(request, tmp_path, monkeypatch):
    """The store that Python and the command use, once for each database."""
    is_file = request.param == "sqlite"
    found = str(tmp_path / "store.db") if is_file else request.getfixturevalue("postgresql").new_database()
    monkeypatch.setenv("REWRIGHT_STORE", found)
    return found


@pytest.fixture
def rewright(served, address):
    from rewright import Rewright

    made = Rewright()
    yield made
    made.store.close()


@pytest.fixture
def store(rewright):
    return rewright.store
