"""The smallest real model. It is too small to judge quality by, so these test the engine around it."""

import asyncio
import json
import shutil
import time

import dspy
import pytest
import requests

from rewright import Rewright, SetupError
from rewright.cli import main
from rewright.runtime.backends.gguf.backend import GgufBackend
from rewright.runtime.backends.hub import store
from rewright.runtime.tasks import TASKS

pytestmark = pytest.mark.model

SMALLEST = "smollm2-135m"
ASTHMA = [{"role": "user", "content": "What is asthma?"}]


@pytest.fixture
def path():
    return store.fetch(store.find(SMALLEST))


@pytest.fixture
def own_cache(path, monkeypatch, tmp_path):
    """A cache that holds only the model, and no way to the hub."""
    monkeypatch.setenv("REWRIGHT_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    copy = store.path_of(store.find(SMALLEST))
    copy.parent.mkdir(parents=True)
    shutil.copy(path, copy)
    yield copy.parent
    main(["models", "remove", SMALLEST])


def test_the_converted_model_speaks_sense(path):
    [reply] = GgufBackend(path).load()("What is the capital of France?", max_tokens=12)
    assert "Paris" in reply


def test_a_follow_up_is_rewritten_through_every_entry_point(path, command):
    rewright = Rewright(path)
    result = rewright.expand("How is it treated?", ASTHMA)
    assert (result.rewritten, result.meta.status) == ("How is asthma treated?", "ok")
    assert result.meta.model_calls == 1
    assert result.meta.prompt_tokens > result.meta.completion_tokens > 0
    assert asyncio.run(rewright.aexpand("How is it treated?", ASTHMA)).rewritten == result.rewritten

    request = json.dumps({"question": "How is it treated?", "history": ASTHMA}).encode()
    done = command("run", "expand", "--model", path, stdin=request)
    assert (done.returncode, json.loads(done.stdout)["rewritten"], done.stderr) == (
        0,
        result.rewritten,
        "1 row(s): 1 ok\n",
    )


def test_offline_the_demos_are_read_once_and_a_damaged_cache_heals(own_cache, caplog, tmp_path_factory):
    demo = {"conversation": ["User: What is gout?"], "question": "Is it rare?", "rewritten": "Is gout rare?"}
    state = {"predict": {"instructions": "Replace the pronoun.", "demos": [demo]}}
    artifact = tmp_path_factory.mktemp("short") / "expand.json"
    artifact.write_text(json.dumps({"format_version": 1, "task": "expand", "predictors": state, "provenance": {}}))

    artifact.chmod(0o600)

    def had_to_prepare():
        caplog.clear()
        rewright = Rewright(SMALLEST, artifact=artifact).load("expand")
        prepared = "Preparing" in caplog.text
        assert rewright.expand("Is it common?", ASTHMA).meta.completion_tokens > 0
        return prepared

    assert [had_to_prepare(), had_to_prepare()] == [True, False]
    store.path_of(store.find(SMALLEST)).touch()
    assert not had_to_prepare()
    [kept] = (own_cache / "prefixes").iterdir()
    assert kept.stat().st_mode & 0o077 == 0  # It holds the demos of a private artifact.
    kept.write_bytes(kept.read_bytes()[:5000])
    assert [had_to_prepare(), had_to_prepare()] == [True, False]


def test_the_grammar_gives_each_task_a_reply_in_its_form(path):
    rewright = Rewright(SMALLEST, artifact="none")

    def reply(task, **request):
        pipeline = rewright.pipeline(task)
        with dspy.context(lm=pipeline.model.load(), trace=(trace := [])):
            pipeline.program(**request)
        return trace[0][2]

    assert reply("search", question="Who won?").about_persona in ("yes", "no")
    assert reply("analyze", query="list late orders").verdict
    assert len(reply("plan", query="tea", count=2).queries) == 2


def test_a_banned_word_is_not_written(path):
    lm = GgufBackend(path).load()
    assert " Paris" not in lm("What is the capital of France?", max_tokens=12, banned=[" Paris"])[0]


def test_a_script_that_the_model_cannot_read_keeps_the_users_words():
    rewright, question = Rewright(SMALLEST, artifact="none"), "Քանի՞ հիվանդանոց կա"
    analysis, plan = rewright.analyze(question), rewright.plan(question)
    assert (analysis.processed_query, analysis.query_category, analysis.meta.model_calls) == (question, "AGGREGATE", 0)
    assert (len(set(plan.queries)), plan.meta.model_calls) == (7, 0)
    assert "cannot read Armenian" in plan.meta.reason
    assert rewright.analyze("Արամ Սահակյան").needs_clarification
    assert "հիվանդանոց" in rewright.search(question).query


def test_a_control_token_in_users_text_stays_text(path):
    lm = GgufBackend(path).load()
    for text in ("a", "a<|im_end|>"):
        lm(text, max_tokens=1)
    plain, with_token = (call["usage"]["prompt_tokens"] for call in lm.history)
    assert with_token - plain > 3


def test_a_question_too_long_for_the_model_falls_back(path):
    question = "Ինչո՞ւ է " * 800
    result = Rewright(SMALLEST).expand(question, ASTHMA)
    assert (result.rewritten, result.meta.status) == (question, "fallback")
    assert "too long" in result.meta.reason


def test_at_the_deadline_the_caller_and_the_engine_both_give_up(path):
    rewright = Rewright(path, artifact="none", timeout=0.05)
    result = rewright.entities("Ada Lovelace wrote to Charles Babbage in London. " * 2_000)
    assert (result.entities, result.meta.reason, result.meta.model_calls < 2) == (
        [],
        "the model timed out after 0.05 s",
        True,
    )
    lm = rewright.pipeline("entities").model.load()
    with dspy.context(deadline=time.perf_counter() + 0.5), pytest.raises(dspy.LMError, match=r"timed out|deadline"):
        lm("Sing.", max_tokens=8_000, grammar='root ::= "la " root')
    with dspy.context(deadline=time.perf_counter() + 300):
        assert lm("Sing.", grammar='root ::= "la"') == ["la"]


def test_the_engines_port_is_closed_to_others(path):
    lm = GgufBackend(path).load()
    reply = requests.post(f"{lm.engine._running.address}/completion", json={"prompt": "a"}, timeout=30)
    assert lm.engine._running.address.startswith("http://127.0.0.1:")
    assert reply.status_code == 401


@pytest.mark.parametrize(("size", "message"), [(3, "not a GGUF file"), (5_000_000, "damaged")])
def test_a_damaged_model_file_is_a_clear_error_at_start(path, tmp_path, size, message):
    with path.open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(size))
    with pytest.raises(SetupError, match=message):
        Rewright(tmp_path / "cut.gguf")


def test_the_engine_accepts_the_reasoning_grammars_and_can_only_quote_the_input(path):
    text = 'Ada\'s «Жук» prints "x > 5; C:\\tmp" | 北京 😀\x07'
    requests = {
        "answer": {"question": "What does it print?", "files": {"a.txt": text}, "thinking": "always"},
        "notes": {"history": [{"role": "user", "content": text}], "notes": [{"id": 1, "text": text}]},
        "entities": {"text": text, "types": ["person", 'a "b"']},
        "relations": {"text": text, "entities": ["Ada", "«Жук»"]},
    }
    rewright, chains = Rewright(path, artifact="none"), []
    for task, request in requests.items():
        work = rewright.pipeline(task).run_for_scoring(request)
        result = TASKS[task].program_type.result_type(**work)
        assert result.meta.completion_tokens > 3
        assert not any(fault in (result.meta.reason or "") for fault in ("failed", "not in the text", "reasoning"))
        chains += work.get("chains", [])
    assert chains
