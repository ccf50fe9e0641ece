"""`analyze` as peers do it, in two calls: context, then quality.

It has the one call's notes, checks, grammars and demos, each cut to what its call needs. Each call has an engine of
its own, so neither loses its cached prefix. The second is left out when the first asks back, and the first copies no
question that it has nothing to add to.
"""

from typing import Any

import dspy

from rewright.programs.analyze.analysis import REASONS
from rewright.programs.analyze.grammar import grammar_for
from rewright.signatures.analyze import AnalyzeSignature

_VERDICTS, _, _REST = AnalyzeSignature.instructions.partition("Then rewrite it.")
_CONTEXT = (
    f"{_VERDICTS}Write a follow-up in full, with every filter of the turns that it builds on. {_REST.split('it. ')[-1]}"
)
_QUALITY = (
    "Rewrite a question for a database assistant. Fix spelling and slang, and keep every other word and its "
    "language. Then classify it."
)
_CONTEXT_FORM = (
    r'root ::= "Verdict: " ("clear" | "follow-up\nRewritten: " opening [^\n]* '
    r'| ("vague" | "incomplete" | "subjective") options)'
)
_QUALITY_FORM = r'root ::= "Rewritten: " letter rest'


class TwoCalls(dspy.Module):
    """Takes the place of `Analyze.predict`."""

    def __init__(self, demos: list[dspy.Example], second_lm: dspy.LM) -> None:
        super().__init__()
        self.context = dspy.Predict(AnalyzeSignature.delete("kind").with_instructions(_CONTEXT))
        quality = AnalyzeSignature.delete("conversation").delete("note").delete("verdict").delete("options")
        self.quality = dspy.Predict(quality.with_instructions(_QUALITY))
        self.context.demos = [demo if demo.verdict == "follow-up" else demo.copy(rewritten="") for demo in demos]
        self.quality.demos = [
            demo.copy(question=demo.rewritten) if demo.verdict == "follow-up" else demo
            for demo in demos
            if demo.verdict not in REASONS
        ]
        self.signature, self._second_lm = AnalyzeSignature, second_lm

    def forward(self, config: Any = None, demos: Any = None, **inputs: Any) -> dspy.Prediction:
        first_lm, rules = dspy.settings.lm, grammar_for(inputs["question"]).partition("\n")[2]

        def held_to(lm: dspy.LM, form: str) -> dspy.LM:
            return lm.copy(grammar=f"{form}\n{rules}", logprobs=True) if config else lm

        first = self.context(**inputs, lm=held_to(first_lm, _CONTEXT_FORM))
        if first.verdict in REASONS:
            return dspy.Prediction(**first.toDict(), kind="")
        question = first.rewritten or inputs["question"]
        second = self.quality(data=inputs["data"], question=question, lm=held_to(self._second_lm, _QUALITY_FORM))
        return dspy.Prediction(**second.toDict(), verdict=first.verdict, options=[])
