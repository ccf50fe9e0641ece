"""What another system saved, or a module returns, as results that can be scored."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import dspy
from dspy.utils.exceptions import AdapterParseError
from pydantic import ValidationError

from rewright.data.examples.reading import Example
from rewright.data.formats.tables import csv_records, with_cells_parsed
from rewright.data.formats.text import DataError, json_records
from rewright.data.public.conversations import file_text
from rewright.optimize.metrics.base import Fields, as_dspy_example
from rewright.programs.base import WORK_FIELDS, Job
from rewright.programs.model.meter import Meter
from rewright.runtime.failures import reason_for
from rewright.runtime.tasks import Task
from rewright.signatures.common import Status
from rewright.signatures.invalid import describe_invalid

logger = logging.getLogger(__name__)

_NO_META = {"status": "ok", "reason": None, "artifact": None, "model_calls": 0}
_NO_META |= {"prompt_tokens": 0, "completion_tokens": 0, "latency_ms": 0}


def saved_results(task: Task, path: Path, chosen: Sequence[Example], whole_set: Sequence[Example]) -> list[Fields]:
    """A row belongs to the example with its `id`. Without ids, the rows must be in the order of `whole_set`."""
    rows = _rows(task, path)
    if any("id" in row for _, row in rows):
        by_id = _by_id(rows, whole_set)
        if missing := [example.id for example in chosen if example.id not in by_id]:
            raise DataError(f"{path} has no output for {len(missing)} of the examples, the first being {missing[0]!r}")
        matched = [by_id[example.id] for example in chosen]
    elif len(rows) == len(whole_set):
        if like_an_id := [name for name in rows[0][1] if name.lower().rpartition("_")[2] == "id"]:
            logger.warning("%s is matched by order. To match by %r, name that field id.", path, like_an_id[0])
        by_place = {example.place: row for example, row in zip(whole_set, rows, strict=True)}
        matched = [by_place[example.place] for example in chosen]
    else:
        raise DataError(
            f"{path} has {len(rows)} outputs for {len(whole_set)} examples; give one each, or an id in each"
        )
    return [result_from(task, path.name, example, *row) for example, row in zip(chosen, matched, strict=True)]


def _rows(task: Task, path: Path) -> list[tuple[str, Fields]]:
    text = file_text(path)
    if path.suffix.lower() == ".txt" and not text.lstrip().startswith("{"):
        lines = enumerate(text.strip("\n").split("\n"), 1)
        return [(f"{path}, line {number}", {task.output_field: line.strip()}) for number, line in lines]
    if text.lstrip().startswith(("{", "[")):
        records = json_records(text, str(path))
        return [(place, row if isinstance(row, dict) else {task.output_field: row}) for place, row in records]
    types = {name: field.annotation for name, field in task.program_type.result_type.model_fields.items()}
    blank: Fields = {task.output_field: None}
    cells = csv_records(text, str(path), [task.output_field])
    return [(place, blank | with_cells_parsed(place, row, types)) for place, row in cells]


def _by_id(rows: list[tuple[str, Fields]], examples: Sequence[Example]) -> dict[str, tuple[str, Fields]]:
    if twice := [name for name, count in Counter(example.id for example in examples).items() if count > 1]:
        raise DataError(f"two examples have the id {twice[0]!r}, so outputs cannot be matched by id")
    by_id: dict[str, tuple[str, Fields]] = {}
    for place, row in rows:
        if "id" not in row:
            raise DataError(f"{place}: id: it is missing, and other rows have one")
        if str(row["id"]).strip() in by_id:
            raise DataError(f"{place}: id: {row['id']!r} stands twice")
        by_id[str(row["id"]).strip()] = place, row
    return by_id


def result_of_module(task: Task, module: dspy.Module, example: Example) -> Fields:
    meter, started = Meter(), time.perf_counter()
    with dspy.context(callbacks=[*dspy.settings.callbacks, meter], trace=None):
        try:
            row = module(**as_dspy_example(example).inputs()).toDict()
        except (dspy.LMError, AdapterParseError) as error:
            row = {"error": "", "status": "fallback", "reason": reason_for(error)}
    result = result_from(task, type(module).__name__, example, f"the prediction for {example.place}", row)
    result["meta"] |= {name: getattr(meter, name) for name in ("model_calls", "prompt_tokens", "completion_tokens")}
    result["meta"]["latency_ms"] = round((time.perf_counter() - started) * 1000, 1)
    return result


def result_from(task: Task, name: str, example: Example, place: str, row: Fields) -> Fields:
    """A row that is blank or an error counts as the user's own words, which is what they would be left with."""
    program, meta = task.program_type, _NO_META | {"model": name}
    fields = program.result_type.model_fields
    if not row.keys() & {task.output_field, "needs_clarification", "error"}:
        raise DataError(f"{place}: {task.output_field}: it is missing")
    given, filled = {key: value for key, value in row.items() if key in fields and key != "meta"}, {}
    if row.get("status") in get_args(Status) and "reason" in row:
        meta |= {"status": row["status"], "reason": row["reason"]}
    else:
        given = {key: value for key, value in given.items() if value not in (None, "")}
    if not given.keys() & {task.output_field, "needs_clarification"}:
        meta |= {"status": "fallback", "reason": meta["reason"] or "it has no output"}
    # Only what a result cannot do without is filled in, so that none of our work is counted as theirs.
    if lacking := [key for key, field in fields.items() if field.is_required() and key not in (*given, "meta")]:
        own_words = Job(program(), dict(example.request)).own_words("disabled", "")
        filled = {key: own_words[key] for key in lacking}
    try:
        result = program.result_type.model_validate(filled | given | {"meta": meta}, strict=False)
    except ValidationError as error:
        raise DataError(f"{place}: {describe_invalid(error)}") from None
    dumped: Fields = result.model_dump(mode="json") | {key: row[key] for key in WORK_FIELDS if row.get(key)}
    return dumped | ({"queries": None} if "queries" in fields.keys() - given.keys() - filled.keys() else {})
