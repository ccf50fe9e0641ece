"""Plan the search queries for a research question, from what is known about the matter.

plan = Plan()
with dspy.context(lm=lm):
    plan(query="Oppose the motion to dismiss", context_packet=packet).queries
"""

from collections.abc import Mapping
from typing import Any

import dspy

from rewright.programs.base import Program
from rewright.programs.checks.repairs import without_thinking
from rewright.programs.checks.secrets import NOTHING_ELSE, noting_the_gap
from rewright.programs.plan.packet import Packet
from rewright.programs.plan.queries import Queries
from rewright.programs.text.history import shortened
from rewright.programs.text.languages import unreadable_script
from rewright.signatures.common import Status
from rewright.signatures.labels import PlanLabels
from rewright.signatures.plan import PlanRequest, PlanResult, PlanSignature

QUESTION_BYTES = 2_000
CHARACTERS_PER_QUERY = 160


class Plan(Program):
    request_type = PlanRequest
    result_type = PlanResult
    signature = PlanSignature
    output_field = "queries"
    labels_type = PlanLabels
    forgeable_fields = secret_free_fields = ("query", "context_packet")
    may_retry = False

    def without_model(self, request: PlanRequest) -> dspy.Prediction | None:
        """If the model can read neither the question nor a packet, the queries are formed from the user's words."""
        if not request.query:
            return self.own_words(request, "fallback", NOTHING_ELSE)
        script = unreadable_script(request.query)
        if not script or not unreadable_script(Packet(request).source):
            return None
        queries = Queries(request)
        queries.take([shortened(request.query, CHARACTERS_PER_QUERY)])
        queries.complete()
        reason = f"the model cannot read {script.title()}, so the queries were formed from the user's words"
        return dspy.Prediction(queries=queries.texts, status="fallback", reason=reason)

    def model_inputs(self, request: PlanRequest) -> dict[str, Any]:
        question = "Research this matter." if unreadable_script(request.query) else request.query
        packet = Packet(request)
        return {
            "packet": packet.for_the_model(),
            "angles": packet.angles(request.count),
            "question": shortened(question, QUESTION_BYTES),
            "count": request.count,
        }

    def reply_for(self, request: PlanRequest, example: Mapping[str, Any]) -> dict[str, Any] | None:
        queries = PlanLabels.model_validate(example).queries
        return {"queries": queries} if len(queries) == request.count else None

    def limits(self, request: PlanRequest) -> dict[str, Any]:
        grammar = rf'root ::= "Queries:" ("\n" [^\n]{{3,{CHARACTERS_PER_QUERY}}}){{{request.count}}}'
        return {"max_tokens": (request.count + 1) * CHARACTERS_PER_QUERY, "grammar": grammar}

    def review(self, request: PlanRequest, reply: dspy.Prediction) -> dspy.Prediction:
        written = without_thinking("\n".join(reply.queries))
        queries = Queries(request)
        queries.take([line for line in written.splitlines() if line.strip()])
        # One line where several were asked for is a refusal or an answer.
        if len(queries.texts) < min(2, request.count):
            outcome = self.own_words(request, "fallback", "the model wrote no list of queries")
        else:
            queries.complete()
            reason = "; ".join(queries.faults) or None
            outcome = dspy.Prediction(queries=queries.texts, status="repaired" if reason else "ok", reason=reason)
        outcome.unrepaired = {"queries": reply.queries}
        return outcome

    def after_screening(self, request: PlanRequest, screened: PlanRequest, outcome: dspy.Prediction) -> dspy.Prediction:
        return noting_the_gap(outcome)

    def own_words(self, request: PlanRequest, status: Status, reason: str) -> dspy.Prediction:
        queries = [request.query] if status == "disabled" else Queries(request).formed_without_a_model()
        return dspy.Prediction(queries=list(filter(None, queries)), status=status, reason=reason)
