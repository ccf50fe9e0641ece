"""Read a batch of requests, one at a time: JSON Lines, a JSON array, CSV or Parquet."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from rewright.data.formats.lookahead import Lookahead
from rewright.data.formats.parquet import is_parquet, parquet_rows
from rewright.data.formats.tables import csv_rows, is_header, with_cells_parsed
from rewright.data.formats.text import DataError, bounded_lines, decoded, open_file, parse_json
from rewright.signatures.common import Request
from rewright.signatures.limits import MAX_REQUEST_BYTES

_TOO_LARGE = "the request is over 2 MB"


class Row(NamedTuple):
    line: int
    """In a JSON array or Parquet, the item's number."""
    echo: dict[str, Any]
    """What its result repeats: the `id`. If it could not be read, the `error`."""
    fields: dict[str, Any] | None


def read_requests(source: Path | BinaryIO, request_type: type[Request], text_field: str) -> Iterator[Row]:
    """A row that cannot be read takes its place among the others. A fault that hides all further rows is raised."""
    types = {name: field.annotation for name, field in request_type.model_fields.items()}
    if isinstance(source, Path) and is_parquet(source):
        return (_from_cells(number, row, types) for number, row in enumerate(parquet_rows(source), 1))
    if isinstance(source, Path):
        return _from_text(open_file(source), str(source), types, text_field)
    return _from_text(source, "the input", types, text_field)


def _from_text(file: BinaryIO, name: str, types: dict[str, Any], text_field: str) -> Iterator[Row]:
    with decoded(file) as stream:
        text = Lookahead(stream)
        first = text.peek_line().strip()
        if first == "[":
            text.peek_line()
        if re.match(r"\s*\[\s*\{", text.pending):
            yield from _from_array(text, name, may_be_a_line=first != "[")
        elif re.fullmatch(r"\s*\[\s*\]\s*", text.pending) and name.lower().endswith(".json"):
            text.take_value(MAX_REQUEST_BYTES)
        elif first[:1] not in ("", "{") and (name.lower().endswith((".csv", ".tsv")) or is_header(first, text_field)):
            above = text.lines_taken
            for line, cells in csv_rows(iter(lambda: text.readline(2 * MAX_REQUEST_BYTES), ""), name, [text_field]):
                yield (
                    _refused(above + line, cells) if isinstance(cells, str) else _from_cells(above + line, cells, types)
                )
        for number, whole in enumerate(bounded_lines(text, MAX_REQUEST_BYTES), text.lines_taken + 1):
            if whole is None or whole.strip():
                yield _from_json(number, whole)


def _from_array(text: Lookahead, name: str, *, may_be_a_line: bool) -> Iterator[Row]:
    """`may_be_a_line`: if even its first item is broken, it is left to be read as one bad line of JSON Lines."""
    text.take_mark()
    for number in count(1):
        try:
            item = text.take_value(MAX_REQUEST_BYTES)
        except DataError as error:
            if number > 1 or not may_be_a_line:
                raise DataError(f"{name}, item {number}: {error}") from None
            text.pending = f"[{text.pending}"
            return
        yield _from_json(number, item if len(item) <= MAX_REQUEST_BYTES else None)
        if (mark := text.take_mark()) == "]":
            return
        if mark != ",":
            raise DataError(f"{name}, after item {number}: a comma or the closing ] is missing")


def _from_json(number: int, text: str | None) -> Row:
    try:
        return _refused(number, _TOO_LARGE) if text is None else _row(number, parse_json(text))
    except DataError as error:
        return _refused(number, f"the line is {error}")


def _from_cells(number: int, cells: dict[str, Any], types: dict[str, Any]) -> Row:
    texts = {name: value for name, value in cells.items() if isinstance(value, str)}
    try:
        return _row(number, cells | with_cells_parsed("the row", texts, types))
    except DataError as error:
        return Row(number, _row(number, cells).echo | {"error": str(error)}, None)


def _row(number: int, fields: Any) -> Row:
    if not isinstance(fields, dict):
        return _refused(number, "a request must be a JSON object")
    return Row(number, {"id": fields.pop("id")} if "id" in fields else {}, fields)


def _refused(number: int, cause: str) -> Row:
    return Row(number, {"error": cause}, None)
