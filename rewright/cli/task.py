"""`rewright TASK "text"`: one request, for a person at a terminal."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import Any

from rewright.cli.options import add_model_options, rewright_from
from rewright.data.text import DataError, json_records, open_file, parse_json, read_text
from rewright.runtime.tasks import Task


def add_arguments(parser: argparse.ArgumentParser, task: Task) -> None:
    parser.add_argument(task.text_field, help="what the person typed")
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
    parser.add_argument("--json", action="store_true", help="print the whole result, with its meta")
    add_model_options(parser)
    parser.set_defaults(handle=partial(handle, task))


def handle(task: Task, options: argparse.Namespace) -> int:
    from pydantic import ValidationError

    from rewright.signatures.invalid import describe_invalid

    fields = {name: getattr(options, name) for name in (task.text_field, *task.further_inputs)}
    if "history" in fields:
        fields["history"] = [*_read_history(options.history), *options.turns]
    try:
        request = task.program_type().request_type.model_validate(fields)
    except ValidationError as error:
        raise DataError(describe_invalid(error)) from None

    result = rewright_from(options).run(task.name, dict(request))
    print(result.model_dump_json() if options.json else getattr(result, task.output_field))
    if not options.json and result.meta.status not in ("ok", "unchanged"):
        print(f"{result.meta.status}: {result.meta.reason}", file=sys.stderr)
    return 0


def _turn(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _facts(text: str) -> list[Any]:
    try:
        listed = parse_json(text)
    except DataError:
        return [text]
    return listed if isinstance(listed, list) else [text]


def _read_history(source: str | None) -> list[Any]:
    from rewright.signatures.common import MAX_REQUEST_BYTES

    if source is None:
        return []
    if source.lstrip().startswith(("[", "{")) and not _is_file(source):
        text = source
    else:
        try:
            with sys.stdin.buffer if source == "-" else open_file(source) as file:
                text = read_text(file, source, MAX_REQUEST_BYTES)
        except DataError as error:
            raise DataError(f"history: {error}") from None
    messages = [record for _, record in json_records(text, "history")]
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
