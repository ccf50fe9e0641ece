import json
from pathlib import Path

import pytest

from rewright import Rewright
from rewright.cli import main
from rewright.data.examples.reading import read_examples
from rewright.data.sets import set_folder, split_files
from rewright.optimize.distill.examples import shipped_files, training_examples, worded_examples
from rewright.optimize.distill.replies import Teacher
from rewright.optimize.evaluate.job import example_shape
from rewright.runtime.tasks import TASKS

SUBJECTS = ("gout", "asthma", "malaria", "scurvy", "eczema", "lupus")


def follow_up(subject, **fields):
    return {"question": "Is it rare?", "history": [{"role": "user", "content": f"What is {subject}?"}], **fields}


def written(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def replies(task, path, teacher=None):
    examples = training_examples(TASKS[task], path)
    return {one["reply"].lower() for one in worded_examples(TASKS[task], {"own": examples}, teacher, 0)}


def test_only_labels_that_pass_the_checks_are_trained_on(tmp_path):
    rows = [
        follow_up("gout", rewritten="Is gout rare?"),
        follow_up("asthma", rewritten="Is asthma rare in Peru?"),
        follow_up("malaria", rewritten="Is malaria rare?", split="test"),
        follow_up("scurvy", rewritten="Is scurvy rare?", split="validation"),
    ]
    taught = " ".join(replies("expand", written(tmp_path / "own.jsonl", rows)))
    assert [subject for subject in SUBJECTS if subject in taught] == ["gout"]


def test_a_teacher_is_asked_once_and_only_its_checked_replies_are_kept(served, tmp_path):
    said = iter(["Is gout rare?", "Yes, asthma is rare."])
    served.behaviour = lambda exchange: exchange.chat(next(said))
    path = written(tmp_path / "logs.jsonl", [follow_up("gout"), follow_up("asthma")])
    for _ in range(2):
        taught = " ".join(replies("expand", path, Teacher(Rewright().pipeline("expand"), tmp_path / "teacher.jsonl")))
        assert ("is gout rare?" in taught, "asthma" in taught, len(served.requests)) == (True, False, 2)


@pytest.mark.parametrize("task", ["expand", "search", "analyze"])
def test_no_training_example_repeats_a_test_or_validation_example(task):
    def key(example):
        return example.expected if task == "expand" else getattr(example.request, TASKS[task].text_field)

    files = [*split_files(set_folder(task), "test"), *split_files(set_folder(task), "validation")]
    held_apart = {key(one) for path in files for one in read_examples(path, example_shape(TASKS[task]))}
    further = [path for path in shipped_files(TASKS[task]) if path.parent.name == "training"]
    taught = {key(one) for path in further for one in training_examples(TASKS[task], path)}
    assert len(taught) > 3_000
    assert held_apart.isdisjoint(taught)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["plan"], 2, "cannot distil 'plan'"),
        (["--data", "own.jsonl"], 2, "as in expand=FILE"),
        (["expand", "--only-data", "--data", "own.jsonl"], 2, "never trained on those"),
        (["search", "--only-data", "--data", "odd.jsonl"], 2, "reply.query is not one of search's outputs"),
        (["expand", "--student", "gpt"], 1, "unknown base model 'gpt'"),
        (["expand", "--only-data"], 2, "--only-data needs --data"),
        (["search", "--out", "."], 1, "holds other files"),
    ],
)
def test_a_mistake_is_named_before_any_training(tmp_path, monkeypatch, capsys, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    written(Path("own.jsonl"), [follow_up("gout", rewritten="Is gout rare?", split="test")])
    written(Path("odd.jsonl"), [{"question": "Who won?", "reply": {"query": "winner"}}])
    assert main(["distill", *arguments]) == status
    assert message in capsys.readouterr().err


@pytest.mark.model
def test_an_interrupted_run_resumes_and_exports_a_fast_model_that_learnt(tmp_path, monkeypatch, capsys):
    from mlflow import MlflowClient

    from rewright.optimize.distill import training

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    written(Path("own.jsonl"), [follow_up(subject, rewritten=f"Is {subject} rare?") for subject in SUBJECTS])
    arguments = [
        "distill",
        "expand",
        "--only-data",
        "--data",
        "own.jsonl",
        "--student",
        "flan-t5-small",
        "--rank",
        "32",
    ]
    arguments += ["--epochs", "24", "--learning-rate", "0.002"]
    steps, learn = [], training._learn

    def learn_until_the_power_fails(*given):
        steps.append(len(steps))
        return learn(*given) if len(steps) != 5 else pytest.fail("the power failed")

    monkeypatch.setattr(training, "_learn", learn_until_the_power_fails)
    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(pytest.fail.Exception):
        main(arguments)
    assert main(arguments) == 0
    assert len(steps) == 24 + 1

    monkeypatch.setenv("REWRIGHT_CACHE_DIR", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = Rewright("student").expand(**follow_up("tetanus"))
    assert (result.rewritten, result.meta.model) == ("Is tetanus rare?", "student")

    client = MlflowClient(f"sqlite:///{tmp_path / 'mlflow.db'}")
    [run] = client.search_runs([client.get_experiment_by_name("rewright").experiment_id])
    losses = [metric.value for metric in client.get_metric_history(run.info.run_id, "loss")]
    assert (run.info.status, run.data.params["base"], len(losses)) == ("FINISHED", "flan-t5-small", 24)
    assert min(losses) < max(losses) / 4
    assert "validation/expand/restored_word_f1" in run.data.metrics
    assert {file.path for file in client.list_artifacts(run.info.run_id)} == {"student.json", "adapter.safetensors"}

    assert main([*arguments, "--seed", "1"]) == 1
    assert "was begun with another seed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("task", "field", "good", "partial"),
    [
        ("search", "question", {"keywords": "river length"}, {"keywords": "river length", "named": "none"}),
        ("analyze", "query", {"verdict": "clear", "rewritten": "List the river length."}, {"kind": "records"}),
    ],
)
def test_a_reply_may_leave_outputs_out(tmp_path, task, field, good, partial):
    rows = [
        {field: "List the river length.", "history": [{"role": "user", "content": f"Count {n} lakes."}], "reply": good}
        for n in range(60)
    ]
    rows += [{field: f"List the length of river {n}.", "reply": partial} for n in range(60)]
    assert replies(task, written(tmp_path / "own.jsonl", rows))
