"""`expand`: a follow-up and its conversation in, a standalone question out."""

import dspy
from pydantic import Field

from rewright.signatures.common import History, Question, Request, Result, Texts, Today
from rewright.signatures.domain import Domain


class ExpandRequest(Request):
    takes_a_profile = True
    question: Question = Field(description="What the person typed.")
    history: History = Field(default=[], description="The earlier messages, oldest first.")
    known_answers: Texts = Field(default=[], description="Facts that the agent has already established.")
    domain: Domain | None = Field(default=None, description="A profile, whose abbreviations and terms are used.")
    today: Today = Field(default=None, description="Taken by every task. `expand` adds no date, so it is unused.")


class ExpandResult(Result):
    original: str = Field(description="The question, exactly as it came.")
    rewritten: str = Field(description="The standalone question, for people and models.")
    queries: list[str] = Field(
        default=[], description="What to give a retriever: one text for each thing asked, and none for small talk."
    )
    confidence: float = Field(default=0, ge=0, le=1, description="The chance that `rewritten` is right.")


class ExpandSignature(dspy.Signature):
    """Rewrite the user's question as a full question that can be understood without the conversation. \
Replace pronouns with what they refer to, and add the subject if it is left out. \
If it is a fragment with no verb, ask the user's previous question again, about the new thing. \
Keep every other word as it is. If it is a full question that names its subject, copy it exactly. Never answer it."""

    conversation: list[str] = dspy.InputField(desc="known facts and earlier turns, oldest first")
    question: str = dspy.InputField()
    rewritten: str = dspy.OutputField(desc="only the standalone question, in the question's language")
