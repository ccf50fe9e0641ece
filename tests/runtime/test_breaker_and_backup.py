import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from scripted_server import WORKING, LocalServer, follow_up, resolving

from rewright import Rewright, SetupError
from rewright.runtime import breaker
from rewright.runtime.tasks import TASKS


def failing(status, message=b"broken"):
    return lambda exchange: exchange.reply(status, b'{"error": {"message": "%s"}}' % message, **{"Retry-After": "0.01"})


@pytest.fixture
def clock(monkeypatch):
    """The breaker's own, which moves only when a test moves it."""

    class Clock:
        now = 1_000.0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(breaker, "time", stopped := Clock())
    return stopped


@pytest.fixture
def backup(monkeypatch):
    with LocalServer() as running:
        monkeypatch.setenv("REWRIGHT_BACKUP_MODEL", "openai/second")
        monkeypatch.setenv("REWRIGHT_BACKUP_API_BASE", running.url)
        running.behaviour = resolving
        yield running


def ask(rewright, times=1):
    return [rewright.run("expand", follow_up("Postgres")).meta for _ in range(times)][-1]


def test_a_dead_model_is_not_asked_until_it_answers_a_trial(served, clock, client, rewright):
    served.behaviour = failing(500)
    assert ask(rewright, 5).model_calls == 2
    meta = rewright.plan("tea").meta
    assert (meta.status, meta.model_calls, len(served.requests)) == ("fallback", 0, 10)
    assert "was not asked" in meta.reason
    assert "HTTP 500" in meta.reason
    assert client.get("/v1/status").json()["tasks"]["expand"]["down"]
    assert rewright.expand("Why?").meta.status == "unchanged"
    for pause in (2, 4, 8, 16, 30, 30):
        clock.now += pause - 0.1
        assert ask(rewright).model_calls == 0
        clock.now += 0.2
        assert ask(rewright).model_calls == 2
    served.behaviour = resolving
    clock.now += 31
    assert (ask(rewright).status, ask(rewright).status) == ("ok", "ok")
    assert not client.get("/v1/status").json()["tasks"]["expand"]["down"]


def test_only_one_request_waits_on_the_trial(served, clock, rewright, eventually):
    served.behaviour = failing(401)
    ask(rewright, 5)
    free = threading.Event()
    served.behaviour = lambda exchange: (free.wait(), resolving(exchange))
    clock.now += 3
    with ThreadPoolExecutor() as pool:
        trial = pool.submit(ask, rewright)
        eventually(lambda: served.requests[5:])
        assert ask(rewright).model_calls == 0
        free.set()
        assert trial.result().status == "ok"


def test_a_model_that_hangs_opens_it_too(served, clock):
    served.behaviour = lambda exchange: served.closing.wait()
    assert "was not asked; last time, the model timed out" in ask(Rewright(timeout=0.1), 6).reason


@pytest.mark.parametrize("behaviour", [failing(400), lambda exchange: exchange.chat("")], ids=["refused", "useless"])
def test_one_users_bad_requests_shut_nobody_out(served, rewright, behaviour):
    served.behaviour = behaviour
    assert ask(rewright, 12).model_calls == 1


def test_it_can_be_switched_off_and_has_no_part_in_scoring(served, clock, rewright, monkeypatch):
    served.behaviour = failing(401)
    ask(rewright, 5)
    assert rewright.pipeline("expand").run_for_scoring(follow_up("Postgres"))["meta"]["model_calls"] == 1
    monkeypatch.setenv("REWRIGHT_BREAKER", "0")
    assert ask(Rewright(), 12).model_calls == 1
    monkeypatch.setenv("REWRIGHT_BREAKER", "off")
    with pytest.raises(SetupError, match="REWRIGHT_BREAKER"):
        Rewright()


@pytest.mark.parametrize("task", TASKS)
def test_the_backup_takes_over_and_never_sees_the_first_key(task, served, backup):
    request, reply = WORKING[task]
    served.behaviour = failing(401)
    backup.says(reply)
    rewright = Rewright(api_key="first-key")
    for meta in (rewright.run(task, request).meta, asyncio.run(rewright.arun(task, request)).meta):
        replies = len(backup.requests) // 2
        assert meta.status in ("ok", "repaired")
        assert (meta.model, meta.model_calls, meta.completion_tokens) == ("openai/second", 1 + replies, 9 * replies)
    assert "first-key" not in str(backup.requests[0].headers)


def test_a_model_that_hangs_leaves_the_backup_half_of_the_time(served, backup):
    served.behaviour = backup.behaviour = lambda exchange: served.closing.wait()
    both = "the model timed out after 1 s; and with the backup, the model timed out after 2 s"
    assert (ask(Rewright(timeout=2)).reason, len(backup.requests)) == (both, 1)


def test_a_bad_reply_goes_to_the_backup_unless_one_call_is_promised(served, backup):
    served.says("")
    assert (ask(Rewright()).status, Rewright().analyze("List the ordrs").meta.model_calls) == ("ok", 1)
    assert Rewright().pipeline("expand").run_for_scoring(follow_up("Postgres"))["meta"]["status"] == "fallback"


def test_a_backup_that_cannot_be_used_is_named(served, monkeypatch):
    with pytest.raises(SetupError, match="the backup model cannot be used: unknown model"):
        Rewright(backup_model="locall")
    with pytest.raises(SetupError, match="REWRIGHT_BACKUP_API_KEY"):
        Rewright(backup_model="openai/gpt-4o")
    with pytest.raises(SetupError, match="--backup-model"):
        Rewright(backup_api_base=served.url)
    assert "with the backup, the model could not be loaded" in ask(Rewright(backup_model="local")).reason
