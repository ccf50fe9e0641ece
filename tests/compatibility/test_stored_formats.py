"""`kept/` has a file for each version of each format, as its release stored it. Never edit one: add the next."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
import yaml

from rewright import Rewright, evaluate_task
from rewright.batch import lines
from rewright.cli import main
from rewright.data.examples import reading as examples
from rewright.data.profiles import read_profile
from rewright.optimize.evaluate import gate
from rewright.optimize.records import journal
from rewright.runtime import artifacts
from rewright.runtime.backends.onnx import folder
from rewright.runtime.store import migrations
from rewright.signatures import domain

NEWEST = {
    "artifact": artifacts.FORMAT_VERSION,
    "baseline": gate.FORMAT_VERSION,
    "batch": lines.FORMAT_VERSION,
    "examples": examples.FORMAT_VERSION,
    "profile": domain.FORMAT_VERSION,
    "results": journal.FORMAT_VERSION,
    "store": len(migrations.STEPS),
    "student": folder.FORMAT_VERSION,
}


@pytest.fixture
def kept(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("kept"), tmp_path / "kept"))


def test_every_version_of_every_format_has_a_kept_file(kept):
    wanted = {f"{kind}_{version}" for kind, newest in NEWEST.items() for version in range(1, newest + 1)}
    assert {file.stem for file in kept.iterdir()} == wanted


def test_an_artifact_becomes_the_prompt(kept, served, history):
    Rewright(artifact=kept / "artifact_1.json").expand("Why?", history)
    assert [message["content"] for message in served.requests[0].body["messages"]] == [
        "Name what the pronoun stands for.",
        "Conversation:\nUser: What is gout?\nQuestion: Is it rare?",
        "Rewritten: Is gout rare?",
        "Conversation:\nUser: Who runs Nvidia?\nAssistant: Jensen Huang.\nQuestion: Why?",
    ]


def test_examples_are_read_whole(kept, served):
    served.says("Is Postgres free?")
    report = evaluate_task("expand", kept / "examples_1.jsonl").report
    assert (report["examples"], report["statuses"]) == (2, {"ok": 1, "fallback": 1})
    assert report["scores"]["rewright"]["quality"] == 0.5
    assert "Known: It has a licence.\nUser: Tell me about Հայաստան." in served.last_prompt()


def test_a_baseline_still_gates_on_results_that_are_still_found(kept, served):
    system = Rewright(artifact="none")
    found = evaluate_task("expand", system=system, baseline=kept / "baseline_1.json", results=kept / "results_1.jsonl")
    assert (found.failures, found.report["statuses"], served.requests) == ([], {"ok": 2}, [])


def test_a_profile_is_read_whole(kept):
    assert read_profile(kept / "profile_1.yaml").model_dump() == yaml.safe_load((kept / "profile_1.yaml").read_text())


def test_a_batch_goes_on(kept, served, tmp_path):
    before = (kept / "batch_1.jsonl").read_text()
    (tmp_path / "in.jsonl").write_text('{"id": 1, "question": "Ո՞վ"}\n[]\n{"id": 3, "question": "Why?"}\n')
    assert main(["run", "expand", str(tmp_path / "in.jsonl"), "--out", str(kept / "batch_1.jsonl")]) == 2
    assert json.loads((kept / "batch_1.jsonl").read_text().removeprefix(before))["id"] == 3


def test_a_history_database_opens_whole(kept, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "history.db")) as connection:
        connection.executescript((kept / "store_1.sql").read_text())
    store = Rewright().store
    assert [turn.content for turn in store.history("ana", "s")] == ["Who runs Nvidia?", "Jensen Huang."]
    assert store.results("ana", "s")[0].result["original"] == "Is it rare?"
    assert dict(store.delete("ana")) == {"turns": 2, "results": 1, "corrections": 1, "clarifications": 1}


def test_a_fast_model_opens(kept):
    (kept / "student_1.json").rename(kept / "student.json")
    student = folder.FastModel.read(kept)
    assert (student.base.name, student.card.tasks) == ("flan-t5-base", ["expand", "search", "analyze"])
