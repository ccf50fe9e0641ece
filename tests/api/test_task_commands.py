"""`search`, `analyze` and `plan` on the command line."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from rewright import Rewright
from rewright.cli import main

CASE = str(Path(__file__).parents[2] / "examples" / "sample_case")
PERSONA = {"name": "Liis Tammik", "identity": "MP in Estonia"}


@pytest.fixture
def run(served, capsys):
    def call(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return call


def test_a_persona_may_be_flags_json_or_a_file(run, served, tmp_path):
    served.says("Named: none\nKeywords: position tax\nAbout persona: yes\nContext: Estonia")
    (tmp_path / "persona.json").write_text(json.dumps(PERSONA))
    for flags in (
        [PERSONA["name"], "--identity", PERSONA["identity"]],
        [json.dumps(PERSONA)],
        [tmp_path / "persona.json"],
    ):
        assert run("search", "Your view on tax?", "--persona", *flags) == (0, "Liis Tammik position tax Estonia\n", "")
        assert "MP in Estonia" in served.last_prompt()


def test_without_a_terminal_the_options_are_printed(run):
    status, printed, _ = run("analyze", "grants", "--domain", "equity")
    assert (status, printed.splitlines()[1]) == (0, "  1. Grant records (most common): List grant records")


def test_at_a_terminal_the_user_picks_an_option(served):
    served.says("Verdict: clear\nRewritten: List grant types\nKind: records, list, simple")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"9\n2\n")
    arguments = [sys.executable, "-m", "rewright", "analyze", "grants", "--domain", "equity"]
    done = subprocess.run(arguments, stdin=terminal, capture_output=True, text=True, timeout=300)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, done.stdout) == (0, "List grant types\n")
    assert done.stderr.count("Pick 1 to 3") == 2


def test_a_case_folder_becomes_the_packet(run, served):
    status, printed, _ = run("plan", "Oppose it", "--case", CASE, "--show-packet")
    statutes = json.loads(printed)["key_statutes"]
    assert (status, len(statutes), served.requests) == (0, 7, [])
    served.says("limited remedy\npuffery")
    queries = run("plan", "Oppose it", "--case", CASE, "--count", 5)[1].splitlines()
    assert len(queries) == 5
    assert all(statute in " ".join(queries) for statute in statutes)
    assert Rewright().plan("Oppose it", case=CASE, count=5).queries == queries
    assert "First Circuit" in " ".join(Rewright().plan("Oppose it", {"jurisdiction": "D. Me."}, case=CASE).queries)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyze", "x", "--domain", "missing.yaml"], "cannot read missing.yaml"),
        (["analyze", "x", "--domain", "finance"], "domain: must be general, equity"),
        (["plan", "x", "--case", "missing"], "missing is not a folder"),
        (["plan", "x", "--packet", "{oops"], "context_packet: the text is not JSON"),
        (["plan", "x", "--case", CASE, "--packet", '{"claims": 3}'], "claims"),
        (["search", "x", "--identity", "an MP"], "persona.name"),
    ],
)
def test_bad_input_exits_2_with_the_cause(run, arguments, message):
    status, printed, errors = run(*arguments)
    assert (status, printed) == (2, "")
    assert message in errors


def test_a_broken_profile_costs_only_its_own_line(run, tmp_path):
    lines = [{"query": "grants", "domain": "missing.yaml"}, {"query": "grants", "domain": "equity", "id": 2}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    status, printed, _ = run("run", "analyze", tmp_path / "in.jsonl")
    failed, done = map(json.loads, printed.splitlines())
    assert (status, done["id"], done["needs_clarification"]) == (2, 2, True)
    assert "missing.yaml" in failed["error"]


def test_one_tasks_artifact_leaves_the_others_as_shipped(run):
    file = Path(__file__).parents[1] / "compatibility" / "kept" / "artifact_1.json"
    assert Rewright(artifact=file).pipeline("search").artifact == Rewright().pipeline("search").artifact
    status, _, errors = run("search", "Why?", "--artifact", file)
    assert status == 1
    assert "it is for 'expand'" in errors
