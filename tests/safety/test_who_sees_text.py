import contextlib
import logging
import sqlite3
import subprocess

import pytest
from fastapi.testclient import TestClient
from scripted_server import WORKING, follow_up, resolving

from rewright import Rewright, StoreError, ValidationError
from rewright.runtime.store import database
from rewright.runtime.tasks import TASKS
from rewright.service import create_app

ANA = {"user_id": "ana", "session_id": "s"}


def quoting(status):
    return lambda exchange: exchange.refuse(status, f"cannot process {exchange.prompt}")


def test_the_breaker_tells_nobody_what_another_caller_wrote(served, caplog):
    served.behaviour, rewright = quoting(500), Rewright(keep="pairs")
    for logger in (None, "rewright"):
        caplog.set_level(logging.INFO, logger)
    own = [rewright.run("expand", follow_up("Zanzibar")).meta.reason for _ in range(5)]
    others = rewright.run("expand", follow_up("Postgres") | ANA).meta.reason
    assert "Zanzibar" in own[-1]
    assert others == "the model is down, and was not asked; last time, the model failed (HTTP 500)"
    assert "HTTP 500" in caplog.text
    assert "Zanzibar" not in caplog.text + str(rewright.store.results(**ANA))


@pytest.mark.parametrize("task", TASKS)
def test_a_log_above_debug_has_the_reason_and_no_word_of_a_user_or_a_model(task, served, caplog):
    request, right = WORKING[task]
    rewright = Rewright(cache=False, backup_model="openai/second", backup_api_base=served.url)
    for logger in (None, "rewright"):
        caplog.set_level(logging.INFO, logger)
    wrong = [right.replace(word, "O'Zanzibar") for word in ("Postgres", "Billing", "orders", "free", "heat pump cost")]
    for behaviour in [quoting(400), *(lambda exchange, text=text: exchange.chat(text) for text in wrong)]:
        served.behaviour = behaviour
        rewright.run(task, request)
    assert "refused the request" in caplog.text
    assert [word for word in ("zanzibar", "postgres", "billing", "ordrs", "pump") if word in caplog.text.lower()] == []


def test_an_unforeseen_error_is_logged_without_its_message(client, rewright, caplog, monkeypatch):
    monkeypatch.setattr(rewright, "arun", lambda task, fields: {}[fields["question"]])
    assert client.post("/v1/expand", json={"question": "Zanzibar"}).status_code == 500
    assert "KeyError" in caplog.text
    assert "Zanzibar" not in caplog.text


@pytest.mark.parametrize(
    ("address", "host", "options", "status"),
    [
        ("127.0.0.1", "localhost", {}, 200),
        ("127.0.0.1", "rebound.example", {}, 403),
        ("192.0.2.1", "localhost", {}, 403),
        ("192.0.2.1", "api.example", {"loopback_only": False}, 200),
        ("192.0.2.1", "api.example", {"token": "s3cret"}, 200),
    ],
)
def test_without_a_token_an_application_serves_only_this_machine(address, host, options, status, rewright):
    client = TestClient(create_app(rewright, **options), base_url=f"http://{address}")  # It opens no socket.
    headers = {"Host": host, "Authorization": "Bearer s3cret"}
    assert client.get("/v1/history", params=ANA, headers=headers).status_code == status


def on_disk(folder):
    """By another process, since closing a file drops this one's locks on it."""
    return subprocess.run(["cat", *folder.glob("history.db*")], capture_output=True, check=True).stdout


def test_delete_succeeds_only_once_the_text_is_off_the_disk(rewright, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "WRITE_SECONDS", 0.2)
    rewright.store.append("ana", "s", result_summary="Zanzibar")
    with contextlib.closing(sqlite3.connect(tmp_path / "history.db", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM rewright_turns").fetchone()
        with pytest.raises(StoreError, match="delete again"):
            rewright.store.delete("ana")
        assert b"Zanzibar" in on_disk(tmp_path)
        reader.execute("COMMIT")
        rewright.store.delete("ana")
        assert b"Zanzibar" not in on_disk(tmp_path)


def test_what_was_kept_with_no_ids_can_be_deleted(served, tmp_path):
    served.behaviour, rewright = resolving, Rewright(keep="pairs")
    first, _, anas = (
        rewright.run("expand", follow_up(subject) | ids).meta.result_id
        for subject, ids in (("Zanzibar", {}), ("Timbuktu", {}), ("Postgres", ANA))
    )
    rewright.correct(result_id=first, corrected="Is Zanzibar cheap?")
    for wrong in ({}, {"session_id": "s"}, {"user_id": "ana", "without_ids": True}):
        with pytest.raises(ValidationError, match="user_id"):
            rewright.store.delete(**wrong)
    assert rewright.store.delete(result_id=anas).results == 0
    assert dict(rewright.store.delete(result_id=first)) == {
        "turns": 0,
        "results": 1,
        "corrections": 1,
        "clarifications": 0,
    }
    assert [word in on_disk(tmp_path) for word in (b"Zanzibar", b"Timbuktu")] == [False, True]
    client = TestClient(create_app(rewright), base_url="http://localhost")
    assert client.delete("/v1/history?without_ids=true").json()["results"] == 1
    assert [word in on_disk(tmp_path) for word in (b"Timbuktu", b"Postgres")] == [False, True]
    assert rewright.store.delete("ana", result_id=anas).results == 1
