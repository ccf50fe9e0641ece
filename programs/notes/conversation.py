"""A whole conversation in parts that a model can read. Other tasks window it, but a memory must miss nothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rewright.programs.reasoning.chunks import chunks
from rewright.programs.text.history import is_spoken
from rewright.signatures.common import Turn


class Part(NamedTuple):
    place: str
    """How a fault in it is introduced."""
    lines: list[str]

    @property
    def texts(self) -> list[str]:
        return [line.partition(": ")[2] for line in self.lines]


def spoken(history: Sequence[Turn]) -> Iterator[tuple[int, Turn]]:
    return ((number, turn) for number, turn in enumerate(history, 1) if is_spoken(turn))


def parts(history: Sequence[Turn], size: int) -> list[Part]:
    """Oldest first, so that a later change outranks an earlier one."""
    groups: list[list[tuple[int, str]]] = []
    room = 0
    for number, turn in spoken(history):
        for chunk in chunks(turn.content, size):
            # On one line, no text can pose as another speaker's turn.
            line = f"{turn.role.title()}: {' '.join(chunk.text.split())}"
            if len(line.encode()) > room:
                groups.append([])
                room = size
            groups[-1].append((number, line))
            room -= len(line.encode())
    return [
        Part(f"in messages {group[0][0]}-{group[-1][0]}, " if len(groups) > 1 else "", [line for _, line in group])
        for group in groups
    ]
