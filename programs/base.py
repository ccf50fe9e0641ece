"""A task's module is the whole task: it validates, skips if it can, asks the model, and checks the reply."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import dspy

from rewright.programs.checks.forgeries import word_from_a_forgery
from rewright.programs.checks.secrets import Screen
from rewright.programs.demos import demos_of
from rewright.programs.model.steps import Ask, Reply, Steps, Walk
from rewright.signatures.common import Request, Result, Status
from rewright.signatures.labels import Labels

WORK_FIELDS = ("unrepaired", "chains")
"""What a prediction may hold for scoring, beside its result: the fields and the reasoning as the model wrote them."""


class Job:
    """One request, validated, screened for secrets and read. That is done once, however many models are tried."""

    def __init__(self, program: "TaskProgram", fields: Mapping[str, Any]) -> None:
        self._program = program
        self.request = program.request_type.model_validate(fields)
        self.screen = Screen(self.request, program.secret_free_fields) if program.secret_free_fields else None
        self.screened = self.screen.request if self.screen else self.request
        self.reading = program.read(self.screened)
        self.reason_to_skip = program.reason_to_skip(self.screened)

    def own_words(self, status: Status, reason: str) -> dspy.Prediction:
        return self.finished(self._program.own_words(self.reading, status, reason))

    def finished(self, outcome: dspy.Prediction) -> dspy.Prediction:
        had_secrets = self.screened is not self.request
        return self._program.after_screening(self.request, self.screened, outcome) if had_secrets else outcome


class TaskProgram(dspy.Module):
    """Subclass `Program` for one model call, or write `steps` for several.

    Call it with the request's fields. The prediction has the result's fields, and `status` and `reason`.
    A reply that cannot be used gives a fallback. A model that gives no reply raises its `dspy.LMError`.
    """

    request_type: ClassVar[type[Request]]
    result_type: ClassVar[type[Result]]
    signature: ClassVar[type[dspy.Signature]]
    output_field: ClassVar[str]
    """The result's field that a person wants to see."""
    labels_type: ClassVar[type[Labels] | None] = None
    """An example's labels, if it has more than the expected `output_field`."""
    adapter_type: ClassVar[type[dspy.Adapter] | None] = None
    """By default, the model's own."""
    may_retry: ClassVar[bool] = True
    """False for a task that promises one model call, even when that call fails."""
    needs_logprobs: ClassVar[bool] = False
    forgeable_fields: ClassVar[tuple[str, ...]] = ()
    """The request's fields in which nothing after a forged marker may reach the result."""
    secret_free_fields: ClassVar[tuple[str, ...]] = ()
    """The request's fields from which no key, password or card number may reach the model or the result."""

    def __init__(self) -> None:
        super().__init__()
        self.predict = dspy.Predict(self.signature)

    def forward(self, job: Job | None = None, /, **fields: Any) -> dspy.Prediction:
        """The runtime gives a `job` in place of the fields, since it has looked at the request already."""
        with dspy.context(lm=getattr(self.predict, "lm", None) or dspy.settings.lm):
            for ask in (walk := Walk(self._whole_task(job or Job(self, fields)), self.adapter_type)):
                with walk.asking(ask) as arguments:
                    walk.reply.fields = ask.predictor(**arguments, demos=demos_of(self, ask.predictor))
        return walk.outcome

    async def aforward(self, job: Job | None = None, /, **fields: Any) -> dspy.Prediction:
        with dspy.context(lm=getattr(self.predict, "lm", None) or dspy.settings.lm):
            for ask in (walk := Walk(self._whole_task(job or Job(self, fields)), self.adapter_type)):
                with walk.asking(ask) as arguments:
                    walk.reply.fields = await ask.predictor.acall(**arguments, demos=demos_of(self, ask.predictor))
        return walk.outcome

    def _whole_task(self, job: Job) -> Steps:
        if job.reason_to_skip:
            return job.own_words("unchanged", job.reason_to_skip)
        steps = self.steps(job.reading)
        try:
            ask = next(steps)
            while not (reply := (yield ask)).objection:
                if job.screen and reply.fields is not None:
                    job.screen.reply(reply.fields)
                ask = steps.send(reply)
            return job.own_words("fallback", reply.objection)
        except StopIteration as end:
            outcome = end.value
        if outcome.status in ("ok", "repaired") and (
            word := word_from_a_forgery(job.request, self.forgeable_fields, outcome[self.output_field])
        ):
            return job.own_words("fallback", f"the result took {word!r} from text that poses as a field or a turn")
        return job.finished(outcome)

    @abstractmethod
    def steps(self, request: Any) -> Steps:
        """Yield each question for the model, take its reply, and return the outcome."""

    @abstractmethod
    def own_words(self, request: Any, status: Status, reason: str) -> dspy.Prediction:
        """The result when nothing of the model's is used."""

    def reason_to_skip(self, request: Any) -> str | None:
        """Why the request needs no model, if it needs none."""
        return None

    def read(self, request: Any) -> Any:
        """What `steps` and `own_words` are given in place of the request, if they share costly work."""
        return request

    def after_screening(self, request: Any, screened: Any, outcome: dspy.Prediction) -> dspy.Prediction:
        """The result, given that it was made from a request with its secrets taken out."""
        return outcome

    def reply_for(self, request: Any, example: Mapping[str, Any]) -> dict[str, Any] | None:
        """The reply that leads to an example's labels, if they settle it. By default, they are the reply."""
        return {name: example[name] for name in self.signature.output_fields if example.get(name)} or None

    def demo_from(self, example: Mapping[str, Any]) -> dict[str, Any] | None:
        """A labelled example as a demo for `predict`. None if it needs no model, or the checks refuse its reply."""
        example = dict(example)  # A `dspy.Example` is no dict.
        job = Job(self, {name: example[name] for name in self.request_type.model_fields if name in example})
        steps, outputs = self.steps(job.reading), self.signature.output_fields
        ask = None if job.reason_to_skip else next(steps, None)
        if ask is None or ask.predictor is not self.predict or not (given := self.reply_for(job.request, example)):
            return None
        reply = {name: field.default for name, field in outputs.items() if not field.is_required()} | given
        if reply.keys() < outputs.keys():
            return None
        try:
            is_good = steps.send(Reply(dspy.Prediction(**reply))).predictor is not self.predict
        except StopIteration as end:
            is_good = self.is_fit_for_a_demo(end.value.status)
        return ask.inputs | reply if is_good else None

    def is_fit_for_a_demo(self, status: Status) -> bool:
        """A repair is no fault here: the checks also add what a label may leave out, such as the year."""
        return status != "fallback"

    def warm_up(self) -> None:
        """Load what the program itself needs, beside the model."""

    def background(self, request: Any) -> str:
        """A sample of any text beside the question that the model must understand, and not just copy from."""
        return ""

    def cache_key(self, request: Any) -> tuple[str, str] | None:
        """Whose cache a result belongs in, and under what key. None if the task keeps no results."""
        return None


class Program(TaskProgram):
    """A task that asks the model once, and reviews its reply."""

    def steps(self, request: Any) -> Steps:
        if (outcome := self.without_model(request)) is not None:
            return outcome
        reply = yield Ask(self.predict, self.model_inputs(request), lambda: self.limits(request))
        if reply.fields is None or reply.cut_off:
            return self.own_words(request, "fallback", reply.fault)
        return self.review(request, reply.fields)

    @abstractmethod
    def review(self, request: Any, reply: dspy.Prediction) -> dspy.Prediction:
        """Check the model's reply, and accept it, repair it or fall back."""

    def without_model(self, request: Any) -> dspy.Prediction | None:
        """The result, if the current model cannot be asked."""
        return None

    def model_inputs(self, request: Any) -> dict[str, Any]:
        """The signature's inputs. By default, the request's fields of the same names."""
        return {name: getattr(request, name) for name in self.signature.input_fields}

    def training_inputs(self, request: Any, reply: dict[str, Any]) -> dict[str, Any]:
        """The inputs from which a fast model is to learn `reply`."""
        return self.model_inputs(request)

    def limits(self, request: Any) -> dict[str, Any]:
        """`max_tokens`, and perhaps a `grammar`, `banned` words and `logprobs`, for a model that takes them."""
        return {}
