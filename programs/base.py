"""What every task's program does: validate, skip if it can, ask the model, then check and mend."""

from abc import abstractmethod
from typing import Any, ClassVar

import dspy

from rewright.programs.model.adapter import LabelledLines
from rewright.runtime.backends.onnx.adapter import BareValues, model_is_a_student
from rewright.programs.checks.secrets import Screen
from rewright.signatures.common import Request, Result, Status


def adapter() -> dspy.Adapter:
    """How the current model is spoken to."""
    return BareValues() if model_is_a_student() else LabelledLines()


class TaskProgram(dspy.Module):
    """What the runtime needs of a task. Subclass `Program` for one model call, or `StepwiseProgram` for several.

    Call it with the request's fields. The prediction has the result's fields, and `status` and `reason`.
    Where the checks changed what the model wrote, `unmended` has the result's fields as they were before.
    A model's error is raised here, so that optimizers see it; the runtime turns it into a fallback.
    """

    request_type: ClassVar[type[Request]]
    result_type: ClassVar[type[Result]]
    signature: ClassVar[type[dspy.Signature]]
    may_retry: ClassVar[bool] = True
    """False for a task that promises one model call, even when that call fails."""
    needs_logprobs: ClassVar[bool] = False
    judges_cut_off_replies: ClassVar[bool] = False
    """If not, the runtime falls back on one."""
    forgeable_fields: ClassVar[tuple[str, ...]] = ()
    """The request's fields in which nothing after a forged marker may reach the result. See `forgeries`."""

    def __init__(self) -> None:
        super().__init__()
        self.predict = dspy.Predict(self.signature)

    def without_model(self, request: Any) -> dspy.Prediction | None:
        """The result, if the current model need not or cannot be asked."""
        reason = self.reason_to_skip(request)
        return self.own_words(request, "unchanged", reason) if reason else None

    def warm_up(self) -> None:
        """Load what the program itself needs, beside the model."""

    def engine_options(self, request: Any) -> dict[str, Any]:
        """What an embedded model is held to throughout the request."""
        return {}

    def background(self, request: Any) -> str:
        """A sample of any text beside the question that the model must understand, and not just copy from."""
        return ""

    def cache_key(self, request: Any) -> tuple[str, str] | None:
        """Whose cache a result belongs in, and under what key. None if the task keeps no results."""
        return None

    @abstractmethod
    def reason_to_skip(self, request: Any) -> str | None:
        """Why the request needs no model, if it needs none."""

    @abstractmethod
    def own_words(self, request: Any, status: Status, reason: str) -> dspy.Prediction:
        """The result when nothing of the model's is used."""


class Program(TaskProgram):
    """A task that asks the model once, and reviews its reply."""

    secret_free_fields: ClassVar[tuple[str, ...]] = ()
    """The request's fields from which no key, password or card number may reach the model or the result."""

    def forward(self, **fields: Any) -> dspy.Prediction:
        screen = self.screen(request := self.request_type(**fields))
        if (outcome := self.without_model(read := self.read(screen.request))) is None:
            with dspy.context(adapter=adapter()):
                reply = self.predict(**self.model_inputs(read))
                outcome = self.review(read, screen.reply(reply))
        return self.after_screening(request, screen.request, outcome) if screen.has_found_any else outcome

    async def aforward(self, **fields: Any) -> dspy.Prediction:
        screen = self.screen(request := self.request_type(**fields))
        if (outcome := self.without_model(read := self.read(screen.request))) is None:
            with dspy.context(adapter=adapter()):
                reply = await self.predict.acall(**self.model_inputs(read))
                outcome = self.review(read, screen.reply(reply))
        return self.after_screening(request, screen.request, outcome) if screen.has_found_any else outcome

    def read(self, request: Any) -> Any:
        """What the steps of one call are given in place of the request, if they share costly work."""
        return request

    def screen(self, request: Any) -> Screen[Any]:
        return Screen(request, self.secret_free_fields)

    def after_screening(self, request: Any, screened: Any, outcome: dspy.Prediction) -> dspy.Prediction:
        """The result, given that it was made from a request with its secrets taken out."""
        return outcome

    def engine_options(self, request: Any) -> dict[str, Any]:
        """What an embedded model is held to. A task may add a `grammar` and `banned` words."""
        return {"max_tokens": self.reply_tokens(request)} | ({"logprobs": True} if self.needs_logprobs else {})

    def training_inputs(self, request: Any, reply: dict[str, Any]) -> dict[str, Any]:
        """The inputs from which a model is to learn `reply`."""
        return self.model_inputs(request)

    @abstractmethod
    def model_inputs(self, request: Any) -> dict[str, Any]:
        """The signature's inputs."""

    @abstractmethod
    def reply_tokens(self, request: Any) -> int:
        """The most tokens that a right reply can take. An embedded model is stopped there."""

    @abstractmethod
    def review(self, request: Any, reply: dspy.Prediction) -> dspy.Prediction:
        """Check the model's reply, and accept it, mend it or fall back."""
