"""Compiling, on a scripted server: these test the plumbing, and say nothing of quality."""

import csv
import json
import re
import signal
import subprocess
import sys
import threading

import pytest

from rewright import DataError, Rewright, SetupError, compile_task, load_artifact
from rewright.optimize.compile.recipe import OPTIMIZERS
from rewright.runtime.tasks import TASKS

BETTER_INSTRUCTION = "Name the topic."


def example(number):
    history = [{"role": "user", "content": f"What is Topic{number}?"}]
    return {
        "question": "Is it rare?",
        "history": history,
        "rewritten": f"Is Topic{number} rare?",
        "slices": ["pronoun"],
    }


ROWS = [example(number) for number in range(20)]


def rewrite_of(body):
    return f"Is {re.search(r'Topic[0-9]+', body['messages'][-1]['content'])[0]} rare?"


def learner(exchange):
    """It is right once it has a demo on these topics or a better instruction, and always as the model "teacher"."""
    *before, last = (message["content"] for message in exchange.body["messages"])
    if "Current instruction" in last or "Basic instruction" in last:
        return exchange.chat(BETTER_INSTRUCTION)
    knows = (
        "Topic" in "".join(before) or before[0].startswith(BETTER_INSTRUCTION) or exchange.body["model"] == "teacher"
    )
    return exchange.chat(rewrite_of(exchange.body) if knows else "Is Zanzibar rare?")


@pytest.fixture
def compiling(served, tmp_path, monkeypatch):
    served.behaviour = learner
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)

    def run(data=ROWS, **options):
        return compile_task("expand", data, **{"track": False, "progress": False, "demos": 2} | options)

    return run


@pytest.fixture
def sheet(tmp_path):
    with (tmp_path / "examples.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Question", "History", "Rewritten"]]
            + [[row["question"], json.dumps(row["history"]), row["rewritten"]] for row in ROWS]
        )
    return tmp_path / "examples.csv"


def predictor(path):
    return json.loads(path.read_text())["predictors"]["predict"]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_optimizer_finds_what_the_model_needs(compiling, optimizer, capsys):
    compiled = compiling(optimizer=optimizer, teacher="openai/teacher", trials=2)
    assert compiled.provenance["candidates"]["start"] == 0
    assert compiled.provenance["scores"]["quality"] == 1
    assert compiled.provenance["against_start"]["improved"] == 6
    assert compiled.provenance["ended_by"] == "optimizer"
    request = example(99)
    result = Rewright(artifact=compiled.path).expand(request["question"], request["history"])
    assert (result.rewritten, result.meta.artifact) == ("Is Topic99 rare?", compiled.artifact)
    assert capsys.readouterr().out == ""
    again = compiling(optimizer=optimizer, teacher="openai/teacher", trials=2)
    assert (again.refusal, again.artifact) == (None, compiled.artifact)


def test_gepa_reads_the_checks_messages(compiling, served):
    compiling(optimizer="gepa", trials=1)
    reflections = [one.body["messages"][-1]["content"] for one in served.requests]
    reflection = next(text for text in reflections if "Current instruction" in text)
    assert re.search(r"A check failed: [^.]*Zanzibar", reflection)
    assert re.search(r"Expected: .Is Topic\d+ rare", reflection)


@pytest.mark.parametrize("task", TASKS)
def test_every_task_gets_labelled_demos_from_its_own_set(compiling, served, task):
    served.says("none")
    compiled = compile_task(task, start="none", demos=3, sample=4, track=False, progress=False)
    assert set(compiled.provenance["candidates"]) == {"uncompiled", "start", "candidate 1"}
    assert max(len(request.body["messages"]) for request in served.requests) == 1 + 2 * 3 + 1
    assert load_artifact(TASKS[task].program_type(), task, compiled.path) == compiled.artifact


def test_only_train_examples_become_demos_and_test_ones_are_never_sent(compiling, served):
    splits = ["train"] * 8 + ["validation"] * 6 + ["test"] * 6
    compiled = compiling(
        [row | {"split": split} for row, split in zip(ROWS, splits, strict=True)], demos=50, start="none"
    )
    assert {demo["rewritten"] for demo in predictor(compiled.path)["demos"]} == {row["rewritten"] for row in ROWS[:8]}
    sent = {int(number) for one in served.requests for number in re.findall(r"Topic(\d+)", json.dumps(one.body))}
    assert sent == set(range(14))


def test_a_duplicate_across_splits_is_reported_and_not_trained_on(compiling, caplog):
    rows = [row | {"split": "train"} for row in ROWS[:3]] + [row | {"split": "dev"} for row in ROWS[2:5]]
    compiled = compiling(rows, demos=9, start="none")
    assert "row 3 (train) and the data set, row 4 (validation)" in caplog.text
    assert len(predictor(compiled.path)["demos"]) == 2


def test_the_seed_decides_the_demos(compiling, tmp_path):
    first, again, other = (compiling(out=name, seed=seed).path for name, seed in (("a/", 1), ("b/", 1), ("c/", 2)))
    assert first.read_bytes() == again.read_bytes()
    assert predictor(first)["demos"] != predictor(other)["demos"]


def test_a_candidate_that_is_no_better_is_not_chosen(compiling, served):
    served.behaviour = lambda exchange: exchange.chat(rewrite_of(exchange.body))
    compiled = compiling()
    assert compiled.provenance["chosen"] == "start"
    assert "Topic" not in json.dumps(predictor(compiled.path))


def test_demos_that_do_harm_lose_to_the_uncompiled_program(compiling, served):
    served.behaviour = lambda one: one.chat(rewrite_of(one.body) if len(one.body["messages"]) == 2 else "No.")
    assert predictor(compiling().path)["demos"] == []


def test_a_worse_artifact_overwrites_only_when_forced(compiling, command, sheet, tmp_path):
    better = compiling().path.read_bytes()
    worse = ("compile", "expand", "--data", sheet, "--optimizer", "bootstrap", "--no-track")
    refused = command(*worse)
    assert refused.returncode == 3
    assert "its quality is 1.000, and the new artifact's 0.000" in refused.stderr
    assert (tmp_path / "expand.json").read_bytes() == better
    assert (tmp_path / "expand.json.work" / "expand.json").exists()
    assert compiling(optimizer="bootstrap", force=True).path.read_bytes() != better


def test_a_file_that_is_no_artifact_is_not_overwritten(compiling, served, tmp_path):
    (tmp_path / "expand.json").write_text('{"mine": 1}')
    with pytest.raises(SetupError, match="--force"):
        compiling()
    assert (tmp_path / "expand.json").read_text() == '{"mine": 1}'
    assert not served.requests


@pytest.mark.parametrize("optimizer", ["random-search", "mipro", "gepa"])
def test_the_budget_ends_a_search_and_a_larger_one_goes_on(compiling, served, optimizer):
    options = {"optimizer": optimizer, "teacher": "openai/teacher", "trials": 3}
    cut = compiling(max_calls=14, **options)
    assert (len(served.requests), cut.provenance["ended_by"], cut.provenance["chosen"]) == (14, "budget", "start")
    resumed = compiling(**options)
    assert len(served.requests) == resumed.provenance["model_calls"]
    assert resumed.path.read_bytes() == compiling(out="whole/", **options).path.read_bytes()


@pytest.mark.parametrize("budget", [{"max_calls": 3}, {"max_minutes": 1e-9}])
def test_a_budget_too_small_to_compare_anything_is_an_error(compiling, tmp_path, budget):
    with pytest.raises(SetupError, match="the budget ended"):
        compiling(**budget)
    assert not (tmp_path / "expand.json").exists()


def test_a_killed_run_goes_on_where_it_was(compiling, served, sheet, command, tmp_path):
    reached = threading.Event()
    served.behaviour = lambda exchange: (
        learner(exchange) if len(served.requests) != 10 else reached.set() or served.closing.wait(60)
    )
    arguments = ["compile", "expand", "--data", str(sheet), "--no-track", "--json"]
    with subprocess.Popen([sys.executable, "-m", "rewright", *arguments], stderr=subprocess.DEVNULL) as process:
        assert reached.wait(120)
        process.send_signal(signal.SIGKILL)
    assert not (tmp_path / "expand.json").exists()
    done = command(*arguments)
    assert len(served.requests) == json.loads(done.stdout)["provenance"]["model_calls"] + 1
    assert "candidate 1: quality 1.000" in done.stderr


def test_a_failing_model_stops_it_and_writes_no_artifact(compiling, served, tmp_path, monkeypatch):
    monkeypatch.setattr("rewright.optimize.compile.calls.PAUSES_BEFORE_RETRIES", (0,))
    served.behaviour = lambda exchange: learner(exchange) if len(served.requests) < 5 else exchange.reply(500, b"{}")
    with pytest.raises(SetupError, match="run it again"):
        compiling()
    assert not (tmp_path / "expand.json").exists()


def test_a_candidate_that_the_model_refuses_only_loses(compiling, served):
    def refuses_long_prompts(exchange):
        too_long = len(exchange.body["messages"]) > 2
        return (
            exchange.reply(400, b'{"error": {"message": "no"}}')
            if too_long
            else exchange.chat(rewrite_of(exchange.body))
        )

    served.behaviour = refuses_long_prompts
    assert compiling(start="none").provenance["candidates"] == {"uncompiled": 1, "start": 1, "candidate 1": 0}
    served.behaviour = lambda exchange: exchange.reply(400, b"{}")
    with pytest.raises(SetupError, match="run it again"):
        compiling(out="other/")


def test_no_key_is_saved_or_sent_to_another_teacher(compiling, served, tmp_path):
    compiling(optimizer="bootstrap", api_key="secret-key", teacher="openai/teacher", teacher_api_base=f"{served.url}/t")
    keys = {(one.body["model"], one.headers["Authorization"]) for one in served.requests}
    assert keys == {("scripted", "Bearer secret-key"), ("teacher", "Bearer none")}
    assert not any(b"secret-key" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        (ROWS[:1], {}, DataError, "at least two conversations"),
        ([row | {"split": "test"} for row in ROWS], {}, DataError, "0 train"),
        ([ROWS[0], {"question": ""}], {}, DataError, "row 2: question"),
        ([row | {"split": "holdout"} for row in ROWS], {}, DataError, "row 1: split"),
        (
            [row | {"history": [], "question": row["rewritten"]} for row in ROWS],
            {},
            DataError,
            "no train example makes",
        ),
        (ROWS, {"optimizer": "magic"}, SetupError, "labeled, bootstrap"),
        (ROWS, {"demos": 0}, SetupError, "demos must be"),
        (ROWS, {"register": "a/b"}, SetupError, "cannot register"),
        (ROWS, {"model": "fast"}, SetupError, "rewright distill"),
    ],
)
def test_what_cannot_be_compiled_is_a_clear_error(compiling, served, data, options, error, message):
    with pytest.raises(error, match=message):
        compiling(data, **options)
    assert not served.requests


def test_from_a_sheet_to_a_registered_artifact(compiling, command, sheet, tmp_path, monkeypatch):
    from mlflow import MlflowClient

    done = command("compile", "expand", "--data", sheet, "--register", "ours", "--trace")
    assert done.returncode == 0, done.stderr
    assert "Use it with --artifact models:/ours/1" in done.stdout
    second = compiling(ROWS, out="again/", seed=5, register="ours")
    assert second.uri == "models:/ours/2"

    client = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    run = client.get_run(second.run_id)
    assert run.info.status == "FINISHED"
    assert run.data.params["data_fingerprint"] == second.provenance["data_fingerprint"]
    assert run.data.metrics["validation/slices/pronoun/quality"] == 1
    assert (run.data.metrics["start/quality"], run.data.tags["chosen"]) == (0, "candidate 1")
    assert run.data.params["data_fingerprint"] in command("data", "check", "expand", sheet).stdout
    traces = client.search_traces(locations=[run.info.experiment_id])
    assert [[span.name for span in trace.data.spans] for trace in traces] == [["expand", "model"]] * 6
    assert {file.suffix for file in (tmp_path / "mlruns").rglob("*") if file.is_file()} == {".json"}

    client.set_registered_model_alias("ours", "live", "1")
    first = Rewright(artifact="expand.json").pipeline("expand").artifact
    for uri, expected in {"/1": first, "@live": first, "/latest": second.artifact}.items():
        assert Rewright(artifact=f"models:/ours{uri}").pipeline("expand").artifact == expected
    monkeypatch.setenv("REWRIGHT_ARTIFACTS", "models:/ours/2")
    assert Rewright().pipeline("expand").artifact == second.artifact
    for uri, message in {"models:/ours/9": "not found", "models:/ours": "must be"}.items():
        with pytest.raises(SetupError, match=message):
            Rewright(artifact=uri)


def test_an_interrupted_run_stays_one_run(compiling, served, tmp_path):
    from mlflow import MlflowClient

    served.behaviour = lambda exchange: exchange.reply(401, b"{}")
    with pytest.raises(SetupError, match="refused the key"):
        compiling(track=True)
    served.behaviour = learner
    run_id = compiling(track=True).run_id
    runs = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db").search_runs(["1"])
    assert [(run.info.run_id, run.info.status) for run in runs] == [(run_id, "FINISHED")]


def test_a_models_uri_without_a_store_makes_none(compiling, tmp_path):
    with pytest.raises(SetupError, match="MLFLOW_TRACKING_URI"):
        Rewright(artifact="models:/ours/1")
    assert not (tmp_path / "mlflow.db").exists()


@pytest.mark.model
def test_a_real_model_is_compiled_for(tmp_path):
    options = {"start": "none", "demos": 4, "sample": 8, "track": False, "progress": False}
    compiled = compile_task("search", model="smollm2-135m", out=tmp_path, **options)
    assert compiled.provenance["model_calls"] == 16
    assert Rewright("smollm2-135m", artifact=compiled.path).search("Who won?").meta.artifact == compiled.artifact
