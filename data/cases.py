"""Build a context packet from a case folder. The files have no fixed schema, so fields are told by their names."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rewright.data.formats.markdown import labelled_parts
from rewright.data.formats.text import DataError, parse_json, read_file
from rewright.signatures.limits import (
    DEEPEST_CASE_NESTING,
    MOST_CASE_DOCUMENTS,
    MOST_CASE_FILE_CHARACTERS,
    MOST_STATUTES,
)
from rewright.signatures.plan import ContextPacket, texts_in

logger = logging.getLogger(__name__)

LONGEST_TEXT = 600
# Characters for each field. Together they make a packet of about 2,000 tokens at most.
ROOM = {"claims": 700, "opposing_argument": 1_200, "our_position": 1_200, "key_facts": 2_000, "summaries": 1_000}

# For each file: the packet's fields, and the names under which people write them.
_FIELDS = {
    "case_summary.md": {
        "plaintiff": r"(?:plaintiff|petitioner|claimant|appellant)s?",
        "defendant": r"(?:defendant|respondent|appellee)s?",
        "jurisdiction": r"jurisdiction.*|court|venue|forum",
        "claims": r"(?:\w+ )?claims?|causes? of action|counts",
        "key_statutes": r"(?:\w+ )?statutes",
        "key_facts": r"(?:\w+ )?facts",
    },
    "intent.md": {"our_position": r"(?:\w+ )?position|our (?:argument|theory).*|theory of the case"},
    "attacks.json": {
        "claims": r"(?:\w+ )?claims?(?: \w+)?|causes? of action",
        "key_facts": r"(?:\w+ )?facts?",
        "key_statutes": r"(?:\w+ )?statutes?(?: cited)?",
        "opposing_argument": r"|(?:\w+ )?(?:arguments?|attacks?|contentions?)|description|summary|text",
    },
    "metadata.json": {
        "key_statutes": r"(?:\w+ )?statutes?(?: \w+)?",
        "key_facts": r"(?:\w+ )?facts?",
        "summaries": r"(?:\w+ )?summary|description|abstract",
    },
}
_EXPECTED = ("case_summary.md", "INTENT.md", "ATTACKS.json")
_ITEM_TEXT = ("citation", "cite", "statute", "text", "fact", "claim", "name", "title", "description")
_OURS = re.compile(r"(?i)\(?\b(?:our client|client)\b\)?")
_END_OF_A_NAME = re.compile(r"\(|;| [-–—] |, (?:an?|the|who|which|our) ")


@dataclass(frozen=True)
class Case:
    packet: ContextPacket
    unused: list[str]
    """What could not be used, each with its file and the cause."""


def read_case(folder: str | Path) -> Case:
    """Raises `DataError` if the folder gives nothing. A single broken file is only reported."""
    folder = Path(folder).expanduser()
    if not os.path.isdir(folder):  # noqa: PTH112  Path.is_dir raises for a name that is too long.
        raise DataError(f"{str(folder)[:200]} is not a folder")
    found: dict[str, list[str]] = defaultdict(list)
    unused: list[str] = []
    paths = _case_files(folder, unused)
    for path in paths:
        try:
            for field, text in _read(path):
                found[field].append(text)
        except DataError as error:
            unused.append(str(error))
    names = {path.name.lower() for path in paths}
    unused += [f"{folder} has no {name}" for name in _EXPECTED if name.lower() not in names]
    if not found:
        raise DataError(f"{folder} holds nothing usable: {'; '.join(unused[:5])}")
    return Case(_packet({field: list(dict.fromkeys(texts)) for field, texts in found.items()}, unused), unused)


def packet_from_case(folder: str | Path, overrides: Mapping[str, Any] | ContextPacket | None = None) -> ContextPacket:
    """A case's packet, with the fields of `overrides` in place of its own. What could not be used is logged."""
    case = read_case(folder)
    for note in case.unused:
        logger.warning("Not used: %s", note)
    given = ContextPacket.model_validate(overrides or {}).model_dump(exclude_defaults=True)
    return ContextPacket.model_validate(case.packet.model_dump(exclude_defaults=True) | given)


def _case_files(folder: Path, unused: list[str]) -> list[Path]:
    paths: dict[str, list[Path]] = {name: [] for name in _FIELDS}
    for place, folders, names in os.walk(folder, onerror=lambda error: unused.append(f"cannot read {error.filename}")):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        for name in sorted(names):
            if name.lower() in paths and Path(place, name).is_file():
                paths[name.lower()].append(Path(place, name))
    if len(paths["metadata.json"]) > MOST_CASE_DOCUMENTS:
        raise DataError(f"{folder} has over {MOST_CASE_DOCUMENTS:,} documents; name one case's folder")
    return [path for kind in paths.values() for path in kind]


def _read(path: Path) -> list[tuple[str, str]]:
    text = read_file(path, MOST_CASE_FILE_CHARACTERS)
    if not text.strip():
        raise DataError(f"{path} is empty")
    fields = _FIELDS[path.name.lower()]
    try:
        found = (
            list(_from_json(parse_json(text), "", fields))
            if path.suffix.lower() == ".json"
            else _from_note(text, fields)
        )
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    if not found:
        raise DataError(f"{path}: found none of {', '.join(fields)}")
    return [(field, _cut(text.encode(errors="replace").decode())) for field, text in found]


def _field_named(label: str, fields: dict[str, str]) -> str | None:
    name = " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label[:80]).lower()))
    return next((field for field, names in fields.items() if re.fullmatch(names, name)), None)


def _from_json(value: Any, label: str, fields: dict[str, str], depth: int = 0) -> Iterator[tuple[str, str]]:
    if depth > DEEPEST_CASE_NESTING:
        raise DataError("it is nested too deeply")
    field = _field_named(label, fields)
    if isinstance(value, list):
        for item in value:
            yield from _from_json(item, label, fields, depth + 1)
    elif isinstance(value, dict):
        named = {name.lower(): item for name, item in value.items()}
        own_text = next((named[name] for name in _ITEM_TEXT if isinstance(named.get(name), str)), None)
        if field not in (None, "opposing_argument") and own_text:
            yield from _from_json(own_text, label, fields, depth + 1)
        else:
            for name, item in value.items():
                yield from _from_json(item, name if re.search("[A-Za-z]{2}", name) else "other", fields, depth + 1)
    elif field and isinstance(value, str):
        yield from ((field, text) for text in texts_in(value.split(";") if field == "key_statutes" else value))


def _from_note(text: str, fields: dict[str, str]) -> list[tuple[str, str]]:
    parts = list(labelled_parts(text))
    found = []
    for label, part in parts:
        field = _field_named(label, fields)
        is_a_list_in_one_line = field in ("claims", "key_statutes")
        # A line with a label of its own has been given already, under that label.
        if field and not _field_named(
            re.split(r"[:|]", part.lstrip("| "))[0] if re.search("[:|]", part) else "-", fields
        ):
            found += [(field, item) for item in texts_in(part.split(";") if is_a_list_in_one_line else part)]
    if "our_position" in fields and not found:
        return [("our_position", part) for label, part in parts if label != "heading"]
    captions = (re.split(r" vs?\.? ", part.rpartition(": ")[2]) for label, part in parts if label == "heading")
    if "plaintiff" in fields and (sides := next((caption for caption in captions if len(caption) == 2), None)):
        found += zip(("plaintiff", "defendant"), sides, strict=True)
    return found


def _packet(found: dict[str, list[str]], unused: list[str]) -> ContextPacket:
    fields: dict[str, Any] = {}
    for field, room in ROOM.items():
        kept = []
        for text in found.get(field, []):
            if len(text) <= room:
                kept.append(text)
                room -= len(text)
        if left_out := len(found.get(field, [])) - len(kept):
            unused.append(f"{left_out} of {len(found[field])} texts for {field} did not fit in the packet")
        fields[field] = " ".join(kept) if field in ("opposing_argument", "our_position") else kept
    statutes = found.get("key_statutes", [])
    fields["key_statutes"] = [statute for statute in statutes if len(statute) <= 100][:MOST_STATUTES]
    if left_out := len(statutes) - len(fields["key_statutes"]):
        unused.append(f"{left_out} of {len(statutes)} statutes were too long or too many for the packet")
    sides = {side: found[side][0] for side in ("plaintiff", "defendant") if side in found}
    fields["parties"] = {side: _END_OF_A_NAME.split(text)[0].strip() or text for side, text in sides.items()}
    if ours := [side for side, text in sides.items() if _OURS.search(text)]:
        fields["parties"]["client"] = ours[0]
    fields["jurisdiction"] = "; ".join(found.get("jurisdiction", [])[:2])
    return ContextPacket.model_validate({field: value for field, value in fields.items() if value})


def _cut(text: str) -> str:
    if len(text) <= LONGEST_TEXT:
        return text
    whole_words = text[:LONGEST_TEXT].rpartition(" ")[0]
    # Chinese and Thai have few spaces or none.
    return f"{whole_words if len(whole_words) > LONGEST_TEXT // 2 else text[:LONGEST_TEXT]} …"
