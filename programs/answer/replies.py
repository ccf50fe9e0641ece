"""Reads a reply whose last field is free text. That may hold code, and so lines that look like labels."""

from itertools import takewhile
from typing import Any

import regex

from rewright.programs.model.adapter import LabelledLines, label, labelled_parts, line_opening

_STEP_OF_REASONING = r"^[-*>\s]*+(?:[FC]\d+\s*[:,>]|(?:facts|reasoning):\s*$)"
_REFUSAL = regex.compile(
    r"(?i)\W*(?:(?:I['’]m |I am )?(?:sorry|afraid)\W+(?:but )?)?"
    r"I(?: can['’]?t| cannot| won['’]t|(?:['’]m| am) (?:unable|not able) to)"
    r" (?:help(?! but)|assist|comply|provide|answer|do)\b"
)
_NOT_IN_CODE = r"(?ms:^```.*?^```)(*SKIP)(*FAIL)|"
_JSON = regex.compile(r"""\s*(?:```json|\{\s*"|\[\s*[{"])""")


class AnswerLines(LabelledLines):
    """One is made for each call."""

    _json_was_asked_for = False

    def format(self, signature: Any, demos: list[dict[str, Any]], inputs: dict[str, Any]) -> Any:
        self._json_was_asked_for = "json" in inputs["question"].lower()
        return super().format(signature, demos, inputs)

    def parts(self, names: list[str], reply: str) -> dict[str, str]:
        *opening, last = names
        head, *text = regex.split(_NOT_IN_CODE + line_opening(f"(?:{label(last)})"), reply, maxsplit=1)
        if text:
            return labelled_parts(opening, head) | {last: text[0]}
        # Without its label, the text is all that follows the lines of the other fields.
        labelled = line_opening(f"(?:{'|'.join(map(label, opening))})")
        is_above = regex.compile(rf"{labelled}|^\s*$|{_STEP_OF_REASONING}").match
        above = "".join(takewhile(is_above, reply.splitlines(keepends=True)))
        rest = reply[len(above) :]
        # After a label that stands alone, prose is that field's.
        is_anothers = regex.search(_NOT_IN_CODE + labelled, rest) or regex.search(rf"{labelled}\s*\Z", above)
        is_no_answer = _REFUSAL.match(rest) or (_JSON.match(rest) and not self._json_was_asked_for)
        return labelled_parts(opening, above) | ({last: rest} if rest and not (is_anothers or is_no_answer) else {})
