"""Which item of a list a question may pick."""

import re
from collections.abc import Sequence

from rewright.programs.expand.phrases import Said
from rewright.programs.expand.structure import Block

_PLACES = {
    word: place
    for place, names in enumerate(
        (
            "last latter final",
            "first 1st former",
            "second 2nd latter",
            "third 3rd",
            "fourth 4th",
            "fifth 5th",
            "sixth 6th",
        )
    )
    for word in names.split()
}
_NUMBERED = re.compile(
    r"(?i)(?:^\W*(?:\w+\W+)?|#|\b(?:number|no\.|option|step|item|point|and|or|vs)\s)(\d|one|two|three|four|five)\b(?![.,]\d)"
)
_LETTERED = re.compile(r"(?i)(?:^\W*(?=\w\W*$)|\boption\s)([a-e])\b")
_SPELT = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
LAST = 0


def places_named(asked: Said) -> set[int]:
    """The places in a list that a question may point at: "the second", "#2", "option b". `LAST` is the last."""
    question = "".join(phrase.text for phrase in asked.phrases)
    places = {_PLACES[word] for word in re.findall(r"\w+", question.lower()) if word in _PLACES}
    places |= {_SPELT.get(found.lower()) or int(found) for found in _NUMBERED.findall(question) if found != "0"}
    return places | {"abcde".index(found.lower()) + 1 for found in _LETTERED.findall(question)}


def is_named(block: Block, places: set[int]) -> bool:
    return bool(block.number) and (block.number in places or (block.is_last_item and LAST in places))


def newest_list(turns: Sequence[Said]) -> Said | None:
    return next((turn for turn in reversed(turns) if any(one.block.number for one in turn.phrases)), None)
