"""Make a follow-up standalone.

expand = Expand()
with dspy.context(lm=lm):
    expand(question="Where did he study?", history=history).rewritten
"""

from collections.abc import Mapping
from typing import Any

import dspy

from rewright.programs.base import Program
from rewright.programs.checks.repairs import unwrap, without_emphasis
from rewright.programs.checks.rewrites import cannot_stand_alone
from rewright.programs.checks.skipping import is_pleasantry, reason_to_leave_alone
from rewright.programs.expand import excerpt
from rewright.programs.expand.checks import first_fault
from rewright.programs.expand.confidence import chance, signs_of_a_rewrite, signs_of_own_words
from rewright.programs.expand.follow_up import FollowUp, as_typed
from rewright.programs.expand.queries import plain_queries, queries
from rewright.programs.expand.reading import Reading
from rewright.programs.expand.sentences import with_own_case
from rewright.programs.model.abilities import abilities
from rewright.programs.text.history import is_spoken, labelled
from rewright.programs.text.languages import unreadable_script
from rewright.signatures.common import Status, Turn
from rewright.signatures.expand import ExpandRequest, ExpandResult, ExpandSignature
from rewright.signatures.limits import MAX_QUESTION_CHARACTERS

TOKENS_FOR_RESTORED_WORDS = 64
LONGEST_REPLY_READ = 3 * MAX_QUESTION_CHARACTERS
CONTEXT_FOR_A_LARGE_EXCERPT = 4_096
LIKELY = 0.75
"""Of restoring only other words than the label. Such a rewrite may still help, so the bar is above a half."""


class Expand(Program):
    request_type = ExpandRequest
    result_type = ExpandResult
    signature = ExpandSignature
    output_field = "rewritten"
    forgeable_fields = secret_free_fields = ("history", "known_answers")

    def read(self, request: ExpandRequest) -> Reading:
        return Reading(request)

    def warm_up(self) -> None:
        history = [Turn(role="assistant", content="- Rain")]
        self.own_words(Reading(ExpandRequest(question="Why?", history=history)), "fallback", "")

    def reason_to_skip(self, request: ExpandRequest) -> str | None:
        if not any(map(is_spoken, request.history)) and not any(map(str.strip, request.known_answers)):
            return "there is no conversation to draw on"
        return reason_to_leave_alone(request.question)

    def without_model(self, reading: Reading) -> dspy.Prediction | None:
        if not abilities().copies_any_script and (script := unreadable_script(reading.question)):
            return self.own_words(reading, "fallback", f"the model cannot read {script.title()}")
        return None

    def model_inputs(self, reading: Reading) -> dict[str, Any]:
        return self.training_inputs(reading, {"rewritten": ""})

    def training_inputs(self, reading: Reading, reply: dict[str, Any]) -> dict[str, Any]:
        room = excerpt.LARGE if abilities().holds(CONTEXT_FOR_A_LARGE_EXCERPT) else excerpt.SMALL
        return {"conversation": labelled(reading.shown(room, reply["rewritten"])), "question": reading.question}

    def reply_for(self, request: ExpandRequest, example: Mapping[str, Any]) -> dict[str, Any] | None:
        return {"rewritten": " ".join(str(example["rewritten"]).split())} if example.get("rewritten") else None

    def limits(self, reading: Reading) -> dict[str, Any]:
        # English takes about four bytes per token; a script that the tokenizer barely knows takes one.
        size = len((typed := reading.request.question).encode())
        return {"max_tokens": TOKENS_FOR_RESTORED_WORDS + (size // 2 if typed.isascii() else size)}

    def review(self, reading: Reading, reply: dspy.Prediction) -> dspy.Prediction:
        logprobs = [token.logprob for token in reply.get("logprobs") or ()] if abilities().gives_certainty else []
        rewrite, repair, fault = checked(reading, reply.rewritten)
        if fault:
            return self.own_words(reading, "fallback", fault)
        if not rewrite.restored:
            return self._left_alone(reading, logprobs)
        signs = signs_of_a_rewrite(reading, rewrite, logprobs)
        # This was fitted on the fast model. A larger one is often right where the marker is not.
        if logprobs and chance("rewrite_harmful", signs) > LIKELY:
            return self.own_words(reading, "fallback", "the rewrite is more likely to mislead than not")
        return dspy.Prediction(
            original=reading.request.question,
            rewritten=rewrite.text,
            queries=queries(reading, rewrite.text, stands_alone=False),
            confidence=chance("rewrite_right", signs),
            status="repaired" if repair else "ok",
            reason=repair,
        )

    def own_words(self, reading: Reading, status: Status, reason: str) -> dspy.Prediction:
        typed = reading.request.question
        if status == "disabled":
            found, confidence = plain_queries(reading), 0.0
        elif status == "unchanged":
            found, confidence = (
                [] if is_pleasantry(typed) else queries(reading, reading.question, stands_alone=True),
                1.0,
            )
        else:
            found = queries(reading, reading.question, stands_alone=False)
            confidence = chance("fallback_right", signs_of_own_words(reading))
        return dspy.Prediction(
            original=typed, rewritten=typed, queries=found, confidence=confidence, status=status, reason=reason
        )

    def _left_alone(self, reading: Reading, logprobs: list[float]) -> dspy.Prediction:
        if cannot_stand_alone(reading.question):
            return self.own_words(reading, "fallback", "the model did not say what the question refers to")
        outcome = self.own_words(reading, "unchanged", "the model found nothing to take from the conversation")
        outcome.confidence = chance("unchanged_right", signs_of_own_words(reading, logprobs))
        return outcome


def checked(reading: Reading, reply: str) -> tuple[FollowUp, str | None, str | None]:
    """The rewrite, how it was repaired, and what is still wrong with it."""

    def follow_up(text: str) -> FollowUp:
        made = FollowUp(reading.question, text, reading.lines)
        made.items = reading.items
        return made

    def passes(text: str) -> bool:
        piece = follow_up(text)
        return bool(piece.restored) and first_fault(piece) is None

    rewrite = follow_up(without_emphasis(reply[:LONGEST_REPLY_READ], reading.question, labelled(reading.lines)))
    fault = None if rewrite.is_copy else first_fault(rewrite)
    if fault is None:
        return rewrite, None if rewrite.text == reply else "the model's Markdown was removed", None
    if (whole := with_own_case(rewrite)) != rewrite.text and first_fault(repaired := follow_up(whole)) is None:
        return repaired, "a sentence that the model left out was put back", None
    if (copied := as_typed(rewrite)) != rewrite.text and first_fault(repaired := follow_up(copied)) is None:
        return repaired, "what the model miscopied was put back as typed", None
    if piece := unwrap(rewrite.text, passes):
        return follow_up(piece), "the model wrote more than the question, and the rest was removed", None
    return rewrite, None, fault
