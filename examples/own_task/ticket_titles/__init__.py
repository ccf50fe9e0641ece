"""The task `title` turns what a customer wrote into a ticket's title."""

import re
from pathlib import Path
from typing import Any

import dspy
from pydantic import Field

from rewright import Program, Question, Request, Result, Task

LONGEST_TITLE = 80


class TitleRequest(Request):
    question: Question
    product: str = Field(default="", max_length=200, description="The product that it is about, if that is known.")


class TitleResult(Result):
    title: str


class TitleSignature(dspy.Signature):
    """Write a support ticket's title of at most eight words. Name the problem, and add no fact."""

    product: str = dspy.InputField(default="")
    question: str = dspy.InputField()
    title: str = dspy.OutputField(desc="the title alone")


class Title(Program):
    request_type = TitleRequest
    result_type = TitleResult
    signature = TitleSignature
    output_field = "title"
    secret_free_fields = ("question",)

    def limits(self, request: TitleRequest) -> dict[str, Any]:
        return {"max_tokens": 100, "grammar": rf'root ::= "Title: " [^\n]{{3,{LONGEST_TITLE}}}'}

    def review(self, request: TitleRequest, reply: dspy.Prediction) -> dspy.Prediction:
        title = reply.title.strip(' ".')
        if not 0 < len(title) <= LONGEST_TITLE or "\n" in title:
            return self.own_words(request, "fallback", "the model wrote no short title")
        if not set(re.findall(r"\d+", title)) <= set(re.findall(r"\d+", f"{request.product} {request.question}")):
            return self.own_words(request, "fallback", "the title has a number that nobody gave")
        return dspy.Prediction(title=title, status="ok", reason=None)

    def own_words(self, request: TitleRequest, status: str, reason: str) -> dspy.Prediction:
        return dspy.Prediction(title=" ".join(request.question.split())[:LONGEST_TITLE], status=status, reason=reason)


def shared_words(example: dspy.Example, prediction: dspy.Prediction, trace: Any = None) -> float:
    wanted, written = (set(re.findall(r"\w+", one.title.lower())) for one in (example, prediction))
    return 2 * len(wanted & written) / max(len(wanted) + len(written), 1)


TITLE = Task(
    name="title",
    summary="turn a question into a ticket's title",
    program=Title,
    metric=shared_words,
    examples=Path(__file__).with_name("examples"),
)
