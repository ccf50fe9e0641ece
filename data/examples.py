"""Labelled examples: a request's fields, and the result that is expected."""

import logging
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Any, get_origin

from pydantic import ValidationError

from rewright.data import public
from rewright.data.tables import csv_records
from rewright.data.text import DataError, json_records, parse_json
from rewright.signatures.common import Request
from rewright.signatures.invalid import describe_invalid

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
NOTES = ("id", "conversation", "split", "slices", "peer", "original", "meta", "format_version")


@dataclass(frozen=True)
class Example:
    id: str
    request: Request
    expected: str
    split: str | None
    peer: str | None
    """Another system's output, where the set records one."""


@dataclass(frozen=True)
class ExampleShape:
    """What one task's examples hold."""

    request_type: type[Request]
    text_field: str
    expected_field: str


def shipped_examples(task: str) -> Path:
    return Path(str(files("rewright.data") / task / "validation.jsonl"))


def read_examples(path: Path, shape: ExampleShape) -> list[Example]:
    """Read JSON Lines, a JSON array, CSV or a public set. The first bad record stops it, with its place and field."""
    records = _records(path.with_name(public.CAST_2019_TOPICS) if path.name == public.CAST_2019_LABELS else path, shape)
    if not records:
        raise DataError(f"{path} holds no examples")
    for place, record in records:
        if not isinstance(record, dict):
            raise DataError(f"{place}: an example must be a JSON object")
    _report_unknown_fields(records, shape)
    return [_example(place, record, str(number), shape) for number, (place, record) in enumerate(records, 1)]


def _records(path: Path, shape: ExampleShape) -> list[tuple[str, Any]]:
    text = public.file_text(path)
    if not text.strip():
        return []
    if path.suffix.lower() not in (".json", ".jsonl", ".ndjson") and not text.lstrip().startswith(("{", "[")):
        rows = csv_records(text, str(path), (shape.text_field, shape.expected_field))
        return [(place, _with_lists_parsed(place, cells, shape)) for place, cells in rows]
    records = json_records(text, str(path))
    reader = public.reader_for(records[0][1]) if records else None
    if reader is None:
        return records
    try:
        return [(f"{path}, turn {record['id']}", record) for record in reader([item for _, item in records], path)]
    except DataError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise DataError(f"{path} is laid out like a public set, but differs from it ({error!r})") from None


def _with_lists_parsed(place: str, cells: dict[str, str], shape: ExampleShape) -> dict[str, Any]:
    record: dict[str, Any] = dict(cells)
    for name, field in shape.request_type.model_fields.items():
        if name in cells and get_origin(field.annotation) is list:
            try:
                record[name] = parse_json(cells[name])
            except DataError as error:
                raise DataError(f"{place}: {name} must hold a JSON list, and is {error}") from None
    return record


def _report_unknown_fields(records: list[tuple[str, Any]], shape: ExampleShape) -> None:
    """A near miss of a real field is an error, since it would change the scores. Any other is the user's own note."""
    fields = [*shape.request_type.model_fields, shape.expected_field]
    first_place = {name: place for place, record in reversed(records) for name in record}
    for name in sorted(first_place.keys() - {*fields, *NOTES}):
        if meant := get_close_matches(name.lower(), fields, n=1, cutoff=0.8):
            raise DataError(f"{first_place[name]}: unknown field {name!r}; is it {meant[0]!r}?")
        logger.warning("The field %r in %s is not used.", name, first_place[name])


def _example(place: str, record: dict[str, Any], number: str, shape: ExampleShape) -> Example:
    if str(record.get("format_version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise DataError(
            f"{place}: format_version is {record['format_version']}, and this release reads {FORMAT_VERSION}"
        )
    try:
        request = shape.request_type.model_validate(
            {name: value for name, value in record.items() if name in shape.request_type.model_fields}
        )
    except ValidationError as error:
        raise DataError(f"{place}: {describe_invalid(error)}") from None
    expected, split, peer = record.get(shape.expected_field), record.get("split"), record.get("peer")
    if not isinstance(expected, str) or not expected.strip():
        raise DataError(f"{place}: {shape.expected_field}: the expected text is missing")
    return Example(
        id=str(record.get("id", number)),
        request=request,
        expected=expected,
        split=str(split).strip().lower() if split else None,
        peer=peer if isinstance(peer, str) else None,
    )
