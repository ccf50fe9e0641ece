"""What a server's refusal of one request says about the requests that follow."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import dspy
from dspy.lm15 import Request

from rewright.runtime.failures import without_advice

logger = logging.getLogger("rewright")

_OPTIONAL = {
    name: re.compile(rf"(?i)\b(?:{spelling})\b")
    for name, spelling in {
        "temperature": "temperature",
        "top_p": "top_?p",
        "top_k": "top_?k",
        "seed": "seed",
        "frequency_penalty": "frequency_?penalty",
        "presence_penalty": "presence_?penalty",
        "max_tokens": "max_?(?:completion_?|output_?|new_?)?tokens",
    }.items()
}
# Providers send these as a 400 or a 403, with no code that tells them from the refusal of one caller's text.
_NO_MONEY = re.compile(
    r"\b(?:credit balance|credits|billing|budget|quota|insufficient (?:balance|credit|funds)"
    r"|(?:usage|spend\w*|key) limit)"
)
_NO_ACCESS = re.compile(
    r"\b(?:(?:account|organi[sz]ation|project)(?: \w+){1,3} (?:disabled|suspended|deactivated)|have access to"
    r"|api key (?:not valid|expired)|(?:territory|region|location)(?: is)? not supported)"
)
_ABOUT_THE_TEXT = re.compile(r"flagged|moderation")


class Refusals:
    def __init__(self) -> None:
        self._unwanted: frozenset[str] = frozenset()

    @contextmanager
    def heeded(self, request: Request, dropped: set[str]) -> Iterator[Request]:
        """Give the request to send. If the block ends with neither a reply nor an error, enter it again.

        `dropped` gathers the parameters that were refused. They are remembered only once the request works without
        them, since a refusal may be quoting a caller's words.
        """
        config = replace(request.config, **dict.fromkeys(self._unwanted | dropped))
        try:
            yield replace(request, config=config)
        except dspy.ContextWindowExceededError:
            raise
        except (dspy.LMInvalidRequestError, dspy.LMAuthError, dspy.LMRateLimitError) as error:
            said = without_advice(error)
            if kind := _true_kind(said, error, request):
                raise kind(message=said, status=error.status) from None
            named = {
                name for name, form in _OPTIONAL.items() if getattr(config, name) is not None and form.search(said)
            }
            if not named or error.status not in (400, 422):
                raise
            dropped |= named
        else:
            if new := dropped - self._unwanted:
                logger.info("The model %s takes no %s, which is left out from now on.", request.model, ", ".join(new))
                self._unwanted |= new


def _true_kind(said: str, error: dspy.LMError, request: Request) -> Any:
    """The error's class, if DSPy's is wrong. Words that a caller wrote do not count: a server may be quoting them."""
    said = said.lower()
    if isinstance(error, dspy.LMRateLimitError):  # One request may be over the limit for a whole minute.
        return dspy.ContextWindowExceededError if said.startswith("request too large") else None
    asked = " ".join([str(request.system), *(message.text or "" for message in request.messages)]).lower()
    for wording, kind in ((_NO_MONEY, dspy.LMBillingError), (_NO_ACCESS, dspy.LMNotConfiguredError)):
        is_said = any(not all(word in asked for word in found.split()) for found in wording.findall(said))
        if is_said and error.status != 401 and not _ABOUT_THE_TEXT.search(said):
            return kind
    return None
