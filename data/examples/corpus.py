"""The documents that queries are tried on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rewright.data.formats.tables import csv_records
from rewright.data.formats.text import DataError, field_name, json_records
from rewright.data.public.conversations import file_text


def read_corpus(path: Path) -> dict[str, str]:
    """Each document's text by its id, from JSON Lines, a JSON array, CSV or one of MTRAG's files."""
    text = file_text(path)
    is_json = text.lstrip().startswith(("{", "["))
    records = json_records(text, str(path)) if is_json else csv_records(text, str(path), ("id", "text"))
    documents: dict[str, str] = {}
    for place, record in records:
        for key, body in _documents(place, record):
            if documents.setdefault(key, body) != body and "contexts" not in record:
                raise DataError(f"{place}: id: {key[:40]!r} stands twice, with different texts")
    if not documents:
        raise DataError(f"{path} holds no documents")
    return documents


def _documents(place: str, record: Any) -> Iterator[tuple[str, str]]:
    inside = record.get("documents", record.get("contexts", [record])) if isinstance(record, dict) else None
    if not isinstance(inside, list) or not all(isinstance(one, dict) for one in inside):
        raise DataError(f"{place}: a document must be a JSON object with an id and a text")
    for document in inside:
        fields = {field_name(name): value for name, value in document.items()}
        key = next((fields[name] for name in ("id", "_id", "document_id") if name in fields), None)
        if not isinstance(key, str | int) or not str(key).strip():
            raise DataError(f"{place}: id: it is missing")
        if not isinstance(fields.get("text"), str):
            raise DataError(f"{place}: text: it is missing")
        yield str(key).strip(), fields["text"]
