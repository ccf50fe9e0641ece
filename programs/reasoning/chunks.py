"""A long text in pieces that a model can read, cut where a paragraph, sentence or line ends."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rewright.programs.model.abilities import abilities

# Sizes are in UTF-8 bytes, because no script takes more than one token per byte.
SMALL_CHUNK_BYTES, LARGE_CHUNK_BYTES = 2_000, 4_000
_BREAKS = tuple(map(re.compile, (r"\n[^\S\n]*\n", r"[.!?][\"”')]?\s+(?![a-z0-9])|[。！？։]", r"\n", r"\s")))


class Chunk(NamedTuple):
    start: int
    text: str
    is_whole: bool

    @property
    def place(self) -> str:
        """How a fault in it is introduced."""
        return "" if self.is_whole else f"in characters {self.start + 1}-{self.start + len(self.text)}, "


def chunk_bytes() -> int:
    return SMALL_CHUNK_BYTES if abilities().context_tokens else LARGE_CHUNK_BYTES


def chunks(text: str, size: int, *, overlap: bool = False) -> Iterator[Chunk]:
    """With `overlap`, each repeats the end of the one before, so that a name or a link across the cut is seen whole."""
    start = 0
    while start < len(text):
        piece = text[start : start + size].encode()[:size].decode(errors="ignore")
        is_last = start + len(piece) == len(text)
        if not is_last:
            piece = piece[: _breaks(piece, len(piece) // 2, len(piece))[-1]]
        if piece.strip():
            yield Chunk(start, piece, is_last and not start)
        start += (
            _breaks(piece, len(piece) * 6 // 7, len(piece) * 39 // 40)[0] if overlap and not is_last else len(piece)
        )


def _breaks(text: str, start: int, end: int) -> list[int]:
    """The places of the best kind of break that the range has."""
    for kind in _BREAKS:
        if found := [match.end() for match in kind.finditer(text, start, end)]:
            return found
    return [max(end, 1)]
