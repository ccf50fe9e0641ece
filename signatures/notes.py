"""`notes`: a conversation and the current notes in, notes to add and remove out."""

from collections import Counter
from typing import Annotated, Literal

import dspy
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, field_validator

from rewright.signatures.common import Items, Name, Question, Result, Turn, null_as_empty
from rewright.signatures.limits import MOST_NOTES
from rewright.signatures.reasoning import ReasoningRequest

VERDICTS = ("replace", "repeat", "forget", "add")

Importance = Literal["low", "medium", "high"]
NoteId = Name | StrictInt


class Note(BaseModel):
    """A stored note. Its further fields, such as `importance`, are passed over."""

    model_config = ConfigDict(hide_input_in_errors=True)

    id: NoteId
    text: Question


class Addition(BaseModel):
    text: str
    importance: Importance


class NotesRequest(ReasoningRequest):
    history: Items[Turn]
    notes: Annotated[list[Note], BeforeValidator(null_as_empty)] = Field(default=[], max_length=MOST_NOTES)

    @field_validator("notes")
    @classmethod
    def _refuse_an_id_used_twice(cls, notes: list[Note]) -> list[Note]:
        if twice := [name for name, uses in Counter(str(note.id) for note in notes).items() if uses > 1]:
            raise ValueError(f"the id {twice[0]!r} is used twice")
        return notes


class NotesResult(Result):
    thinking: str | None = Field(default=None, description="The reasoning, in the inline notation.")
    additions: list[Addition]
    removals: list[NoteId] = Field(description="Ids of the request's notes.")
    summary: str = Field(description="What changes, in a sentence for each change.")


class NotesSignature(dspy.Signature):
    """Say what the conversation reveals about the user or their project that is worth remembering, \
including what is called off. Write each fact as a short sentence, in the user's language, with its names and numbers. \
Say plainly what is implied. One line for each fact, with its importance (low, medium or high):
fact | importance
For small talk and passing questions, write: none | F1: "short exact quote" > why not"""

    conversation: list[str] = dspy.InputField()
    note: str = dspy.InputField(default="", desc="which language to write in, if it is not English")
    facts: list[str] = dspy.OutputField(desc="one per line")


class CompareSignature(dspy.Signature):
    """Compare a new fact with the old notes. Name the fact's subject, find the note on the same subject, \
say in a few words how they relate, and give the verdict:
replace: they give different values for the same thing, so the old note is out of date
repeat: the new fact says what the old note already says
forget: the user cancels the plan in the old note, or asks to forget it
add: they are about different things or people, or both hold
After replace, write the note as it should read now, with the new value. Last, quote the words that show the fact."""

    conversation: list[str] = dspy.InputField()
    old_notes: list[str] = dspy.InputField(desc="numbered")
    new_fact: str = dspy.InputField()
    subject: str = dspy.OutputField(default="", desc="a few words")
    closest_note: str = dspy.OutputField(default="", desc="its number and text, or none")
    reason: str = dspy.OutputField(default="", desc="a few words")
    verdict: str = dspy.OutputField(desc="replace, repeat, forget or add")
    updated_note: str = dspy.OutputField(default="", desc="only after replace")
    evidence: str = dspy.OutputField(default="", desc='F1: "short exact quote from the conversation"')
