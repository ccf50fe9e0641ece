"""Keeps what each model call was sent and what it answered, for a trace."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dspy
from dspy.utils.callback import BaseCallback

from rewright.programs.checks.keys import without_keys

Span = dict[str, Any]


class Recorder(BaseCallback):
    def __init__(self) -> None:
        self.spans: list[Span] = []

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        request = inputs["prompt"]
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += [{"role": message.role, "content": message.text} for message in request.messages]
        self.spans.append({"inputs": {"messages": messages}, "start": time.time_ns(), "outputs": None, "end": None})

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        said = without_keys(outputs.text or "") if outputs else type(exception).__name__
        self.spans[-1] |= {"outputs": said, "end": time.time_ns()}


@contextmanager
def model_calls(*, wanted: bool) -> Iterator[list[Span]]:
    """A list that gains each call made inside."""
    recorder = Recorder()
    with dspy.context(callbacks=[*dspy.settings.callbacks, *([recorder] if wanted else [])]):
        yield recorder.spans
