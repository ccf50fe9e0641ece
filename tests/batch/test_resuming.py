import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from pyarrow import parquet
from scripted_server import follow_up, resolving

from rewright import ExpandRequest, Rewright
from rewright.batch.answers import Job, answers
from rewright.data.requests import read_requests
from rewright.runtime import breaker


def write_requests(count, name="in.jsonl"):
    Path(name).write_text("".join(f"{json.dumps({'id': n} | follow_up(f'Tool{n}'))}\n" for n in range(count)))


def rewrites(name):
    lines = Path(name).read_bytes().splitlines()
    rows = parquet.read_table(name).to_pylist() if name.endswith(".parquet") else map(json.loads, lines)
    return [(row["id"], row["rewritten"]) for row in rows]


def wanted(count):
    return [(number, f"Is Tool{number} free?") for number in range(count)]


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_kills_lose_and_double_no_row(name, run, served, eventually):
    write_requests(60)
    arguments = ["expand", "in.jsonl", "--out", name, "--batch", "4"]
    for last in (15, 40):
        stuck = threading.Event()
        served.behaviour = stopping_at(last, stuck)
        with subprocess.Popen([sys.executable, "-m", "rewright", "run", *arguments]) as running:
            eventually(stuck.is_set)
            assert "another run is writing" in run(*arguments)[2]
            running.kill()
    served.behaviour, before = resolving, len(served.requests)
    assert run(*arguments)[:2] == (0, [])
    assert rewrites(name) == wanted(60)
    assert len(served.requests) - before < 30
    assert sorted(file.name for file in Path().iterdir()) == ["in.jsonl", name]


def stopping_at(number, stuck):
    def behaviour(exchange):
        if f"Tool{number}." in exchange.prompt:
            stuck.set()
            exchange.server.closing.wait()
        resolving(exchange)

    return behaviour


def test_it_goes_on_from_wherever_the_file_was_cut(run, served):
    write_requests(3)
    run("expand", "in.jsonl", "--out", "out.jsonl")
    whole = Path("out.jsonl").read_bytes()
    first = whole.index(b"\n")
    for cut, after in [
        (0, b""),
        (1, b""),
        (30, b""),
        (first, b""),
        (first + 1, b"\0" * 900),
        (first + 50, b"\0\0\n"),
        (-1, b""),
    ]:
        Path("out.jsonl").write_bytes(whole[:cut] + after)
        served.requests.clear()
        assert run("expand", "in.jsonl", "--out", "out.jsonl")[0] == 0
        assert (rewrites("out.jsonl"), len(served.requests)) == (wanted(3), 3 - whole[:cut].count(b"\n"))


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet"])
def test_a_finished_file_is_left_alone_and_keeps_its_exit_status(name, run, served):
    write_requests(2)
    Path("in.jsonl").write_text("broken\n" + Path("in.jsonl").read_text())
    counts = "3 row(s): 2 ok, 1 invalid\n"
    pointed_out = (2, [], f"rewright: some requests were invalid; see `error` in their rows of {name}\n{counts}")
    assert run("expand", "in.jsonl", "--out", name) == pointed_out
    finished = Path(name).read_bytes()
    assert run("expand", "in.jsonl", "--out", name) == pointed_out
    write_requests(3, "other.jsonl")
    for task, source in [("expand", "other.jsonl"), ("search", "in.jsonl")]:
        assert "is not this batch's" in run(task, source, "--out", name)[2]
    assert (Path(name).read_bytes(), len(served.requests)) == (finished, 2)


@pytest.mark.parametrize(
    "content", [b"My notes", b"My notes\n", b'{"id": 0}', b"\0\0binary", "Notes".encode("utf-16-be")]
)
def test_someone_elses_file_is_never_touched(content, run):
    write_requests(2)
    Path("mine.txt").write_bytes(content)
    for name in ("mine.txt", "in.jsonl"):
        before = Path(name).read_bytes()
        status, _, errors = run("expand", "in.jsonl", "--out", name)
        assert (status, "is not this batch's" in errors, Path(name).read_bytes()) == (2, True, before)


def test_an_outage_stops_or_delays_a_batch_and_does_not_use_up_its_rows(run, served, monkeypatch):
    monkeypatch.setattr(breaker, "FIRST_PAUSE_SECONDS", 0.01)
    write_requests(30)
    served.behaviour = lambda exchange: exchange.reply(401, b"{}")
    status, _, errors = run("expand", "in.jsonl", "--out", "out.jsonl", "--wait", 0.2)
    assert (status, "stopped after waiting 0.2 s" in errors, len(rewrites("out.jsonl"))) == (1, True, 4)
    served.requests.clear()
    served.behaviour = lambda exchange: resolving(exchange) if served.requests[6:] else exchange.reply(401, b"{}")
    assert run("expand", "in.jsonl", "--out", "out.jsonl")[0] == 0
    assert rewrites("out.jsonl")[8:] == wanted(30)[8:]


@pytest.mark.parametrize("form", ["lines", "array", "csv"])
def test_requests_are_read_only_a_little_ahead_of_their_results(form, served, tmp_path):
    opening, row = {
        "lines": ("", '{"question": "A"}\n'),
        "array": ("[", '{"question": "A"},'),
        "csv": ("question\n", "A\n"),
    }[form]
    (tmp_path / "many").write_text(opening + row * 500_000)
    with (tmp_path / "many").open("rb") as file:
        results = answers(Rewright(), Job("expand", 1, 0), read_requests(file, ExpandRequest, "question"))
        assert [next(results)[1]["rewritten"] for _ in range(100)] == ["A"] * 100
        assert file.tell() < 2**16
