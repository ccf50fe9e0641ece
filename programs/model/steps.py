"""A program that may ask the model several times. Its steps are written once, for sync and async callers."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import dspy
from dspy.utils.exceptions import AdapterParseError

from rewright.programs.model.adapter import LabelledLines
from rewright.programs.base import TaskProgram
from rewright.programs.model.deadline import require_time
from rewright.programs.model.meter import Meter
from rewright.signatures.common import Status


@dataclass(frozen=True)
class Ask:
    predictor: dspy.Predict
    inputs: dict[str, Any]
    grammar: Callable[[], str]
    """With `max_tokens`, what an embedded model is held to."""
    max_tokens: int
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
    ) -> "Ask":
        return cls(predictor, inputs, lambda: grammar(lines), lines * tokens_each, lines)


@dataclass
class Reply:
    fields: dspy.Prediction | None = None
    """None if the reply could not be read."""
    cut_off: bool = False
    is_empty: bool = False
    most_lines: int | None = None

    @property
    def fault(self) -> str:
        """Why nothing of it was used."""
        return "the model's reply " + (
            "was cut off" if self.cut_off else "was empty" if self.is_empty else "could not be read"
        )


Steps = Generator[Ask, Reply, dspy.Prediction]


def model_is_embedded() -> bool:
    return bool(getattr(getattr(dspy.settings.lm, "engine", None), "takes_a_grammar", False))


class StepwiseProgram(TaskProgram):
    adapter_type: ClassVar[type[dspy.Adapter]] = LabelledLines
    judges_cut_off_replies = True

    def forward(self, **fields: Any) -> dspy.Prediction:
        steps = _Walk(self._all_steps(self.request_type(**fields)))
        for ask in steps:
            with self._asking(ask, steps.reply):
                steps.reply.fields = ask.predictor(**ask.inputs)
        return steps.outcome

    async def aforward(self, **fields: Any) -> dspy.Prediction:
        steps = _Walk(self._all_steps(self.request_type(**fields)))
        for ask in steps:
            with self._asking(ask, steps.reply):
                steps.reply.fields = await ask.predictor.acall(**ask.inputs)
        return steps.outcome

    @abstractmethod
    def steps(self, request: Any) -> Steps:
        """Yield each question for the model, take its reply, and return the outcome."""

    @abstractmethod
    def empty_result(self) -> dict[str, Any]:
        """The result's fields when nothing of the model's is used."""

    def reason_to_skip(self, request: Any) -> str | None:
        return None

    def own_words(self, request: Any, status: Status, reason: str) -> dspy.Prediction:
        return dspy.Prediction(**self.empty_result(), status=status, reason=reason)

    def _all_steps(self, request: Any) -> Steps:
        outcome = self.without_model(request)
        return (yield from self.steps(request)) if outcome is None else outcome

    @contextmanager
    def _asking(self, ask: Ask, reply: Reply) -> Iterator[None]:
        require_time()
        lm, meter = dspy.settings.lm, Meter()
        if model_is_embedded():
            lm = lm.copy(grammar=ask.grammar(), max_tokens=ask.max_tokens)
            reply.most_lines = ask.most_lines
        try:
            with dspy.context(lm=lm, adapter=self.adapter_type(), callbacks=[*dspy.settings.callbacks, meter]):
                yield
        except AdapterParseError as error:
            reply.is_empty = not error.lm_response.strip()
        reply.cut_off = meter.cut_off


class _Walk:
    """Goes through a program's steps. Whoever takes an `Ask` from it fills in `reply`."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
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
