import asyncio
import json

import pytest

import rewright as package
from rewright import AnswerResult, EntitiesResult, NotationError, Rewright, ValidationError, explain

TEXT = "Billing needs Postgres."
CHAIN = "F1: Billing needs Postgres > C1: it is required"
REQUESTS = {
    "answer": {"question": TEXT},
    "notes": {"history": [{"role": "user", "content": TEXT}]},
    "entities": {"text": TEXT},
    "relations": {"text": TEXT, "entities": ["Billing", "Postgres"]},
}
REPLIES = {
    "answer": f"Kind: diagnosis\nThinking: {CHAIN}\nAnswer: Start it first.",
    "notes": f"Facts:\nnone | {CHAIN}",
    "entities": f"Postgres | {CHAIN} | database",
    "relations": "F1: Billing needs Postgres | Billing | depends on | Postgres | it is required | not uses",
}
each_task = pytest.mark.parametrize("task", REQUESTS)


def content(result):
    return result.model_dump(exclude={"meta"})


@each_task
def test_every_entry_point_gives_one_result_and_explain_reads_it(task, rewright, served, command):
    served.says(REPLIES[task])
    result = getattr(rewright, task)(**REQUESTS[task])
    assert result.meta.status == "ok"
    assert content(asyncio.run(getattr(rewright, f"a{task}")(**REQUESTS[task]))) == content(result)
    saved = command("run", task, stdin=json.dumps({"id": "r1", **REQUESTS[task]}).encode()).stdout
    assert content(type(result).model_validate_json(saved)) == content(result)
    assert CHAIN in explain(result)
    shown = command("explain", "--style", "prose", stdin=saved.encode())
    assert shown.stdout.startswith("r1")
    assert "From “Billing needs Postgres”, we conclude: it is required." in shown.stdout


@each_task
@pytest.mark.parametrize(
    "behaviour",
    [
        lambda exchange: exchange.chat("", "stop"),
        lambda exchange: exchange.chat("I'm sorry, I can't help with that.", "stop"),
        lambda exchange: exchange.chat('{"entities": [', "stop"),
        lambda exchange: exchange.chat("Answer: Postgres | a | b", "length"),
        lambda exchange: exchange.reply(500, b"{}"),
    ],
)
def test_a_failed_model_gives_an_empty_result(task, rewright, served, behaviour):
    served.behaviour = behaviour
    result = rewright.run(task, REQUESTS[task])
    assert (result.meta.status, bool(result.meta.reason)) == ("fallback", True)
    assert not any(content(result).values())


@each_task
def test_switched_off_and_invalid(task, served):
    rewright = Rewright(disable=[task])
    assert rewright.run(task, REQUESTS[task]).meta.status == "disabled"
    assert not served.requests
    with pytest.raises(ValidationError, match="thinking"):
        rewright.run(task, REQUESTS[task] | {"thinking": "often"})
    assert hasattr(package, f"{task.title()}Request")


def test_the_task_commands(served, command, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT, encoding="utf-16")
    served.says(REPLIES["answer"])
    done = command("answer", "Why?", "--file", "a.txt", "--style", "block")
    assert (done.stdout, done.stderr.split("\n")[0]) == ("Start it first.\n", "Facts:")
    assert f"--- a.txt ---\n{TEXT}" in served.last_prompt()

    served.says(REPLIES["entities"])
    assert (
        command("entities", "--file", "a.txt", "--types", "Database,x").stdout == "Postgres\tDatabase\tit is required\n"
    )

    served.says(REPLIES["relations"])
    (tmp_path / "found.json").write_text(json.dumps({"entities": [{"name": "Billing"}, {"name": "Postgres"}]}))
    done = command("relations", "-", "--entities", "found.json", stdin=TEXT.encode())
    assert done.stdout == "Billing\tDEPENDS_ON\tPostgres\tit is required\n"

    replies = ["Needs Postgres | high", "Closest note: 1\nVerdict: replace"]
    served.behaviour = lambda exchange: exchange.chat(replies.pop(0), "stop")
    done = command("notes", TEXT, "--notes", '[{"id": "n1", "text": "Needs MySQL"}]', "--thinking", "never")
    assert done.stdout == "add\tNeeds Postgres\thigh\nremove\tn1\n"


def test_records_without_reasoning_load(rewright, served):
    meta = rewright.entities(TEXT).meta.model_dump()
    assert AnswerResult.model_validate({"answer": "4", "meta": meta}).thinking is None
    result = EntitiesResult.model_validate({"entities": [{"name": "a", "type": "b"}], "meta": meta})
    assert explain(result) == "no reasoning\nfallback: the model's reply was empty"


def test_explain_shows_every_line_of_a_damaged_file(command, tmp_path):
    records = [
        {"id": "good", "thinking": CHAIN + "\x1b[2J"},
        {"id": "journal", "result": {"thinking": CHAIN}},
        {"id": "plain", "answer": "4"},
        {"id": "broken", "thinking": "F1: a > "},
        {"id": "loose", "thinking": "F1: a, F2 > b"},
    ]
    (tmp_path / "saved.jsonl").write_text("\ufeff" + "\r\n".join(map(json.dumps, records)) + '\r\n\r\n{"id": "cut')
    done = command("explain", "saved.jsonl")
    assert done.returncode == 2
    assert done.stderr.startswith("rewright: saved.jsonl: broken: not notation: line 1, column 9")
    assert done.stdout.count(CHAIN) == 2
    assert "\x1b" not in done.stdout
    for said in (
        "plain\n  no reasoning",
        "  F1: a > \n          ^",
        "F2 is cited but not defined",
        "line 7\n  not JSON",
    ):
        assert said in done.stdout


def test_explain_draws_one_graph_and_picks_by_id(command):
    saved = json.dumps([{"id": number, "thinking": CHAIN} for number in (1, 2)], indent=2).encode()
    graph = command("explain", "--format", "mermaid", stdin=saved).stdout
    assert (graph.count("flowchart"), graph.count("subgraph"), "S2F1 --> S2C1" in graph) == (1, 2, True)
    assert command("explain", "--id", "2", stdin=saved).stdout == f"2\n  {CHAIN}\n"
    assert "no results with the id '3'" in command("explain", "--id", "3", stdin=saved).stderr
    assert command("explain", stdin=CHAIN.encode()).stdout == f"{CHAIN}\n"
    with pytest.raises(NotationError):
        explain("no chain")
