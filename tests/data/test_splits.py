import json
import shutil

import pytest
from hypothesis import given, strategies as st

from rewright import DataError
from rewright.data.examples.splits import fingerprint, overlaps, split_examples
from rewright.data.sets import load_set, set_folder
from rewright.optimize.evaluate.job import all_examples
from rewright.runtime.tasks import TASKS


def turn(topic, number, **more):
    history = [{"role": "user", "content": f"Tell me of {topic}."}] * (number + 1)
    return {"id": f"{topic}_{number}", "question": "Why?", "history": history, "rewritten": "Why so?"} | more


def split(rows):
    return split_examples(all_examples(TASKS["expand"], rows))


def ids(splits):
    return {name: {example.id for example in examples} for name, examples in splits.items()}


@given(st.lists(st.integers(1, 9), min_size=3, max_size=20), st.randoms(use_true_random=False), st.booleans())
def test_conversations_stay_whole_in_any_order_and_no_split_is_empty(sizes, random, named):
    rows = [turn(name, number) for name, size in enumerate(sizes) for number in range(size)]
    rows = [row | {"conversation": row["id"].partition("_")[0], "history": []} for row in rows] if named else rows
    found = ids(split(rows))
    assert sum(map(len, found.values())) == len(rows)
    assert found["train"]
    assert found["validation"]
    assert sum(len({one.partition("_")[0] for one in part}) for part in found.values()) == len(sizes)
    random.shuffle(rows)
    assert ids(split(rows)) == found


def test_forty_rows_give_twenty_twelve_and_eight():
    assert [len(part) for part in split([turn(name, 0) for name in range(40)]).values()] == [20, 12, 8]


def test_named_splits_hold_and_validation_is_taken_from_train():
    rows = [turn(name, 0, split="Training" if name < 10 else "TEST") for name in range(14)]
    found = ids(split([*rows, turn(13, 1)]))
    assert found["test"] == {"10_0", "11_0", "12_0", "13_0", "13_1"}
    assert (len(found["train"]), len(found["validation"])) == (7, 3)


def test_a_conversation_in_two_splits_is_a_warning():
    rows = [turn(1, number, conversation="c", split=name) for number, name in enumerate(["train", "validation"])]
    assert "one conversation stands in more than one split" in overlaps(split(rows))[0]


@pytest.mark.parametrize("task", TASKS)
def test_a_datasets_data_set_gives_the_same_examples_as_its_files(task, tmp_path):
    files = split_examples(all_examples(TASKS[task], None))
    assert overlaps(files) == []
    load_set(task, cache_dir=str(tmp_path / "cache")).save_to_disk(tmp_path / "set" / "saved")
    shutil.copytree(set_folder("analyze") / "profiles", tmp_path / "profiles")
    saved = split_examples(all_examples(TASKS[task], tmp_path / "set" / "saved"))
    assert {name: fingerprint(part) for name, part in saved.items()} == {
        name: fingerprint(part) for name, part in files.items()
    }


def test_a_folder_of_splits_and_parquet_are_read(tmp_path):
    from datasets import Dataset

    Dataset.from_list([turn(1, 0), turn(2, 0)]).to_parquet(tmp_path / "train.parquet")
    (tmp_path / "Validation.jsonl").write_text(json.dumps(turn(3, 0)))
    assert ids(split(tmp_path)) == {"train": {"1_0", "2_0"}, "validation": {"3_0"}, "test": set()}
    (tmp_path / "train.parquet").write_text("no table")
    with pytest.raises(DataError, match=r"cannot read the data set .*train\.parquet"):
        split(tmp_path)


def test_data_check_lists_every_bad_row_and_counts_the_rest(command, tmp_path):
    (tmp_path / "set.csv").write_text(
        "question,history,rewritten,split,slices\n"
        "Why?,[],Why rain?,train,short\n"
        ",[],Why snow?,train,\n"
        "How?,not a list,How so?,train,\n"
        "WHY?,[],Why rain?,dev,short\n"
    )
    done = command("data", "check", "expand", "set.csv", "--json")
    findings = json.loads(done.stdout)
    assert done.returncode == 2
    assert [fault.split(" ")[:4] for fault in findings["errors"]] == [
        ["set.csv,", "line", "3:", "question:"],
        ["set.csv,", "line", "4:", "history"],
    ]
    assert findings["slices"] == {"short": {"train": 1, "validation": 1, "test": 0}}
    assert "set.csv, line 2 (train) and set.csv, line 5 (validation)" in done.stderr


def test_data_check_warns_of_a_repeated_id_and_a_misnamed_column(command, tmp_path):
    (tmp_path / "set.csv").write_text("id,question,chat_history,rewritten\na,Why?,[],Why so?\na,How?,[],How so?\n")
    done = command("data", "check", "expand", "set.csv")
    assert "'a' in set.csv, line 3" in done.stderr
    assert "No example has 'history'" in done.stderr


def test_data_check_passes_our_own_set(command):
    done = command("data", "check", "plan")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.split("\n")[3].split() == ["all", "28", "14", "20"]
