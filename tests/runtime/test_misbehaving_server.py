import asyncio
import socket

import pytest

from rewright import Rewright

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


def test_a_server_that_is_down(ask):
    with socket.socket() as bound_but_deaf:
        bound_but_deaf.bind(("127.0.0.1", 0))
        result = ask(api_base=f"http://127.0.0.1:{bound_but_deaf.getsockname()[1]}/v1")
    assert_fell_back(result, "could not be reached")


def test_a_server_that_never_answers(served, ask):
    served.behaviour = lambda exchange: served.closing.wait()
    assert_fell_back(ask(timeout=0.3), "timed out")


def test_a_server_that_drips_its_reply_for_ever(served, ask):
    def drip(exchange):
        exchange.reply(200, b"", **{"Content-Length": 10**6})
        while not served.closing.wait(0.02):
            exchange.wfile.write(b" ")

    served.behaviour = drip
    assert_fell_back(ask(timeout=0.3), "timed out")


@pytest.mark.parametrize(
    ("status", "body", "reason", "calls"),
    [
        (500, b'{"error": {"message": "out of memory"}}', "out of memory", 2),
        (429, b"{}", "rate-limited", 2),
        (404, b'{"error": {"message": "no such model"}}', "no such model", 1),
        (401, b'{"error": {"message": "bad key sk-secret"}}', "refused the key", 1),
    ],
)
def test_an_http_error(served, ask, status, body, reason, calls):
    served.behaviour = lambda exchange: exchange.reply(status, body)
    result = ask(api_key="sk-secret")
    assert_fell_back(result, reason)
    assert result.meta.model_calls == len(served.requests) == calls
    assert "sk-secret" not in result.model_dump_json()


@pytest.mark.parametrize("body", [b"", b"<html>proxy</html>", b"{}", b"[]", b'{"choices": []}', b"\xff\xfe"])
def test_a_reply_that_is_no_chat_completion(served, ask, body):
    served.behaviour = lambda exchange: exchange.reply(200, body)
    assert_fell_back(ask(), "the model")


def test_a_dropped_connection(served, ask):
    served.behaviour = lambda exchange: exchange.connection.shutdown(socket.SHUT_RDWR)
    assert_fell_back(ask(), "could not be reached")


def test_a_passing_fault_is_retried_once(served, ask):
    served.behaviour = lambda exchange: exchange.chat(RIGHT) if served.requests[1:] else exchange.reply(503, b"{}")
    result = ask()
    assert (result.rewritten, result.meta.model_calls) == (RIGHT, 2)


def test_a_retry_after_the_deadline_is_not_waited_for(served, ask):
    served.behaviour = lambda exchange: exchange.reply(429, b"{}", **{"Retry-After": 3600})
    assert_fell_back(ask(), "rate-limited")
    assert len(served.requests) == 1


@pytest.mark.parametrize("reply", ["", "  \n", None])
def test_an_empty_reply(served, ask, reply):
    served.says(reply)
    assert_fell_back(ask(), "empty")


def test_a_reply_that_was_cut_off(served, ask):
    served.says("Where did Jensen study", finish_reason="length")
    assert_fell_back(ask(), "cut off")


def test_a_chatty_reply_is_repaired(served, ask):
    served.says(f'Sure! Here is the standalone question:\n\n"{RIGHT}"\n\nLet me know if you need more.')
    result = ask()
    assert (result.rewritten, result.meta.status) == (RIGHT, "repaired")
    assert result.meta.reason


def test_an_answer_is_refused(served, ask):
    served.says("Jensen Huang studied at Oregon State University.")
    assert_fell_back(ask(), "answers")
