"""What to make of a model's failure: the reason to report, and whether to try again."""

import traceback

import dspy
from dspy.utils.exceptions import AdapterParseError, is_retryable_lm_error

from rewright.programs.mending import well_formed
from rewright.runtime.keys import without_keys

RETRY_PAUSE_SECONDS = 0.2
LONGEST_DETAIL = 200

_KINDS = (
    (dspy.ContextWindowExceededError, "the request is too long for the model"),
    (dspy.LMTimeoutError, "the model timed out"),
    (dspy.LMTransportError, "the model could not be reached"),
    (dspy.LMRateLimitError, "the model is rate-limited"),
)


def reason_for(error: Exception) -> str:
    if isinstance(error, AdapterParseError):
        return "the model's reply could not be read" if error.lm_response.strip() else "the model's reply was empty"
    if isinstance(error, dspy.LMAuthError):
        return "the model's server refused the key"  # Its message may quote the key.
    kind = next((wording for type_, wording in _KINDS if isinstance(error, type_)), "the model failed")
    said = without_keys(str(getattr(error, "message", "") or error))[: 10 * LONGEST_DETAIL]
    detail = " ".join(well_formed(said).split())[:LONGEST_DETAIL]
    return f"{kind}: {detail or type(error).__name__}"


def trace_of(error: Exception) -> str:
    """For the log. A refusal of the key may quote a part of it, which could not be found and taken out."""
    if isinstance(error, dspy.LMAuthError):
        return reason_for(error)
    return well_formed(without_keys("".join(traceback.format_exception(error))))


def is_outage(error: Exception) -> bool:
    """Whether any other request would fail too. One that is refused for what it holds must not shut others out."""
    is_about_the_request = isinstance(error, dspy.LMInvalidRequestError) and error.status != 404
    return isinstance(error, dspy.LMError) and not is_about_the_request


def pause_before_retry(error: Exception, seconds_left: float) -> float | None:
    """How long to wait before a second try, or None if one would be useless."""
    if not is_retryable_lm_error(error) or isinstance(error, dspy.LMTimeoutError):
        return None
    pause: float = getattr(error, "retry_after", None) or RETRY_PAUSE_SECONDS
    return pause if 0 < pause < seconds_left / 2 else None
