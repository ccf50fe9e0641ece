"""Make a follow-up standalone.

expand = Expand()
with dspy.context(lm=lm):
    expand(question="Where did he study?", history=history).rewritten
"""

from typing import Any

import dspy

from rewright.programs.bare_values import model_is_a_student
from rewright.programs.base import Program
from rewright.programs.checks import Rewrite, cannot_stand_alone, first_fault
from rewright.programs.gate import reason_to_leave_alone
from rewright.programs.history import labelled, window
from rewright.programs.languages import unreadable_script
from rewright.programs.mending import unwrap, without_emphasis
from rewright.signatures.common import Status
from rewright.signatures.expand import ExpandRequest, ExpandResult, ExpandSignature
from rewright.signatures.limits import MAX_QUESTION_CHARACTERS

TOKENS_FOR_RESTORED_WORDS = 64
LONGEST_REPLY_READ = 3 * MAX_QUESTION_CHARACTERS


class Expand(Program):
    request_type = ExpandRequest
    result_type = ExpandResult
    signature = ExpandSignature
    forgeable_fields = secret_free_fields = ("history", "known_answers")

    def reason_to_skip(self, request: ExpandRequest) -> str | None:
        if not window(request.history, request.known_answers):
            return "there is no conversation to draw on"
        return reason_to_leave_alone(request.question)

    def without_model(self, request: ExpandRequest) -> dspy.Prediction | None:
        skipped = super().without_model(request)
        if skipped is None and model_is_a_student() and (script := unreadable_script(request.question)):
            return self.own_words(request, "fallback", f"the model cannot read {script.title()}")
        return skipped

    def model_inputs(self, request: ExpandRequest) -> dict[str, Any]:
        conversation = labelled(window(request.history, request.known_answers))
        return {"conversation": conversation, "question": request.question.strip()}

    def reply_tokens(self, request: ExpandRequest) -> int:
        # English takes about four bytes per token; a script that the tokenizer barely knows takes one.
        size = len(request.question.encode())
        return TOKENS_FOR_RESTORED_WORDS + (size // 2 if request.question.isascii() else size)

    def review(self, request: ExpandRequest, reply: dspy.Prediction) -> dspy.Prediction:
        shown = window(request.history, request.known_answers)
        written = without_emphasis(reply.rewritten[:LONGEST_REPLY_READ], request.question, labelled(shown))
        rewrite = Rewrite(request.question, written, shown)
        fault = None if rewrite.is_copy else first_fault(rewrite)
        if fault is None and not rewrite.restored:
            if cannot_stand_alone(request.question):
                return self.own_words(request, "fallback", "the model did not say what the question refers to")
            return self.own_words(request, "unchanged", "the model found nothing to take from the conversation")
        if fault is None:
            reason = None if written == reply.rewritten else "the model's Markdown was removed"
            status = "repaired" if reason else "ok"
            return dspy.Prediction(original=request.question, rewritten=rewrite.text, status=status, reason=reason)

        def passes(text: str) -> bool:
            piece = Rewrite(request.question, text, shown)
            return bool(piece.restored) and first_fault(piece) is None

        if mended := unwrap(rewrite.text, passes):
            reason = "the model wrote more than the question, and the rest was removed"
            return dspy.Prediction(original=request.question, rewritten=mended, status="repaired", reason=reason)
        return self.own_words(request, "fallback", fault)

    def own_words(self, request: ExpandRequest, status: Status, reason: str) -> dspy.Prediction:
        return dspy.Prediction(original=request.question, rewritten=request.question, status=status, reason=reason)
