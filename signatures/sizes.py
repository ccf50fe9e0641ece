"""Measure a request, and refuse a huge one before its fields are validated."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from rewright.signatures.limits import DEEPEST_NESTING, MAX_REQUEST_BYTES

MOST_UNKNOWN_FIELDS_NAMED = 100
_ENTRIES_AT_ONCE = 1_000
_SIZE_IF_TOO_DEEP = 2**62


def refuse_oversized(fields: Any) -> Any:
    sizes = {name: json_size(value) for name, value in fields.items()} if isinstance(fields, Mapping) else {}
    if sum(sizes.values()) > MAX_REQUEST_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        name = str(largest)[:60].encode(errors="replace").decode()
        if sizes[largest] == _SIZE_IF_TOO_DEEP:
            raise ValueError(f"{name} is nested too deeply")
        raise ValueError(f"the request is over 2 MB; its largest field is {name}")
    return fields


def holds_values(value: Any) -> bool:
    # The test for a mapping is slow, so the usual types are settled before it.
    return not isinstance(value, (str, int)) and isinstance(value, (list, dict, tuple, Mapping))


def nested_values(value: Any) -> Iterator[tuple[int, Any]]:
    """`value` and all that it holds, in order, each with its depth. It does not recurse, and a cycle never ends."""
    unfinished = [iter([value])]
    while unfinished:
        for item in unfinished[-1]:
            yield len(unfinished) - 1, item
            if holds_values(item):
                unfinished.append(iter(item if isinstance(item, (list, tuple)) else item.values()))
                break
        else:
            unfinished.pop()


def stop_at_bad_entries(entries: Any, validate: Callable[[Any], Any]) -> Any:
    """What `Items` does for a list, for a dict: it is validated a part at a time."""
    if not isinstance(entries, dict):
        return validate(entries)
    valid: dict[Any, Any] = {}
    rest = iter(entries.items())
    while part := dict(islice(rest, _ENTRIES_AT_ONCE)):
        valid |= validate(part)
    return valid


def refuse_many_unknown(cls: type[BaseModel], fields: Any) -> Any:
    """One error for all of them, where an error for each would take seconds to write."""
    if isinstance(fields, Mapping) and len(fields) > MOST_UNKNOWN_FIELDS_NAMED:
        known = cls.model_fields
        unknown = [name for name in fields if name not in known]
        if len(unknown) > MOST_UNKNOWN_FIELDS_NAMED and cls.model_config.get("extra") == "forbid":
            raise ValueError(f"{len(unknown):,} unknown fields, such as {str(unknown[0])[:60]!r}")
    return fields


def json_size(value: Any) -> int:
    try:
        return len(to_json(value, fallback=str, bytes_mode="base64"))
    except (PydanticSerializationError, ValueError):
        return _least_size(value)  # Validation names what is wrong with it, unless that is in a part passed over.


def _least_size(value: Any) -> int:
    size = 0
    for depth, item in nested_values(value):
        size += 1 + (len(item.encode(errors="replace")) if isinstance(item, str) else 0)
        if depth > DEEPEST_NESTING:
            return _SIZE_IF_TOO_DEEP
        if size > MAX_REQUEST_BYTES:
            break
    return size
