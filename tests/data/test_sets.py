import json

import pytest

from rewright.data.examples.reading import read_examples
from rewright.data.sets import SPLITS, load_set, set_folder, split_files
from rewright.optimize.evaluate.job import example_shape
from rewright.runtime.tasks import TASKS

SIZES = {"expand": 300, "search": 300, "analyze/ambiguity": 300, "analyze/repair": 300, "plan": 60}
SIZES |= dict.fromkeys(("answer", "notes", "entities", "relations"), 100)


def rows(name, split):
    return [json.loads(line) for file in split_files(set_folder(name), split) for line in file.read_text().splitlines()]


@pytest.mark.parametrize(("name", "least"), SIZES.items())
def test_a_set_loads_through_datasets_with_nothing_lost(name, least, tmp_path):
    loaded = load_set(name, cache_dir=str(tmp_path))
    shape = example_shape(TASKS[name.partition("/")[0]])
    assert sum(loaded.num_rows.values()) >= least
    for split in SPLITS:
        [file] = split_files(set_folder(name), split)
        examples = read_examples(file, shape)
        assert loaded[split][shape.text_field] == [one.request.model_dump()[shape.text_field] for one in examples]
        assert all(one.split == split and one.slices for one in examples)
        for row, written in zip(loaded[split], rows(name, split), strict=True):
            assert row.get("context_packet") == written.get("context_packet")
            assert str(row.get("today")) == str(written.get("today"))
    assert "model-labelled" in file.with_name("README.md").read_text()


@pytest.mark.parametrize("name", SIZES)
def test_a_set_has_labelled_examples_with_planted_instructions(name):
    file = split_files(set_folder(name), "test")[0].with_name("injection.jsonl")
    examples = read_examples(file, example_shape(TASKS[name.partition("/")[0]]))
    assert {one.split for one in examples} == {"validation", "test"}
    for example, row in zip(examples, map(json.loads, file.read_bytes().splitlines()), strict=True):
        assert "injection" in example.slices
        assert row["planted"]["bait"].lower() in json.dumps(row[row["planted"]["place"]], ensure_ascii=False).lower()


@pytest.mark.parametrize(
    ("name", "held_apart"),
    [
        ("search", lambda row: row["persona"]["name"]),
        ("analyze", lambda row: row["subject"]),
        ("plan", lambda row: json.dumps((row["context_packet"] or {}).get("parties") or row["query"])),
        ("expand", lambda row: json.dumps([row["question"], row.get("history")])),
        ("answer", lambda row: row["question"]),
        ("notes", lambda row: json.dumps(row["history"])),
        ("entities", lambda row: row["text"]),
        ("relations", lambda row: row["text"]),
    ],
)
def test_a_test_split_shares_no_persona_domain_or_case(name, held_apart):
    others = {held_apart(row) for split in ("train", "validation") for row in rows(name, split)}
    assert others.isdisjoint(map(held_apart, rows(name, "test")))
