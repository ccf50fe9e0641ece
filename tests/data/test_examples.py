import csv
import io
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from rewright.data.examples.reading import read_examples
from rewright.data.formats.text import DataError
from rewright.optimize.evaluate.job import example_shape
from rewright.runtime.tasks import TASKS

SHAPE = example_shape(TASKS["expand"])
FIRST, ANSWER, QUESTION, LABEL = "Who is Björk?", "A singer.", "Is she tall; or not, then?", "Is Björk tall?"
TURNS = [{"role": "user", "content": FIRST}, {"role": "assistant", "content": ANSWER}]


@pytest.fixture
def read(tmp_path):
    def run(files):
        for name, content in files.items():
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_examples(tmp_path / next(iter(files)), SHAPE)

    return run


def summary(examples):
    return [(one.request.question, [turn.content for turn in one.request.history], one.expected) for one in examples]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_spreadsheets_csv_reads_like_a_clean_one(read, separator, encoding):
    rows = [["Our examples"], [], ["Question", " History", "Known answers", "REWRITTEN", ""], ["", "", "", ""]]
    text = as_csv([*rows, [QUESTION, json.dumps(TURNS), "", LABEL]], delimiter=separator)
    assert summary(read({"set.csv": text.encode(encoding)})) == [(QUESTION, [FIRST, ANSWER], LABEL)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "\n", "no examples"),
        ("a.jsonl", '{"question": "a", "rewritten": "a"}\n\n{"question": "b"}', "line 3: rewritten"),
        ("a.jsonl", '{"question": "a", "rewritten": "a"}\n{oops', "line 2: not JSON"),
        ("a.jsonl", '{"question": "", "rewritten": "a"}', "question: must not be empty"),
        ("a.jsonl", '{"question": "a", "rewritten": "a", "histroy": []}', "is it 'history'"),
        ("a.jsonl", '{"question": "a", "rewritten": "a", "format_version": 2}', "format_version is 2"),
        ("a.json", "[1]", "must be a JSON object"),
        ("a.json", '[{"number": 1, "turn": []}]', "like a public set"),
        ("a.csv", "query,answer\na,b", "no header row with the columns question, rewritten"),
        ("a.csv", "question,rewritten\na,b,c", "line 2: more cells"),
        ("a.csv", 'question,rewritten\na,"b\nc,d', "unexpected end"),
        ("a.csv", "question,Question,rewritten\na,b,c", "appears twice"),
        ("a.csv", "question,history,rewritten\na,hello,c", "line 2: history must hold a JSON list"),
        ("a.csv", "question,rewritten\ncafé,b".encode("cp1252"), "line 2: not UTF-8"),
    ],
)
def test_a_bad_file_is_reported_with_its_place(read, name, content, message):
    with pytest.raises(DataError, match=message):
        read({name: content})


def test_a_column_of_the_users_own_is_passed_over_with_a_warning(read, caplog):
    assert len(read({"a.csv": "question,rewritten,comment\na,b,c"})) == 1
    assert "'comment'" in caplog.text


CAST_TURNS = [{"number": 1, "raw_utterance": FIRST}, {"number": 2, "raw_utterance": QUESTION + " "}]
CAST_2019 = {
    "evaluation_topics_v1.0.json": [{"number": 5, "turn": CAST_TURNS}],
    "evaluation_topics_annotated_resolved_v1.0.tsv": f"5_1\t{FIRST}\r\n5_2\t{LABEL}\r\n",
}
CANARD = {"QuAC_dialog_id": "c", "Question_no": 2, "Question": QUESTION, "Rewrite": LABEL}
QRECC = {"Conversation_no": 1, "Turn_no": 2, "Conversation_source": "nq", "Question": QUESTION, "Truth_rewrite": LABEL}
IKAT_TURNS = [
    {"turn_id": 1, "utterance": FIRST, "resolved_utterance": FIRST, "response": ANSWER},
    {"turn_id": 2, "utterance": QUESTION, "resolved_utterance": LABEL, "response": ""},
]
CQR_TURNS = [
    {"turn": "driver", "data": {"utterance": FIRST}},
    {"turn": "assistant", "data": {"utterance": ANSWER}},
    {"turn": "driver", "data": {"utterance": QUESTION}},
    {"turn": "assistant", "data": {"utterance": "No."}, "reformulation": {"reformulated_utt": LABEL}},
]


@pytest.mark.parametrize(
    ("files", "history"),
    [
        (CAST_2019, [FIRST]),
        (dict(reversed(CAST_2019.items())), [FIRST]),
        ({"a.json": [{"number": 5, "turn": [t | {"manual_rewritten_utterance": LABEL} for t in CAST_TURNS]}]}, [FIRST]),
        ({"a.json": [CANARD | {"History": ["Björk", "Life", FIRST, ANSWER]}]}, [FIRST, ANSWER]),
        ({"a.jsonl": QRECC | {"NewContext": [FIRST, ANSWER]}}, [FIRST, ANSWER]),
        ({"a.json": [{"number": "1-1", "ptkb": {"1": "I sing."}, "turns": IKAT_TURNS}]}, [FIRST, ANSWER]),
        ({"a.json": [{"dialogue": CQR_TURNS, "scenario": {}}]}, [FIRST, ANSWER]),
        (
            {
                "a_questions.jsonl": {"_id": "c<::>2", "text": f"|user|: {FIRST}\n|user|: {QUESTION}"},
                "a_rewrite.jsonl": {"_id": "c<::>2", "text": f"|user|: {LABEL}"},
            },
            [FIRST],
        ),
    ],
)
def test_a_public_set_is_read_as_published_without_its_first_turns(read, files, history):
    assert summary(read(files)) == [(QUESTION, history, LABEL)]


def test_gecor_gives_each_variant_of_a_turn(read):
    forms = {"transcript_complete": LABEL, "transcript_with_ellipsis": "", "transcript_with_coreference": QUESTION}
    turns = [{"turn": number, "usr": {"transcript": FIRST} | forms, "sys": {"sent": ANSWER}} for number in (0, 1)]
    examples = read({"a.json": [{"dial": turns}]})
    assert summary(examples) == [(LABEL, [FIRST, ANSWER], LABEL), (QUESTION, [FIRST, ANSWER], LABEL)]


def test_no_shipped_demo_is_in_the_validation_set():
    artifact = json.loads((Path(__file__).parents[2] / "artifacts/expand.json").read_bytes())
    demos = {demo["rewritten"] for demo in artifact["predictors"]["predict"]["demos"]}
    labels = {example.expected for example in read_examples(TASKS["expand"].examples / "validation.jsonl", SHAPE)}
    assert demos
    assert labels
    assert not demos & labels


cells = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], include_characters='\n",;'), max_size=20)


@given(rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=4), separator=st.sampled_from(",;\t|"))
def test_any_text_survives_a_csv_file(read, rows, separator):
    rows = [(f"q{question}", f"r{label}") for question, label in rows]
    examples = read({"a.csv": as_csv([("question", "rewritten"), *rows], delimiter=separator)})
    assert [(example.request.question, example.expected) for example in examples] == rows


@given(start=st.sampled_from([b"", b"{", b"question,rewritten\n"]), rest=st.binary(max_size=40))
def test_any_bytes_give_examples_or_a_clear_error(read, start, rest):
    with suppress(DataError):
        assert all(example.expected.strip() for example in read({"a.csv": start + rest}))
