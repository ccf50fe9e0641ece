"""When the caller stops waiting. Work after that is paid for and never used."""

import time

import dspy


def seconds_left() -> float | None:
    """None if the current request has no deadline."""
    deadline: float | None = dspy.settings.get("deadline")
    return None if deadline is None else deadline - time.perf_counter()


def require_time() -> float | None:
    """The seconds left. If there are none, it raises."""
    left = seconds_left()
    if left is not None and left <= 0:
        raise dspy.LMTimeoutError(message="the deadline has passed")
    return left
