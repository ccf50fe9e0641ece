import csv
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from pyarrow import parquet
from scripted_server import follow_up, resolving

from rewright import evaluate_task
from rewright.runtime import breaker

OUTPUTS = ["out.jsonl", "out.csv", "out.parquet"]


@pytest.fixture(autouse=True)
def requests_file(run):
    rows = [{"id": f"={n}"} | follow_up(f"Tool{n}") for n in range(6)]
    Path("in.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def rows_of(name):
    if name.endswith(".parquet"):
        return parquet.read_table(name).to_pylist()
    with Path(name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file) if name.endswith(".csv") else map(json.loads, file))


def failing_for(*numbers, status=401):
    def behaviour(exchange):
        if any(f"Tool{number}." in exchange.prompt for number in numbers):
            return exchange.refuse(status, f"no: {exchange.prompt}")
        return resolving(exchange)

    return behaviour


@pytest.mark.parametrize(
    ("status", "message", "cause"),
    [(401, "bad", "refused the key"), (400, "Your credit balance is too low", "too low"), (403, "region", "region")],
)
def test_a_batch_in_which_every_call_failed_says_so(status, message, cause, run, served):
    served.behaviour = lambda exchange: exchange.refuse(status, message)
    exit_status, results, errors = run("expand", "in.jsonl")
    assert (exit_status, len(results), errors.splitlines()[-1]) == (1, 6, "6 row(s): 6 fallback")
    assert "every model call failed" in errors
    assert cause in errors


def test_empty_replies_are_no_replies(run, served):
    served.says("")
    assert run("expand", "in.jsonl", "--out", "out.jsonl")[0] == 1
    served.behaviour = resolving
    assert run("expand", "in.jsonl", "--out", "out.jsonl")[2].endswith("6 row(s): 6 ok\n")


def test_replies_that_fail_a_check_are_results_and_are_not_asked_for_again(run, served):
    served.says("Zanzibar.")
    assert [run("expand", "in.jsonl", "--out", "out.jsonl")[0] for _ in range(2)] == [0, 0]
    assert len(served.requests) == 6


@pytest.mark.parametrize("name", OUTPUTS)
def test_running_it_again_redoes_only_the_rows_that_got_no_reply(name, run, served):
    served.behaviour = failing_for(1, 2, 4)
    status, _, errors = run("expand", "in.jsonl", "--out", name)
    assert (status, errors.splitlines()[-1]) == (0, "6 row(s): 3 ok, 3 fallback")
    before, served.behaviour = rows_of(name), failing_for(2, status=403)
    served.requests.clear()
    for calls in (3, 4):
        status, _, errors = run("expand", "in.jsonl", "--out", name)
        assert (status, errors.splitlines()[-1], len(served.requests)) == (0, "6 row(s): 5 ok, 1 fallback", calls)
        assert "Tool2" not in errors
    after = rows_of(name)
    assert [row["rewritten"] for row in after] == [f"Is {'it' if n == 2 else f'Tool{n}'} free?" for n in range(6)]
    assert [row["id"] for row in after] == [row["id"] for row in before]
    assert [after[n] for n in (0, 3, 5)] == [before[n] for n in (0, 3, 5)]
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", name]


def test_rows_that_always_break_the_model_hold_up_no_others(run, served, monkeypatch):
    monkeypatch.setenv("REWRIGHT_BREAKER", "2")
    monkeypatch.setattr(breaker, "FIRST_PAUSE_SECONDS", 0.01)
    served.behaviour = failing_for(0, 2, 4)
    run("expand", "in.jsonl", "--out", "out.jsonl")
    Path("in.jsonl").write_text(Path("in.jsonl").read_text() + json.dumps(follow_up("Tool6")))
    served.behaviour = failing_for(0, 2)
    status, _, errors = run("expand", "in.jsonl", "--out", "out.jsonl", "--wait", 0.001)
    assert (status, errors.splitlines()[-1]) == (1, "7 row(s): 4 ok, 3 fallback")
    status, _, errors = run("expand", "in.jsonl", "--out", "out.jsonl")
    assert (status, errors.splitlines()[-1]) == (0, "7 row(s): 5 ok, 2 fallback")


def test_anothers_file_under_the_name_for_redone_rows_is_kept(run, served):
    Path("out.jsonl.redone.jsonl").write_text("notes")
    served.behaviour = failing_for(1)
    assert [run("expand", "in.jsonl", "--out", "out.jsonl")[0] for _ in range(2)] == [0, 2]
    assert Path("out.jsonl.redone.jsonl").read_text() == "notes"


def test_an_evaluation_that_resumes_redoes_them_too(served):
    examples = [follow_up("Tool1") | {"rewritten": "Is Tool1 free?"}]
    for behaviour, status in ((failing_for(1), "fallback"), (resolving, "ok")):
        served.behaviour = behaviour
        assert evaluate_task("expand", examples, results="kept.jsonl").report["statuses"] == {status: 1}


def test_a_kill_while_redoing_loses_neither_old_results_nor_new(run, served, eventually):
    served.behaviour = failing_for(0, 2, 4)
    run("expand", "in.jsonl", "--out", "out.csv")
    before, stuck = Path("out.csv").read_bytes(), threading.Event()
    served.behaviour = lambda one: (stuck.set(), served.closing.wait()) if "Tool4" in one.prompt else resolving(one)
    with subprocess.Popen(
        [sys.executable, "-m", "rewright", "run", "expand", "in.jsonl", "--out", "out.csv"]
    ) as running:
        eventually(stuck.is_set)
        assert "another run is writing" in run("expand", "in.jsonl", "--out", "out.csv")[2]
        running.kill()
    assert Path("out.csv").read_bytes() == before
    served.behaviour = resolving
    served.requests.clear()
    assert (run("expand", "in.jsonl", "--out", "out.csv")[0], len(served.requests)) == (0, 1)
    assert [row["rewritten"] for row in rows_of("out.csv")] == [f"Is Tool{n} free?" for n in range(6)]


def test_a_column_that_someone_added_is_not_lost_to_redoing(run, served):
    served.behaviour = failing_for(1)
    run("expand", "in.jsonl", "--out", "out.csv")
    edited = Path("out.csv").read_bytes().replace(b"\r\n", b",verdict\r\n", 1).replace(b'"\r\n', b'",good\r\n')
    Path("out.csv").write_bytes(edited)
    status, _, errors = run("expand", "in.jsonl", "--out", "out.csv")
    assert (status, "'verdict'" in errors, Path("out.csv").read_bytes()) == (2, True, edited)


@pytest.mark.parametrize("is_there_at_the_start", [True, False])
def test_an_unfinished_file_gives_no_right_to_overwrite_anothers_table(is_there_at_the_start, run, served):
    mine = "name,salary\nAna,100\n"
    Path("res.csv.unfinished.jsonl").touch()
    if is_there_at_the_start:
        Path("res.csv").write_text(mine)
    served.behaviour = lambda exchange: (Path("res.csv").write_text(mine), resolving(exchange))
    status, _, errors = run("expand", "in.jsonl", "--out", "res.csv")
    assert (bool(status), "res.csv" in errors, Path("res.csv").read_text()) == (True, True, mine)


def test_one_that_a_kill_left_beside_its_finished_table_is_removed(run):
    for name in ("res.csv", "res.jsonl"):
        run("expand", "in.jsonl", "--out", name)
    Path("res.jsonl").rename("res.csv.unfinished.jsonl")
    assert (run("expand", "in.jsonl", "--out", "res.csv")[0], list(Path().glob("*.unfinished*"))) == (0, [])
