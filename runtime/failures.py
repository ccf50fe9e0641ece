"""What to make of a model's failure: the reason to report, and whether to try again."""

import re
import traceback
from collections.abc import Mapping
from typing import Any, Literal

import dspy
from dspy.utils.exceptions import AdapterParseError, is_retryable_lm_error

from rewright.programs.checks.keys import without_keys
from rewright.programs.checks.repairs import well_formed
from rewright.programs.model.meter import BROKEN_OFF

RETRY_PAUSE_SECONDS = 0.2
LONGEST_DETAIL = 200

DOWN = "the model is down"
_REFUSED, _FAILED = "the model's server refused the request", "the model failed"
_TOO_LONG = "the request is too long for the model"
_KINDS = {
    dspy.LMTimeoutError: "the model timed out",
    dspy.LMTransportError: "the model could not be reached",
    dspy.LMRateLimitError: "the model is rate-limited",
    dspy.LMBillingError: "the model's account is out of credit or quota",
    dspy.LMNotConfiguredError: "the model is not open to this account",
    dspy.LMAuthError: "the model's server refused the key",
}
_NO_REPLY = ("the model was still loading", "the model could not be loaded", "the model's reply was empty")
_PROVIDERS_FAULT = re.compile("|".join([*_KINDS.values(), *_NO_REPLY, DOWN, BROKEN_OFF, _FAILED]))
_QUOTATION = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?)""")


def reason_for(error: Exception) -> str:
    """For the request's own caller. What the server said follows a colon, and may quote the request."""
    if isinstance(error, AdapterParseError):
        return "the model's reply could not be read" if error.lm_response.strip() else "the model's reply was empty"
    status = getattr(error, "status", None)
    if isinstance(error, dspy.LMAuthError) and status != 403:
        return _KINDS[dspy.LMAuthError]  # Its message may quote the key.
    if isinstance(error, dspy.ContextWindowExceededError):
        kind = _TOO_LONG
    elif _is_about_the_request(error):
        kind = _REFUSED
    else:
        kind = next((wording for type_, wording in _KINDS.items() if isinstance(error, type_)), _FAILED)
    detail = " ".join(well_formed(without_keys(without_advice(error))[: 10 * LONGEST_DETAIL]).split())[:LONGEST_DETAIL]
    return f"{kind}{f' (HTTP {status})' if status else ''}: {detail or type(error).__name__}"


def without_advice(error: Exception) -> str:
    """What the server said. DSPy adds advice, in terms of its own."""
    return str(getattr(error, "message", "") or error).partition("\n\n  To fix")[0]


def impersonal(reason: str | None) -> str | None:
    """A reason as a log or another caller may see it. Users' words stand in one only in quotes or after a colon."""
    return reason and _QUOTATION.sub("…", reason).partition(": ")[0]


def failure_of(result: Mapping[str, Any]) -> Literal["provider", "refusal"] | None:
    """Why a stored result got no reply, if it got none. Asking again may give one."""
    meta = result.get("meta") or {}
    reason = (meta.get("reason") or "") if meta.get("status") == "fallback" else ""
    first = impersonal(reason) or ""
    if _PROVIDERS_FAULT.search(first) or _PROVIDERS_FAULT.match(reason.partition("with the backup, ")[2]):
        return "provider"
    return "refusal" if _REFUSED in first else None


def trace_of(error: Exception) -> str:
    """For the log. A refusal of the key may quote a part of it, which could not be found and taken out."""
    if isinstance(error, dspy.LMAuthError):
        return reason_for(error)
    return well_formed(without_keys("".join(traceback.format_exception(error))))


def is_outage(error: Exception) -> bool:
    """Whether any other request would fail too. One that is refused for what it holds must not shut others out."""
    return isinstance(error, dspy.LMError) and not _is_about_the_request(error)


def _is_about_the_request(error: Exception) -> bool:
    """Moderation and firewalls refuse a text with a 403 or a 451."""
    status = getattr(error, "status", None)
    if isinstance(error, dspy.LMInvalidRequestError):
        return status != 404
    return status in (403, 451) and not isinstance(error, dspy.LMBillingError | dspy.LMNotConfiguredError)


def pause_before_retry(error: Exception, seconds_left: float) -> float | None:
    """How long to wait before a second try, or None if one would be useless."""
    if not is_retryable_lm_error(error) or isinstance(error, dspy.LMTimeoutError):
        return None
    pause: float = getattr(error, "retry_after", None) or RETRY_PAUSE_SECONDS
    return pause if 0 < pause < seconds_left / 2 else None
