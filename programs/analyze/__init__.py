"""Repair and classify a question to a data assistant, or ask what was meant, in one model call at most.

analyze = Analyze()
with dspy.context(lm=lm):
    analyze(query="how mny pts in ech plan", domain="equity").processed_query
"""

from collections.abc import Mapping
from typing import Any

import dspy

from rewright.programs.analyze.analysis import Analysis
from rewright.programs.analyze.confidence import DOUBTFUL, SMALL_FIXES
from rewright.programs.analyze.grammar import banned_in_a_follow_up, grammar_for
from rewright.programs.analyze.labelled import labelled_reply
from rewright.programs.analyze.options import filled
from rewright.programs.analyze.signs import FOLLOW_UP, Doubt, is_a_bare_name
from rewright.programs.base import Program
from rewright.programs.checks.secrets import noting_the_gap
from rewright.programs.checks.skipping import reason_to_leave_alone
from rewright.programs.text.languages import unreadable_script
from rewright.signatures.analyze import AnalyzeRequest, AnalyzeResult, AnalyzeSignature
from rewright.signatures.common import Status
from rewright.signatures.labels import AnalyzeLabels

TOKENS_BESIDE_THE_QUESTION = 220


class Analyze(Program):
    request_type = AnalyzeRequest
    result_type = AnalyzeResult
    signature = AnalyzeSignature
    output_field = "processed_query"
    labels_type = AnalyzeLabels
    forgeable_fields = secret_free_fields = ("history",)
    may_retry = False
    needs_logprobs = True

    def reason_to_skip(self, request: AnalyzeRequest) -> str | None:
        return reason_to_leave_alone(request.query)

    def read(self, request: AnalyzeRequest) -> Analysis:
        return Analysis(request)

    def without_model(self, analysis: Analysis) -> dspy.Prediction | None:
        doubt, script = analysis.doubt, unreadable_script(analysis.original)
        if script and not analysis.conversation.has_a_subject and is_a_bare_name(analysis.original):
            doubt = Doubt("The question is only a name.", certain=True)
        if doubt and (doubt.readings or (script and doubt.certain)):
            readings = list(doubt.readings) or filled([], analysis.question, analysis.domain)
            return analysis.asked_back(doubt.reason, readings, SMALL_FIXES[1])
        return analysis.own_words("fallback", f"the model cannot read {script.title()}") if script else None

    def model_inputs(self, analysis: Analysis) -> dict[str, Any]:
        return {
            "data": analysis.domain.description,
            "conversation": analysis.conversation.for_the_model(),
            "question": " ".join(analysis.question.split()),
            "note": analysis.note,
        }

    def reply_for(self, request: AnalyzeRequest, example: Mapping[str, Any]) -> dict[str, Any] | None:
        return labelled_reply(request, AnalyzeLabels.model_validate(example))

    def limits(self, analysis: Analysis) -> dict[str, Any]:
        typed = analysis.original
        limits = {"max_tokens": TOKENS_BESIDE_THE_QUESTION + len(typed.encode()) // 2, "grammar": grammar_for(typed)}
        banned = {"banned": banned_in_a_follow_up(typed)} if analysis.note == FOLLOW_UP else {}
        return {**limits, **banned, "logprobs": True}

    def review(self, analysis: Analysis, reply: dspy.Prediction) -> dspy.Prediction:
        return analysis.review(reply)

    def after_screening(
        self, request: AnalyzeRequest, screened: AnalyzeRequest, outcome: dspy.Prediction
    ) -> dspy.Prediction:
        """A card number may have been a filter, and without it the question is a wider one."""
        if getattr(outcome.get("processing_applied"), "context_resolved", False):
            outcome.confidence = min(outcome.confidence, DOUBTFUL[1])
            return noting_the_gap(outcome)
        return outcome

    def own_words(self, analysis: Analysis, status: Status, reason: str) -> dspy.Prediction:
        return analysis.own_words(status, reason)
