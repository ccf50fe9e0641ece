"""`rewright run TASK`: JSON Lines in, JSON Lines out."""

import argparse
import json
import sys
from typing import TYPE_CHECKING, Any

from rewright.cli.options import EXIT_INVALID_INPUT, add_model_options, rewright_from
from rewright.data.text import DataError, bounded_lines, decoded, open_file, parse_json
from rewright.runtime.tasks import TASKS

if TYPE_CHECKING:
    from rewright.api import Rewright

SUMMARY = "read one JSON request per line, and write one JSON result per line"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("file", nargs="?", default="-", help="the requests; - or nothing for stdin")
    add_model_options(parser)
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    from rewright.signatures.common import MAX_REQUEST_BYTES

    status = 0
    with sys.stdin.buffer if options.file == "-" else open_file(options.file) as file:
        rewright = rewright_from(options, options.task)
        for number, line in enumerate(bounded_lines(decoded(file), MAX_REQUEST_BYTES), 1):
            if line is not None and not line.strip():
                continue
            answer = _answer(rewright, options.task, line)
            if "error" in answer:
                answer["line"], status = number, EXIT_INVALID_INPUT
            print(json.dumps(answer, ensure_ascii=False).translate(_LINE_BREAKS_ESCAPED), flush=True)
    return status


# JSON allows these raw, but many readers would end the line there.
_LINE_BREAKS_ESCAPED = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def _answer(rewright: "Rewright", task: str, line: str | None) -> dict[str, Any]:
    from pydantic import ValidationError

    from rewright.signatures.invalid import describe_invalid

    if line is None:
        return {"error": "the request is over 2 MB"}
    try:
        fields = parse_json(line)
    except DataError as error:
        return {"error": f"the line is {error}"}
    if not isinstance(fields, dict):
        return {"error": "a request must be a JSON object"}
    echo = {"id": fields.pop("id")} if "id" in fields else {}
    try:
        return echo | rewright.run(task, fields).model_dump(mode="json")
    except ValidationError as error:
        return echo | {"error": describe_invalid(error)}
    except DataError as error:
        return echo | {"error": str(error)}
