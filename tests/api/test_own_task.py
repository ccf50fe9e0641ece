"""`examples/own_task`, installed as a user would. The model is scripted, so these test only the plumbing."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "examples" / "own_task"
TYPED = "hi, the export is empty since this morning"


@pytest.fixture
def titling(own_task, served):
    served.says("Title: Export is empty")
    return served


def test_it_is_short():
    assert sum(len(file.read_text().splitlines()) for file in SOURCE.rglob("*.py")) <= 80


def test_it_has_a_command_and_runs_in_batches(titling, command):
    assert command("title", TYPED, "--product", "2024").stdout == "Export is empty\n"
    assert titling.last_prompt() == f"Product: 2024\nQuestion: {TYPED}"
    done = command("run", "title", stdin=json.dumps({"id": 7, "question": TYPED}).encode() + b'\n{"questoin": "x"}')
    good, bad = map(json.loads, done.stdout.splitlines())
    assert (good["id"], good["title"], good["meta"]["status"]) == (7, "Export is empty", "ok")
    assert "questoin" in bad["error"]


def test_it_has_a_method_an_off_switch_and_corrections(titling):
    script = f"""
import asyncio, ticket_titles, rewright
ours = rewright.Rewright()
print(ours.title({TYPED!r}).title, asyncio.run(ours.atitle(question="Why?")).meta.status)
print(rewright.Rewright(disable="title").title("Why?").meta.status)
print(ours.correct("title", dict(question="Why?"), corrected="A reason")["title"])
"""
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["Export is empty ok", "disabled", "A reason"], done.stderr


def test_it_is_compiled_evaluated_and_gated(titling, command, tmp_path):
    labels = {
        row["question"]: row["title"]
        for file in SOURCE.rglob("*.jsonl")
        for row in map(json.loads, file.read_text().splitlines())
    }
    titling.behaviour = lambda one: one.chat(
        labels[one.prompt.removeprefix("Question: ")] if len(one.body["messages"]) > 2 else "Help"
    )
    assert command("compile", "title", "--no-track").returncode == 0
    saved = command("evaluate", "title", "--artifact", "title.json", "--json", "--save-baseline", "baseline.json")
    assert json.loads(saved.stdout)["scores"]["rewright"] == {"quality": 1}
    gate = ("evaluate", "--gate", "--baseline", "baseline.json")
    assert command(*gate, "--artifact", "title.json", "--report", "report.html").returncode == 0
    failed = command(*gate)
    assert (failed.returncode, "title fails the gate: quality is 0.000" in failed.stderr) == (3, True)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("nowhere:TASK", "No module named 'nowhere'"),
        ("json:loads", "it is no rewright.Task"),
        ("clash:TASK", "the name 'run' is taken"),
    ],
)
def test_a_broken_package_costs_only_its_own_task(command, tmp_path, monkeypatch, entry, message):
    (info := tmp_path / "packages" / "broken-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[rewright.tasks]\nbroken = {entry}\n")
    (info.parent / "clash.py").write_text("import rewright\nTASK = rewright.Task('run', '', 'a:b', 'a:c')")
    monkeypatch.setenv("PYTHONPATH", str(info.parent))
    done = command("--help")
    assert (done.returncode, "expand" in done.stdout, message in done.stderr) == (0, True, True)
