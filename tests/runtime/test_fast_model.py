"""The shipped fast model, and how `auto` shares the work between it and the general model."""

import asyncio
import json
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, strategies as st

from rewright import Rewright, SetupError
from rewright.runtime.backends.hub import store
from rewright.runtime.backends.onnx.folder import FastModel
from rewright.runtime.backends.onnx.tokens import Tokens

pytestmark = pytest.mark.model

SUBJECTS = ["asthma", "gout", "malaria", "scurvy", "tetanus", "eczema", "rabies", "lupus", "cholera", "measles"]
LATE = "the model timed out after 0.3 s"
TOO_LONG = "Why " + "{ and } " * 900 + "it?"


def about(subject):
    return [{"role": "user", "content": f"What is {subject}?"}]


@pytest.fixture(scope="module")
def fast():
    return Rewright("fast", cache=False).load()


@pytest.fixture
def only_fast(monkeypatch, tmp_path):
    """A machine that has the fast model and no general model, and cannot download."""
    merged = FastModel.shipped().fetch()
    stand_in = store.fetch(store.find("smollm2-135m"))
    monkeypatch.setenv("REWRIGHT_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    FastModel.shipped().cached.parent.mkdir(parents=True)
    FastModel.shipped().cached.symlink_to(merged)
    return stand_in


@pytest.fixture
def with_general(only_fast):
    """The smallest real model stands in the general one's place."""
    path = store.path_of(store.find("local"))
    path.parent.mkdir()
    path.symlink_to(only_fast)


def test_each_task_is_answered_in_one_call(fast, history):
    expanded = fast.expand("Where did he study?", history)
    assert (expanded.rewritten, expanded.meta.status) == ("Where did Jensen Huang study?", "ok")
    assert (expanded.meta.model, expanded.meta.artifact) == ("fast", FastModel.shipped().fingerprint)
    assert 60 > expanded.meta.prompt_tokens > expanded.meta.completion_tokens > 0
    persona = {"name": "Ana Ribeiro", "identity": "Mayor of Braga, Portugal."}
    searched = fast.search("What do you think of Rui's tram plan?", persona)
    assert {"Ribeiro", "Rui", "tram"} <= set(searched.query.replace("'s", "").split())
    analysis = fast.analyze("how many ordres were returned in May")
    assert (analysis.processed_query, analysis.query_category) == ("How many orders were returned in May?", "AGGREGATE")
    assert len(fast.analyze("show me stuff").clarification_options) >= 3
    assert [result.meta.model_calls for result in (expanded, searched, analysis)] == [1, 1, 1]


LONG_ANSWER = """There are three plans, and each can be changed at any time from the billing page.

1. **Starter** is free for up to five people, and keeps your files for thirty days.
2. **Harbour** costs 12 euros a month for each person, and adds shared folders and an audit log.
3. **Summit** is priced on request, and adds single sign-on and a named contact.

All of them include email support on working days. Would you like a comparison of their storage limits?"""


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("does the second one have an api", "Harbour"),
        ("yes please", "storage"),
        ("I'm a student. Is #3 cheaper?", "Summit"),
    ],
)
def test_it_reads_little_of_a_long_chat_and_finds_what_the_turn_points_at(fast, question, wanted):
    earlier = [("user", "How do I reset my password?"), ("assistant", "Open the settings, and choose Security. " * 40)]
    turns = [*earlier, ("user", "what plans do you have"), ("assistant", LONG_ANSWER)]
    result = fast.expand(question, [{"role": role, "content": text} for role, text in turns])
    assert wanted in result.rewritten
    assert result.queries[0].startswith(result.rewritten)
    assert result.meta.prompt_tokens < 140


def test_a_standalone_question_comes_back_exactly(fast, history):
    question = "  Is it safe to  freeze rice?\n"
    for result in (fast.expand(question, history), asyncio.run(fast.aexpand(question, history))):
        assert (result.rewritten, result.meta.status) == (question, "unchanged")


@pytest.mark.parametrize("name", ["Łukasz Wójcik", "Þóra Guðmundsdóttir", "Արամ Petrosyan"])
def test_a_name_with_letters_that_it_has_no_token_for_is_kept(fast, name):
    history = [{"role": "user", "content": "Who wrote the report?"}, {"role": "assistant", "content": f"{name}."}]
    assert name in fast.expand("Where does that person work?", history).rewritten


def test_any_text_survives_the_tokens():
    tokens = Tokens(FastModel.shipped().fetch() / "tokenizer.json")

    @given(
        st.text(max_size=60) | st.lists(st.sampled_from(["</s>", "<pad>", "•", "▁", "\n", " ", "ов", "a"])).map("".join)
    )
    def round_trip(text):
        stand_ins = {}
        pieces = tokens.pieces(text, stand_ins)
        assert tokens.text(pieces, stand_ins) == text
        assert pieces.count("</s>") == 1

    round_trip()


def test_guessing_ahead_and_batching_change_no_rewrite(fast):
    def rewrite(subject):
        return fast.expand("How is it treated in young children?", about(subject)).rewritten

    wanted = [f"How is {subject} treated in young children?" for subject in SUBJECTS]
    with ThreadPoolExecutor(len(SUBJECTS)) as pool:
        assert list(pool.map(rewrite, SUBJECTS)) == wanted
    assert list(map(rewrite, SUBJECTS)) == wanted
    plain = Rewright("fast")
    plain.pipeline("expand").model.load().engine.decoder.guessed_tokens = 0
    assert plain.expand("How is it treated in young children?", about(SUBJECTS[0])).rewritten == wanted[0]


def test_what_it_cannot_read_falls_back_with_the_reason(fast):
    russian, long = fast.expand("Где он учился?", about("gout")), fast.expand(TOO_LONG, about("gout"))
    assert (russian.rewritten, russian.meta.reason) == ("Где он учился?", "the model cannot read Cyrillic")
    assert (long.rewritten, long.meta.status) == (TOO_LONG, "fallback")
    assert "too long" in long.meta.reason


def test_run_keeps_order_and_serves_a_repeated_search_from_the_cache(command):
    lines = [json.dumps({"id": n, "question": f"What causes {one}?"}) for n, one in enumerate(SUBJECTS * 2)]
    done = command("run", "search", "--model", "fast", stdin="\n".join([*lines, "{"]).encode())
    *results, broken = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, broken["line"]) == (2, 21)
    assert [result["id"] for result in results] == list(range(20))
    assert all(subject in result["query"] for subject, result in zip(SUBJECTS * 2, results, strict=True))
    assert [result["meta"]["cached"] for result in results] == [False] * 10 + [True] * 10


def test_run_answers_a_line_before_the_next_has_come():
    arguments = [sys.executable, "-m", "rewright", "run", "expand", "--model", "fast"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for subject in SUBJECTS[:2]:
            print(json.dumps({"question": "Is it rare?", "history": about(subject)}), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["rewritten"] == f"Is {subject} rare?"
    assert process.returncode == 0


def test_auto_needs_no_general_model_and_no_training_library(only_fast):
    program = (
        "import sys, rewright; r = rewright.Rewright().load('expand');"
        "print(r.expand('Is it rare?', known_answers=['She has gout.']).meta.model,"
        "r.expand('Где он?', known_answers=['Иван уехал.']).meta.status,"
        "{'torch', 'transformers', 'mlflow', 'onnx'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert done.stdout == "fast fallback set()\n"


def test_auto_goes_up_only_when_the_fast_model_fails_or_cannot_read(with_general):
    auto = Rewright()
    assert auto.expand("Is it rare?", about("gout")).meta.model == "fast"
    russian = auto.expand("Где он учился?", about("gout")).meta
    assert (russian.model, russian.model_calls, russian.artifact[:7]) == ("smollm3-3b", 1, "expand@")

    auto.pipeline("expand").model.load().engine.decoder.write = lambda replies: 1 / 0
    for result in (auto.expand("Is it rare?", about("gout")), asyncio.run(auto.aexpand("Is it rare?", about("gout")))):
        assert (result.rewritten, result.meta.model, result.meta.model_calls) == ("Is gout rare?", "smollm3-3b", 2)
    assert auto.search("Who won?", {"name": "Ани", "identity": "Мэр Гюмри"}).meta.model_calls == 1


def test_a_country_is_not_guessed_from_an_identity_that_it_cannot_read(fast):
    persona = {"name": "Ани Саакян", "identity": "Депутат Национального собрания Армении, комиссия по образованию."}
    assert set(fast.search("school meals budget", persona).query.split()) <= {"school", "meals", "budget", "Armenia"}


def test_auto_gives_a_task_with_its_own_artifact_to_the_general_model(tmp_path):
    shutil.copy(FastModel.shipped().folder.with_name("search.json"), tmp_path)
    auto = Rewright(artifact=tmp_path)
    names = [auto.pipeline(task).model.name for task in ("expand", "search", "analyze", "plan")]
    assert names == ["fast", "smollm3-3b", "smollm3-3b", "smollm3-3b"]


def test_a_task_that_it_was_not_trained_for_is_a_clear_error(fast, command):
    with pytest.raises(SetupError, match="not trained for plan"):
        fast.plan("tea")
    done = command("run", "plan", "--model", "fast")
    assert (done.returncode, "not trained for plan" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade"),
        ({"base": "gpt"}, "names the base"),
        ({"adapter_sha256": "../x"}, "adapter_sha256"),
        ({"adapter_sha256": "0" * 64}, "missing or damaged"),
    ],
)
def test_a_damaged_fast_model_is_a_clear_error_at_start(only_fast, tmp_path, change, message):
    (tmp_path / "student.json").write_text(json.dumps(FastModel.shipped().card.model_dump() | change))
    (tmp_path / "adapter.safetensors").write_bytes(b"cut")
    with pytest.raises(SetupError, match=message):
        Rewright(tmp_path)


def test_a_deadline_holds_while_the_engine_is_busy_and_the_late_are_not_served(history, monkeypatch):
    rewright = Rewright("fast", timeout=0.3).load("expand")
    engine, free, served = rewright.pipeline("expand").model.load().engine, threading.Event(), []
    monkeypatch.setattr(engine.decoder, "write", lambda replies: (served.extend(replies), free.wait()))
    results = [rewright.expand("Where did he study?", history), asyncio.run(rewright.aexpand("Is he old?", history))]
    assert [(one.rewritten == one.original, one.meta.reason) for one in results] == [(True, LATE)] * 2
    free.set()
    while engine._waiting:
        time.sleep(0.01)
    assert len(served) <= 1


def test_a_deadline_holds_while_the_model_loads_and_the_load_goes_on(history, monkeypatch, eventually):
    fetch, fetched, free = FastModel.fetch, [], threading.Event()
    monkeypatch.setattr(FastModel, "fetch", lambda model: (fetched.append(1), free.wait(), fetch(model))[-1])
    rewright = Rewright("fast", timeout=0.3)
    results = [rewright.expand("Where did he study?", history), asyncio.run(rewright.aexpand("Is he old?", history))]
    assert {(one.meta.reason, one.meta.model_calls) for one in results} == {
        ("the model was still loading after 0.3 s", 0)
    }
    free.set()
    eventually(lambda: rewright.pipeline("expand").model.loaded)
    assert fetched == [1]


EXITS_MIDWAY = """
import os, sys, threading, time
from rewright import Rewright
from rewright.runtime.backends.onnx.decoding import Decoder

work, begun = getattr(Decoder, sys.argv[1]), threading.Event()

def slowly(*arguments):
    begun.set()
    time.sleep(2)
    work(*arguments)
    os.write(1, b"finished")

setattr(Decoder, sys.argv[1], slowly)
rewright = Rewright("fast", timeout=0.5)
if sys.argv[1] == "write":
    rewright.load("expand")
result = rewright.expand("Is it rare?", [{"role": "user", "content": "What is gout?"}])
begun.wait(60)
os.write(1, f"{result.meta.status} ".encode())
"""


@pytest.mark.parametrize("work", ["__init__", "write"])
def test_exit_waits_for_native_work_that_a_request_gave_up_on(fast, work):
    """Python would otherwise abort, if ONNX Runtime returned while it shuts down."""
    done = subprocess.run([sys.executable, "-c", EXITS_MIDWAY, work], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "fallback finished", "")


def test_the_fast_model_takes_over_from_a_dead_server(served, history):
    served.behaviour = lambda exchange: exchange.reply(401, b"{}")
    result = Rewright(backup_model="fast", timeout=600).expand("Where did he study?", history)
    assert (result.rewritten, result.meta.model) == ("Where did Jensen Huang study?", "fast")
    assert Rewright(backup_model="fast").plan("tea").meta.model == "openai/scripted"
