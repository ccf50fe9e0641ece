"""`search`: a question put to a persona in, a keyword web query out."""

from typing import Annotated, Literal

import dspy
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from rewright.signatures.common import History, Name, Question, Request, Result, Text, Today, any_letter_case
from rewright.signatures.sizes import refuse_many_unknown

Specificity = Literal["broad", "balanced", "narrow"]


class Persona(BaseModel):
    """Whom the agent speaks as."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    name: Name
    identity: Text = Field(default="", description="Free text on role, country, institution and expertise.")

    _few_unknown = model_validator(mode="before")(refuse_many_unknown)


class SearchRequest(Request):
    question: Question = Field(description="What the person typed.")
    persona: Persona | None = None
    history: History = Field(default=[], description="The earlier messages, oldest first.")
    today: Today = Field(default=None, description="Gives the year. By default, the clock's date.")
    specificity: Annotated[Specificity, BeforeValidator(any_letter_case)] = "balanced"


class SearchResult(Result):
    original: str = Field(description="The question, exactly as it came.")
    query: str = Field(description="Keywords for a web search engine.")


class SearchSignature(dspy.Signature):
    """Turn a question that was put to a persona into English keywords for a web search. \
Keep the people, roles and organisations that it names, and never guess a surname or who holds a role. \
Replace a pronoun with what it means in the conversation. \
Say whether it asks about the persona: their own view, deeds or plans. \
Give as context the persona's country or place that the question takes for granted. Never answer it."""

    persona: str = dspy.InputField(default="", desc="who is asked")
    conversation: list[str] = dspy.InputField(default=[], desc="earlier turns, oldest first")
    specificity: str = dspy.InputField(default="", desc="broad or narrow, if either is wanted")
    question: str = dspy.InputField()
    named: str = dspy.OutputField(
        desc="each person, role and organisation in the question, spelt as it is there, parted by commas; or none"
    )
    keywords: str = dspy.OutputField(desc="a few plain English keywords, with no quotes or operators")
    about_persona: str = dspy.OutputField(desc="yes or no")
    context: str = dspy.OutputField(
        desc="the persona's country, then the city or institution if it helps, parted by commas; or none"
    )
