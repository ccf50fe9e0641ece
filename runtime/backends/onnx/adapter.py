"""How a signature is put to a fast model, which has the task in its weights: the inputs alone, and a value per line."""

from typing import Any

import dspy
from dspy.adapters.base import Prompt
from dspy.lm15 import Message
from dspy.utils.exceptions import AdapterParseError

from rewright.programs.checks.repairs import well_formed, without_thoughts
from rewright.programs.model.adapter import LabelledLines, given_fields, label

SAME_AS_THE_QUESTION = "="


class BareValues(LabelledLines):
    """Fast models are trained on exactly this wording, so a change to it needs a new format."""

    writes_labels = False

    def __call__(self, lm: Any, lm_kwargs: Any, signature: Any, demos: Any, inputs: dict[str, Any]) -> Any:
        return _with_copies(super().__call__(lm, lm_kwargs, signature, demos, inputs), inputs)

    async def acall(self, lm: Any, lm_kwargs: Any, signature: Any, demos: Any, inputs: dict[str, Any]) -> Any:
        return _with_copies(await super().acall(lm, lm_kwargs, signature, demos, inputs), inputs)

    def format(self, signature: type[dspy.Signature], demos: list[dict[str, Any]], inputs: dict[str, Any]) -> Prompt:
        return Prompt(messages=(Message.user(prompt_text(signature, inputs)),))

    def parse(self, signature: type[dspy.Signature], completion: str) -> dict[str, Any]:
        completion = well_formed(completion)
        if len(signature.output_fields) > 1 and (said := without_thoughts(completion)) != completion:
            completion = said.lstrip()
        lines = [line.strip() for line in completion.split("\n")]
        values: dict[str, Any] = {}
        for place, (name, field) in enumerate(signature.output_fields.items()):
            if place >= len(lines) and field.is_required():
                raise AdapterParseError(type(self).__name__, signature, completion, f"{label(name)} is missing.")
            values[name] = lines[place:] if field.annotation == list[str] else "".join(lines[place : place + 1])
        return values


def prompt_text(signature: type[dspy.Signature], inputs: dict[str, Any]) -> str:
    """It ends with the name of the first output, which tells the tasks apart."""
    lines: list[str] = []
    for name in given_fields(signature.input_fields, inputs):
        lines += inputs[name] if isinstance(inputs[name], list) else [f"{label(name)}: {inputs[name]}"]
    return "\n".join(map(_one_line, [*lines, next(iter(signature.output_fields))]))


def reply_text(signature: type[dspy.Signature], inputs: dict[str, Any], outputs: dict[str, Any]) -> str:
    lines: list[str] = []
    for name in signature.output_fields:
        value = outputs.get(name, "")
        lines += map(_one_line, value if isinstance(value, list) else [value])
    question = _one_line(inputs["question"])
    return "\n".join(SAME_AS_THE_QUESTION if line == question else line for line in lines).rstrip()


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _with_copies(replies: list[dict[str, Any]], inputs: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {name: inputs["question"] if value == SAME_AS_THE_QUESTION else value for name, value in reply.items()}
        for reply in replies
    ]
