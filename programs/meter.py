"""Counts one request's model calls and tokens."""

from typing import Any

from dspy.utils.callback import BaseCallback


class Meter(BaseCallback):
    def __init__(self) -> None:
        self.model_calls = 0
        self.replies = 0
        self.prompt_tokens = 0
        self.completion_tokens = 0
        self.cut_off = False

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self.model_calls += 1

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        if outputs is not None:
            self.replies += 1
            self.prompt_tokens += outputs.usage.input_tokens or 0
            self.completion_tokens += outputs.usage.output_tokens or 0
            self.cut_off = outputs.finish_reason in ("length", "content_filter")
