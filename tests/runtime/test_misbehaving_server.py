import asyncio

import pytest
from faults import CALLERS, FAULTS, trial

from rewright import Rewright
from rewright.runtime.tasks import TASKS

QUESTION = "Where did he study?"
RIGHT = "Where did Jensen Huang study?"


@pytest.fixture(params=["sync", "async"])
def ask(request, served, history):
    def run(**options):
        rewright = Rewright(**options)
        if request.param == "sync":
            return rewright.expand(QUESTION, history)
        return asyncio.run(rewright.aexpand(QUESTION, history))

    return run


def assert_fell_back(result, reason):
    assert (result.rewritten, result.meta.status) == (QUESTION, "fallback")
    assert reason in result.meta.reason


def test_a_good_reply_is_ok_and_metered(served, ask):
    served.says(RIGHT)
    result = ask()
    assert (result.original, result.rewritten) == (QUESTION, RIGHT)
    meta = result.meta
    assert (meta.status, meta.reason, meta.model) == ("ok", None, "openai/scripted")
    assert (meta.model_calls, meta.prompt_tokens, meta.completion_tokens) == (1, 70, 9)
    assert [request.path for request in served.requests] == ["/v1/chat/completions"]


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("fault", FAULTS)
def test_every_task_survives(fault, caller):
    assert [problem for task in TASKS for problem in trial(task, fault, caller).problems] == []


def test_a_passing_fault_is_retried_once(served, ask):
    served.behaviour = lambda exchange: exchange.chat(RIGHT) if served.requests[1:] else exchange.reply(503, b"{}")
    result = ask()
    assert (result.rewritten, result.meta.model_calls) == (RIGHT, 2)


def test_a_retry_after_the_deadline_is_not_waited_for(served, ask):
    served.behaviour = lambda exchange: exchange.reply(429, b"{}", **{"Retry-After": 3600})
    assert_fell_back(ask(), "rate-limited")
    assert len(served.requests) == 1


def test_a_chatty_reply_is_repaired(served, ask):
    served.says(f'Sure! Here is the standalone question:\n\n"{RIGHT}"\n\nLet me know if you need more.')
    result = ask()
    assert (result.rewritten, result.meta.status) == (RIGHT, "repaired")
    assert result.meta.reason


def test_an_answer_is_refused(served, ask):
    served.says("Jensen Huang studied at Oregon State University.")
    assert_fell_back(ask(), "answers")
