"""A fast model run in this process by ONNX Runtime, as a DSPy engine."""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import dspy
from dspy.lm15 import Message, Request, Response, TokenLogprob, Usage

from rewright.programs.model.abilities import Abilities
from rewright.programs.model.deadline import require_time
from rewright.runtime import settings
from rewright.runtime.backends.onnx.adapter import SAME_AS_THE_QUESTION
from rewright.runtime.backends.onnx.bases import MOST_PROMPT_TOKENS
from rewright.runtime.backends.onnx.decoding import Decoder, Reply
from rewright.runtime.backends.onnx.tokens import END, LINE_BREAK, Tokens
from rewright.runtime.background import uninterrupted
from rewright.runtime.errors import SetupError
from rewright.runtime.forks import per_process

MOST_REPLY_TOKENS = 256
LARGEST_BATCH = 8


class _Waiting(NamedTuple):
    reply: Reply
    written: "Future[None]"
    deadline: float


class OnnxEngine:
    """Requests that arrive while it is busy are answered together, which reads the weights once for all of them."""

    def __init__(self, folder: Path, abilities: Abilities) -> None:
        self.abilities, self._folder, self._threads = abilities, folder, settings.threads()
        with self._naming_damage():
            self._tokens = Tokens(folder / "tokenizer.json")
        self._pieces = {number: piece for piece, number in self._tokens.ids.items()}
        self._last_batch_seconds = 0.0
        self.step_bytes = self.decoder.step_bytes

    @per_process
    def decoder(self) -> Decoder:
        with self._naming_damage():
            return Decoder(self._folder, self._threads)

    @per_process
    def _waiting(self) -> list[_Waiting]:
        return []

    @per_process
    def _busy(self) -> threading.Lock:
        return threading.Lock()

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Neither library has a base class for its errors.
            raise SetupError(f"cannot load {self._folder}: it is damaged; delete it, and it is made again") from error

    @uninterrupted()
    def complete(self, request: Request) -> Response:
        stand_ins: dict[str, str] = {}
        prompt = self._tokens.pieces(request.messages[-1].text or "", stand_ins)
        if len(prompt) > MOST_PROMPT_TOKENS:
            raise dspy.ContextWindowExceededError(message=f"{len(prompt)} tokens, and it reads {MOST_PROMPT_TOKENS}")
        ids = [self._tokens.ids[piece] for piece in prompt]
        reply = Reply(ids, MOST_REPLY_TOKENS, _last_value(prompt), self._tokens.ids[f"▁{SAME_AS_THE_QUESTION}"])
        self._write(reply)
        pieces = [self._pieces.get(number, "<unk>") for number in reply.ids]
        scored = zip(self._tokens.texts(pieces, stand_ins), reply.logprobs, strict=True)
        return Response(
            id=None,
            model=request.model,
            message=Message.assistant(self._tokens.text(pieces, stand_ins)),
            finish_reason="stop" if pieces[-1] == END else "length",
            usage=Usage(input_tokens=len(prompt), output_tokens=len(pieces)),
            logprobs=tuple(TokenLogprob(text, logprob) for text, logprob in scored if text),
        )

    def step_seconds(self, steps: int) -> float:
        """How long a step takes that writes one token."""
        with self._busy:
            return median(self.decoder.time_a_step() for _ in range(steps))

    def _write(self, reply: Reply) -> None:
        """Whoever gets the engine next also serves those who wait behind."""
        written: Future[None] = Future()
        self._waiting.append(_Waiting(reply, written, time.perf_counter() + (require_time() or math.inf)))
        while not written.done():
            with self._busy:
                if not written.done():
                    self._serve_waiting()
        written.result()

    def _serve_waiting(self) -> None:
        batch, started = self._next_batch(), time.perf_counter()
        if not batch:
            return
        try:
            self.decoder.write([one.reply for one in batch])
        except BaseException as error:  # Ctrl-C too must not leave the others waiting.
            for one in batch:
                one.written.set_exception(dspy.LMError(message=str(error) or type(error).__name__))
            if not isinstance(error, Exception):
                raise
        else:
            self._last_batch_seconds = time.perf_counter() - started
            for one in batch:
                one.written.set_result(None)

    def _next_batch(self) -> list[_Waiting]:
        """In a long queue the first are nearly out of time, and serving them would make every request late."""
        batch: list[_Waiting] = []
        room = MOST_PROMPT_TOKENS
        while self._waiting and len(batch) < LARGEST_BATCH and len(self._waiting[0].reply.prompt) <= room:
            needed = self._last_batch_seconds if len(self._waiting) > 1 or batch else 0
            if (one := self._waiting.pop(0)).deadline < time.perf_counter() + needed:
                one.written.set_exception(dspy.LMTimeoutError(message="too many requests were ahead of this one"))
            else:
                batch.append(one)
                room -= len(one.reply.prompt)
        return batch


def _last_value(prompt: list[str]) -> range:
    """A prompt ends with the question's line, after its label and a colon, and a line that names the task."""
    breaks = [-1, -1, *(place for place, piece in enumerate(prompt) if piece == LINE_BREAK)]
    return range(breaks[-2] + 3, breaks[-1])
