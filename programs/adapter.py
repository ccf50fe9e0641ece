"""How a signature is put to a model: one labelled line per field."""

from collections.abc import Iterable
from typing import Any

import dspy
import regex
from dspy.adapters.base import Prompt
from dspy.adapters.utils import parse_value
from dspy.lm15 import Message
from dspy.utils.exceptions import AdapterParseError


class LabelledLines(dspy.Adapter):
    """Writes `Question: ...` and reads `Rewritten: ...`, in exactly one call.

    A CPU pays for every token, and DSPy's own adapters repeat their markers and reminders in each message.
    Here all but the last message is the same for every request, so an engine reads it only once.
    """

    def format(self, signature: type[dspy.Signature], demos: list[dict[str, Any]], inputs: dict[str, Any]) -> Prompt:
        messages = []
        for demo in demos:
            if all(name in demo for name in signature.fields):
                messages.append(Message.user(_lines(signature.input_fields, demo)))
                messages.append(Message.assistant(_lines(signature.output_fields, demo)))
        system = signature.instructions
        if not messages:
            wanted = {name: f"<{field.json_schema_extra['desc']}>" for name, field in signature.output_fields.items()}
            system += f"\nReply in this form:\n{_lines(wanted, wanted)}"
        return Prompt(system=system, messages=(*messages, Message.user(_lines(signature.input_fields, inputs))))

    def parse(self, signature: type[dspy.Signature], completion: str) -> dict[str, Any]:
        """The first field may come without its label. Whatever else surrounds it is left for the program to judge."""
        if not completion.strip():
            raise AdapterParseError(type(self).__name__, signature, completion, "The reply is empty.")
        first, *others = signature.output_fields
        rest = regex.sub(rf"(?i)^\s*{_label(first)}:", "", completion)
        texts = []
        for name in others:
            text, *after = regex.split(rf"(?im)^{_label(name)}:", rest, maxsplit=1)
            if not after:
                raise AdapterParseError(type(self).__name__, signature, completion, f"{_label(name)} is missing.")
            texts.append(text)
            rest = after[0]
        fields = zip(signature.output_fields.items(), [*texts, rest], strict=True)
        return {name: parse_value(text.strip(), field.annotation) for (name, field), text in fields}

    def format_field_with_value(self, fields_with_values: dict[Any, Any]) -> str:
        """DSPy's `DummyLM` asks the adapter how to write its scripted replies."""
        values = {field.name: value for field, value in fields_with_values.items()}
        return _lines(values, values)

    def _call_preprocess(self, lm: dspy.LM, lm_kwargs: dict[str, Any], *arguments: Any) -> Any:
        lm_kwargs["cache"] = False  # DSPy's cache would pickle users' text to disk, and hide tokens and time.
        return super()._call_preprocess(lm, lm_kwargs, *arguments)


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _lines(names: Iterable[str], values: dict[str, Any]) -> str:
    return "\n".join(
        "\n".join([f"{_label(name)}:", *map(str, values[name])])
        if isinstance(values[name], list)
        else f"{_label(name)}: {values[name]}"
        for name in names
    )
