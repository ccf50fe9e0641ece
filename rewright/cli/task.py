"""`rewright TASK "text"`: one request, for a person at a terminal."""

import argparse
import sys
from functools import partial
from typing import Any

from rewright.cli.clarify import as_text, ask_which
from rewright.cli.inputs import add_flags, request_fields
from rewright.cli.options import add_model_options, add_store_options, rewright_from
from rewright.cli.reasoning import add_style_flag, printable, show_reasoning
from rewright.data.formats.text import DataError
from rewright.runtime.tasks import Task


def add_arguments(parser: argparse.ArgumentParser, task: Task) -> None:
    if task.is_reasoning:
        add_style_flag(parser)
    parser.add_argument("--json", action="store_true", help="print the whole result, with its meta")
    store = add_store_options(parser)
    store.add_argument("--user-id", metavar="ID", help="with --session-id: whose stored turns are the history")
    store.add_argument("--session-id", metavar="ID")
    add_model_options(parser)
    add_flags(parser, task)
    parser.set_defaults(handle=partial(handle, task))


def handle(task: Task, options: argparse.Namespace) -> int:
    from pydantic import ValidationError

    from rewright.signatures.invalid import describe_invalid

    try:
        request: Any = task.program_type.request_type.model_validate(request_fields(task, options))
        if getattr(options, "show_packet", False):
            packet = request.context_packet
            print(packet.model_dump_json(indent=2, exclude_defaults=True) if packet else "{}")
            return 0
        rewright = rewright_from(options, task.name)
        fields = dict(request) | {"user_id": options.user_id, "session_id": options.session_id}
        result: Any = rewright.run(task.name, fields)
        while not options.json and (picked := ask_which(result)):
            result = rewright.run(task.name, fields | {task.text_field: picked})
    except ValidationError as error:
        raise DataError(describe_invalid(error)) from None

    if options.json:
        print(result.model_dump_json())
    elif not getattr(result, "needs_clarification", False):
        _show(task, result, options.style if task.is_reasoning else None)
    elif not sys.stdin or not sys.stdin.isatty():
        print(as_text(result))
    return 0


def _show(task: Task, result: Any, style: str | None) -> None:
    """Only the main field goes to stdout, so that it can be piped on."""
    if style:
        show_reasoning(result, style)
    output = getattr(result, task.output_field)
    for line in task.lines(result) if task.lines else output if isinstance(output, list) else [output]:
        print(printable(str(line)) if style or sys.stdout.isatty() else line, flush=True)
    if remark := task.remark(result):
        print(printable(remark), file=sys.stderr)
    if result.meta.status not in ("ok", "unchanged") or result.meta.history == "unavailable":
        print(f"{result.meta.status}: {result.meta.reason}", file=sys.stderr)
