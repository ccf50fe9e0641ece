"""Divide examples into train, validation and test, keeping each conversation whole."""

import hashlib
import json
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from rewright.data.examples.reading import Example
from rewright.data.formats.text import DataError
from rewright.data.sets import SPLITS

HELD_OUT_SHARES = {"validation": 0.3, "test": 0.2}
MOST_NAMED = 5
_OTHER_NAMES = {"training": "train", "dev": "validation", "val": "validation", "valid": "validation", "testing": "test"}

Splits = dict[str, list[Example]]


def split_examples(examples: Sequence[Example]) -> Splits:
    """An example keeps the split that it names. The outcome rests on the examples alone, and on no seed.

    If none names a split, all three are made. If none names `validation`, that is taken out of the train part.
    """
    named = [_named_split(example) for example in examples]
    wanted = {split: share for split, share in HELD_OUT_SHARES.items() if split not in named}
    if any(named):
        wanted.pop("test", None)
    of_conversation = {conversation_of(one): split for one, split in zip(examples, named, strict=True) if split}
    placed = [
        split or of_conversation.get(conversation_of(one), "train") for one, split in zip(examples, named, strict=True)
    ]
    held_out = _held_out([one for one, split in zip(examples, placed, strict=True) if split == "train"], wanted)
    splits: Splits = {name: [] for name in SPLITS}
    for example, split in zip(examples, placed, strict=True):
        chosen = held_out.get(conversation_of(example), split) if split == "train" else split
        splits[chosen].append(replace(example, split=chosen))
    return splits


def conversation_of(example: Example) -> str:
    """Its `conversation`, or else how it began: the first user turn, or the request's own text."""
    if example.conversation:
        return f"named {example.conversation}"
    fields = dict(example.request)
    opening = (turn.content for turn in fields.get("history", ()) if turn.role == "user")
    own = (fields[name] for name in ("question", "query", "text") if name in fields)
    return _plain(next(opening, None) or next(own, None) or example.request.model_dump_json())


def request_key(example: Example) -> str:
    return _plain(example.request.model_dump_json(exclude={"today"}))


def overlaps(splits: Splits) -> list[str]:
    """A warning for each way in which one split gives away another."""
    found = [
        ("the same request stands", _shared(splits, request_key)),
        ("one conversation stands", _shared(splits, lambda example: example.conversation)),
    ]
    return [
        f"In {len(cases)} case(s), {what} in more than one split, which flatters the scores: "
        + "; ".join(cases[:MOST_NAMED])
        for what, cases in found
        if cases
    ]


def repeated_ids(examples: Sequence[Example]) -> list[str]:
    """A warning for the ids that stand twice in one file."""
    first: dict[tuple[str, str], Example] = {}
    again = [one for one in examples if first.setdefault((one.place.rpartition(", ")[0], one.id), one) is not one]
    named = "; ".join(f"{one.id[:40]!r} in {one.place}" for one in again[:MOST_NAMED])
    return [f"{len(again)} id(s) stand twice, so saved outputs cannot be matched by id: {named}"] if again else []


def sampled(examples: Sequence[Example], size: int | None, seed: int = 0) -> list[Example]:
    """A larger sample begins with the smaller one, so that results can be reused."""
    drawn = list(examples)
    if size:
        random.Random(seed).shuffle(drawn)
    return drawn[:size]


def fingerprint(examples: Sequence[Example]) -> str:
    """Of the requests and labels, in order. How the file was saved, and a field that a release adds, do not count."""
    digest = hashlib.sha256()
    for example in examples:
        parts = (example.request, example.labels)
        content = [part.model_dump(mode="json", exclude_defaults=True) if part else example.expected for part in parts]
        digest.update(json.dumps(content, sort_keys=True).encode())
    return digest.hexdigest()[:16]


def _named_split(example: Example) -> str | None:
    name = _OTHER_NAMES.get(example.split or "", example.split)
    if name and name not in SPLITS:
        raise DataError(f"{example.place or example.id}: split: {name[:40]!r} is none of {', '.join(SPLITS)}")
    return name


def _held_out(examples: Sequence[Example], shares: dict[str, float]) -> dict[str, str]:
    """Each held-out conversation's split. At least one conversation is left to train on."""
    sizes: dict[str, int] = defaultdict(int)
    for example in examples:
        sizes[conversation_of(example)] += 1
    waiting = sorted(sizes, key=lambda name: hashlib.sha256(name.encode()).digest())
    chosen = {}
    for split, share in shares.items():
        missing, left = share * len(examples), list[str]()
        for place, name in enumerate(waiting):
            is_last = not left and place == len(waiting) - 1
            if missing > 0 and sizes[name] <= max(2 * missing, 1) and not is_last:
                chosen[name], missing = split, missing - sizes[name]
            else:
                left.append(name)
        if len(left) == len(waiting) > 1:
            chosen[smallest := min(left, key=sizes.__getitem__)] = split
            left.remove(smallest)
        waiting = left
    return chosen


def _shared(splits: Splits, key_of: Callable[[Example], str | None]) -> list[str]:
    places: dict[str | None, dict[str, str]] = defaultdict(dict)
    for name, examples in splits.items():
        for example in examples:
            places[key_of(example)].setdefault(name, f"{example.place or example.id} ({name})")
    return [" and ".join(found.values()) for key, found in places.items() if key and len(found) > 1]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
