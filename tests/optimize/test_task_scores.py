"""The scores of `search`, `analyze` and `plan`, against counts by hand."""

import json

import pytest

from rewright.cli import main


@pytest.fixture
def scores(served, tmp_path, capsys):
    def run(task, content, *arguments, name="set.jsonl"):
        (tmp_path / name).write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))
        assert main(["evaluate", task, "--data", str(tmp_path / name), "--json", *arguments]) == 0
        return json.loads(capsys.readouterr().out)["scores"]

    return run


def test_search_is_scored_before_and_after_repair(scores, served):
    served.says("Named: none\nKeywords: tax vote\nAbout persona: yes\nContext: Estonia")
    table = (
        "Question;Persona;Entities;Addressed;Context\n"
        'Did Kaja vote for the tax?;{"name": "Liis Tammik"};["Kaja"];FALSE;["Tartu|Estonia", "Riigikogu"]\n'
    )
    found = scores("search", table, name="set.csv")
    assert list(found["before_repair"].values()) == [0, 0, 0, None, 0]
    assert list(found["rewright"].values()) == [1, 1, 0, None, 0]


def test_analyze_is_scored_on_the_labels_that_are_given(scores, served):
    served.says("Verdict: clear\nRewritten: List orders\nKind: records, list, simple")
    rows = [
        {"query": "how many?", "needs_clarification": True},
        {"query": "orders", "needs_clarification": True},
        {"query": "List orders", "needs_clarification": False, "processed_query": "List orders", "intent": "list"},
        {"query": "List odrers", "must_contain": ["order"], "intent": "search"},
    ]
    found = scores("analyze", rows)
    assert (found["before_repair"]["clarification_f1"], found["rewright"]["clarification_f1"]) == (0, 2 / 3)
    wanted = {"clear_asked_back": 0, "intent": 0.5, "words_right": 1, "perfect_unchanged": 1, "category": None}
    assert wanted.items() <= found["rewright"].items()
    assert (found["rewright"]["confidence_auc"], found["no_rewrite"]["confidence_auc"]) == (0.75, 0.5)


def test_plan_is_scored_with_and_without_its_packet(scores, served):
    served.says("towing 42 U.S.C. § 1988\ntowing fees\nfees towing")
    packet = {"key_statutes": ["42 U.S.C. § 1983"], "jurisdiction": "D. Nev."}
    elements = [{"name": "circuit", "any_of": "Ninth Circuit"}, {"name": "issue", "any_of": "fee"}]
    rows = [{"query": "towing", "context_packet": packet, "count": 3, "elements": elements}]
    found = scores("plan", rows)
    assert list(found["before_repair"].values()) == [0, 0, 0, 0.5, None, 0.2]
    assert list(found["rewright"].values()) == [1, 1, 1, 1, None, 1]
    assert list(scores("plan", rows, "--without", "context_packet")["rewright"].values()) == [1, 0, 1, 0.5, None, 0.6]


def test_the_public_sets_for_analyze_are_read_as_published(scores, served, tmp_path):
    served.says("Verdict: clear\nRewritten: count the cats\nKind: numbers, aggregate, simple")
    select = [False, [[3, [0, [0, 0, False], None]]]]
    spider = [{"db_id": name, "question": f"{name} the cats", "sql": {"select": select}} for name in ("count", "bad")]
    assert scores("analyze", json.dumps(spider), "--split", "test", name="dev.json")["rewright"]["category"] == 1
    (tmp_path / "query.tsv").write_text("7\tcount the cats\n")
    typos = scores("analyze", "7\tcount the ctas\n", name="query.typo.tsv")
    assert (typos["rewright"]["words_right"], typos["no_rewrite"]["words_right"]) == (1, 0)
    turn = {"task_id": "a", "input": [{"speaker": "user", "text": "how many?"}], "answerability": ["UNDERSPECIFIED"]}
    assert scores("analyze", [turn])["rewright"]["clarification_f1"] == 1
