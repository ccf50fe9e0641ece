"""Turn a question put to a persona into a web query.

search = Search()
with dspy.context(lm=lm):
    search(question="What do you think of a sugar tax?", persona=persona).query
"""

from datetime import date
from typing import Any

import dspy

from rewright.programs.base import Program
from rewright.programs.checks.skipping import reason_to_leave_alone
from rewright.programs.text.history import Line, labelled, window
from rewright.programs.text.languages import unreadable_script
from rewright.programs.search.persona import described
from rewright.programs.search.query import Query
from rewright.programs.checks.secrets import NOTHING_ELSE, noting_the_gap
from rewright.signatures.common import Status
from rewright.signatures.search import SearchRequest, SearchResult, SearchSignature

TURNS_SHOWN = 4
UNREADABLE = "(in a language that you cannot read)"
GRAMMAR = r"""root ::= "Named: " text "\nKeywords: " text "\nAbout persona: " ("yes" | "no") "\nContext: " text
text ::= [^\n]{1,160}"""


class Search(Program):
    request_type = SearchRequest
    result_type = SearchResult
    signature = SearchSignature
    forgeable_fields = ("history", "persona")
    secret_free_fields = ("persona", "history", "question")

    def reason_to_skip(self, request: SearchRequest) -> str | None:
        return reason_to_leave_alone(request.question)

    def without_model(self, request: SearchRequest) -> dspy.Prediction | None:
        return super().without_model(request) if request.question else self.own_words(request, "fallback", NOTHING_ELSE)

    def cache_key(self, request: SearchRequest) -> tuple[str, str]:
        asked = request.model_dump_json(exclude={"persona", "today"})
        return request.model_dump_json(include={"persona"}), f"{request.today or date.today()} {asked}"

    def background(self, request: SearchRequest) -> str:
        return request.persona.identity[:200] if request.persona else ""

    def model_inputs(self, request: SearchRequest) -> dict[str, Any]:
        readable = not unreadable_script(request.question)
        return {
            "persona": described(request.persona),
            "conversation": labelled(_shown(request)) if readable else [],
            "specificity": "" if request.specificity == "balanced" else request.specificity,
            "question": " ".join(request.question.split()) if readable else UNREADABLE,
        }

    def reply_tokens(self, request: SearchRequest) -> int:
        return 256

    def engine_options(self, request: SearchRequest) -> dict[str, Any]:
        return super().engine_options(request) | {"grammar": GRAMMAR}

    def review(self, request: SearchRequest, reply: dspy.Prediction) -> dspy.Prediction:
        query = Query(request, reply, _shown(request))
        unmended = {"original": request.question, "query": query.text}
        if fault := query.beyond_mending():
            outcome = self.own_words(request, "fallback", fault)
        elif faults := query.mend():
            outcome = dspy.Prediction(
                original=request.question, query=query.text, status="repaired", reason="; ".join(faults)
            )
        elif query.text == request.question:
            outcome = self.own_words(request, "unchanged", "the question is a query already")
        else:
            outcome = dspy.Prediction(**unmended, status="ok", reason=None)
        outcome.unmended = unmended
        return outcome

    def after_screening(
        self, request: SearchRequest, screened: SearchRequest, outcome: dspy.Prediction
    ) -> dspy.Prediction:
        outcome.original = request.question
        return outcome if screened.question == request.question else noting_the_gap(outcome)

    def own_words(self, request: SearchRequest, status: Status, reason: str) -> dspy.Prediction:
        query = self.screen(request).request.question
        return dspy.Prediction(original=request.question, query=query, status=status, reason=reason)


def _shown(request: SearchRequest) -> list[Line]:
    return window(request.history)[-TURNS_SHOWN:]
