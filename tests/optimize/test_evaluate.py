import json

import pytest

from rewright.cli import main
from rewright.optimize.metrics.expand import score_rewrites


def test_the_scores_match_a_count_by_hand():
    scores = score_rewrites(
        ["Where did he study?", "Is rice safe?", "Is tea safe?"],
        ["Where did the Huang study?", "Is rice safe?", "Is tea safe at Nvidia?"],
        ["Where did Jensen Huang study?", "Is rice safe?", "Is tea safe?"],
    )
    assert scores["token_f1"] == pytest.approx((4 / 5 + 1 + 6 / 8) / 3)
    assert scores["restored_word_f1"] == pytest.approx(2 * 1 / (2 + 2))
    assert scores["standalone_left_alone"] == 0.5
    assert 0 < scores["bleu"] < 1


@pytest.fixture
def evaluate(served, history, tmp_path, capsys):
    served.says("Where did Jensen Huang study?")
    rows = [
        {"question": "Where did he study?", "history": history, "rewritten": "Where did Jensen Huang study?"},
        {"question": "Thanks!", "history": history, "rewritten": "Thanks!", "split": "test"},
        {"question": "Who is he?", "rewritten": "Who is Jensen Huang?"},
    ]
    (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def run(*arguments):
        status = main(["evaluate", "expand", "--data", str(tmp_path / "set.jsonl"), *map(str, arguments)])
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) if "--json" in arguments else printed.out

    return run


def test_the_report_stands_beside_no_rewrite_and_counts_the_gate(evaluate):
    report = evaluate("--json")
    assert report["scores"]["rewright"]["restored_word_f1"] == pytest.approx(2 / 3)
    assert report["scores"]["no_rewrite"]["restored_word_f1"] == 0
    assert report["gate"] == {"skipped": 2, "wrongly_skipped": 1}
    assert (report["statuses"], report["model_calls"]) == ({"ok": 1, "unchanged": 2}, 1)
    assert all(text in evaluate() for text in ("no rewrite", "0.667", "3 examples, 1 of them standalone"))


def test_a_split_can_be_chosen(evaluate):
    assert evaluate("--json", "--split", "test")["scores"]["rewright"]["restored_word_f1"] is None
    assert "no examples with the split 'dev'" in evaluate("--split", "dev")


def test_an_interrupted_run_resumes_but_not_for_another_artifact(evaluate, served, tmp_path):
    results = tmp_path / "results.jsonl"
    evaluate("--limit", 2, "--results", results)
    results.write_bytes(results.read_bytes()[:-40])
    assert evaluate("--json", "--results", results)["statuses"] == {"ok": 1, "unchanged": 2}
    assert len(served.requests) == 1
    evaluate("--results", results, "--artifact", "none")
    assert len(served.requests) == 2


def test_results_are_never_added_to_another_kind_of_file(evaluate, tmp_path):
    before = (tmp_path / "set.jsonl").read_bytes()
    assert "name another file" in evaluate("--results", tmp_path / "set.jsonl")
    assert (tmp_path / "set.jsonl").read_bytes() == before
