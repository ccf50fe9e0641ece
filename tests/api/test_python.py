import asyncio
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import dspy
import pytest
from dspy.lm15 import Message, Response, Usage

from rewright import Rewright, SetupError
from rewright.programs.expand import Expand

RIGHT = "Where did Jensen Huang study?"


class ScriptedEngine:
    calls = 0

    def complete(self, request):
        self.calls += 1
        return Response(id="1", model="scripted", message=Message.assistant(RIGHT), finish_reason="stop", usage=Usage())


def test_any_dspy_lm_serves_both_twins_without_cache_or_history(history):
    lm = dspy.LM("own/model", engine=ScriptedEngine())
    rewright = Rewright(lm)
    results = [rewright.expand("Where did he study?", history) for _ in range(2)]
    results.append(asyncio.run(rewright.aexpand("Where did he study?", history)))
    assert [(result.rewritten, result.meta.model) for result in results] == [(RIGHT, "own/model")] * 3
    assert (lm.engine.calls, lm.history, dspy.settings.lm) == (3, [], None)


def test_users_can_script_it_with_dspys_dummy_lm(history):
    result = Rewright(dspy.utils.DummyLM([{"rewritten": RIGHT}])).expand("Where did he study?", history)
    assert (result.rewritten, result.meta.status) == (RIGHT, "ok")


def test_the_module_composes_and_compiles_like_any_other(history):
    example = dspy.Example(question="Where did he study?", history=history, rewritten=RIGHT)
    optimizer = dspy.BootstrapFewShot(lambda gold, found, trace: gold.rewritten == found.rewritten, max_labeled_demos=0)
    with dspy.context(lm=dspy.LM("own/model", engine=ScriptedEngine(), cache=False)):
        compiled = optimizer.compile(Expand(), trainset=[example.with_inputs("question", "history")])
        prediction = compiled(question="Where did he study?", history=history)
    assert (prediction.rewritten, prediction.status) == (RIGHT, "ok")
    assert [demo.rewritten for demo in compiled.predict.demos] == [RIGHT]


def test_requests_at_the_same_time_keep_their_own_results_and_counts(rewright, served, history):
    served.behaviour = lambda exchange: exchange.chat(
        exchange.body["messages"][-1]["content"].split("Question: ")[-1].replace(" it ", " Nvidia ")
    )
    questions = [f"What did it earn in {year}?" for year in range(2000, 2012)]

    async def together():
        return await asyncio.gather(*(rewright.aexpand(question, history) for question in questions))

    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda question: rewright.expand(question, history), questions))
    for results in (threaded, asyncio.run(together())):
        assert [result.rewritten for result in results] == [text.replace(" it ", " Nvidia ") for text in questions]
        assert {(result.meta.model_calls, result.meta.prompt_tokens) for result in results} == {(1, 70)}


def test_the_off_switch_needs_no_model_at_all(monkeypatch, history):
    monkeypatch.setenv("REWRIGHT_DISABLE", "Expand, search")
    result = Rewright().expand("Where did he study?", history)
    assert (result.rewritten, result.meta.status, result.meta.model_calls) == ("Where did he study?", "disabled", 0)


@pytest.mark.parametrize("reply", [RIGHT, "Where did Jensen Huang study physics?"])
def test_the_texts_are_logged_only_at_debug(rewright, served, history, caplog, reply):
    served.says(reply)
    with caplog.at_level(logging.DEBUG, "rewright"):
        result = rewright.expand("Where did he study?", history)
    info, debug = (" ".join(r.message for r in caplog.records if r.levelname == level) for level in ("INFO", "DEBUG"))
    assert all(text in info for text in ("expand", result.meta.status, "latency_ms"))
    assert "Where did" not in info
    assert "Where did he study?" in debug
    assert result.rewritten in debug


def test_a_providers_key_is_not_sent_to_another_server(served, history, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-provider")
    Rewright().expand("Why?", history)
    monkeypatch.setenv("REWRIGHT_API_KEY", "for-this-server")
    Rewright().expand("Why?", history)
    assert [request.headers["Authorization"] for request in served.requests] == [
        "Bearer none",
        "Bearer for-this-server",
    ]


@pytest.mark.parametrize("path", ["", "/", "/v1"])
def test_ollama_is_reached_with_or_without_v1(server, history, path):
    Rewright("ollama_chat/small", api_base=server.url + path).expand("Why?", history)
    assert [(request.path, request.body["model"]) for request in server.requests] == [("/v1/chat/completions", "small")]


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("MODEL", "locall", "unknown model 'locall'"),
        ("MODEL", "openai/", "unknown model"),
        ("MODEL", "nobody/model", "no provider"),
        ("MODEL", "anthropic/some-model", "ANTHROPIC_API_KEY"),
        ("MODEL", "models/missing.gguf", "cannot read the model"),
        ("TIMEOUT", "soon", "REWRIGHT_TIMEOUT"),
        ("TIMEOUT", "0", "REWRIGHT_TIMEOUT"),
        ("TIMEOUT", "nan", "REWRIGHT_TIMEOUT"),
        ("API_BASE", "localhost:8080", "REWRIGHT_API_BASE"),
        ("API_KEY", "two\nlines", "REWRIGHT_API_KEY"),
        ("DISABLE", "expnad", "expnad"),
        ("ARTIFACTS", "missing-folder", "cannot read the artifact"),
    ],
)
def test_a_fault_of_set_up_is_a_clear_error_at_start(monkeypatch, variable, value, message):
    monkeypatch.setenv(f"REWRIGHT_{variable}", value)
    with pytest.raises(SetupError, match=message):
        Rewright()


def test_serving_imports_no_training_code_and_writes_nothing_at_home(served, history, monkeypatch, tmp_path):
    served.says(RIGHT)
    home = tmp_path / "home"
    home.mkdir(mode=0o555)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("REWRIGHT_CACHE_DIR")
    program = (
        f"import sys, rewright; print(rewright.Rewright().expand('Where did he study?', {history}).rewritten);"
        "print({'rewright.optimize', 'datasets', 'mlflow', 'torch', 'xllamacpp'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=tmp_path)
    assert printed.splitlines() == [RIGHT, "set()"]
    assert list(home.iterdir()) == []
