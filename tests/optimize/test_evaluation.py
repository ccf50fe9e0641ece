"""Intervals, comparisons, other systems' outputs, the page and the gate."""

import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, strategies as st
from scipy.stats import binomtest

from rewright import DataError, Rewright, SetupError, evaluate_task
from rewright.data.examples.splits import sampled
from rewright.optimize.evaluate.gate import read_baseline, require_same_examples
from rewright.optimize.evaluate.job import chosen_examples
from rewright.optimize.evaluate.page import word_diff
from rewright.runtime.tasks import TASKS


def example(number, **more):
    history = [{"role": "user", "content": f"What is Topic{number}?"}]
    return {
        "id": f"e{number}",
        "question": "Is it rare?",
        "history": history,
        "rewritten": f"Is Topic{number} rare?",
    } | more


ROWS = [example(number, slices=["odd" if number % 2 else "even"]) for number in range(10)]


def lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def outputs(tmp_path):
    """A system's outputs, which are right for the given places only."""

    def write(right, rows=ROWS, name="outputs.jsonl"):
        said = [row["rewritten"] if place in right else row["question"] for place, row in enumerate(rows)]
        return lines(tmp_path / name, [{"rewritten": text} for text in said])

    return write


def needs_demos(exchange):
    messages = exchange.body["messages"]
    topic = re.search(r"Topic\d+", messages[-1]["content"])[0]
    exchange.chat(f"Is {topic} rare?" if len(messages) > 2 else "Is it rare?")


def test_an_interval_agrees_with_the_binomial_one(outputs):
    rows = [example(number) for number in range(200)]
    found = evaluate_task("expand", rows, system=outputs(range(140), rows)).report["intervals"]["outputs"]
    assert found["quality"] == pytest.approx(binomtest(140, 200).proportion_ci(method="wilson"), abs=0.012)
    assert found["standalone_left_alone"] is None


def test_accents_count_the_same_however_they_are_stored(tmp_path):
    saved = lines(tmp_path / "outputs.jsonl", [{"rewritten": "Is Cafe\u0301ine rare?"}])
    assert evaluate_task("expand", [example(1, rewritten="Is Caf\u00e9ine rare?")], system=saved).scores["quality"] == 1


def test_turns_of_one_conversation_widen_the_interval(outputs):
    def width(rows):
        low, high = evaluate_task("expand", rows, system=outputs(range(50), rows)).report["intervals"]["outputs"][
            "quality"
        ]
        return high - low

    together = width([example(number, conversation=number // 10) for number in range(100)])
    assert together > 2.5 * width([example(number) for number in range(100)])


def test_pairing_shows_a_gain_that_the_two_intervals_hide(outputs):
    rows = [example(number) for number in range(100)]
    report = evaluate_task(
        "expand", rows, system=outputs(range(58), rows), against=outputs(range(50), rows, "old.jsonl")
    ).report
    assert report["intervals"]["outputs"]["quality"][0] < report["intervals"]["against"]["quality"][1]
    found = report["comparison"]
    assert (found["improved"], found["broke"], found["scores"]["quality"]["verdict"]) == (8, 0, "better")
    assert found["scores"]["quality"]["difference"] == pytest.approx(0.08)


def test_two_artifacts_are_compared_and_each_slice_has_an_interval(served, command, tmp_path):
    served.behaviour = needs_demos
    done = command(
        "evaluate",
        "expand",
        "--data",
        lines(tmp_path / "set.jsonl", ROWS),
        "--artifact",
        "none",
        "--against",
        "shipped",
    )
    assert re.search(r"Against openai/scripted, artifact expand@\w+: 0 improved, 10 broke", done.stdout)
    assert re.search(r"quality +-1.000 +-1.000 to -1.000 +worse", done.stdout)
    assert re.search(r"odd +0.000 +0.00-0.00 +of 5", done.stdout)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "by_id.jsonl",
            '{"id": "e2", "error": "down"}\n'
            '{"id": "e1", "rewritten": "Is Topic1 rare?"}\n{"id": "e0", "rewritten": "No"}',
        ),
        ("sheet.csv", "\ufeffRun 7\r\nID;Rewritten\r\ne1;Is Topic1 rare?\r\n\r\ne0;No\r\ne2;\r\n"),
        ("plain.txt", "No\r\nIs Topic1 rare?\r\nNo\r\n"),
        ("array.json", '["No", "Is Topic1 rare?", null]'),
    ],
)
def test_saved_outputs_are_matched_by_id_or_by_order(tmp_path, name, text):
    (tmp_path / name).write_text(text, newline="")
    found = evaluate_task("expand", ROWS[:3], system=tmp_path / name, sample=3)
    assert found.scores["quality"] == pytest.approx(1 / 3)
    assert {one.id: result["rewritten"] for one, result in zip(found.examples, found.results, strict=True)}[
        "e1"
    ] == "Is Topic1 rare?"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"rewritten": "A"}], "1 outputs for 2 examples"),
        ([{"id": "e0", "rewritten": "A"}], "no output for 1 of the examples"),
        ([{"id": "e0", "rewritten": "A"}] * 2, "line 2: id: 'e0' stands twice"),
        ([{"rewritten": "A"}, {"rewrite": "B"}], "line 2: rewritten: it is missing"),
        ([{"rewritten": "A"}, {"rewritten": ["B"]}], "line 2: rewritten"),
    ],
)
def test_outputs_that_do_not_fit_are_a_clear_error(tmp_path, rows, message):
    with pytest.raises(DataError, match=message):
        evaluate_task("expand", ROWS[:2], system=lines(tmp_path / "outputs.jsonl", rows))


@pytest.mark.parametrize("task", TASKS)
def test_every_task_scores_its_own_labels_as_outputs_and_makes_a_page(task, tmp_path):
    examples = chosen_examples(TASKS[task])
    rows = [
        {"id": one.id} | (one.labels.model_dump() if one.labels else {"rewritten": one.expected}) for one in examples
    ]
    rows = [{key: value for key, value in row.items() if (task, key) != ("search", "entities")} for row in rows]
    right = lines(tmp_path / "right.jsonl", rows)
    failed = lines(tmp_path / "failed.jsonl", [{"id": row["id"], "error": "down"} for row in rows])
    found = evaluate_task(task, system=right, against=failed)
    assert found.scores["quality"] > 0.7  # Labels hold no reasoning, and may offer a choice of types.
    assert found.report["comparison"]["scores"]["quality"]["verdict"] == "better"
    found.write_report(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("<article>") >= 10


def test_the_page_needs_nothing_else_and_users_text_stays_text(tmp_path, command):
    attack = '<script src="x.js"></script><img src=x onerror=alert(1)>'
    rows = [example(1, id=attack, question=attack, slices=["b"], rewritten=f"{attack} good"), example(2)]
    lines(tmp_path / "out.jsonl", [{"rewritten": f"{attack} bad"}] * 2)
    done = command(
        "evaluate",
        "expand",
        "--data",
        lines(tmp_path / "set.jsonl", rows),
        "--outputs",
        "out.jsonl",
        "--report",
        "new/page.html",
    )
    assert done.returncode == 0, done.stderr
    text, tags, parser = (tmp_path / "new/page.html").read_text(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(text)
    assert not [
        tag for tag, attributes in tags if tag in ("script", "img", "link") or attributes.keys() & {"src", "href"}
    ]
    assert "circle" in dict(tags)
    assert re.search(r"<del>good</del>\s*<ins>bad</ins>", text)


@given(*[st.lists(st.sampled_from("abcd"), max_size=12).map(" ".join)] * 2)
def test_a_word_diff_holds_both_texts(expected, written):
    runs = word_diff(expected, written)
    assert " ".join(words for mark, words in runs if mark != "extra") == expected
    assert " ".join(words for mark, words in runs if mark != "missing") == written


def test_the_gate_is_green_on_the_baseline_and_red_on_a_damaged_artifact(served, command, tmp_path):
    served.behaviour = needs_demos
    data = lines(tmp_path / "set.jsonl", ROWS)
    assert (
        command("evaluate", "expand", "--data", data, "--sample", 6, "--save-baseline", "ci/base.json").returncode == 0
    )
    green = command("evaluate", "--gate", "--baseline", "ci/base.json")
    assert (green.returncode, "6 examples" in green.stdout, "Gate: passed" in green.stdout) == (0, True, True)
    emptied = {"format_version": 1, "task": "expand", "provenance": {}}
    lines(tmp_path / "expand.json", [emptied | {"predictors": {"predict": {"instructions": "Rewrite.", "demos": []}}}])
    red = command("evaluate", "expand", "--gate", "--baseline", "ci/base.json", "--artifact", "expand.json")
    assert red.returncode == 3
    assert "restored_word_f1 is 0.000, and may not be below 1.000" in red.stderr


@pytest.mark.parametrize(("slack", "right", "passes"), [(0, 7, True), (0, 6, False), (1, 6, True), (1, 5, False)])
def test_slack_is_counted_in_examples(outputs, tmp_path, slack, right, passes):
    evaluate_task("expand", ROWS, system=outputs(range(7))).save_baseline(tmp_path / "base.json", slack)
    found = evaluate_task("expand", ROWS, system=outputs(range(right)), baseline=tmp_path / "base.json")
    assert (found.failures == []) == passes


def test_a_rise_in_a_fault_fails_the_gate(tmp_path):
    rows = [{"query": f"List {number} things", "needs_clarification": False} for number in range(2)]
    asks = [lines(tmp_path / f"{asked}.jsonl", [{"needs_clarification": asked}] * 2) for asked in (False, True)]
    evaluate_task("analyze", rows, system=asks[0]).save_baseline(tmp_path / "base.json")
    failures = evaluate_task("analyze", rows, system=asks[1], baseline=tmp_path / "base.json").failures
    assert "clear_asked_back is 1.000, and may not be above 0.000" in failures


def test_a_hard_rule_fails_the_gate_whatever_the_baseline(tmp_path):
    rows = [{"id": "kaja", "question": "Does Kaja agree?", "entities": ["Kaja"]}]
    lost = lines(tmp_path / "lost.jsonl", [{"query": "agreement"}])
    evaluate_task("search", rows, system=lost).save_baseline(tmp_path / "base.json")
    failures = evaluate_task("search", rows, system=lost, baseline=tmp_path / "base.json").failures
    assert failures == ["the hard rule entities_kept is broken by 1 example(s): kaja"]


def test_a_baseline_fits_only_its_task_and_examples_and_overwrites_no_other_file(outputs, tmp_path):
    found = evaluate_task("expand", ROWS, system=outputs([]))
    found.save_baseline(tmp_path / "base.json")
    with pytest.raises(DataError, match="other examples"):
        evaluate_task("expand", ROWS, system=outputs([]), limit=9, baseline=tmp_path / "base.json")
    with pytest.raises(SetupError, match="is for 'expand'"):
        evaluate_task("search", baseline=tmp_path / "base.json")
    with pytest.raises(SetupError, match="It is kept"):
        found.save_baseline(outputs([]))


def test_a_format_1_baseline_still_gates(outputs, tmp_path):
    stored = {"format_version": 1, "task": "expand", "model": "m", "artifact": None, "data": "set.jsonl"}
    stored |= {"selection": {"split": None, "sample": None, "limit": 4}, "data_fingerprint": "4e3ae300de825fd2"}
    lines(tmp_path / "base.json", [stored | {"scores": {"quality": 0.75}, "limits": {"quality": 0.5}}])
    lines(tmp_path / "set.jsonl", ROWS)
    found = evaluate_task("expand", system=outputs([0]), baseline=tmp_path / "base.json")
    assert found.failures == ["quality is 0.250, and may not be below 0.500"]


@pytest.mark.parametrize("task", TASKS)
def test_each_shipped_baseline_is_of_todays_examples(task):
    baseline = read_baseline(TASKS[task].baseline, task)
    examples = sampled(chosen_examples(TASKS[task]), baseline.selection.sample)
    require_same_examples(baseline, TASKS[task].baseline, examples)
    assert baseline.limits["quality"] > 0


def test_an_evaluation_is_tracked_on_request(served, tmp_path, monkeypatch):
    from mlflow import MlflowClient

    served.behaviour = needs_demos
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{tmp_path}/elsewhere.db")
    run = MlflowClient(uri).get_run(evaluate_task("expand", ROWS, system=Rewright(), trace=True).report["run_id"])
    assert (run.data.metrics["scores/slices/odd/quality"], run.data.params["examples"]) == (1, "10")
    traces = MlflowClient(uri).search_traces(locations=[run.info.experiment_id])
    assert {trace.data.spans[1].outputs for trace in traces} == {row["rewritten"] for row in ROWS}
