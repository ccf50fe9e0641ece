"""Counts one request's model calls and tokens, and sees how each reply ended."""

from typing import Any

from dspy.lm15 import Response
from dspy.utils.callback import BaseCallback

from rewright.programs.checks.keys import holds_a_key

BROKEN_OFF = "the model's reply was cut off by its server"
_WHOLE = ("", "stop", "stop_sequence", "end", "end_turn", "eos", "eos_token", "complete", "completed")


class Meter(BaseCallback):
    def __init__(self) -> None:
        self.model_calls = 0
        self.replies = 0
        self.prompt_tokens = 0
        self.completion_tokens = 0
        self.cut_off = False
        self.objection: str | None = None
        """Why nothing of a reply may be used."""

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self.model_calls += 1

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        if outputs is not None:
            self.replies += 1
            self.prompt_tokens += outputs.usage.input_tokens or 0
            self.completion_tokens += outputs.usage.output_tokens or 0
            self.cut_off, self.objection = ending(outputs) != "stop", _objection(outputs)


def _objection(reply: Response) -> str | None:
    if ending(reply) == "content_filter" or any(part.type == "refusal" for part in reply.message.parts):
        return "the model refused"
    if ending(reply) == "error":
        return BROKEN_OFF
    return "the model's reply held an API key" if holds_a_key(reply.text or "") else None


def ending(reply: Response) -> str:
    """ "stop", "length", "content_filter" or "error". DSPy gives "stop" for any reason that it does not know."""
    if reply.finish_reason != "stop":
        return str(reply.finish_reason) if reply.finish_reason in ("length", "content_filter") else "error"
    sent = reply.provider_data or {}
    choice = (sent.get("choices") or sent.get("candidates") or [{}])[0]
    reasons = (
        choice.get("finish_reason") or choice.get("finishReason"),
        (choice.get("provider_specific_fields") or {}).get("native_finish_reason"),  # LiteLLM's, before it mapped it.
        None if choice else sent.get("stop_reason") or sent.get("status"),
    )
    is_whole = all(str(reason or "").lower() in _WHOLE for reason in reasons) and not choice.get("error")
    return "stop" if is_whole else "error"
