"""From a model's reply to a result: checked, repaired, and with a true account of what changed."""

from typing import Any

import dspy

from rewright.programs.analyze import confidence as bands
from rewright.programs.analyze.classes import Classes, checked_classes, read_classes
from rewright.programs.analyze.confidence import certainty, confidence
from rewright.programs.analyze.conversation import Conversation
from rewright.programs.analyze.domain import Domain
from rewright.programs.analyze.edits import Edits
from rewright.programs.analyze.filters import with_lost_filters
from rewright.programs.analyze.glossary import COMMANDS
from rewright.programs.analyze.options import Reading, as_options, filled, read_options
from rewright.programs.analyze.signs import FOLLOW_UP, doubt_about, leans_on_the_conversation
from rewright.programs.checks.repairs import bare_line, unwrap, without_emphasis
from rewright.programs.checks.rewrites import cannot_stand_alone, is_question, listed
from rewright.programs.text.history import labelled
from rewright.signatures.analyze import AnalyzeRequest, ProcessingApplied
from rewright.signatures.common import Status
from rewright.signatures.limits import MAX_QUESTION_CHARACTERS

LONGEST_REPLY_READ = 2 * MAX_QUESTION_CHARACTERS
SUBJECTS_IN_A_WHOLE_QUESTION = 4
REASONS = {
    "vague": "The question does not say what to show.",
    "incomplete": "The question does not say which records it means.",
    "subjective": "The question can be read in several ways.",
}
VERDICTS = ("clear", "follow-up", *REASONS)


class Analysis:
    """One request. `question` is the query with its abbreviations and periods spelt out."""

    def __init__(self, request: AnalyzeRequest) -> None:
        self.original = request.query
        self.domain = Domain(request.domain)
        self.conversation = Conversation(request.history, self.domain)
        spelt_out, self._abbreviations = self.domain.spelt_out(request.query)
        self.question, self._periods = self.domain.with_periods(spelt_out)
        self.doubt = doubt_about(self.question, self.conversation, self.domain)

    @property
    def note(self) -> str:
        if self.doubt:
            return self.doubt.reason
        follows = self.conversation.has_a_subject and leans_on_the_conversation(self.question, self.domain)
        return FOLLOW_UP if follows else ""

    def review(self, reply: dspy.Prediction) -> dspy.Prediction:
        said = bare_line(reply.verdict[:100]).lower().replace("follow up", "follow-up")
        verdict = next((verdict for verdict in VERDICTS if said.startswith(verdict)), None)
        if verdict is None:
            return self.own_words("fallback", "the model gave no verdict")
        asks = verdict in REASONS
        must_ask = self.doubt is not None and self.doubt.certain
        if verdict in ("vague", "incomplete") and self._is_complete(reply.rewritten[:LONGEST_REPLY_READ]):
            outcome = self._rewriting(reply, "clear")
            if outcome.status == "ok":
                outcome.status, outcome.reason = "repaired", "the model asked which records, and the question says"
        else:
            outcome = self._asking(reply, verdict) if asks or must_ask else self._rewriting(reply, verdict)
        classes = read_classes(reply.kind)
        outcome.unrepaired = {"needs_clarification": asks, "confidence": outcome.confidence}
        if not asks:
            outcome.unrepaired |= {"processed_query": reply.rewritten[:LONGEST_REPLY_READ]}
            outcome.unrepaired |= classes._asdict() if classes else {}
        return outcome

    def asked_back(
        self, reason: str, readings: list[Reading], sure: float, fault: str | None = None
    ) -> dspy.Prediction:
        return dspy.Prediction(
            needs_clarification=True,
            clarification_needed_reason=reason,
            clarification_options=as_options(readings),
            original_query=self.original,
            processed_query=None,
            confidence=sure,
            reasoning=f"{reason} The likeliest reading is “{readings[0].question}”.",
            status="repaired" if fault else "ok",
            reason=fault,
        )

    def own_words(self, status: Status, reason: str, chosen: Classes | None = None) -> dspy.Prediction:
        is_greeting = status == "unchanged"
        return dspy.Prediction(
            needs_clarification=False,
            original_query=self.original,
            processed_query=self.original,
            processing_applied=ProcessingApplied(),
            **({} if is_greeting else checked_classes(chosen, self.question)._asdict()),
            confidence=bands.CLEAR[1] if is_greeting else bands.UNCHECKED,
            reasoning=f"The question is returned as it came: {reason}.",
            status=status,
            reason=reason,
        )

    def _is_complete(self, rewritten: str) -> bool:
        """A small model takes typos or an unknown subject for missing words, and then writes the whole question."""
        if self.doubt or self.conversation.has_a_subject or doubt_about(rewritten, self.conversation, self.domain):
            return False
        edits = self._edits(rewritten)
        subjects = [word for word in edits.rewrite.written if self.domain.names_something(word)]
        asks = is_question(rewritten) or any(word.key in COMMANDS for word in edits.rewrite.asked[:1])
        enough = 2 if edits.respelt else SUBJECTS_IN_A_WHOLE_QUESTION
        return asks and not edits.new and sum(not word.is_name for word in subjects) >= enough

    def _asking(self, reply: dspy.Prediction, verdict: str) -> dspy.Prediction:
        given = read_options(reply.options, self.question)
        readings = filled(given, self.question, self.domain)
        fault = "the model gave too few options" if len(readings) > len(given) else None
        if verdict not in REASONS:
            fault = "the model did not ask about a question that cannot be run"
        sure = confidence(bands.SMALL_FIXES, 1 if self.doubt and not fault else certainty(reply, "Verdict"))
        return self.asked_back(self.doubt.reason if self.doubt else REASONS[verdict], readings, sure, fault)

    def _rewriting(self, reply: dspy.Prediction, verdict: str) -> dspy.Prediction:
        chosen = read_classes(reply.kind)
        written = without_emphasis(
            reply.rewritten[:LONGEST_REPLY_READ], self.question, labelled(self.conversation.lines)
        )
        edits = self._edits(self.conversation.without_row_counts(bare_line(written), self.question))
        fault = edits.fault()
        if fault and "\n" in written and (inside := unwrap(written, lambda text: not self._edits(text).fault())):
            edits = self._edits(inside)
        elif fault and ((verdict == "follow-up" and self.conversation.lines) or not edits.rewrite.written):
            return self.own_words("fallback", fault, chosen)
        elif fault:
            edits = self._edits(edits.only_respelt())
        text, lost = with_lost_filters(edits.rewrite.text, self.question, self.conversation, self.domain)
        if lost:
            edits, fault = self._edits(text), f"the rewrite lost {lost!r}"
        needs_context = cannot_stand_alone(edits.rewrite.text) or (verdict == "follow-up" and self.note == FOLLOW_UP)
        if self.conversation.has_a_subject and needs_context and not edits.carried:
            return self.own_words("fallback", fault or "the model did not say what the question refers to", chosen)
        if edits.is_only_a_rewording:
            edits = self._edits(self.question)
        return self._processed(edits, chosen, fault, certainty(reply, "Verdict", "Rewritten", "Kind"))

    def _processed(self, edits: Edits, chosen: Classes | None, fault: str | None, sure: float) -> dspy.Prediction:
        text, defaults = self.domain.with_defaults(edits.rewrite.text)
        defaults = self._periods + defaults
        classes = checked_classes(chosen, text, filtered=bool(defaults or edits.carried))
        if text == self.original and fault:
            return self.own_words("fallback", fault, chosen)
        if not fault and (chosen is None or chosen[:2] != classes[:2]):
            fault = f"the wording makes the class {classes.query_category}, {classes.intent}"
        applied = self._applied(edits, defaults)
        band = bands.ASSUMPTIONS if defaults or edits.carried or edits.new else bands.SMALL_FIXES
        if edits.carried and edits.still_points:
            band, sure = bands.DOUBTFUL, sure / 2
        outcome: dict[str, Any] = {"status": "repaired" if fault else "ok", "reason": fault}
        if text == self.original:
            band = bands.CLEAR
            outcome = {"status": "unchanged", "reason": "; ".join(filter(None, ("the question needs nothing", fault)))}
        return dspy.Prediction(
            needs_clarification=False,
            original_query=self.original,
            processed_query=text,
            processing_applied=applied,
            **classes._asdict(),
            confidence=confidence(band, sure),
            reasoning=_reasoning(applied, classes),
            **outcome,
        )

    def _applied(self, edits: Edits, defaults: list[str]) -> ProcessingApplied:
        sources = self.conversation.sources(edits.carried)
        typos = [f"{typed.text} → {right.text}" for typed, right in edits.respelt.items()]
        changes = list(self._abbreviations)
        if edits.dropped and edits.new:
            changes.append(f"reworded {listed(w.text for w in edits.dropped)} as {listed(w.text for w in edits.new)}")
        elif not sources and (edits.completes_a_fragment or edits.new):
            changes.append("completed the sentence")
        elif not (sources or typos) and edits.rewrite.text != self.question:
            changes.append("made the wording formal")
        return ProcessingApplied(
            context_resolved=bool(sources),
            context_changes=[f"took {', '.join(map(repr, taken))} from {turn}" for turn, taken in sources.items()],
            quality_improved=bool(typos or changes or defaults),
            quality_changes=changes + defaults,
            typos_fixed=typos,
            referenced_turns=list(sources),
        )

    def _edits(self, text: str) -> Edits:
        return Edits(self.question, text, self.conversation, self.domain)


def _reasoning(applied: ProcessingApplied, classes: Classes) -> str:
    done = [f"builds on {', '.join(applied.referenced_turns)}"] if applied.context_resolved else []
    done += ["needed its wording repaired or a default applied"] if applied.quality_improved else []
    wanted = "a count, sum or other figure" if classes.query_category == "AGGREGATE" else "individual records"
    return f"The question {' and '.join(done) or 'is clear as it stands'}. It asks for {wanted}."
