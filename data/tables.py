"""Read a CSV file as a spreadsheet saves it: any common separator, any letter case, a title above the header."""

import csv
import io
from collections.abc import Collection, Mapping
from itertools import islice
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from rewright.data.text import DataError, field_name, parse_json
from rewright.signatures.common import MAX_REQUEST_BYTES

SEPARATORS = ",;\t|"
ROWS_SEARCHED_FOR_HEADER = 20


class Cells(dict[str, str]):
    """A row of a CSV file, in which every value is still text."""


def with_cells_parsed(place: str, cells: Mapping[str, str], types: Mapping[str, Any]) -> dict[str, Any]:
    """A cell holds JSON where its field's type is a list or an object."""
    record: dict[str, Any] = dict(cells)
    for name, annotation in types.items():
        is_a_model = any(isinstance(one, type(BaseModel)) for one in get_args(annotation))
        is_list = get_origin(annotation) is list or name in ("entities", "clarification_options")
        is_object = (is_a_model and name != "domain" and not is_list) or get_origin(annotation) is dict
        if name in cells and annotation is int and cells[name].strip().isdecimal() and len(cells[name]) < 10:
            record[name] = int(cells[name])
        elif name in cells and name != "slices" and (is_list or is_object):
            try:
                record[name] = parse_json(cells[name])
            except DataError as error:
                kind = "a JSON object" if is_object else "a JSON list"
                raise DataError(f"{place}: {name} must hold {kind}, and is {error}") from None
    return record


def csv_records(text: str, name: str, required: Collection[str]) -> list[tuple[str, dict[str, str]]]:
    """Give each row with its place. The header is the first row that has every `required` column."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_REQUEST_BYTES))
    separator, rows_above = _find_header(text, name, required)
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=True)
    records = []
    try:
        header = [field_name(cell) for cell in next(islice(reader, rows_above, None))]
        if twice := [column for column in header if column and header.count(column) > 1]:
            raise DataError(f"{name}: the column {twice[0]!r} appears twice")
        for row in reader:
            place = f"{name}, line {reader.line_num}"
            if any(cell.strip() for cell in row[len(header) :]):
                raise DataError(f"{place}: more cells than columns; put quotes around a cell that holds {separator!r}")
            cells = {column: cell for column, cell in zip(header, row, strict=False) if column and cell.strip()}
            if cells and [field_name(cell) for cell in row] != header:
                records.append((place, cells))
    except csv.Error as error:
        raise DataError(f"{name}, line {reader.line_num}: {error}") from None
    return records


def _find_header(text: str, name: str, required: Collection[str]) -> tuple[str, int]:
    for separator in SEPARATORS:
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            for rows_above, row in enumerate(islice(rows, ROWS_SEARCHED_FOR_HEADER)):
                if {field_name(cell) for cell in row} >= set(required):
                    return separator, rows_above
        except csv.Error:
            continue
    raise DataError(f"{name}: found no header row with the columns {', '.join(required)}")
