"""Labelled examples: a request's fields, and the result that is expected."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rewright.data.formats.tables import Cells, csv_records, with_cells_parsed
from rewright.data.formats.text import DataError, json_records, parse_json
from rewright.data.profiles import with_profile_read
from rewright.data.public import conversations, questions, redocred
from rewright.signatures.common import Request, Text
from rewright.signatures.invalid import describe_invalid
from rewright.signatures.labels import Findable, Labels

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
NOTES = (
    "id",
    "conversation",
    "split",
    "slices",
    "peer",
    "original",
    "meta",
    "format_version",
    "subject",
    "readings",
    "planted",
)
_REPLY = TypeAdapter(dict[str, Text | list[Text]])


@dataclass(frozen=True)
class Example:
    id: str
    request: Request
    expected: Any
    """The label for the result's main field."""
    split: str | None
    peer: str | None
    """Another system's output, where the set records one."""
    labels: Labels | None = None
    slices: tuple[str, ...] = ()
    conversation: str | None = None
    reply: dict[str, Any] | None = None
    """The signature's outputs, as a model should write them. A fast model is trained on these."""
    relevant: tuple[str, ...] = ()
    """The ids of the documents that a query should find."""
    answer: str | None = None
    """What the assistant replied, which a query should find among the set's other answers."""
    place: str = field(default="", compare=False)
    """Its file and line."""
    record: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """All that was given, for a metric of the user's own."""


@dataclass(frozen=True)
class ExampleShape:
    """What one task's examples hold."""

    request_type: type[Request]
    text_field: str
    expected_field: str
    labels_type: type[Labels] | None = None
    has_own_labels: bool = False
    """Whether a metric of the user's own reads them, so that any field may be a label."""

    @property
    def is_searched(self) -> bool:
        """Whether its result can be scored by what it finds."""
        return self.expected_field == "rewritten"

    @property
    def fields(self) -> dict[str, Any]:
        """Each field's type."""
        known = self.request_type.model_fields | (self.labels_type.model_fields if self.labels_type else {})
        known = known | (Findable.model_fields if self.is_searched else {})
        return {self.expected_field: str, "slices": list[str]} | {name: one.annotation for name, one in known.items()}


def read_examples(
    path: Path, shape: ExampleShape, *, need_labels: bool = True, faults: list[str] | None = None
) -> list[Example]:
    """Read JSON Lines, a JSON array, CSV or a public set."""
    records = _records(
        path.with_name(conversations.CAST_2019_TOPICS) if path.name == conversations.CAST_2019_LABELS else path, shape
    )
    return examples_from(records, str(path), shape, path.parent, need_labels=need_labels, faults=faults)


def examples_from(
    records: list[tuple[str, Any]],
    name: str,
    shape: ExampleShape,
    folder: Path,
    *,
    need_labels: bool = True,
    faults: list[str] | None = None,
) -> list[Example]:
    """The first bad record stops it, with its place and field. If `faults` is given, each is added there instead."""
    if not records:
        raise DataError(f"{name} holds no examples")
    _report_unknown_fields([(place, record) for place, record in records if isinstance(record, dict)], shape)
    examples = []
    for number, (place, record) in enumerate(records, 1):
        try:
            if not isinstance(record, dict):
                raise DataError(f"{place}: an example must be a JSON object")
            fields = with_cells_parsed(place, record, shape.fields) if isinstance(record, Cells) else record
            examples.append(example_from(place, fields, str(number), shape, folder, need_labels))
        except DataError as error:
            if faults is None:
                raise
            faults.append(str(error))
    return examples


def _records(path: Path, shape: ExampleShape) -> list[tuple[str, Any]]:
    is_analyze = shape.expected_field == "processed_query"
    if is_analyze and path.name in questions.DL_TYPO_FILES:
        return _public(questions.dl_typo(path), path)
    text = conversations.file_text(path)
    if not text.strip():
        return []
    if path.suffix.lower() not in (".json", ".jsonl", ".ndjson") and not text.lstrip().startswith(("{", "[")):
        rows = csv_records(text, str(path), (shape.text_field, *([] if shape.labels_type else [shape.expected_field])))
        return [(place, Cells(cells)) for place, cells in rows]
    records = json_records(text, str(path))
    if records and shape.text_field == "text" and redocred.is_redocred(records[0][1]):
        items = [item for _, item in records]
        return _public(redocred.documents(items, with_relations=shape.expected_field == "relationships"), path)
    reader = (questions if is_analyze else conversations).reader_for(records[0][1]) if records else None
    return _public(reader([item for _, item in records], path), path) if reader else records


def _public(records: Iterator[conversations.Record], path: Path) -> list[tuple[str, Any]]:
    try:
        return [(f"{path}, turn {record['id']}", record) for record in records]
    except DataError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise DataError(f"{path} is laid out like a public set, but differs from it ({error!r})") from None


def _report_unknown_fields(records: list[tuple[str, Any]], shape: ExampleShape) -> None:
    """A near miss of a real field is an error, since it would change the scores. Any other is the user's own note."""
    notes = {*NOTES, "reply", *(Findable.model_fields if shape.is_searched else ())}
    fields = [name for name in shape.fields if name not in notes]
    first_place = {name: place for place, record in reversed(records) for name in record}
    for name in sorted(first_place.keys() - {*fields, *notes}):
        if meant := get_close_matches(name.lower(), fields, n=1, cutoff=0.8):
            raise DataError(f"{first_place[name]}: unknown field {name!r}; is it {meant[0]!r}?")
        absent = [field for field in fields if field in name.lower() and field not in first_place]
        hint = f" No example has {absent[0]!r}: if that is meant, rename it." if absent else ""
        if hint or not shape.has_own_labels:
            logger.warning("The field %r in %s is not used.%s", name, first_place[name], hint)


def example_from(
    place: str, record: dict[str, Any], number: str, shape: ExampleShape, folder: Path, need_labels: bool = True
) -> Example:
    if str(record.get("format_version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise DataError(
            f"{place}: format_version is {record['format_version']}, and this release reads {FORMAT_VERSION}"
        )
    try:
        asked = {name: value for name, value in record.items() if name in shape.request_type.model_fields}
        if ":" in str(asked.get("thinking")):
            del asked["thinking"]  # A result has a field of this name too, and a chain in it is a label.
        request = shape.request_type.model_validate(with_profile_read(shape.request_type, asked, folder))
        labels = shape.labels_type.model_validate(record) if shape.labels_type else None
        findable = Findable.model_validate(record if shape.is_searched else {})
    except DataError as error:
        raise DataError(f"{place}: {error}") from None
    except ValidationError as error:
        raise DataError(f"{place}: {describe_invalid(error)}") from None
    is_checked = not shape.has_own_labels
    expected, split, peer = record.get(shape.expected_field), record.get("split"), record.get("peer")
    if is_checked and need_labels and labels and not labels.model_fields_set:
        raise DataError(f"{place}: it has no label; give one of {', '.join(type(labels).model_fields)}")
    if (
        is_checked
        and not labels
        and ((need_labels and not findable.relevant) or expected)
        and not (isinstance(expected, str) and expected.strip())
    ):
        raise DataError(f"{place}: {shape.expected_field}: the expected text is missing")
    return Example(
        id=str(record.get("id", number)),
        request=request,
        expected=None if findable.relevant and not expected else expected,
        split=str(split).strip().lower() if split else None,
        peer=peer if isinstance(peer, str) else None,
        labels=labels,
        slices=tuple(re.findall(r"\w[\w -]*", str(record.get("slices") or ""))),
        conversation=str(record["conversation"]) if record.get("conversation") is not None else None,
        reply=None if need_labels else _reply(place, record.get("reply")),
        relevant=tuple(findable.relevant),
        answer=findable.answer,
        place=place,
        record=record,
    )


def _reply(place: str, given: Any) -> dict[str, Any] | None:
    try:
        return _REPLY.validate_python(parse_json(given) if isinstance(given, str) else given) if given else None
    except (DataError, ValidationError):
        raise DataError(f"{place}: reply must be a JSON object of texts, one for each output") from None
