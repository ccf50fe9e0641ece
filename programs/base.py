"""What every task's program does: validate, skip if it can, ask the model, then check and mend."""

from abc import abstractmethod
from typing import Any, ClassVar

import dspy

from rewright.programs.adapter import LabelledLines
from rewright.signatures.common import Request, Result, Status


class Program(dspy.Module):
    """Subclass it to add a task.

    Call it with the request's fields. The prediction has the result's fields, and `status` and `reason`.
    A model's error is raised here, so that optimizers see it; the runtime turns it into a fallback.
    """

    request_type: ClassVar[type[Request]]
    result_type: ClassVar[type[Result]]
    signature: ClassVar[type[dspy.Signature]]

    def __init__(self) -> None:
        super().__init__()
        self.predict = dspy.Predict(self.signature)

    def forward(self, **fields: Any) -> dspy.Prediction:
        request = self.request_type(**fields)
        if reason := self.reason_to_skip(request):
            return self.own_words(request, "unchanged", reason)
        with dspy.context(adapter=LabelledLines()):
            return self.review(request, self.predict(**self.model_inputs(request)))

    async def aforward(self, **fields: Any) -> dspy.Prediction:
        request = self.request_type(**fields)
        if reason := self.reason_to_skip(request):
            return self.own_words(request, "unchanged", reason)
        with dspy.context(adapter=LabelledLines()):
            return self.review(request, await self.predict.acall(**self.model_inputs(request)))

    @abstractmethod
    def reason_to_skip(self, request: Any) -> str | None:
        """Why the request needs no model, if it needs none."""

    @abstractmethod
    def model_inputs(self, request: Any) -> dict[str, Any]:
        """The signature's inputs."""

    @abstractmethod
    def reply_tokens(self, request: Any) -> int:
        """The most tokens that a right reply can take. An embedded model is stopped there."""

    @abstractmethod
    def review(self, request: Any, reply: dspy.Prediction) -> dspy.Prediction:
        """Check the model's reply, and accept it, mend it or fall back."""

    @abstractmethod
    def own_words(self, request: Any, status: Status, reason: str) -> dspy.Prediction:
        """The result when nothing of the model's is used."""
