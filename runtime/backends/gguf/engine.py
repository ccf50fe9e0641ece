"""A GGUF model run by llama.cpp, as a DSPy engine."""

import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dspy
from dspy.lm15 import Request, Response, response_from_openai_chat

from rewright.programs.model.abilities import Abilities
from rewright.programs.model.deadline import require_time
from rewright.runtime.backends.gguf import llama_server
from rewright.runtime.backends.gguf.prefix_cache import PrefixCache
from rewright.runtime.backends.in_process import chat_messages
from rewright.runtime.forks import per_process

DEFAULT_REPLY_TOKENS = 512
# llama.cpp reads "<|im_end|>" in a prompt as the end of a turn. With a word joiner inside, it stays text.
CONTROL_OPENING, DEFUSED_OPENING = "<|", "<\u2060|"


class GgufEngine:
    """Answers one request at a time, since one already keeps every core busy.

    All of a prompt but its last message is taken to be instructions and demos, and the model's reading of that part
    is kept on disk.
    """

    def __init__(self, path: Path, abilities: Abilities, *, own_process: bool) -> None:
        self._path, self._own_process = path, own_process
        self.abilities, self.step_bytes = abilities, path.stat().st_size
        _ = self._running  # A file that cannot be loaded is a fault of set-up.

    @per_process
    def _running(self) -> "_Running":
        own_process = self._own_process or not llama_server.can_run_here()
        return _Running(self._path, own_process=own_process)

    def complete(self, request: Request) -> Response:
        return self._running.complete(request)

    def step_seconds(self, steps: int) -> float:
        """How long a step takes that writes one token. It pushes the task's prompt out, so it is for benchmarks."""
        return self._running.step_seconds(steps)


class _Running:
    """The model as one process has loaded it."""

    def __init__(self, path: Path, *, own_process: bool) -> None:
        self._path, self._own_process = path, own_process
        self._busy = threading.Lock()
        self._start(guess_ahead=True)

    def _start(self, *, guess_ahead: bool) -> None:
        key = self._key = secrets.token_urlsafe()
        self._prefixes = PrefixCache(self._path, key)
        self._server: Any = None  # Frees the weights before they are loaded again.
        load = llama_server.OwnProcess if self._own_process else llama_server.in_process
        self._server = load(self._path, key, self._prefixes.folder, guess_ahead)
        self.address: str = self._server.listening_address
        self._guesses_ahead = guess_ahead

    def complete(self, request: Request) -> Response:
        config = request.config
        messages = [
            message | {"content": message["content"].replace(CONTROL_OPENING, DEFUSED_OPENING)}
            for message in chat_messages(request)
        ]
        body = {
            "messages": messages,
            "temperature": config.temperature or 0,
            "max_tokens": config.max_tokens or DEFAULT_REPLY_TOKENS,
            "stop": list(config.stop),
        }
        if config.seed is not None:
            body["seed"] = config.seed
        limits: Mapping[str, Any] = config.extensions or {}
        if "grammar" in limits:
            body["grammar"] = limits["grammar"]
        if "banned" in limits:
            body["logit_bias"] = [[word, False] for word in limits["banned"]]
        if config.logprobs is not None:
            body |= {"logprobs": True, "top_logprobs": max(config.logprobs, 1)}
        with self._turn():
            # llama.cpp reports no probability for a guessed token, and cannot stop guessing for one request.
            if config.logprobs is not None and self._guesses_ahead:
                self._start(guess_ahead=False)
            elif self._server is None or getattr(self._server, "has_ended", False):
                self._start(guess_ahead=self._guesses_ahead)
            self._prefixes.prepare(self._server, messages[:-1])
            if (seconds := require_time()) is None:
                reply = self._server.handle_chat_completions(body)
            else:
                reply = llama_server.chat_within(seconds, self.address, self._key, body)
        if "choices" not in reply:
            error = reply.get("error", reply)
            too_long = error.get("type") == "exceed_context_size_error"
            kind = dspy.ContextWindowExceededError if too_long else dspy.LMInvalidRequestError
            raise kind(message=str(error.get("message", error)).removesuffix(", try increasing it"))
        message = reply["choices"][0]["message"]
        message["content"] = (message["content"] or "").replace(DEFUSED_OPENING, CONTROL_OPENING)
        return response_from_openai_chat(reply)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        while not self._busy.acquire(timeout=require_time() or -1):
            pass
        try:
            yield
        finally:
            self._busy.release()

    def step_seconds(self, steps: int) -> float:
        body = {"prompt": "A", "n_predict": steps, "ignore_eos": True, "temperature": 2, "repeat_penalty": 2}
        with self._busy:
            return float(self._server.handle_completions(body)["timings"]["predicted_per_token_ms"]) / 1000
