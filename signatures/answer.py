"""`answer`: a question and optional files in, an answer out, with reasoning if it is hard."""

from typing import Annotated, Any

import dspy
from pydantic import BeforeValidator, Field, WrapValidator

from rewright.signatures.common import History, Name, Question, Result, Text
from rewright.signatures.reasoning import ReasoningRequest
from rewright.signatures.sizes import stop_at_bad_entries

SIMPLE_KINDS = ("trivia", "definition", "lookup", "command", "snippet", "chat")
HARD_KINDS = ("diagnosis", "decision", "calculation", "puzzle")


def _null_as_none_given(value: Any) -> Any:
    return {} if value is None else value


class AnswerRequest(ReasoningRequest):
    question: Question
    history: History = Field(default=[])
    files: Annotated[dict[Name, Text], WrapValidator(stop_at_bad_entries), BeforeValidator(_null_as_none_given)] = (
        Field(default={}, description="Each file's name and text. They outrank what the model remembers.")
    )


class AnswerResult(Result):
    answer: str
    thinking: str | None = Field(default=None, description="The reasoning, in the inline notation.")


class AnswerSignature(dspy.Signature):
    """Answer the question briefly, in its language. Files outrank what you remember. First name its kind.
Simple kinds need no thinking: trivia (a well-known fact), definition, lookup (a file states the answer), \
command (a shell command or a plain instruction), snippet (asks to write code), chat.
Hard kinds need thinking: diagnosis (find the cause of a fault), decision (choose between options, a design or a \
trade-off), calculation, puzzle (work it out from several details).
Thinking is one line: F1: "exact quote from the input", F2: "another" > C1: short step > C2: next step"""

    files: list[str] = dspy.InputField(default=[])
    conversation: list[str] = dspy.InputField(default=[])
    question: str = dspy.InputField()
    note: str = dspy.InputField(default="", desc="whether to think, if the caller decides that")
    kind: str = dspy.OutputField(default="", desc="one word")
    thinking: str = dspy.OutputField(default="", desc="only for a hard kind")
    answer: str = dspy.OutputField(desc="the answer")
