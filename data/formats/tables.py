"""CSV, as a spreadsheet saves it: any common separator, any letter case, a title above the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from rewright.data.formats.text import DataError, field_name, json_line, parse_json
from rewright.signatures.limits import MAX_REQUEST_BYTES

SEPARATORS = ",;\t|"
ROWS_SEARCHED_FOR_HEADER = 20
# A spreadsheet that expects another separator ignores our quotes, and starts a cell after that or a line break.
_CELL_START, _FORMULA_START = r"(^|[;\t\r\n])", r"""([ "']*[=+\-@＝＋－＠])"""
_FORMULA, _GUARDED = re.compile(_CELL_START + _FORMULA_START), re.compile(f"{_CELL_START}'{_FORMULA_START}")
# pandas gives a point to every number in a column with gaps. Three zeros could be thousands.
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:[.,]00?)?")


class Cells(dict[str, str]):
    """A row of a CSV file, in which every value is still text."""


def with_cells_parsed(place: str, cells: Mapping[str, str], types: Mapping[str, Any]) -> dict[str, Any]:
    """A cell holds JSON where its field's type is a list or an object."""
    record: dict[str, Any] = dict(cells)
    for name, annotation in types.items():
        is_a_model = any(isinstance(one, type(BaseModel)) for one in get_args(annotation))
        is_list = get_origin(annotation) is list or name in ("entities", "clarification_options")
        names_a_profile = name == "domain" and not cells.get(name, "").lstrip().startswith("{")
        is_object = (is_a_model and not names_a_profile and not is_list) or get_origin(annotation) is dict
        if annotation is int and (whole := _WHOLE_NUMBER.fullmatch(cells.get(name, "").strip())):
            record[name] = int(whole[1])
        elif name in cells and name != "slices" and (is_list or is_object):
            try:
                record[name] = parse_json(cells[name])
            except DataError as error:
                kind = "a JSON object" if is_object else "a JSON list"
                raise DataError(f"{place}: {name} must hold {kind}, and is {error}") from None
    return record


def csv_records(text: str, name: str, required: Collection[str]) -> list[tuple[str, dict[str, str]]]:
    """Give each row with its place. The header is the first row that has every `required` column."""
    records = []
    for line, cells in csv_rows(io.StringIO(text), name, required):
        if isinstance(cells, str):
            raise DataError(f"{name}, line {line}: {cells}")
        records.append((f"{name}, line {line}", cells))
    return records


def csv_rows(lines: Iterator[str], name: str, required: Collection[str]) -> Iterator[tuple[int, dict[str, str] | str]]:
    """Each row as it is read, after its line's number. In place of a row that does not fit, it gives the cause."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_REQUEST_BYTES))
    opening = list(islice(lines, ROWS_SEARCHED_FOR_HEADER))
    if (found := _find_header(opening, required)) is None:
        raise DataError(f"{name}: found no header row with the columns {', '.join(required)}")
    separator, rows_above = found
    reader = csv.reader(chain(opening, lines), delimiter=separator, strict=True, skipinitialspace=True)
    try:
        header = [field_name(cell) for cell in next(islice(reader, rows_above, None))]
        if twice := [column for column, uses in Counter(header).items() if column and uses > 1]:
            raise DataError(f"{name}: the column {twice[0]!r} appears twice")
        for row in reader:
            cells = {column: cell for column, cell in zip(header, row, strict=False) if column and cell.strip()}
            if any(cell.strip() for cell in row[len(header) :]):
                yield reader.line_num, f"more cells than columns; put quotes around a cell that holds {separator!r}"
            elif cells and [field_name(cell[:100]) for cell in row] != header:
                yield reader.line_num, {column: _GUARDED.sub(r"\1\2", cell) for column, cell in cells.items()}
    except csv.Error as error:
        raise DataError(f"{name}, line {reader.line_num}: {error}") from None


def is_header(line: str, column: str) -> bool:
    return _find_header([line], [column]) is not None


def csv_lines(columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """A spreadsheet shows every cell as text. Lists and objects are JSON, and `csv_rows` reads it all back."""
    yield "\ufeff"  # Without it, Excel does not read UTF-8.
    for record in chain([{column: column for column in columns}], records):
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_ALL).writerow(_cell(record.get(column)) for column in columns)
        yield line.getvalue()


def _cell(value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None else json_line(value)
    return _FORMULA.sub(r"\1'\2", value if isinstance(value, str) else json_line(value))


def _find_header(lines: list[str], required: Collection[str]) -> tuple[str, int] | None:
    for separator in SEPARATORS:
        try:
            for rows_above, row in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True)):
                if {field_name(cell) for cell in row} >= set(required):
                    return separator, rows_above
        except csv.Error:
            continue
    return None
