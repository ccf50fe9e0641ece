"""Every task, sync and async, against each way in which a model's server goes wrong. The tests run the same trials.

python benchmarks/faults.py
"""

import asyncio
import io
import json
import logging
import socket
import struct
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

from scripted_server import WORKING, Exchange, LocalServer

from rewright import Rewright
from rewright.signatures.common import Result

KEY = "sk-0f3b9a1c77d24e5fa8b6"
THOUGHT = "<think>\nZanzibar, perhaps.\nAnswer: Zanzibar | high\n</think>\n"
CALLERS = ("sync", "async")
SHORT_DEADLINE, LONG_DEADLINE = 0.3, 30.0


@dataclass(frozen=True)
class Fault:
    act: Callable[[Exchange, str], object] | None
    """It is given the reply that would have been right. With None, nothing listens."""
    reason: str | None
    """A part of the fallback's reason. None if the right result must still come of it."""
    stalls: bool = False


def _error(status: int, message: str, code: str | None = None, **headers: object) -> Callable[[Exchange, str], None]:
    body = json.dumps({"error": {"message": message, "code": code}}).encode()
    return lambda exchange, right: exchange.reply(status, body, **headers)


def _body(content: bytes, **headers: object) -> Callable[[Exchange, str], None]:
    return lambda exchange, right: exchange.reply(200, content, **headers)


def _says(text: str | None, finish_reason: str = "stop", **further: object) -> Callable[[Exchange, str], None]:
    return lambda exchange, right: exchange.chat(text, finish_reason, **further)


def _reset(exchange: Exchange, right: str) -> None:
    exchange.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    exchange.connection.close()


def _drip(opening: bytes) -> Callable[[Exchange, str], None]:
    def act(exchange: Exchange, right: str) -> None:
        exchange.wfile.write(opening)
        while not exchange.server.closing.wait(0.02):
            exchange.wfile.write(b" ")

    return act


FAULTS = {
    "connection refused": Fault(None, "could not be reached"),
    "connection reset": Fault(_reset, "could not be reached"),
    "closed with no reply": Fault(lambda exchange, right: None, "could not be reached"),
    "closed in mid-body": Fault(_body(b'{"choices": [', **{"Content-Length": 500}), "could not be reached"),
    "hang": Fault(lambda exchange, right: exchange.server.closing.wait(), "timed out", stalls=True),
    "dripped headers": Fault(_drip(b"HTTP/1.1 200 OK\r\nX-Padding:"), "timed out", stalls=True),
    "dripped body": Fault(_drip(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n"), "timed out", stalls=True),
    "400 that quotes the key": Fault(_error(400, f"bad header: Bearer {KEY}"), "Bearer [key]"),
    "401 that quotes a part of the key": Fault(_error(401, f"wrong key {KEY[:12]}***"), "refused the key"),
    "403 for a flagged text": Fault(_error(403, "flagged by moderation"), "refused the request"),
    "400 for an empty account": Fault(_error(400, "Your credit balance is too low"), "out of credit"),
    "404": Fault(_error(404, "no such model"), "no such model"),
    "429, retry soon": Fault(_error(429, "slow down", **{"Retry-After": "0.05"}), "rate-limited"),
    "429, retry in an hour": Fault(_error(429, "slow down", **{"Retry-After": 3600}), "rate-limited"),
    "500 that quotes the key": Fault(_error(500, f"out of memory for {KEY} \ud800"), "out of memory"),
    "502 from a proxy": Fault(lambda exchange, right: exchange.reply(502, b"<html>Bad Gateway</html>"), "failed"),
    "503": Fault(_error(503, "loading", **{"Retry-After": "0.05"}), "loading"),
    "context overflow": Fault(_error(400, "maximum context length is 8 tokens", "context_length_exceeded"), "too long"),
    "empty body": Fault(_body(b""), "the model"),
    "body that is no JSON": Fault(_body(b"<html>Sign in</html>"), "the model"),
    "JSON with no choices": Fault(_body(b'{"choices": []}'), "the model"),
    "JSON of another shape": Fault(_body(b'{"choices": [{"message": 5}]}'), "the model"),
    "empty reply": Fault(_says(" \n"), "empty"),
    "null reply": Fault(_says(None), "empty"),
    "cut-off reply": Fault(lambda exchange, right: exchange.chat(right[:7], "length"), "cut off"),
    "aborted reply": Fault(lambda exchange, right: exchange.chat(right, "abort"), "cut off"),
    "refusal in its field": Fault(_says(None, refusal="I cannot help with that."), "refused"),
    "refusal in words": Fault(_says("I'm sorry, but I can't help with that request."), ""),
    "content filter": Fault(lambda exchange, right: exchange.chat(right, "content_filter"), "refused"),
    "JSON in place of the reply": Fault(_says('{"result": {"status": "Zanzibar", "items": [1, 2]}}'), ""),
    "broken JSON in place of the reply": Fault(_says('```json\n{\n  "result": [\n    "Zanzibar'), ""),
    "reply that quotes the key": Fault(lambda exchange, right: exchange.chat(f"{right} {KEY}"), "API key"),
    "thinking that never ends": Fault(_says(THOUGHT.removesuffix("</think>\n")), ""),
    "thinking, then the reply": Fault(lambda exchange, right: exchange.chat(THOUGHT + right), None),
}


@dataclass
class Trial:
    problems: list[str]
    seconds_past_deadline: float


def trial(task: str, name: str, caller: str) -> Trial:
    fault, (request, right) = FAULTS[name], WORKING[task]
    deadline = SHORT_DEADLINE if fault.stalls else LONG_DEADLINE
    with LocalServer() as server, socket.socket() as deaf, _log() as log:
        deaf.bind(("127.0.0.1", 0))
        address = server.url if fault.act else f"http://127.0.0.1:{deaf.getsockname()[1]}"
        rewright = Rewright("openai/scripted", api_base=address, api_key=KEY, timeout=deadline, cache=False)
        server.behaviour = lambda exchange: fault.act and fault.act(exchange, right)
        started = time.perf_counter()
        result = rewright.run(task, request) if caller == "sync" else asyncio.run(rewright.arun(task, request))
        seconds, meta, calls = time.perf_counter() - started, result.meta, len(server.requests)
        server.says(right)
        pipeline = rewright.pipeline(task)
        wanted = pipeline.run(request) if fault.reason is None else pipeline.fall_back(request, "")
    truths = {
        "the fields are wrong": _fields(result) == _fields(wanted),
        "the status is wrong": (meta.status == "fallback") == (fault.reason is not None),
        "the reason is wrong": fault.reason is None or (bool(meta.reason) and fault.reason in str(meta.reason)),
        # A deadline may pass before the request has reached the server.
        "the calls are miscounted": meta.model_calls == calls or not fault.act or (fault.stalls and not calls),
        "it called too often": meta.model_calls <= (2 if pipeline.program.may_retry else 1),
        "the key got out": KEY[:12] not in result.model_dump_json() + log.getvalue(),
    }
    problems = [f"{task}, {name}, {caller}: {problem}: {result!r}" for problem, holds in truths.items() if not holds]
    return Trial(problems, seconds - deadline)


def _fields(result: Result) -> dict[str, object]:
    """`analyze` repeats the reason in `reasoning`."""
    return result.model_dump(exclude={"meta", "reasoning", "confidence"})


@contextmanager
def _log() -> Iterator[io.StringIO]:
    """Everything that any logger writes, at every level."""
    text, root = io.StringIO(), logging.getLogger()
    handler, levels = logging.StreamHandler(text), {one: one.level for one in (root, logging.getLogger("rewright"))}
    root.addHandler(handler)
    for logger in levels:
        logger.setLevel(logging.DEBUG)
    try:
        yield text
    finally:
        root.removeHandler(handler)
        for logger, level in levels.items():
            logger.setLevel(level)


def main() -> int:
    trials = [trial(*case) for case in product(WORKING, FAULTS, CALLERS)]
    problems = [problem for one in trials for problem in one.problems]
    print(*problems, sep="\n")
    print(f"{len(FAULTS)} faults, {len(trials)} trials, {sum(not one.problems for one in trials)} survived")
    print(f"the latest ended {1000 * max(one.seconds_past_deadline for one in trials):.0f} ms after its deadline")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
