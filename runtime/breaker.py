"""A circuit breaker: once a model has failed several requests in a row, the next ones do not wait for it."""

import logging
import threading
import time

from rewright.runtime.forks import per_process

logger = logging.getLogger("rewright")

FIRST_PAUSE_SECONDS = 2.0
LONGEST_PAUSE_SECONDS = 30.0


class Breaker:
    """After each pause one request tries the model. If that fails too, the pause doubles."""

    def __init__(self, name: str, failures_to_open: int) -> None:
        """With `failures_to_open` at 0, it never opens."""
        self._name, self._failures_to_open = name, failures_to_open
        self._failures, self._pause, self._next_try, self._is_trying = 0, 0.0, 0.0, False
        self.last_reason, self._opened = "", 0.0

    @per_process
    def _lock(self) -> threading.Lock:
        return threading.Lock()

    @property
    def is_open(self) -> bool:
        return 0 < self._failures_to_open <= self._failures

    @property
    def seconds_to_next_try(self) -> float:
        return 0 if self._is_trying else max(self._next_try - time.monotonic(), 0)

    @property
    def seconds_open(self) -> float:
        return time.monotonic() - self._opened if self.is_open else 0

    def admits(self, seconds: float) -> bool:
        """`seconds` is how long the request may take. If its caller leaves, another may try after that."""
        with self._lock:
            if not self.is_open:
                return True
            if time.monotonic() < self._next_try:
                return False
            self._next_try, self._is_trying = time.monotonic() + min(seconds, LONGEST_PAUSE_SECONDS), True
            return True

    def answered(self) -> None:
        with self._lock:
            if self.is_open:
                logger.warning("The model %s answers again.", self._name)
            self._failures, self._pause, self._is_trying = 0, 0.0, False

    def failed(self, reason: str, retry_after: float | None = None) -> None:
        """Other callers and the log will see `reason`, so it must hold nothing of the request."""
        with self._lock:
            self._failures, self.last_reason = self._failures + 1, reason
            has_opened = self._failures == self._failures_to_open
            if has_opened:
                self._opened = time.monotonic()
                logger.warning("The model %s is down, and requests do not wait for it: %s", self._name, reason)
            if has_opened or self._is_trying:
                self._pause = min(max(2 * self._pause, FIRST_PAUSE_SECONDS, retry_after or 0), LONGEST_PAUSE_SECONDS)
                self._next_try, self._is_trying = time.monotonic() + self._pause, False
