"""The part of a conversation that a model is shown: the newest turns, within a fixed size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rewright.signatures.common import Turn
from rewright.signatures.sizes import json_size

# Sizes are in UTF-8 bytes, because no script takes more than one token per byte.
HISTORY_BYTES = 3_200
NEWEST_TURN_BYTES = 1_800
OLDER_TURN_BYTES = 400
KNOWN_ANSWERS_BYTES = 1_200
KNOWN_ANSWER_BYTES = 600
LABEL_BYTES = 12
TURNS_WITHIN_REACH = 24
KNOWN_ANSWERS_WITHIN_REACH = 30
READ_AT_EACH_END = 5_000


class Line(NamedTuple):
    speaker: str
    text: str


def window(history: Sequence[Turn], known_answers: Sequence[str] = ()) -> list[Line]:
    """One line per known answer and per user or assistant turn, oldest first."""
    facts = (Line("known", shortened(fact, KNOWN_ANSWER_BYTES)) for fact in reversed(known_answers) if fact.strip())
    turns = (
        Line(turn.role, shortened(turn.content, OLDER_TURN_BYTES if age else NEWEST_TURN_BYTES))
        for age, turn in enumerate(filter(is_spoken, reversed(history)))
    )
    return [*_newest(facts, KNOWN_ANSWERS_BYTES), *_newest(turns, HISTORY_BYTES)]


def is_spoken(turn: Turn) -> bool:
    return turn.role in ("user", "assistant") and bool(turn.content.strip())


def spoken(history: Sequence[Turn]) -> list[Turn]:
    return list(filter(is_spoken, history))


def within_reach(history: Sequence[Turn]) -> list[Turn]:
    """The turns that any task may draw on: those of `window`, and at least a fixed number."""
    count = max(TURNS_WITHIN_REACH, len(window(history)))
    return list(islice(filter(is_spoken, reversed(history)), count))[::-1]


def known_within_reach(known_answers: Sequence[str]) -> list[str]:
    count = max(KNOWN_ANSWERS_WITHIN_REACH, len(window([], known_answers)))
    return [fact for fact in known_answers if fact.strip()][-count:]


def ends_of(text: str) -> str:
    """No task draws on more of one text than its start and its end."""
    if len(text) > 2 * READ_AT_EACH_END:
        text = "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    is_long = len(text) > 2 * READ_AT_EACH_END + 1
    return f"{text[:READ_AT_EACH_END]}\n{text[-READ_AT_EACH_END:]}" if is_long else text


def newest_that_fit(history: Sequence[Turn], room: int) -> list[Turn]:
    """Whole turns, within `room` bytes of a request."""
    kept = []
    for turn in reversed(history):
        room -= json_size([turn])
        if room < 0:
            break
        kept.append(turn)
    return kept[::-1]


def labelled(lines: Iterable[Line]) -> list[str]:
    return [f"{line.speaker.title()}: {line.text}" for line in lines]


def _newest(newest_first: Iterator[Line], room: int) -> list[Line]:
    kept = []
    for line in newest_first:
        room -= len(line.text.encode()) + LABEL_BYTES
        if room < 0:
            break
        kept.append(line)
    return kept[::-1]


def shortened(text: str, room: int) -> str:
    """Keep the start, which names the subject, and the end, where an offer stands."""
    # On one line, no text can pose as another speaker's turn.
    encoded = " ".join(text.split()).encode()
    if len(encoded) <= room:
        return encoded.decode()
    start, end = encoded[: room * 2 // 3], encoded[-room // 3 :]
    return f"{start.decode(errors='ignore')} … {end.decode(errors='ignore')}"
