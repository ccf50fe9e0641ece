"""`rewright run TASK`: JSON Lines in, JSON Lines out."""

import argparse
import json
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from rewright.cli.batches import in_order
from rewright.cli.options import EXIT_INVALID_INPUT, add_model_options, add_store_options, count, rewright_from
from rewright.data.text import DataError, bounded_lines, decoded, open_file, parse_json
from rewright.runtime.tasks import TASKS

if TYPE_CHECKING:
    from rewright.api import Rewright

SUMMARY = "read one JSON request per line, and write one JSON result per line"
FAST_BATCH, LARGEST_BATCH = 16, 256


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("file", nargs="?", default="-", help="the requests; - or nothing for stdin")
    parser.add_argument(
        "--batch", type=count, metavar="N", help=f"requests at once (default: {FAST_BATCH} on a fast model, else 1)"
    )
    add_store_options(parser)
    add_model_options(parser)
    parser.set_defaults(handle=handle)


class _Line(NamedTuple):
    number: int
    echo: dict[str, Any]
    fields: dict[str, Any] | None


def handle(options: argparse.Namespace) -> int:
    if (options.batch or 1) > LARGEST_BATCH:
        raise DataError(f"--batch may be at most {LARGEST_BATCH}")
    # The reading thread may still wait for a line at exit. Python would abort if it held the lock of stdin's buffer.
    file = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer) if options.file == "-" else open_file(options.file)
    rewright = rewright_from(options, options.task)
    pipeline = rewright.pipeline(options.task)
    pipeline.require_cover()
    at_once, status = options.batch or (FAST_BATCH if pipeline.model.student else 1), 0
    for answer in in_order(partial(_answer, rewright, options.task), _lines(file), at_once):
        status = EXIT_INVALID_INPUT if "error" in answer else status
        print(as_line(answer), flush=True)
    return status


# JSON allows these raw, but many readers would end the line there.
_LINE_BREAKS_ESCAPED = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def as_line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS_ESCAPED)


def _lines(file: BinaryIO) -> Iterator[tuple[str, _Line]]:
    from rewright.signatures.common import MAX_REQUEST_BYTES

    with decoded(file) as stream:
        for number, text in enumerate(bounded_lines(stream, MAX_REQUEST_BYTES), 1):
            if text is None or text.strip():
                line = _Line(number, *_parsed(text))
                yield repr(line.fields), line


def _parsed(text: str | None) -> tuple[dict[str, Any], dict[str, Any] | None]:
    if text is None:
        return {"error": "the request is over 2 MB"}, None
    try:
        fields = parse_json(text)
    except DataError as error:
        return {"error": f"the line is {error}"}, None
    if not isinstance(fields, dict):
        return {"error": "a request must be a JSON object"}, None
    return {"id": fields.pop("id")} if "id" in fields else {}, fields


def _answer(rewright: "Rewright", task: str, line: _Line) -> dict[str, Any]:
    from pydantic import ValidationError

    from rewright.signatures.invalid import describe_invalid

    if line.fields is None:
        return line.echo | {"line": line.number}
    try:
        return line.echo | rewright.run(task, line.fields).model_dump(mode="json")
    except ValidationError as error:
        return line.echo | {"error": describe_invalid(error), "line": line.number}
    except DataError as error:
        return line.echo | {"error": str(error), "line": line.number}
