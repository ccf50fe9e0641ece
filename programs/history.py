"""The part of a conversation that a model is shown: the newest turns, within a fixed size."""

from collections.abc import Iterable, Iterator, Sequence

from rewright.signatures.common import Turn

# Sizes are in UTF-8 bytes, because no script takes more than one token per byte.
HISTORY_BYTES = 3_200
KNOWN_ANSWERS_BYTES = 1_200
NEWEST_TURN_BYTES = 1_800
OLDER_TURN_BYTES = 400


def spoken_turns(history: Iterable[Turn]) -> list[Turn]:
    return [turn for turn in history if turn.role in ("user", "assistant") and turn.content.strip()]


def transcript(history: Iterable[Turn], known_answers: Sequence[str] = ()) -> str:
    """One line per known answer and per turn, oldest first."""
    facts = (f"Known: {_shortened(fact, KNOWN_ANSWERS_BYTES // 2)}" for fact in reversed(known_answers) if fact.strip())
    turns = (
        f"{turn.role.title()}: {_shortened(turn.content, OLDER_TURN_BYTES if age else NEWEST_TURN_BYTES)}"
        for age, turn in enumerate(reversed(spoken_turns(history)))
    )
    return "\n".join([*_newest(facts, KNOWN_ANSWERS_BYTES), *_newest(turns, HISTORY_BYTES)])


def _newest(lines_newest_first: Iterator[str], room: int) -> list[str]:
    kept = []
    for line in lines_newest_first:
        room -= len(line.encode()) + 1
        if room < 0:
            break
        kept.append(line)
    return kept[::-1]


def _shortened(text: str, room: int) -> str:
    """Keep the start, which names the subject, and the end, where an offer stands."""
    # On one line, no text can pose as another speaker's turn.
    encoded = " ".join(text.split()).encode()
    if len(encoded) <= room:
        return encoded.decode()
    start, end = encoded[: room * 2 // 3], encoded[-room // 3 :]
    return f"{start.decode(errors='ignore')} … {end.decode(errors='ignore')}"
