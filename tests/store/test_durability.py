import contextlib
import itertools
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from rewright import Rewright, SetupError, StoreError
from rewright.runtime.store import migrations, schema

ANA = {"user_id": "ana", "session_id": "s"}


def test_every_acknowledged_turn_survives_a_kill(address, served, serve, eventually):
    service, acknowledged, numbers = serve(), [], itertools.count()
    url = f"{service.url}/v1/history"

    def append_until_it_dies():
        with contextlib.suppress(requests.RequestException):
            for number in numbers:
                if requests.post(url, json=ANA | {"result_summary": str(number)}, timeout=60).ok:
                    acknowledged.append(str(number))

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(append_until_it_dies) for _ in range(4)]
        try:
            eventually(lambda: len(acknowledged) >= 60)
        finally:
            service.kill()
    assert [writer.result() for writer in writers] == [None] * 4
    stored = [turn["content"] for turn in serve().get("/v1/history", params=ANA | {"limit": 1000}).json()["turns"]]
    assert set(acknowledged) <= set(stored)
    assert len(stored) == len(set(stored))


def test_rewriting_goes_on_while_the_store_is_down_and_uses_it_again_after(postgresql, served, serve, history):
    address = postgresql.new_database()
    Rewright(store=address).store.append("ana", "s", history)
    served.says("Named: none\nKeywords: hospital funding\nAbout persona: no\nContext: none")
    asked = ANA | {"question": "How are hospitals funded?"}
    before = serve("--store", address, "--keep", "pairs")
    postgresql.stop()
    try:
        started_without_it = serve("--store", address)
        for service in (before, started_without_it):
            result = service.post("/v1/search", asked).json()
            assert (result["query"], result["meta"]["history"]) == ("hospital funding", "unavailable")
            assert "store is unavailable" in result["meta"]["reason"]
            assert result["meta"]["result_id"] is None
            assert service.post("/v1/history", ANA | {"turns": history}).status_code == 503
            assert service.get("/v1/status").json()["store"] == "unavailable"
            assert "s3cret" not in service.log
    finally:
        postgresql.start()
    for service in (before, started_without_it):
        assert service.post("/v1/search", asked).json()["meta"]["history"] == "stored"
        assert "Nvidia" in served.last_prompt()


def test_a_store_that_never_answers_is_waited_for_once(served, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"postgresql://tester@127.0.0.1:{silent.getsockname()[1]}/any?connect_timeout=60"
        rewright = Rewright(store=address)
        results = [rewright.expand("Where did he study?", **ANA) for _ in range(2)]
        with pytest.raises(StoreError):
            rewright.store.append("ana", "s", result_summary="42 rows")
    assert {(one.rewritten, one.meta.history) for one in results} == {("Where did he study?", "unavailable")}
    assert ["a moment ago" in message for message in caplog.messages] == [False, True]


def test_a_locked_file_is_still_read_and_is_waited_for_once(served, history, tmp_path, caplog):
    rewright = Rewright(keep="pairs")
    rewright.store.append("ana", "s", history)
    with contextlib.closing(sqlite3.connect(tmp_path / "history.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        metas = [rewright.expand("Where did he study?", **ANA).meta for _ in range(2)]
    assert {(meta.history, meta.result_id) for meta in metas} == {("stored", None)}
    assert "a moment ago" in caplog.messages[-1]


def test_no_turn_is_written_to_a_file_that_was_deleted(tmp_path):
    store = Rewright().store
    store.append("ana", "s", result_summary="before")
    for file in tmp_path.glob("history.db*"):
        file.unlink()
    store.append("ana", "s", result_summary="after")
    assert [turn.content for turn in Rewright().store.history("ana", "s")] == ["after"]


def test_many_may_migrate_a_new_database_together_and_it_has_the_tables_that_we_read(address):
    stores, ready = [Rewright().store for _ in range(6)], threading.Barrier(6)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda store: (ready.wait(), store.append("ana", "s", result_summary="1 row")), stores))
    assert len(stores[0].history("ana", "s")) == 6
    assert (
        stores[0].database.read(lambda at: compare_metadata(MigrationContext.configure(at), schema.metadata), 60) == []
    )


def test_a_later_step_keeps_the_turns_and_a_failed_one_changes_nothing(address, history, monkeypatch):
    def add_a_column(operations):
        operations.add_column("rewright_turns", sa.Column("mood", sa.Text))

    def fail(operations):
        operations.execute("SELECT * FROM nowhere")

    stored, released = Rewright().store.append("ana", "s", history), migrations.STEPS
    monkeypatch.setattr(migrations, "STEPS", [*released, add_a_column, fail])
    with pytest.raises(StoreError, match="nowhere"):
        Rewright().store.history("ana", "s")
    monkeypatch.setattr(migrations, "STEPS", [*released, add_a_column])
    assert Rewright().store.history("ana", "s") == stored
    monkeypatch.setattr(migrations, "STEPS", released)
    with pytest.raises(SetupError, match=f"version {len(released) + 1}, and this release reads {len(released)}"):
        Rewright().store.history("ana", "s")


def test_a_store_that_can_never_work_is_an_error_at_start(served, command, tmp_path):
    (tmp_path / "notes.txt").write_text("This is no database. " * 50)
    done = command("serve", "--port", 0, "--store", "notes.txt")
    assert (done.returncode, "not a database" in done.stderr) == (1, True)
    assert (tmp_path / "notes.txt").read_text() == "This is no database. " * 50
    for address in ("mysql://ana:s3cret@host/db", "postgresql://ana:s3cret@host:port/db"):
        with pytest.raises(SetupError, match="REWRIGHT_STORE") as error:
            Rewright(store=address)
        assert "s3cret" not in str(error.value)
    with pytest.raises(SetupError, match="pairs, reasoning"):
        Rewright(keep="everything")
