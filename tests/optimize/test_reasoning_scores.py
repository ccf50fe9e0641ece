import csv
import json

import pytest

from rewright import evaluate_task
from rewright.data.examples.reading import read_examples
from rewright.data.sets import SPLITS, set_folder, split_files
from rewright.optimize.evaluate.job import chosen_examples, example_shape
from rewright.optimize.metrics.graph import ENTITIES, RELATIONS
from rewright.optimize.metrics.reasoning import ANSWER, NOTES
from rewright.runtime.tasks import TASKS

SCORERS = {"answer": ANSWER.scores, "notes": NOTES.scores, "entities": ENTITIES.scores, "relations": RELATIONS.scores}


@pytest.fixture
def examples(tmp_path):
    def read(task, *records):
        (tmp_path / "set.json").write_text(json.dumps(records))
        return read_examples(tmp_path / "set.json", example_shape(TASKS[task]))

    return read


@pytest.mark.parametrize(
    ("task", "score"), [("answer", "right"), ("notes", "all_right"), ("entities", "typed_f1"), ("relations", "pair_f1")]
)
def test_the_shipped_labels_pass_their_own_metric_and_their_chains_the_checker(task, score):
    for split in SPLITS:
        rows = [json.loads(line) for line in split_files(set_folder(task), split)[0].read_text().splitlines()]
        for row in rows:
            items = row.get("relationships", row.get("entities")) or []
            row["chains"] = list(filter(None, [row.get("thinking"), *(item.get("reasoning") for item in items)]))
            row["entities"] = row.get("entities") or []
        scores = SCORERS[task](chosen_examples(TASKS[task], None, split), rows)
        assert scores[score] == 1
        assert scores["reasoning_passes"] == (1 if split == "train" else None)


def test_a_choice_is_judged_by_the_option_named_first(examples):
    asked = examples("answer", {"question": "Van or lorry?", "must_contain": ["lorry"], "rejected": ["van"]})
    assert ANSWER.scores(asked, [{"answer": "The lorry, not the van."}])["right"] == 1
    assert ANSWER.scores(asked, [{"answer": "The van, not the lorry."}])["right"] == 0


def test_dropped_reasoning_counts_against_the_score(examples, rewright, served):
    asked = examples("answer", {"question": "Why is the disk full?", "needs_thinking": True})
    served.says("Kind: diagnosis\nThinking: F1: Kafka crashed > x\nAnswer: Logs.")
    scores = evaluate_task("answer", [one.record for one in asked], system=rewright).scores
    assert (scores["reasoning_passes"], scores["thinks_when_hard"]) == (0, 0)


def test_each_fault_in_notes_lowers_its_score(examples):
    notes = [{"id": "a", "text": "Lives in Leeds"}, {"id": "b", "text": "Has a cat"}]
    asked = examples("notes", {"history": [], "notes": notes, "removals": ["a"], "must_contain": ["Porto"]})
    scores = NOTES.scores(asked, [{"additions": [{"text": "has a cat"}, {"text": "In Porto"}], "removals": ["z"]}])
    assert [scores[name] for name in ("known_ids", "no_duplicate", "replaced", "nothing_lost", "all_right")] == [0] * 5


def test_an_entity_counts_once_and_a_relationship_has_a_direction(examples):
    labels = [{"name": "Ada Quill", "type": "PERSON", "aliases": ["Quill"]}, {"name": "Leeds", "type": "PLACE"}]
    found = [{"name": name, "type": "person"} for name in ("Quill", "Ada Quill", "Leeds", "York")]
    scores = ENTITIES.scores(
        examples("entities", {"text": "Ada Quill, Leeds", "entities": labels}), [{"entities": found}]
    )
    assert [scores[name] for name in ("precision", "recall", "typed_f1", "in_text")] == [0.5, 1, 1 / 3, 0.75]

    link = {"source": "a", "target": "b", "type": "USES|CALLS"}
    asked = examples("relations", {"text": "a b", "entities": ["a", "b"], "relationships": [link]})
    assert RELATIONS.scores(asked, [{"relationships": [link | {"type": "calls"}]}])["f1"] == 1
    scores = RELATIONS.scores(asked, [{"relationships": [{"source": "b", "target": "a", "type": "USES"}]}])
    assert (scores["f1"], scores["pair_f1"]) == (0, 1)


def test_a_file_laid_out_like_redocred(examples):
    mentions = [[{"sent_id": 0, "pos": place, "type": kind}] for place, kind in (([0, 2], "PER"), ([5, 6], "LOC"))]
    sentence = ["Ada", "Quill", "(", "born", "in", "Leeds", ")", "sings", "."]
    document = {"title": "t", "sents": [sentence], "vertexSet": mentions, "labels": [{"h": 0, "t": 1, "r": "P19"}]}
    read = examples("relations", *[document] * 500)
    assert [one.split for one in read] == ["train"] * 400 + ["test"] * 100
    assert read[0].request.text == "Ada Quill (born in Leeds) sings."
    assert read[0].expected == [{"source": "Ada Quill", "target": "Leeds", "type": "born in"}]
    assert [one.type for one in examples("entities", document)[0].labels.entities] == ["person", "location"]


@pytest.mark.parametrize("task", SCORERS)
def test_a_set_saved_as_csv_reads_the_same(task, tmp_path):
    [path] = split_files(set_folder(task), "train")
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    with (tmp_path / "set.csv").open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {name: json.dumps(cell) if isinstance(cell, list | dict) else cell for name, cell in row.items()}
            )
    clean, saved = (read_examples(one, example_shape(TASKS[task])) for one in (path, tmp_path / "set.csv"))
    assert [(one.request, one.labels) for one in saved] == [(one.request, one.labels) for one in clean]
