"""One progress bar for a whole compilation, in place of the optimizers' own output."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

from tqdm import tqdm

from rewright.optimize.compile.calls import Calls
from rewright.optimize.compile.recipe import Recipe

SECONDS_BETWEEN_LINES_IN_A_LOG = 30
_CHATTY_LOGGERS = ("dspy", "optuna", "rewright.programs.demos", "rewright.runtime.backends.gguf.prefix_cache")


class Progress:
    """It shows whichever will end first: the expected work, the calls allowed or the minutes allowed.

    A terminal gets a bar, and a log file a line now and then.
    """

    def __init__(self, recipe: Recipe, expected_calls: int, *, shown: bool) -> None:
        self._recipe, self._expected, self._shown, self._stream = recipe, expected_calls, shown, sys.stderr
        self._last_line = time.monotonic()
        self._bar = tqdm(
            total=1,
            file=self._stream,
            disable=None if shown else True,
            leave=False,
            bar_format="Compiling: {percentage:3.0f}%|{bar}| {desc}",
            miniters=0,
        )

    def advance(self, calls: Calls) -> None:
        expected = max(self._expected, calls.count * 1.05)
        done = calls.count / min(expected, self._recipe.max_calls or expected)
        if self._recipe.max_minutes:
            done = max(done, calls.seconds / (60 * self._recipe.max_minutes))
        done = min(done, 1)
        status = f"{calls.count} model calls, about {tqdm.format_interval(calls.seconds * (1 - done) / done)} left"
        if not self._bar.disable:
            self._bar.set_description_str(status, refresh=False)
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES_IN_A_LOG:
            self.say(f"Compiling: {done:.0%}, {status}")

    def say(self, message: str) -> None:
        if self._shown:
            self._bar.clear()
            print(message, file=self._stream, flush=True)
            self._last_line = time.monotonic()

    def close(self) -> None:
        self._bar.close()


@contextmanager
def optimizers_silenced() -> Iterator[None]:
    """They print to stdout, which belongs to results, and have no switch for it."""
    levels = {logger: logger.level for logger in map(logging.getLogger, _CHATTY_LOGGERS)}
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        try:
            for logger in levels:
                logger.setLevel(logging.CRITICAL)
            yield
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)
