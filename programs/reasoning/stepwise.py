"""What the four reasoning tasks share. Each may ask the model several times."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import dspy

from rewright.programs.base import TaskProgram
from rewright.signatures.common import Status


class StepwiseProgram(TaskProgram):
    @abstractmethod
    def empty_result(self) -> dict[str, Any]:
        """The result's fields when nothing of the model's is used."""

    def own_words(self, request: Any, status: Status, reason: str) -> dspy.Prediction:
        return dspy.Prediction(**self.empty_result(), status=status, reason=reason)

    def demo_from(self, example: Mapping[str, Any]) -> dict[str, Any] | None:
        """Labels hold no reasoning, so the demo is of a request that asks for none. Its text must fit in one call."""
        return super().demo_from({**example, "thinking": "never"})

    def is_fit_for_a_demo(self, status: Status) -> bool:
        return status == "ok"
