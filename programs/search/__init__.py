"""Turn a question put to a persona into a web query.

search = Search()
with dspy.context(lm=lm):
    search(question="What do you think of a sugar tax?", persona=persona).query
"""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

import dspy

from rewright.programs.base import Program
from rewright.programs.checks.secrets import NOTHING_ELSE, noting_the_gap
from rewright.programs.checks.skipping import reason_to_leave_alone
from rewright.programs.search.labelled import labelled_reply
from rewright.programs.search.persona import described
from rewright.programs.search.query import Query
from rewright.programs.text.history import Line, labelled, window
from rewright.programs.text.languages import unreadable_script
from rewright.signatures.common import Status
from rewright.signatures.labels import SearchLabels
from rewright.signatures.search import SearchRequest, SearchResult, SearchSignature

TURNS_SHOWN = 4
UNREADABLE = "(in a language that you cannot read)"
GRAMMAR = r"""root ::= "Named: " text "\nKeywords: " text "\nAbout persona: " ("yes" | "no") "\nContext: " text
text ::= [^\n]{1,160}"""


class Reading(NamedTuple):
    request: SearchRequest
    conversation: list[Line]


class Search(Program):
    request_type = SearchRequest
    result_type = SearchResult
    signature = SearchSignature
    output_field = "query"
    labels_type = SearchLabels
    forgeable_fields = ("history", "persona")
    secret_free_fields = ("persona", "history", "question")

    def read(self, request: SearchRequest) -> Reading:
        return Reading(request, window(request.history)[-TURNS_SHOWN:])

    def reason_to_skip(self, request: SearchRequest) -> str | None:
        return reason_to_leave_alone(request.question) if request.question else None

    def without_model(self, reading: Reading) -> dspy.Prediction | None:
        return None if reading.request.question else self.own_words(reading, "fallback", NOTHING_ELSE)

    def cache_key(self, request: SearchRequest) -> tuple[str, str]:
        asked = request.model_dump_json(exclude={"persona", "today"})
        return request.model_dump_json(include={"persona"}), f"{request.today or date.today()} {asked}"

    def background(self, request: SearchRequest) -> str:
        return request.persona.identity[:200] if request.persona else ""

    def model_inputs(self, reading: Reading) -> dict[str, Any]:
        request = reading.request
        readable = not unreadable_script(request.question)
        return {
            "persona": described(request.persona),
            "conversation": labelled(reading.conversation) if readable else [],
            "specificity": "" if request.specificity == "balanced" else request.specificity,
            "question": " ".join(request.question.split()) if readable else UNREADABLE,
        }

    def reply_for(self, request: SearchRequest, example: Mapping[str, Any]) -> dict[str, Any] | None:
        return labelled_reply(request, SearchLabels.model_validate(example))

    def limits(self, reading: Reading) -> dict[str, Any]:
        return {"max_tokens": 256, "grammar": GRAMMAR}

    def review(self, reading: Reading, reply: dspy.Prediction) -> dspy.Prediction:
        request, query = reading.request, Query(reading.request, reply, reading.conversation)
        unrepaired = {"original": request.question, "query": query.text}
        if fault := query.beyond_repair():
            outcome = self.own_words(reading, "fallback", fault)
        elif faults := query.repair():
            outcome = dspy.Prediction(
                original=request.question, query=query.text, status="repaired", reason="; ".join(faults)
            )
        elif query.text == request.question:
            outcome = self.own_words(reading, "unchanged", "the question is a query already")
        else:
            outcome = dspy.Prediction(**unrepaired, status="ok", reason=None)
        outcome.unrepaired = unrepaired
        return outcome

    def after_screening(
        self, request: SearchRequest, screened: SearchRequest, outcome: dspy.Prediction
    ) -> dspy.Prediction:
        outcome.original = request.question
        return outcome if screened.question == request.question else noting_the_gap(outcome)

    def own_words(self, reading: Reading, status: Status, reason: str) -> dspy.Prediction:
        question = reading.request.question
        return dspy.Prediction(original=question, query=question, status=status, reason=reason)
