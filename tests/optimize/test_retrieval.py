"""Scoring `expand` by what its queries find."""

import json

import pytest

from rewright import DataError, evaluate_task

DOCUMENTS = {
    "gout": "Gout is a rare illness of the joints.",
    "stamps": "Rare stamps, and rare coins.",
    "7": "Bread needs yeast.",
}
HISTORY = [{"role": "user", "content": "What is gout?"}, {"role": "assistant", "content": "Gout is arthritis."}]
EXAMPLE = {"id": "a", "question": "Is it rare?", "history": HISTORY, "relevant": ["gout"]}


def lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def corpus(tmp_path):
    return lines(tmp_path / "corpus.jsonl", [{"id": key, "text": text} for key, text in DOCUMENTS.items()])


def test_a_rewrite_is_scored_beside_the_baselines_with_no_reference(rewright, served, corpus):
    served.says("Is gout rare?")
    scores = evaluate_task("expand", [EXAMPLE], system=rewright, corpus=corpus).report["scores"]
    assert {name: round(one["ndcg"], 3) for name, one in scores.items()} == {
        "rewright": 1,
        "no_rewrite": 0.631,
        "telling_terms": 1,
    }
    assert scores["rewright"]["quality"] == scores["rewright"]["queries_ndcg"] == 1


@pytest.mark.parametrize(("queries", "score"), [(["gout", "yeast"], 1), (["gout"], 0.613), ([], 0), (None, 0.613)])
def test_several_queries_are_fused_and_none_finds_nothing(tmp_path, corpus, queries, score):
    outputs = lines(tmp_path / "theirs.jsonl", [{"id": "a", "rewritten": "gout", "queries": queries}])
    found = evaluate_task("expand", [EXAMPLE | {"relevant": ["gout", 7]}], system=outputs, corpus=corpus)
    assert round(found.scores["queries_ndcg"], 3) == score


def test_a_turn_must_find_its_own_answer_and_earlier_answers_do_not_compete(tmp_path, corpus):
    turns = [
        {"question": "Who makes kefir?", "answer": "Kefir, kefir: dairies make kefir."},
        {"question": "Is it sour?", "rewritten": "Is kefir sour?", "answer": "Yes, kefir has a tang of lactic acid."},
    ]
    data = lines(tmp_path / "chats.jsonl", [{"conversation": "c", "turns": turns}])
    outputs = lines(tmp_path / "theirs.jsonl", [{"rewritten": "Is kefir sour?"}])
    scores = evaluate_task("expand", data, system=outputs, corpus=corpus).report["scores"]
    assert (scores["outputs"]["ndcg"], scores["no_rewrite"]["ndcg"], scores["the_label"]["ndcg"]) == (1, 0, 1)


def test_the_command_reads_a_corpus_saved_as_a_table(command, served, tmp_path):
    served.says("Is gout rare?")
    (tmp_path / "corpus.csv").write_text("ID;Text\n" + "".join(f'{key};"{text}"\n' for key, text in DOCUMENTS.items()))
    done = command("evaluate", "expand", "--data", lines(tmp_path / "data.jsonl", [EXAMPLE]), "--corpus", "corpus.csv")
    assert done.returncode == 0, done.stderr
    assert all(text in done.stdout for text in ("queries_ndcg", "telling terms", "0.631"))


@pytest.mark.parametrize(
    ("example", "documents", "message"),
    [
        (EXAMPLE, None, "--corpus"),
        (EXAMPLE, [{"id": "other", "text": "x"}], "no document 'gout'"),
        (EXAMPLE, [{"id": "gout"}], "1: text: it is missing"),
        (EXAMPLE, [{"id": "gout", "text": "x"}, {"id": "gout", "text": "y"}], "stands twice"),
        (EXAMPLE | {"relevant": [], "rewritten": "Is gout rare?"}, [{"id": "gout", "text": "x"}], "`relevant`"),
    ],
)
def test_what_cannot_be_scored_is_refused_before_a_model_is_asked(
    rewright, served, tmp_path, example, documents, message
):
    with pytest.raises(DataError, match=message):
        evaluate_task("expand", [example], system=rewright, corpus=documents and lines(tmp_path / "c.jsonl", documents))
    assert served.requests == []


@pytest.mark.model
def test_a_dense_retriever_finds_a_passage_that_shares_no_word(tmp_path, corpus):
    outputs = lines(tmp_path / "theirs.jsonl", [{"id": "a", "rewritten": "how to bake a loaf"}])
    scores = evaluate_task("expand", [EXAMPLE | {"relevant": "7"}], system=outputs, corpus=corpus, dense=True).scores
    assert (scores["ndcg"], scores["dense_ndcg"]) == (0, 1)
