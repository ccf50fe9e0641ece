"""The ways of today's providers, as their APIs word them."""

import asyncio

import dspy
import pytest
from scripted_server import WORKING, follow_up, resolving

from rewright import Rewright

REDIS, RIGHT = follow_up("Redis"), "Is Redis free?"
DIALECTS = {
    "openai/any": lambda text, end: {"choices": [{"message": {"content": text}, "finish_reason": end or "stop"}]},
    "anthropic/any": lambda text, end: {"content": [{"type": "text", "text": text}], "stop_reason": end or "end_turn"},
    "gemini/any": lambda text, end: {
        "candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": end or "STOP"}]
    },
}


@pytest.fixture(params=["sync", "async"])
def ask(request):
    def run(rewright, task="expand", fields=REDIS):
        return rewright.run(task, fields) if request.param == "sync" else asyncio.run(rewright.arun(task, fields))

    return run


def sent(exchange):
    return exchange.body | exchange.body.get("generationConfig", {})


@pytest.mark.parametrize("model", DIALECTS)
def test_a_parameter_that_the_model_refuses_is_dropped_and_stays_dropped(model, server, ask):
    def choosy(exchange):
        if "temperature" in sent(exchange):
            return exchange.refuse(400, "`temperature` is deprecated for this model.")
        return exchange.json(DIALECTS[model](RIGHT, None))

    server.behaviour, rewright = choosy, Rewright(model, api_base=server.url)
    assert [ask(rewright).rewritten for _ in range(2)] == [RIGHT, RIGHT]
    assert ["temperature" in sent(exchange) for exchange in server.requests] == [True, False, False]


def test_several_are_dropped_from_a_users_own_lm_which_is_not_changed(server):
    def choosy(exchange):
        if name := next((name for name in ("top_p", "temperature") if name in exchange.body), None):
            return exchange.refuse(400, f"Unsupported parameter: '{name}' is not supported with this model.")
        return exchange.chat(WORKING["analyze"][1])

    lm = dspy.LM("openai/any", api_base=server.url, api_key="k", model_type="chat", temperature=0, top_p=0.5, seed=7)
    server.behaviour = choosy
    meta = Rewright(lm).run("analyze", WORKING["analyze"][0]).meta
    assert (meta.status, meta.model_calls, server.requests[-1].body["seed"], lm.kwargs["top_p"]) == ("ok", 1, 7, 0.5)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, {"error": {"message": "Unsupported value.", "param": "temperature"}}),
        (400, {"object": "error", "message": "temperature must be above 0"}),
        (422, {"detail": [{"loc": ["body", "temperature"], "msg": "Extra inputs are not permitted"}]}),
    ],
)
def test_wherever_the_refusal_names_it(status, body, served, rewright, ask):
    served.behaviour = lambda one: one.json(body, status) if "temperature" in one.body else resolving(one)
    assert ask(rewright).rewritten == RIGHT


@pytest.mark.parametrize(
    ("status", "message", "opens"),
    [
        (403, 'Your input was flagged for "harassment". No credits were charged.', False),
        (429, "Request too large for this model on tokens per min (TPM)", False),
        (400, "Budget has been exceeded!", True),
        (403, "Country, region, or territory not supported", True),
    ],
)
def test_the_breaker_counts_only_what_would_befall_any_caller(status, message, opens, served, rewright):
    served.behaviour = lambda exchange: exchange.refuse(status, message)
    assert [rewright.run("expand", REDIS).meta.model_calls for _ in range(6)] == [1] * 5 + [not opens]


def test_a_providers_own_option_still_reaches_it(server):
    thinking = {"type": "enabled", "budget_tokens": 1024}
    server.behaviour = lambda exchange: exchange.json(DIALECTS["anthropic/any"](RIGHT, None))
    lm = dspy.LM("anthropic/any", api_base=server.url, api_key="k", thinking=thinking, max_tokens=4000)
    assert (Rewright(lm).run("expand", REDIS).rewritten, server.requests[0].body["thinking"]) == (RIGHT, thinking)


@pytest.mark.parametrize("words", ["temperature", "credit balance is too low"])
@pytest.mark.parametrize("status", [400, 403])
def test_a_refusal_that_quotes_one_caller_changes_nothing_for_others(words, status, served, rewright):
    served.behaviour = lambda exchange: exchange.refuse(status, f"Flagged: {exchange.prompt}")
    for _ in range(7):
        assert "refused the request" in rewright.run("expand", follow_up(words)).meta.reason
    served.behaviour = resolving
    assert (rewright.run("expand", REDIS).rewritten, served.requests[-1].body["temperature"]) == (RIGHT, 0)


@pytest.mark.parametrize(
    ("status", "message"),
    [(400, "Your credit balance is too low to access the API."), (403, "Your team has no credits yet."), (402, "Pay")],
)
def test_an_empty_account_opens_the_breaker(status, message, server):
    server.behaviour = lambda exchange: exchange.refuse(status, message)
    rewright = Rewright("anthropic/any", api_base=server.url)
    last = [rewright.run("expand", REDIS).meta for _ in range(6)][-1]
    assert (last.model_calls, "out of credit" in last.reason, len(server.requests)) == (0, True, 5)


@pytest.mark.parametrize("model", DIALECTS)
@pytest.mark.parametrize("end", ["abort", "error", "OTHER"])
def test_a_reply_that_did_not_end_as_it_should_is_not_used(model, end, server):
    server.behaviour = lambda exchange: exchange.json(
        DIALECTS[model]("Answer: You may take it with alcohol only if", end)
    )
    result = Rewright(model, api_base=server.url).answer("May I drink with it?")
    assert (result.answer, result.meta.status) == ("", "fallback")
    assert "cut off" in result.meta.reason


@pytest.mark.parametrize(
    ("reply", "rewritten"),
    [
        ("**Rewritten:** How is asthma treated?", "How is asthma treated?"),
        ("**Rewritten**: How is asthma treated?", "How is asthma treated?"),
        ("### Rewritten:\nHow is *asthma* treated?", "How is asthma treated?"),
        ("How is **asthma** treated?", "How is asthma treated?"),
        ("**How is asthma treated?**", "How is asthma treated?"),
        ("**How is *asthma* treated?**", "How is asthma treated?"),
        ("How is `asthma` treated?", "How is asthma treated?"),
        ("How is __init__ treated?", "How is __init__ treated?"),
        ("How is **kwargs treated?", "How is **kwargs treated?"),
    ],
)
def test_markdown_in_a_rewrite_is_taken_off_and_code_is_not(reply, rewritten, served, rewright):
    served.says(reply)
    said = "What is asthma?" if "asthma" in reply else "Explain __init__ and **kwargs."
    result = rewright.expand("How is it treated?", [{"role": "user", "content": said}])
    assert (result.rewritten, result.meta.status) == (rewritten, "ok" if reply.endswith(rewritten) else "repaired")


def test_so_it_is_in_an_analysis(served, rewright):
    served.says("1. **Verdict:** clear\n2. **Rewritten:** List the **orders**\n3. **Kind:** records, list, simple")
    assert rewright.analyze("List the ordrs").processed_query == "List the orders"


@pytest.mark.parametrize(
    ("question", "reply", "answer"),
    [
        ("Capital of France?", "Paris.", "Paris."),
        ("Capital of France?", "Kind: trivia\n\nParis.\n\nIt is on the Seine.", "Paris.\n\nIt is on the Seine."),
        ("Why is it slow?", 'Kind: diagnosis\nThinking: F1: "it slow" > C1: load\nAdd a core.', "Add a core."),
        ("Capital of France?", "- **Kind:** trivia\n- **Answer:** Paris.", "Paris."),
        ("Capital of France?", "### Kind\ntrivia\n### Answer\nParis.", "Paris."),
        ("Capital of France?", "```\nKind: trivia\nAnswer: Paris.\n```", "Paris."),
        ("Capital of France?", "**Answer: Paris**", "Paris"),
        ("Why?", "I can't help but notice that it is off.", "I can't help but notice that it is off."),
        ("Show it", "So:\n```\nkind: Pod\nanswer: 42\n```", "So:\n```\nkind: Pod\nanswer: 42\n```"),
        ("Give it as JSON", '{"city": "Paris"}', '{"city": "Paris"}'),
        ("Why is it slow?", 'Kind: diagnosis\nThinking: F1: "it slow"\nF1 > C1: load', ""),
        ("Why is it slow?", "Kind: diagnosis\nThinking:\nPerhaps the disk, or else", ""),
    ],
)
def test_an_answer_needs_no_label(question, reply, answer, served, rewright):
    served.says(reply)
    result = rewright.answer(question)
    assert (result.answer, result.meta.status) == (answer, "ok" if answer else "fallback")


@pytest.mark.parametrize(
    ("model", "address", "path"),
    [
        (
            "openai/any",
            "/openai/deployments/any/?api-version=1",
            "/openai/deployments/any/chat/completions?api-version=1",
        ),
        ("ollama_chat/any", "?key=k", "/v1/chat/completions?key=k"),
    ],
)
def test_an_addresss_query_stays_at_its_end(model, address, path, server, ask):
    server.behaviour = resolving
    assert ask(Rewright(model, api_base=server.url + address), "plan", {"query": "tea"}).meta.model_calls == 1
    assert server.requests[0].path == path


def like_ollama(most_tokens, bytes_per_token=4):
    """As version 0.24 behaves. It can answer only if it has read the whole prompt."""

    def behaviour(exchange):
        body, is_native = exchange.body, exchange.path == "/api/chat"
        context = min(body["options"].get("num_ctx", 4096) if is_native else 4096, most_tokens)
        fits = sum(len(one["content"]) for one in body["messages"]) / bytes_per_token <= context
        message = {"role": "assistant", "content": f"Answer: {'Whole' if fits else 'Cut'}"}
        if not is_native:
            usage = {"prompt_tokens": 9 if fits else context, "completion_tokens": 2}
            return exchange.json({"system_fingerprint": "fp_ollama", "choices": [{"message": message}], "usage": usage})
        if not fits and body.get("truncate") is False:
            return exchange.json({"error": "the input length exceeds the context length"}, 400)
        return exchange.json({"message": message, "done": True, "done_reason": "stop", "prompt_eval_count": 9})

    return behaviour


@pytest.mark.parametrize("model", ["ollama_chat/any", "openai/any"])
@pytest.mark.parametrize(("size", "bytes_per_token"), [(50_000, 4), (6_000, 1)])
def test_ollama_reads_a_long_prompt_whole_or_the_request_falls_back(model, size, bytes_per_token, server, ask):
    request = {"question": "What is the port?", "files": {"a.log": "line\n" * (size // 5)}}
    rewright = Rewright(model, api_base=f"{server.url}/v1")
    server.behaviour = like_ollama(131_072, bytes_per_token)
    assert ask(rewright, "answer", request).answer == "Whole"
    server.behaviour = like_ollama(4_096, bytes_per_token)
    assert "too long" in ask(rewright, "answer", request).meta.reason
