"""The notes as a request changes them. Only a note that exists can go, and none can come twice."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from rewright.programs.reasoning.findings import Findings
from rewright.programs.text.glossary import NEGATIONS, word_set
from rewright.programs.text.history import shortened
from rewright.programs.text.words import plain_form, words
from rewright.signatures.notes import Note, NoteId

SHOWN_BYTES_PER_NOTE = 400
_TURNS_THE_MEANING = NEGATIONS | word_set("before after on off over under up down more less from to")


def _gist(text: str) -> tuple[str, ...]:
    """The words that carry a note's meaning, in order: "tea over coffee" is not "coffee over tea"."""
    keys = (word.key for word in words(text) if word.is_content or word.key in _TURNS_THE_MEANING)
    return tuple(plain_form(key).removesuffix("s") for key in keys if key != "user") or (text.casefold(),)


@dataclass(eq=False)
class _Entry:
    text: str
    id: NoteId | None = None
    """None for one that this request adds."""
    importance: str = "medium"
    replaces: "_Entry | None" = None

    def __post_init__(self) -> None:
        self.gist = _gist(self.text)
        self.shown = shortened(self.text, SHOWN_BYTES_PER_NOTE)


class Memory:
    def __init__(self, notes: list[Note], findings: Findings) -> None:
        self._given = [_Entry(note.text, note.id) for note in notes]
        self._current = dict.fromkeys(self._given)
        self._given_by_gist = {entry.gist: entry for entry in reversed(self._given)}
        self._current_by_gist: dict[tuple[str, ...], dict[_Entry, None]] = defaultdict(dict)
        for entry in self._given:
            self._current_by_gist[entry.gist][entry] = None
        self._shown: list[_Entry] = []
        self._findings = findings

    def show(self, said: str, room: int) -> list[str]:
        """The notes for the model, which knows them by their places. If not all fit, those nearest to what was said."""
        spoken, chosen = set(_gist(said)), set()
        for entry in sorted(self._current, key=lambda one: -len(spoken.intersection(one.gist)) / len(one.gist)):
            if (room := room - len(entry.shown.encode()) - 6) >= 0:
                chosen.add(entry)
        if len(chosen) < len(self._current):
            self._findings.faults.append(
                "the notes are too many for the model, which saw those nearest to what was said"
            )
        self._shown = list(filter(chosen.__contains__, self._current))
        return [entry.shown for entry in self._shown]

    def is_an_update(self, text: str, note: int) -> bool:
        """Whether a note can be rewritten so: it has not been already, and no note says this yet."""
        return self._shown[note] in self._current and not self._current_by_gist[_gist(text)]

    def apply(self, verdict: str, note: int | None, fact: str, importance: str) -> None:
        """`note` is a place among those last shown."""
        old = self._shown[note] if note is not None and verdict in ("replace", "forget") else None
        new = _Entry(fact, None, importance, old if old is None or old.id is not None else old.replaces)
        same = next(iter(self._current_by_gist[new.gist]), None)
        if old and (verdict == "forget" or not same):
            self._current.pop(old, None)
            self._current_by_gist[old.gist].pop(old, None)
        if verdict in ("repeat", "forget"):
            return
        if same:
            self._findings.faults.append(f"the note {fact[:80]!r} was dropped: it repeats {same.shown[:80]!r}")
        else:
            # What was changed and then changed back keeps its id.
            kept = self._given_by_gist.get(new.gist, new)
            self._current[kept] = self._current_by_gist[kept.gist][kept] = None

    def changes(self) -> dict[str, Any]:
        added = [entry for entry in self._current if entry.id is None]
        removed = [entry for entry in self._given if entry not in self._current]
        replaced = {entry.replaces for entry in added if entry.replaces not in self._current}
        sentences = [
            f"Replaced “{one.replaces.shown}” with “{one.text}”."
            if one.replaces and one.replaces in replaced
            else f"Added “{one.text}”."
            for one in added
        ]
        sentences += [f"Removed “{entry.shown}”." for entry in removed if entry not in replaced]
        return {
            "additions": [{"text": entry.text, "importance": entry.importance} for entry in added],
            "removals": [entry.id for entry in removed],
            "summary": " ".join(sentences) or "No change.",
        }
