"""A stream of text that can be looked into, and from which JSON values are taken one at a time."""

import json
from typing import TextIO

from rewright.data.formats.text import DataError

_BLOCK = 2**13
# Only a value's end is wanted here, and Python refuses very long whole numbers.
_ENDS = json.JSONDecoder(parse_int=str)


class Lookahead:
    """`pending` has been read and not yet taken. Only `take_mark` and `take_value` wait for more than a line."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self.pending, self.lines_taken = stream, "", 0

    def peek_line(self) -> str:
        """The start of the next line that is not blank, beyond what is pending. It is empty at the end."""
        while line := self._stream.readline(_BLOCK):
            if line.strip() or self.pending:
                self.pending += line
            else:
                self.lines_taken += line.count("\n")
            if line.strip() or len(self.pending) > _BLOCK:
                break
        return line

    def readline(self, most: int, /) -> str:
        line = self._take(min(self.pending.find("\n") + 1 or most, most))
        if len(line) < most and not line.endswith("\n"):
            line += self._stream.readline(most - len(line))
        return line

    def take_mark(self) -> str:
        self._skip_space()
        return self._take(1)

    def take_value(self, most: int) -> str:
        """The text of the JSON value that comes next. If there is none within `most` characters, it stays pending."""
        self._skip_space()
        while True:
            try:
                end = _ENDS.raw_decode(self.pending)[1]
            except (json.JSONDecodeError, RecursionError) as error:
                if len(self.pending) > most:
                    raise DataError(f"not JSON, or over {most // 2**20} MB") from None
                if not self._read_block():
                    cause = getattr(error, "msg", "it is nested too deeply").removesuffix(" at")
                    raise DataError(f"not JSON: {cause}") from None
            else:
                # A number may go on in the next block.
                if end < len(self.pending) or not self._read_block():
                    return self._take(end)

    def _skip_space(self) -> None:
        while True:
            self._take(len(self.pending) - len(self.pending.lstrip()))
            if self.pending or not self._read_block():
                return

    def _take(self, length: int) -> str:
        taken, self.pending = self.pending[:length], self.pending[length:]
        self.lines_taken += taken.count("\n")
        return taken

    def _read_block(self) -> bool:
        self.pending += (more := self._stream.read(max(_BLOCK, len(self.pending))))
        return bool(more)
