"""Read text as people save it: UTF-8 or UTF-16, with or without a byte-order mark, with any line ending."""

import codecs
import io
import json
import math
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TextIO, cast

_BLOCK = 2**16


class DataError(ValueError):
    """A file or a line cannot be used. The message names the place and the cause."""


def open_file(path: str | Path) -> BinaryIO:
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise DataError(f"cannot read {str(path)[:200]}: {error.strerror}") from None
    except ValueError:
        raise DataError(f"cannot read {str(path)[:200]!r}: it is no file name") from None


def decoded(stream: BinaryIO) -> TextIO:
    """A byte that is not UTF-8 is kept as a surrogate, so that it costs only its own line."""
    buffered = stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(cast(io.RawIOBase, stream))
    start = buffered.peek(2)[:2]
    if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return io.TextIOWrapper(buffered, encoding="utf-16", errors="replace")
    return io.TextIOWrapper(buffered, encoding="utf-8-sig", errors="surrogateescape")


def read_text(stream: BinaryIO, name: str, most_characters: int) -> str:
    # Asked for the whole limit at once, Python would reserve that much for the smallest file.
    blocks = iter(partial(decoded(stream).read, _BLOCK), "")
    text = "".join(islice(blocks, most_characters // _BLOCK + 1))
    if len(text) > most_characters:
        raise DataError(f"{name} is over the limit of {most_characters // 2**20} MB")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        line = text.count("\n", 0, error.start) + 1
        raise DataError(f"{name}, line {line}: not UTF-8; save the file as UTF-8") from None
    return text


def read_file(path: Path, most_characters: int) -> str:
    with open_file(path) as file:
        return read_text(file, str(path), most_characters)


def field_name(typed: str) -> str:
    """A column's or a key's name, in whatever letter case and spacing it was typed."""
    return re.sub(r"[\s-]+", "_", typed.strip().lower())


class HasLines(Protocol):
    def readline(self, most: int, /) -> str: ...


def bounded_lines(text: HasLines, most_characters: int) -> Iterator[str | None]:
    """Yield each line as soon as it is whole, and None in place of one that is too long to hold."""
    while line := text.readline(most_characters + 1):
        if len(line.rstrip("\n")) <= most_characters:
            yield line
            continue
        while line and not line.endswith("\n"):
            line = text.readline(most_characters)
        yield None


def parse_json(text: str) -> Any:
    """Parse strict JSON. Files that were joined may have a byte-order mark on any line."""
    try:
        text.encode()
        return json.loads(text.lstrip("\ufeff"), parse_constant=_finite, parse_float=_finite)
    except UnicodeEncodeError:
        raise DataError("not UTF-8; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise DataError(f"not JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}") from None
    except RecursionError:
        raise DataError("not usable JSON: it is nested too deeply") from None
    except ValueError:
        raise DataError("not usable JSON: a number is out of range") from None


# JSON allows these raw, but many readers would end the line there.
_LINE_BREAKS_ESCAPED = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def json_line(record: Any) -> str:
    return json.dumps(record, ensure_ascii=False, default=str).translate(_LINE_BREAKS_ESCAPED)


def json_records(text: str, name: str) -> list[tuple[str, Any]]:
    """Read one JSON array, one JSON value or JSON Lines, and give each record with its place."""
    try:
        whole = parse_json(text)
    except DataError as error:
        if text.lstrip().startswith("["):
            raise DataError(f"{name}: {error}") from None
    else:
        items = whole if isinstance(whole, list) else [whole]
        return [(f"{name}, item {number}", item) for number, item in enumerate(items, 1)]
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                records.append((f"{name}, line {number}", parse_json(line)))
        except DataError as error:
            raise DataError(f"{name}, line {number}: {error}") from None
    return records


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError(number)
    return value
