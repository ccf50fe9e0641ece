"""Repair and classify a question to a data assistant, or ask what was meant, in one model call at most.

analyze = Analyze()
with dspy.context(lm=lm):
    analyze(query="how mny pts in ech plan", domain="equity").processed_query
"""

from typing import Any

import dspy

from rewright.programs.analyze.analysis import Analysis
from rewright.programs.analyze.confidence import DOUBTFUL, SMALL_FIXES
from rewright.programs.analyze.grammar import banned_in_a_follow_up, grammar_for
from rewright.programs.analyze.options import filled
from rewright.programs.analyze.signs import FOLLOW_UP, Doubt, is_a_bare_name
from rewright.programs.base import Program
from rewright.programs.checks.skipping import reason_to_leave_alone
from rewright.programs.text.languages import unreadable_script
from rewright.programs.checks.secrets import noting_the_gap
from rewright.signatures.analyze import AnalyzeRequest, AnalyzeResult, AnalyzeSignature
from rewright.signatures.common import Status

TOKENS_BESIDE_THE_QUESTION = 220


class Analyze(Program):
    request_type = AnalyzeRequest
    result_type = AnalyzeResult
    signature = AnalyzeSignature
    forgeable_fields = secret_free_fields = ("history",)
    may_retry = False
    needs_logprobs = True

    def reason_to_skip(self, request: AnalyzeRequest) -> str | None:
        return reason_to_leave_alone(request.query)

    def without_model(self, request: AnalyzeRequest) -> dspy.Prediction | None:
        if (skipped := super().without_model(request)) is not None:
            return skipped
        analysis = Analysis(request)
        doubt, script = analysis.doubt, unreadable_script(request.query)
        if script and not analysis.conversation.has_a_subject and is_a_bare_name(request.query):
            doubt = Doubt("The question is only a name.", certain=True)
        if doubt and (doubt.readings or (script and doubt.certain)):
            readings = list(doubt.readings) or filled([], analysis.question, analysis.domain)
            return analysis.asked_back(doubt.reason, readings, SMALL_FIXES[1])
        return analysis.own_words("fallback", f"the model cannot read {script.title()}") if script else None

    def model_inputs(self, request: AnalyzeRequest) -> dict[str, Any]:
        analysis = Analysis(request)
        return {
            "data": analysis.domain.description,
            "conversation": analysis.conversation.for_the_model(),
            "question": " ".join(analysis.question.split()),
            "note": analysis.note,
        }

    def reply_tokens(self, request: AnalyzeRequest) -> int:
        return TOKENS_BESIDE_THE_QUESTION + len(request.query.encode()) // 2

    def engine_options(self, request: AnalyzeRequest) -> dict[str, Any]:
        options = super().engine_options(request) | {"grammar": grammar_for(request.query)}
        is_a_follow_up = Analysis(request).note == FOLLOW_UP
        return options | ({"banned": banned_in_a_follow_up(request.query)} if is_a_follow_up else {})

    def review(self, request: AnalyzeRequest, reply: dspy.Prediction) -> dspy.Prediction:
        return Analysis(request).review(reply)

    def after_screening(
        self, request: AnalyzeRequest, screened: AnalyzeRequest, outcome: dspy.Prediction
    ) -> dspy.Prediction:
        """A card number may have been a filter, and without it the question is a wider one."""
        if getattr(outcome.get("processing_applied"), "context_resolved", False):
            outcome.confidence = min(outcome.confidence, DOUBTFUL[1])
            return noting_the_gap(outcome)
        return outcome

    def own_words(self, request: AnalyzeRequest, status: Status, reason: str) -> dspy.Prediction:
        return Analysis(request).own_words(status, reason)
