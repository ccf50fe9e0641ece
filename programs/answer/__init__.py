"""Answer a question, from the files if there are any, and reason first if it is hard.

answer = Answer()
with dspy.context(lm=lm):
    answer(question="Why does this time out?", files={"pool.py": source}).thinking
"""

from collections.abc import Mapping
from typing import Any

from rewright.programs.answer.files import Excerpts
from rewright.programs.answer.replies import AnswerLines
from rewright.programs.model.abilities import abilities
from rewright.programs.model.steps import Ask, Steps
from rewright.programs.notation import Source, render
from rewright.programs.reasoning.findings import Findings
from rewright.programs.reasoning.forms import one_of, quote_rules, words_up_to
from rewright.programs.reasoning.stepwise import StepwiseProgram
from rewright.programs.text.history import labelled, window
from rewright.programs.text.languages import unreadable_script
from rewright.signatures.answer import HARD_KINDS, SIMPLE_KINDS, AnswerRequest, AnswerResult, AnswerSignature
from rewright.signatures.labels import AnswerLabels
from rewright.signatures.reasoning import Thinking

REPLY_TOKENS = 1_200
SMALL_FILE_BYTES, LARGE_FILE_BYTES = 8_000, 60_000
_NOTES = {"auto": "", "always": "Think first, whatever the kind.", "never": "Answer at once, with no thinking."}
_NO_THINKING = ("", "none", "null", "n/a", "-")


class Answer(StepwiseProgram):
    request_type = AnswerRequest
    result_type = AnswerResult
    signature = AnswerSignature
    output_field = "answer"
    labels_type = AnswerLabels
    adapter_type = AnswerLines

    def empty_result(self) -> dict[str, Any]:
        return {"answer": "", "thinking": None}

    def reply_for(self, request: AnswerRequest, example: Mapping[str, Any]) -> dict[str, Any] | None:
        labels = AnswerLabels.model_validate(example)
        kind = "puzzle" if labels.needs_thinking else "lookup" if request.files else "trivia"
        return {"kind": kind, "answer": labels.answer} if labels.answer else None

    def steps(self, request: AnswerRequest) -> Steps:
        if script := unreadable_script(request.question):
            return self.own_words(request, "fallback", f"the model cannot read {script.title()}")
        room = SMALL_FILE_BYTES if abilities().context_tokens else LARGE_FILE_BYTES
        conversation = labelled(window(request.history))
        files = Excerpts(request.files, " ".join([*conversation[-2:], request.question]), room)
        inputs = {"files": files.lines, "conversation": conversation, "question": request.question}
        passages = [*files.lines, *conversation, request.question]
        reply = yield Ask(
            self.predict,
            inputs | {"note": _NOTES[request.thinking]},
            lambda: {"grammar": _grammar(request.thinking, passages), "max_tokens": REPLY_TOKENS},
        )
        if reply.fields is None or reply.cut_off or not reply.fields.answer:
            return self.own_words(request, "fallback", reply.fault)

        findings, reasoning = Findings(), None
        findings.faults += files.left_out
        kind, chain = reply.fields.kind.lower().strip(" .*"), reply.fields.thinking
        chain = "" if chain.lower() in _NO_THINKING else chain
        is_wanted = kind in HARD_KINDS or (chain and kind not in SIMPLE_KINDS)
        if request.thinking == "always" or (request.thinking == "auto" and is_wanted):
            reasoning = findings.checked(chain, Source("\n".join(passages)))
        return findings.outcome(answer=reply.fields.answer, thinking=reasoning and render(reasoning))


def _grammar(thinking: Thinking, passages: list[str]) -> str:
    simple, hard = one_of(SIMPLE_KINDS), one_of(HARD_KINDS)
    kinds = {"auto": f"{simple} | {hard} chain", "always": f"({simple} | {hard}) chain", "never": f"{simple} | {hard}"}
    return rf"""root ::= "Kind: " ({kinds[thinking]}) "\nAnswer:" [ \n] [^\x00]+
chain ::= "\nThinking: F1: " quote (", F2: " quote (", F3: " quote (", F4: " quote)?)?)? steps
steps ::= " > C1: " step (" > C2: " step (" > C3: " step (" > C4: " step (" > C5: " step (" > C6: " step)?)?)?)?)?
step ::= {words_up_to(200)}
{quote_rules(passages)}"""
