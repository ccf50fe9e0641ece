"""The flags for a request's further inputs, and the fields that they give."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import Any

from rewright.data.text import DataError, json_records, open_file, parse_json, read_text
from rewright.runtime.tasks import Task

# Inputs that need one plain flag each.
_FLAGS: dict[str, dict[str, Any]] = {
    "specificity": {"help": "broad, balanced (default) or narrow"},
    "domain": {"metavar": "NAME|FILE", "help": "general (default), equity or a profile's file"},
    "research_type": {"metavar": "TYPE", "help": "such as opposition_brief"},
    "count": {"type": int, "metavar": "N", "help": "how many queries (default 7)"},
}


def add_flags(parser: argparse.ArgumentParser, task: Task) -> None:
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
    if "history" in task.further_inputs:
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


def request_fields(task: Task, options: argparse.Namespace) -> dict[str, Any]:
    from rewright.data.cases import packet_from_case
    from rewright.data.profiles import with_profile_read

    fields = {name: getattr(options, name) for name in (task.text_field, *task.further_inputs)}
    if "history" in fields:
        fields["history"] = [*_read_history(options.history), *options.turns]
    if "persona" in fields:
        fields["persona"] = _persona(options)
    if "context_packet" in fields:
        packet = options.context_packet and _json("context_packet", options.context_packet)
        fields["context_packet"] = packet if options.case is None else packet_from_case(options.case, packet)
    return with_profile_read({name: value for name, value in fields.items() if value is not None})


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
    from rewright.signatures.common import MAX_REQUEST_BYTES

    if source.lstrip().startswith(("[", "{")) and not _is_file(source):
        return source
    try:
        with sys.stdin.buffer if source == "-" else open_file(source) as file:
            return read_text(file, source, MAX_REQUEST_BYTES)
    except DataError as error:
        raise DataError(f"{field}: {error}") from None


def _turn(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _facts(text: str) -> list[Any]:
    try:
        listed = parse_json(text)
    except DataError:
        return [text]
    return listed if isinstance(listed, list) else [text]


def _read_history(source: str | None) -> list[Any]:
    messages = [] if source is None else [record for _, record in json_records(_text("history", source), "history")]
    # A saved chat request holds its messages under a key.
    if len(messages) == 1 and isinstance(messages[0], dict):
        wrapped = messages[0].get("messages", messages[0].get("history"))
        return wrapped if isinstance(wrapped, list) else messages
    return messages


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:
        return False
