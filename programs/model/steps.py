"""A task's calls to a model. Its steps are written once, as a generator, for sync and async callers."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import dspy
from dspy.utils.exceptions import AdapterParseError

from rewright.programs.checks import keys
from rewright.programs.model.abilities import abilities
from rewright.programs.model.deadline import require_time
from rewright.programs.model.meter import Meter


@dataclass(frozen=True)
class Ask:
    predictor: dspy.Predict
    inputs: dict[str, Any]
    limits: Callable[[], dict[str, Any]] = dict
    """What a model that takes a grammar is held to."""
    most_lines: int | None = None
    """Where the grammar ends a list."""

    @classmethod
    def for_a_list(
        cls,
        predictor: dspy.Predict,
        inputs: dict[str, Any],
        grammar: Callable[[int], str],
        lines: int,
        tokens_each: int,
    ) -> Self:
        return cls(predictor, inputs, lambda: {"grammar": grammar(lines), "max_tokens": lines * tokens_each}, lines)


@dataclass
class Reply:
    fields: dspy.Prediction | None = None
    """None if the reply could not be read."""
    cut_off: bool = False
    is_empty: bool = False
    most_lines: int | None = None
    objection: str | None = None

    @property
    def fault(self) -> str:
        """Why nothing of it was used."""
        return "the model's reply " + (
            "was cut off" if self.cut_off else "was empty" if self.is_empty else "could not be read"
        )


Steps = Generator[Ask, Reply, dspy.Prediction]


class Walk:
    """Goes through a program's steps. Whoever takes an `Ask` from it makes the call inside `asking`."""

    def __init__(self, steps: Steps, adapter: type[dspy.Adapter] | None) -> None:
        self._steps, self._adapter = steps, adapter
        self.reply = Reply()
        self.outcome = dspy.Prediction()

    def __iter__(self) -> Iterator[Ask]:
        try:
            ask = next(self._steps)
            while True:
                self.reply = Reply()
                yield ask
                ask = self._steps.send(self.reply)
        except StopIteration as end:
            self.outcome = end.value

    @contextmanager
    def asking(self, ask: Ask) -> Iterator[dict[str, Any]]:
        """Gives the predictor's arguments, and notes in `reply` how the call ended."""
        require_time()
        keys.remember(getattr(dspy.settings.lm, "kwargs", {}))
        able, meter, arguments = abilities(), Meter(), ask.inputs
        if able.takes_grammar:
            arguments, self.reply.most_lines = arguments | {"config": ask.limits()}, ask.most_lines
        try:
            with dspy.context(adapter=(self._adapter or able.adapter)(), callbacks=[*dspy.settings.callbacks, meter]):
                yield arguments
        except AdapterParseError as error:
            self.reply.is_empty = not error.lm_response.strip()
        self.reply.cut_off, self.reply.objection = meter.cut_off, meter.objection
