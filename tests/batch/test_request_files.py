import csv
import io
import json
import re
from pathlib import Path

import pyarrow
import pytest
from hypothesis import given, strategies as st
from pyarrow import parquet
from scripted_server import WORKING, follow_up

from rewright import DataError, ExpandRequest
from rewright.data.formats.tables import csv_lines, csv_records
from rewright.data.requests import read_requests
from rewright.runtime.tasks import TASKS

REQUESTS = [{"id": "a", **follow_up("Zürich")}, {"id": "b", "question": 'Say "hi", then;\nstop'}]
WANTED = [("a", "Is Zürich free?"), ("b", 'Say "hi", then;\nstop')]


def as_csv(separator=",", header=("id", "question", "history")):
    text = io.StringIO()
    rows = [[one["id"], one["question"], json.dumps(one["history"]) if "history" in one else ""] for one in REQUESTS]
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


SAVED = {
    "lines.jsonl": "\n\n".join(json.dumps(one, ensure_ascii=False) for one in REQUESTS),
    "lines.csv": "\n".join(map(json.dumps, REQUESTS)),
    "array.jsonl": json.dumps(REQUESTS, ensure_ascii=False),
    "indented.json": "\n" + json.dumps(REQUESTS, indent=2) + "\n",
    "commas.csv": as_csv(),
    "semicolons.csv": "Follow-ups, March\n\n" + as_csv(";", ("ID", " Question", "HISTORY")) + ";;\n\n",
    "tabs.txt": as_csv("\t"),
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_saved_file_gives_the_clean_files_results(run, name, encoding, line_end):
    Path(name).write_bytes(SAVED[name].replace("\n", line_end).encode(encoding))
    status, results, _ = run("expand", "--batch", 2, name)
    assert (status, [(one["id"], one["rewritten"]) for one in results]) == (0, WANTED)


@pytest.mark.parametrize("name", ["one.parquet", "parts"])
def test_parquet_is_read_from_a_file_or_a_folder(run, name):
    Path("parts").mkdir()
    parquet.write_table(pyarrow.Table.from_pylist(REQUESTS), "one.parquet")
    as_text = REQUESTS[0] | {"history": json.dumps(REQUESTS[0]["history"])}
    for number, request in enumerate([as_text, REQUESTS[1]]):
        parquet.write_table(pyarrow.Table.from_pylist([request]), f"parts/{number}.parquet")
    assert [(one["id"], one["rewritten"]) for one in run("expand", name)[1]] == WANTED


@pytest.mark.parametrize(
    ("name", "content", "outcomes", "stopped_by"),
    [
        ("a.jsonl", 'March\n{"question": "A"}', ["1 not JSON", "A"], ""),
        ("a.jsonl", '[{"quest\n{"question": "A"}\n{', ["1 not JSON", "A", "3 not JSON"], ""),
        ("a.jsonl", '\n[1]\n[]\n{"question": "A"}', ["2 JSON object", "3 JSON object", "A"], ""),
        ("a.json", '[{"question": "A"}, 5, {"Question": "B"}]', ["A", "2 JSON object", "3 Question: unknown"], ""),
        ("a.json", '[\n{"question": "A"},\n{"question": ', ["A"], "a.json, item 2: not JSON"),
        ("a.json", '[{"question": "A"} {"question": "B"}]', ["A"], "after item 1: a comma"),
        ("a.json", "[]\n", [], ""),
        ("a.csv", "\nquestion,history\nA,oops\nB,[],C\nD", ["3 a JSON list", "4 more cells", "D"], ""),
        ("a.csv", "text\nA", [], "no header row with the columns question"),
        ("a.parquet", "question\nA", [], "cannot read a.parquet as Parquet"),
    ],
)
def test_what_cannot_be_read_is_named(run, name, content, outcomes, stopped_by):
    Path(name).write_text(content)
    status, results, errors = run("expand", name)
    found = [one.get("rewritten") or f"{one['line']} {one['error']}" for one in results]
    assert all(re.match(wanted.replace(" ", ".*"), one) for wanted, one in zip(outcomes, found, strict=True)), found
    assert (status, stopped_by in errors, "rewright:" in errors) == (2 * (content != "[]\n"), True, bool(stopped_by))


JSON = st.recursive(
    st.none() | st.integers() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)
)


@given(st.lists(JSON, min_size=1, max_size=5), st.sampled_from([None, 0, 2]), st.integers(8_150, 8_200))
def test_an_array_is_read_whole_wherever_its_blocks_end(values, indent, padding):
    items = [{"a": "x" * padding}, *({"a": value} for value in values)]
    text = json.dumps(items, indent=indent, ensure_ascii=False)
    assert [row.fields for row in read_requests(io.BytesIO(text.encode()), ExpandRequest, "question")] == items


@given(st.lists(st.sampled_from([*'[]{},:"\n ;1\\\0', "question", '{"question": "A"}', "\ufeff"])).map("".join))
def test_any_text_gives_rows_or_a_named_fault(text):
    try:
        rows = list(read_requests(io.BytesIO(text.encode()), ExpandRequest, "question"))
    except DataError as error:
        rows = None
        message = str(error)
    assert (
        message.startswith("the input")
        if rows is None
        else all((row.fields is None) == ("error" in row.echo) for row in rows)
    )


@given(st.text("=+-@'\" \t\n;,a＝", min_size=1))
def test_no_exported_cell_is_a_formula_and_all_are_read_back(text):
    saved = "".join(csv_lines(["id", "text"], [{"id": "x", "text": text}]))[1:]
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(saved), delimiter=separator) for cell in row]
        assert not any(cell.lstrip(" ").startswith(tuple("=+-@＝")) for cell in cells)
    assert csv_records(saved, "saved", ["text"])[0][1].get("text", text.isspace() and text) == text


@pytest.mark.parametrize("task", TASKS)
def test_each_tasks_results_fit_a_table(task, run, served):
    request, reply = WORKING[task]
    served.says(reply)
    Path("in.jsonl").write_text(f"{json.dumps({'id': '=1+1'} | request)}\n{json.dumps({'id': 2})}")
    _, [result, error], _ = run(task, "in.jsonl")
    assert [run(task, "in.jsonl", "--out", name)[0] for name in ("out.parquet", "out.csv")] == [2, 2]
    first, second = parquet.read_table("out.parquet").to_pylist()
    assert first.pop("meta").keys() == result.pop("meta").keys()
    assert {name: first[name] for name in result} == result
    assert (second["id"], second["error"]) == ("2", error["error"])
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines(keepends=True)))
    assert [(row["id"], row["line"]) for row in rows] == [("'=1+1", ""), ("2", "2")]


def test_a_whole_number_may_have_a_point_as_in_a_column_with_gaps(run, served):
    served.says("heat pump cost\nheat pump noise")
    Path("in.csv").write_text("query;count\nheat pumps;2.0\nheat pumps;2,00\nheat pumps;2.5\nheat pumps;2.000")
    parquet.write_table(pyarrow.table({"query": ["heat pumps"] * 2, "count": [2.0, 2.5]}), "in.parquet")
    results = run("plan", "in.csv")[1] + run("plan", "in.parquet")[1]
    assert [len(one.get("queries", [])) for one in results] == [2, 2, 0, 0, 2, 0]
