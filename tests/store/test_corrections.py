import json
from datetime import date

import pytest

from rewright import Rewright, ValidationError, compile_task
from rewright.cli import main
from rewright.data.examples.reading import read_examples
from rewright.optimize.evaluate.job import example_shape
from rewright.runtime.tasks import TASKS

ANA = {"user_id": "ana", "session_id": "s"}
TEXT = "Billing needs Postgres."
CORRECTED = {
    "expand": ({"question": "Is it rare?"}, "Is gout rare?"),
    "search": ({"question": "What is new?", "persona": {"name": "Liis"}}, {"query": "Estonia news"}),
    "analyze": (
        {"query": "ords", "domain": {"entities": ["orders"]}},
        {"processed_query": "List orders", "intent": "LIST"},
    ),
    "plan": ({"query": "heat pumps", "count": 2}, ["heat pump cost", "heat pump noise"]),
    "answer": ({"question": "Why?", "files": {"a": TEXT}, "thinking": "never"}, "It needs Postgres."),
    "notes": ({"history": [{"role": "user", "content": TEXT}]}, {"additions": [], "removals": []}),
    "entities": ({"text": TEXT}, [{"name": "Postgres", "type": "database"}]),
    "relations": ({"text": TEXT}, [{"source": "Billing", "type": "NEEDS", "target": "Postgres"}]),
}


@pytest.fixture
def exported(capsys):
    def export(task):
        assert main(["data", "export", task]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return export


def test_a_correction_to_each_task_is_an_example_that_its_reader_takes(client, exported, tmp_path, caplog, capsys):
    for task, (request, corrected) in CORRECTED.items():
        reply = client.post("/v1/corrections", json={"task": task, "request": request, "corrected": corrected})
        assert exported(task) == [reply.json()["example"]]
        assert main(["data", "export", task, "--out", str(tmp_path / task)]) == 0
        assert main(["data", "check", task, str(tmp_path / task)]) == 0
        assert "1 good examples" in capsys.readouterr().out
    assert not caplog.messages
    assert exported("search")[0]["today"] <= date.today().isoformat()


def test_corrections_compile_into_demos(served, tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rewright = Rewright(keep="pairs")
    for number in range(10):
        ids = {"user_id": f"person-{number}", "session_id": "s"}
        rewright.store.append(**ids, turns=[{"role": "user", "content": f"What is Topic{number}?"}])
        result = rewright.expand("Is it rare?", **ids)
        rewright.correct(result_id=result.meta.result_id, corrected=f"Is Topic{number} rare?", **ids)
    assert "10 example(s)" in command("data", "export", "expand", "--out", "learnt.jsonl").stderr
    assert "person-" not in (tmp_path / "learnt.jsonl").read_text()
    assert "exists" in command("data", "export", "expand", "--out", "learnt.jsonl").stderr

    def learner(exchange):
        *demos, last = (message["content"] for message in exchange.body["messages"])
        topic = last.partition("What is ")[2].partition("?")[0]
        exchange.chat(f"Is {topic} rare?" if "Topic" in " ".join(demos) else "Is it rare?")

    served.behaviour = learner
    compile_task("expand", data="learnt.jsonl", optimizer="labeled", out="expand.json", track=False)
    assert "Is Topic" in (tmp_path / "expand.json").read_text()


def test_the_history_is_as_it_was_then_and_the_last_correction_stands(rewright, store, served, history, exported):
    request = {"question": "Where did he study?", **ANA}
    store.append("ana", "s", history)
    whole = rewright.run("expand", request).model_dump()
    store.append("ana", "s", [{"role": "user", "content": request["question"]}], result_summary="At Stanford.")
    rewright.correct("expand", {"question": request["question"]}, corrected="Where did Jensen study?", **ANA)
    rewright.correct("expand", request, corrected=whole | {"rewritten": "Where did Jensen Huang study?"})
    [example] = exported("expand")
    assert (example["history"], example["rewritten"]) == (history, "Where did Jensen Huang study?")
    store.delete("ana")
    assert exported("expand") == []


def test_a_kept_result_is_corrected_only_by_its_user(address, client, history):
    result_id = Rewright(keep="pairs").expand("And Intel?", history, **ANA).meta.result_id
    correction = {"result_id": result_id, "corrected": "Who runs Intel?"}
    users = ({}, {"user_id": "bo", "session_id": "s"}, ANA)
    assert [client.post("/v1/corrections", json=correction | ids).status_code for ids in users] == [404, 404, 200]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"corrected": {"rewriten": "a"}}, "'rewriten' is none of rewritten"),
        ({"corrected": " "}, "must not be empty"),
        ({"corrected": {"original": "a"}}, "must not be empty"),
        ({"corrected": ["a"]}, "corrected.rewritten"),
        ({"request": {"question": ""}}, "request.question"),
        ({"request": None}, "either result_id"),
        ({"task": "summarize"}, "task"),
        ({"request": {"question": "a", **ANA}, "user_id": "bo", "session_id": "s"}, "another user"),
    ],
)
def test_an_invalid_correction_names_its_field(fields, named):
    with pytest.raises(ValidationError, match=named):
        Rewright().correct(**{"task": "expand", "request": {"question": "Is it?"}, "corrected": "Is gout?"} | fields)


def test_exporting_from_no_store_makes_none(capsys, tmp_path):
    assert main(["data", "export", "expand", "--store", str(tmp_path / "mistyped.db")]) == 1
    assert "there is no store" in capsys.readouterr().err
    assert not (tmp_path / "mistyped.db").exists()


@pytest.mark.parametrize("task", CORRECTED)
def test_an_export_to_csv_holds_the_same_examples_and_no_formula(task, rewright, tmp_path):
    request, corrected = CORRECTED[task]
    shape = example_shape(TASKS[task])
    formula = {shape.text_field: "=HYPERLINK(1)"} if task != "notes" else {}
    rewright.correct(task, request | formula, corrected=corrected)
    files = [tmp_path / "learnt.jsonl", tmp_path / "learnt.csv"]
    assert [main(["data", "export", task, "--out", str(file)]) for file in files] == [0, 0]
    from_lines, from_table = (vars(read_examples(file, shape)[0]) | {"place": "", "record": {}} for file in files)
    assert from_table == from_lines
    assert '"=' not in files[1].read_text()
