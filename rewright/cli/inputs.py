"""The flags for a request's further inputs, and the fields that they give."""

import argparse
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rewright.data.formats.text import DataError, json_records, open_file, parse_json, read_text
from rewright.runtime.tasks import Task

# Inputs that need one plain flag each.
_FLAGS: dict[str, dict[str, Any]] = {
    "specificity": {"help": "broad, balanced (default) or narrow"},
    "domain": {"metavar": "NAME|FILE", "help": "general (default), equity or a profile's file"},
    "research_type": {"metavar": "TYPE", "help": "such as opposition_brief"},
    "count": {"type": int, "metavar": "N", "help": "how many queries (default 7)"},
    "thinking": {"metavar": "WHEN", "help": "auto (default), always or never"},
    "notes": {"metavar": "FILE", "help": "the current {id, text} notes: a JSON file, JSON text, or - for stdin"},
    "types": {"action": "append", "metavar": "A,B", "help": "the only types wanted"},
    "entities": {"action": "append", "metavar": "A,B|FILE", "help": "names, or entities as JSON text or a file"},
}


def add_flags(parser: argparse.ArgumentParser, task: Task) -> None:
    if task.text_field == "history":
        parser.add_argument("newest", nargs="?", metavar="text", help="the user's newest turn")
    elif task.text_field == "text":
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("text", nargs="?", help="prose or source code; - for stdin")
        source.add_argument("--file", metavar="FILE", help="read the text from a file")
    else:
        parser.add_argument(task.text_field, help="what the person typed")
    if "files" in task.further_inputs:
        parser.add_argument(
            "--files",
            "--file",
            action="append",
            default=[],
            metavar="FILE",
            help="a text file; repeat it, or give {name: text} as JSON",
        )
    if "persona" in task.further_inputs:
        parser.add_argument("--persona", metavar="NAME|FILE", help="a name, or {name, identity} as JSON text or a file")
        parser.add_argument("--persona-name", metavar="NAME", help="whom the agent speaks as")
        parser.add_argument("--identity", "--persona-identity", metavar="TEXT", help="their role, country and field")
    if "context_packet" in task.further_inputs:
        parser.add_argument(
            "--context-packet", "--packet", metavar="FILE", help="a JSON file, JSON text, or - for stdin"
        )
        parser.add_argument("--case", metavar="FOLDER", help="build the packet from a case folder")
        parser.add_argument("--show-packet", action="store_true", help="print the packet, and plan nothing")
    for name in filter(_FLAGS.__contains__, task.further_inputs):
        parser.add_argument(f"--{name.replace('_', '-')}", **_FLAGS[name])
    if task.takes_history:
        parser.add_argument(
            "--history", metavar="FILE", help="earlier {role, content} messages: a JSON file, JSON text, or - for stdin"
        )
        for role in ("user", "assistant"):
            parser.add_argument(
                f"--{role}",
                dest="turns",
                action="append",
                default=[],
                type=partial(_turn, role),
                metavar="TEXT",
                help=f"an earlier turn by the {role}; repeat it, oldest first",
            )
    if "known_answers" in task.further_inputs:
        parser.add_argument(
            "--known-answers",
            "--known-answer",
            action="extend",
            type=_facts,
            metavar="FACT",
            help="a fact already established; repeat it, or give a JSON list",
        )
    if "today" in task.further_inputs:
        parser.add_argument("--today", metavar="DATE", help="an ISO date, in place of the clock's")
    for name in _generic(task):
        about = task.program_type.request_type.model_fields[name].description or ""
        with suppress(argparse.ArgumentError):  # The flag is one of ours, such as --model. `run` takes the field.
            parser.add_argument(
                f"--{name.replace('_', '-')}", dest=f".{name}", metavar="VALUE", help=about.replace("%", "%%")
            )


def _generic(task: Task) -> list[str]:
    """The inputs of another package's task. Each takes a text, or else JSON."""
    ours = (*_FLAGS, "files", "persona", "context_packet", "history", "known_answers", "today")
    return [name for name in task.further_inputs if name not in ours]


def request_fields(task: Task, options: argparse.Namespace) -> dict[str, Any]:
    from rewright.data.cases import packet_from_case
    from rewright.data.profiles import with_profile_read

    fields: dict[str, Any] = {name: getattr(options, name, None) for name in task.fields}
    for name in _generic(task):
        given = getattr(options, f".{name}", None)
        fields[name] = given if given is None or name in task.plain_texts else _value(given)
    if "history" in fields:
        fields["history"] = [*_read_list("history", options.history, "messages"), *options.turns]
    if task.text_field == "history":
        fields["history"] += [] if options.newest is None else [_turn("user", options.newest)]
        if not fields["history"] and options.history is None and options.user_id is None:
            raise DataError("history: give the user's turn, or --history")
        fields["notes"] = _read_list("notes", options.notes)
    if task.text_field == "text" and (options.file is not None or options.text == "-"):
        fields["text"] = _file_text("text", options.text or options.file)
    if "files" in fields:
        fields["files"] = _files(options.files)
    for name in ("types", "entities"):
        if fields.get(name):
            fields[name] = [item for given in fields[name] for item in _items(name, given)]
    if "persona" in fields:
        fields["persona"] = _persona(options)
    if "context_packet" in fields:
        packet = options.context_packet and _json("context_packet", options.context_packet)
        fields["context_packet"] = packet if options.case is None else packet_from_case(options.case, packet)
    chosen = {name: value for name, value in fields.items() if value is not None}
    return with_profile_read(task.program_type.request_type, chosen)


def _value(text: str) -> Any:
    try:
        return parse_json(text)
    except DataError:
        return text


def _persona(options: argparse.Namespace) -> Any:
    source = options.persona or ""
    is_json = (
        source.lstrip().startswith(("{", "[")) or source == "-" or source.lower().endswith(".json") or _is_file(source)
    )
    persona = _json("persona", source) if is_json else {"name": source} if source else {}
    given = {"name": options.persona_name, "identity": options.identity}
    if not isinstance(persona, dict):
        return persona
    return persona | {name: value for name, value in given.items() if value is not None} or None


def _json(field: str, source: str) -> Any:
    text = _text(field, source)
    try:
        return parse_json(text)
    except DataError as error:
        raise DataError(f"{field}: {'the text' if text is source else source} is {error}") from None


def _text(field: str, source: str) -> str:
    """JSON text itself, or the content of the file that `source` names."""
    return source if _is_json_text(source) else _file_text(field, source)


def _is_json_text(source: str) -> bool:
    return source.lstrip().startswith(("[", "{")) and not _is_file(source)


def _file_text(field: str, source: str) -> str:
    from rewright.signatures.limits import MAX_REQUEST_BYTES

    try:
        with sys.stdin.buffer if source == "-" else open_file(source) as file:
            return read_text(file, source, MAX_REQUEST_BYTES)
    except DataError as error:
        raise DataError(f"{field}: {error}") from None


def _turn(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _facts(text: str) -> list[Any]:
    return listed if isinstance(listed := _value(text), list) else [text]


def _files(sources: list[str]) -> dict[str, Any]:
    files: dict[str, Any] = {}
    for source in sources:
        name = "stdin" if source == "-" else source[-200:]
        given = _json("files", source) if _is_json_text(source) else {name: _file_text("files", source)}
        if not isinstance(given, dict):
            raise DataError("files: the JSON must be an object of names and texts")
        files |= given
    return files


def _items(field: str, given: str) -> list[Any]:
    """Names parted by commas, or a list as JSON."""
    if _is_json_text(given) or given == "-" or (given.lower().endswith((".json", ".jsonl")) and "," not in given):
        return _read_list(field, given)
    return [name.strip() for name in given.split(",") if name.strip()]


def _read_list(field: str, source: str | None, *other_keys: str) -> list[Any]:
    items = [] if source is None else [record for _, record in json_records(_text(field, source), field)]
    # A saved request or result holds the list under a key.
    if len(items) == 1 and isinstance(items[0], dict):
        return next((items[0][key] for key in (*other_keys, field) if isinstance(items[0].get(key), list)), items)
    return items


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:
        return False
