"""When the caller stops waiting. Work after that is paid for and never used."""

import time

import dspy


def require_time() -> float | None:
    """The seconds left, or None if the current request has no deadline. If it has passed, this raises."""
    deadline: float | None = dspy.settings.get("deadline")
    left = None if deadline is None else deadline - time.perf_counter()
    if left is not None and left <= 0:
        raise dspy.LMTimeoutError(message="the deadline has passed")
    return left
