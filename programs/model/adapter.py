"""How a signature is put to a model: one labelled line per field."""

from collections.abc import Iterable
from typing import Any

import dspy
import regex
from dspy.adapters.base import Prompt
from dspy.adapters.utils import parse_value
from dspy.lm15 import Message
from dspy.utils.exceptions import AdapterParseError

from rewright.programs.checks.repairs import well_formed, without_thoughts

_SPEAKERS = ("User", "Assistant", "System", "Known")


class LabelledLines(dspy.Adapter):
    """Writes `Question: ...` and reads `Rewritten: ...`, in exactly one call.

    A CPU pays for every token, and DSPy's own adapters repeat their markers and reminders in each message.
    Here all but the last message is the same for every request, so an engine reads it only once.
    """

    writes_labels = True

    def format(self, signature: type[dspy.Signature], demos: list[dict[str, Any]], inputs: dict[str, Any]) -> Prompt:
        messages = []
        for demo in demos:
            if all(name in demo for name in signature.fields):
                messages.append(_user_message(signature, demo))
                messages.append(Message.assistant(_lines(given_fields(signature.output_fields, demo), demo)))
        system = signature.instructions
        if not messages:
            wanted = {name: f"<{field.json_schema_extra['desc']}>" for name, field in signature.output_fields.items()}
            system += f"\nReply in this form:\n{_lines(wanted, wanted)}"
        return Prompt(system=system, messages=(*messages, _user_message(signature, inputs)))

    def parse(self, signature: type[dspy.Signature], completion: str) -> dict[str, Any]:
        """The first field may come without its label. Whatever else surrounds it is left for the program to judge."""
        if not completion.strip():
            raise AdapterParseError(type(self).__name__, signature, completion, "The reply is empty.")
        fields = signature.output_fields
        completion = _unwrapped(list(fields), well_formed(completion))
        texts = self.parts(list(fields), without_thoughts(completion) if len(fields) > 1 else completion)
        if missing := [name for name, field in fields.items() if field.is_required() and name not in texts]:
            raise AdapterParseError(type(self).__name__, signature, completion, f"{label(missing[0])} is missing.")
        return {
            name: _parsed(texts[name], field.annotation) if name in texts else field.default
            for name, field in fields.items()
        }

    def parts(self, names: list[str], reply: str) -> dict[str, str]:
        return labelled_parts(names, reply)

    def format_field_with_value(self, fields_with_values: dict[Any, Any]) -> str:
        """DSPy's `DummyLM` asks the adapter how to write its scripted replies."""
        values = {field.name: value for field, value in fields_with_values.items()}
        return _lines(values, values)

    def _call_preprocess(self, lm: dspy.LM, lm_kwargs: dict[str, Any], *arguments: Any) -> Any:
        lm_kwargs["cache"] = False  # DSPy's cache would pickle users' text to disk, and hide tokens and time.
        return super()._call_preprocess(lm, lm_kwargs, *arguments)


def _user_message(signature: type[dspy.Signature], inputs: dict[str, Any]) -> Message:
    """A line of the user's text that would pass for a field or a speaker's turn is marked as quoted."""
    labels = "|".join([*map(label, signature.fields), *_SPEAKERS])
    posing = regex.compile(rf"(?<=[\n\r\v\f\x85\u2028\u2029])(?=[ \t*#]{{0,6}}(?:(?:{labels})\*{{0,2}}:|\[\[ ?##))")

    def quoted(value: Any) -> Any:
        return list(map(quoted, value)) if isinstance(value, list) else posing.sub("> ", str(value))

    names = given_fields(signature.input_fields, inputs)
    return Message.user(_lines(names, {name: quoted(inputs[name]) for name in names}))


def line_opening(labels: str) -> str:
    """A label as a model writes it: plain, in bold, as an item of a list or as a heading."""
    ending = r"\*{0,2}:\*{0,2}|(?<=^#{1,6} [\w ]{1,40})[ \t]*$|\*\*[ \t]*$"
    return rf"(?aim)^(?:[ \t]{{0,4}}(?:-|\d[.)]) )?[ \t*#]{{0,6}}{labels}(?:{ending})"


def _unwrapped(names: list[str], reply: str) -> str:
    """Without a code fence around the whole reply, or bold around a whole labelled line."""
    labels = f"(?:{'|'.join(map(label, names))})"
    fenced = regex.fullmatch(r"(?s)\s*+```\w*\n(.*)\n```\s*", reply)
    reply = fenced[1] if fenced and regex.match(line_opening(labels), fenced[1]) else reply
    return regex.sub(rf"(?im)^\*\*({labels}: [^*\n]+)\*\*$", r"\1", reply)


def labelled_parts(names: list[str], reply: str) -> dict[str, str]:
    if len(names) == 1:
        return {names[0]: regex.sub(rf"(?i)^\s*[ *#]{{0,6}}{label(names[0])}\*{{0,2}}:(?:\*\*(?!\w))?", "", reply)}
    labels = {label(name).lower(): name for name in names}
    reply = reply.rpartition("</think>")[2]
    opening, *parts = regex.split(line_opening(f"({'|'.join(labels)})"), reply)
    texts = {labels[said.casefold()]: text for said, text in reversed(list(zip(parts[::2], parts[1::2], strict=True)))}
    return {names[0]: opening} | texts


def _parsed(text: str, annotation: Any) -> Any:
    if annotation == list[str]:
        return [line.strip() for line in text.splitlines() if line.strip()]
    return parse_value(text.strip(), annotation)


def given_fields(fields: dict[str, Any], values: dict[str, Any]) -> list[str]:
    """A field that has a default is left out when it is empty."""
    return [name for name, field in fields.items() if field.is_required() or values.get(name)]


def label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _lines(names: Iterable[str], values: dict[str, Any]) -> str:
    return "\n".join(
        "\n".join([f"{label(name)}:", *map(str, values[name])])
        if isinstance(values[name], list)
        else f"{label(name)}: {values[name]}"
        for name in names
    )
