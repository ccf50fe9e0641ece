"""`analyze`: a raw question to a data assistant in; a clean, classified question or options out."""

from typing import Literal

import dspy
from pydantic import BaseModel, Field

from rewright.signatures.common import History, Question, Request, Result, Today
from rewright.signatures.domain import Domain

Category = Literal["AGGREGATE", "DETAIL"]
Intent = Literal["list", "aggregate", "compare", "calculate", "search", "export"]
Complexity = Literal["simple", "medium", "complex"]


class AnalyzeRequest(Request):
    takes_a_profile = True
    query: Question = Field(description="What the person typed.")
    history: History = Field(default=[], description="The earlier messages. The last five turns count.")
    domain: Domain = Field(default="general", description="A shipped profile's name, or a profile.")
    today: Today = Field(default=None, description="Taken by every task. Periods stay relative, so it is unused.")


class ClarificationOption(BaseModel):
    option_id: str
    label: str
    description: str
    example_query: str
    is_most_common: bool


class ProcessingApplied(BaseModel):
    """The difference between the original and the processed query."""

    context_resolved: bool = False
    context_changes: list[str] = []
    quality_improved: bool = False
    quality_changes: list[str] = []
    typos_fixed: list[str] = []
    referenced_turns: list[str] = []


class AnalyzeResult(Result):
    needs_clarification: bool
    clarification_needed_reason: str | None = None
    clarification_options: list[ClarificationOption] | None = None
    original_query: str
    processed_query: str | None = None
    processing_applied: ProcessingApplied | None = None
    query_category: Category | None = None
    intent: Intent | None = None
    complexity: Complexity | None = None
    confidence: float = Field(ge=0, le=1)
    reasoning: str


class AnalyzeSignature(dspy.Signature):
    """Prepare a question for a database assistant. First give a verdict.
clear: it says which records it wants, even with typos or slang.
follow-up: the conversation supplies what it leaves out.
vague: it asks for stuff, info or details, or is only a name.
incomplete: it does not say which records, or has a pronoun with no single thing to refer to.
subjective: it asks for the best, top, good, bad or the like, and gives no measure.
Then rewrite it. Fix spelling and slang, and keep every other word and its language. \
Write a follow-up in full, with every filter of the turns that it builds on. Then classify it. \
Unless it is clear or a follow-up, end with three options: questions that the user may mean, the likeliest first."""

    data: str = dspy.InputField(default="", desc="what the database holds")
    conversation: list[str] = dspy.InputField(default=[], desc="earlier turns, oldest first")
    question: str = dspy.InputField()
    note: str = dspy.InputField(default="", desc="what a check found in the question")
    verdict: str = dspy.OutputField(desc="clear, follow-up, vague, incomplete or subjective")
    rewritten: str = dspy.OutputField(default="", desc="only the full question")
    kind: str = dspy.OutputField(
        default="",
        desc="three words: numbers (counts, sums, averages) or records; "
        "then list, aggregate, compare, calculate, search (for one record or a text) or export; "
        "then simple, medium (filters) or complex (filters and calculation)",
    )
    options: list[str] = dspy.OutputField(default=[], desc="one per line, as: short label | full question")
