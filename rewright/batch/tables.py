"""A batch's results as CSV or Parquet. The columns are the task's, whatever the rows happen to hold."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel

from rewright.data.formats.parquet import parquet_rows
from rewright.data.formats.tables import csv_lines, csv_rows, with_cells_parsed
from rewright.data.formats.text import decoded, open_file
from rewright.runtime.files import Sources, replacing, write_whole
from rewright.runtime.tasks import Task
from rewright.signatures.common import Meta

Records = Callable[[], Iterator[dict[str, Any]]]
ROWS_PER_GROUP = 4_096


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".parquet")


def records_in_table(path: Path, key: str) -> Iterator[dict[str, Any]]:
    """In a form that `write_table` takes. Of a CSV file's cells, only `meta` is parsed."""
    if path.suffix.lower() == ".parquet":
        yield from parquet_rows(path)
        return
    with decoded(open_file(path)) as lines:
        for line, cells in csv_rows(lines, str(path), [key]):
            yield (
                {}
                if isinstance(cells, str)
                else with_cells_parsed(f"{path}, line {line}", cells, {"meta": Meta | None})
            )


def columns_of(task: Task) -> dict[str, Any]:
    """Each with its type."""
    fields = {name: field.annotation for name, field in task.program_type.result_type.model_fields.items()}
    meta = {"meta": fields.pop("meta")}
    return {"id": str, **fields, **meta, "error": str, "line": int, "request_key": str}


def write_table(path: Path, records: Records, task: Task, sources: Sources) -> None:
    types = columns_of(task) | {"id": _type_of_ids(records)}
    if path.suffix.lower() == ".csv":
        write_whole(path, csv_lines(list(types), records()), sources)
        return
    import pyarrow
    from pyarrow import parquet

    schema, remaining = pyarrow.schema({name: _arrow_type(kind) for name, kind in types.items()}), records()
    with replacing(path, sources) as unfinished, parquet.ParquetWriter(unfinished, schema) as writer:
        while group := [_fitted(record, pyarrow.struct(schema)) for record in islice(remaining, ROWS_PER_GROUP)]:
            writer.write_table(pyarrow.Table.from_pylist(group, schema))


def _type_of_ids(records: Records) -> type:
    """A column has one type, so the ids are text unless all are whole numbers."""
    kinds = {type(one) is int and abs(one) < 2**63 for record in records() if (one := record.get("id")) is not None}
    return int if kinds == {True} else str


def _arrow_type(annotation: Any) -> Any:
    import pyarrow

    origin, parts = get_origin(annotation), [part for part in get_args(annotation) if part is not NoneType]
    if origin is Annotated or (origin in (Union, UnionType) and len(parts) == 1):
        return _arrow_type(parts[0])
    if origin is list:
        return pyarrow.list_(_arrow_type(parts[0]))
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return pyarrow.struct({name: _arrow_type(field.annotation) for name, field in annotation.model_fields.items()})
    return {bool: pyarrow.bool_(), int: pyarrow.int64(), float: pyarrow.float64()}.get(annotation, pyarrow.string())


def _fitted(value: Any, kind: Any) -> Any:
    from pyarrow import types

    if value is None:
        return None
    if types.is_struct(kind):
        return {field.name: _fitted(value.get(field.name), field.type) for field in kind}
    if types.is_list(kind):
        return [_fitted(item, kind.value_type) for item in value]
    if types.is_string(kind):
        return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else json.dumps(value)
    return value
