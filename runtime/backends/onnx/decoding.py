"""Greedy decoding that guesses ahead from the prompt.

Most of a rewrite is copied, and a step costs little more for several tokens than for one, since its time goes to
reading the weights. A guess is kept only where the model would have written it, so the reply is the same, up to
rounding.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

GUESSED_TOKENS = 10
SHARE_GUESSED_FROM_THE_CONTEXT = 0.5
"""A copy from the question runs on for longer than one from the turns before it."""
LONGEST_MATCH = 3
LEAST_CHANCE_TO_LEAVE_ALONE = 0.4
"""Below this, "=" is the likeliest first token only because a rewrite could begin in many ways."""
_HIDDEN = np.float32(-1e30)


@dataclass
class Reply:
    """A reply as it is written. `ids` ends with the end token, unless it was cut off at `most_tokens`."""

    prompt: list[int]
    most_tokens: int
    question: range = range(0)
    """Its places in the prompt."""
    leaves_alone: int | None = None
    """The token that stands for the whole question."""
    ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)

    def guess(self, length: int) -> list[int]:
        """What follows the reply's last tokens in the prompt: the longest match, and of those the latest."""
        if not self.ids:
            return [self.prompt[place] for place in self.question[: length // 2]]
        for size in range(min(LONGEST_MATCH, len(self.ids)), 0, -1):
            ending = self.ids[-size:]
            for after in range(len(self.prompt) - 1, size - 1, -1):
                if self.prompt[after - 1] == ending[-1] and self.prompt[after - size : after] == ending:
                    if after - 1 in self.question:
                        return self.prompt[after : min(after + length, self.question.stop)]
                    return self.prompt[after : after + int(length * SHARE_GUESSED_FROM_THE_CONTEXT)]
        return []


class Decoder:
    def __init__(self, folder: Path, threads: int) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        self._encoder, self._decoder = (_session(folder / f"{name}.onnx", threads) for name in ("encoder", "decoder"))
        self.guessed_tokens = GUESSED_TOKENS
        embeddings = 2 * self._config["vocab_size"] * self._config["d_model"]
        self.step_bytes: int = (folder / "decoder.weights").stat().st_size - embeddings

    def write(self, replies: Sequence[Reply]) -> None:
        """Write all of them together. Their tokens lie end to end, and each sees only those of its own request."""
        read = [self._read(reply.prompt) for reply in replies]
        prompts = [np.concatenate(parts, axis=2 - place % 2) for place, parts in enumerate(zip(*read, strict=True))]
        prompt_owners = np.repeat(np.arange(len(replies)), [len(reply.prompt) for reply in replies])
        inputs = {f"prompt_{place}": part for place, part in enumerate(prompts)}
        past = [part[:, :0] if place % 2 else part[:, :, :0] for place, part in enumerate(prompts)]
        owners = places = np.zeros(0, np.int64)
        start = self._config["decoder_start_token_id"]
        while open_replies := {number: reply for number, reply in enumerate(replies) if not self._is_done(reply)}:
            # Once a step serves many requests, a wrong guess costs more than a right one saves.
            length = self.guessed_tokens // len(open_replies)
            fed = {number: [(one.ids or [start])[-1], *one.guess(length)] for number, one in open_replies.items()}
            new_owners = np.repeat(list(fed), [len(ids) for ids in fed.values()])
            new_places = np.concatenate([len(replies[number].ids) + np.arange(len(ids)) for number, ids in fed.items()])
            row, owners, places = 0, np.append(owners, new_owners), np.append(places, new_places)
            back = new_places[:, None] - places
            buckets = self._config["relative_attention_num_buckets"]
            inputs |= {f"past_{place}": part for place, part in enumerate(past)} | {
                "ids": np.array([token for ids in fed.values() for token in ids], np.int64),
                "distances": np.where((new_owners[:, None] == owners) & (back >= 0), self._bucket(back, buckets), -1),
                "own_prompt": np.where(new_owners[:, None] == prompt_owners, np.float32(0), _HIDDEN),
            }
            *past, best, logprobs = self._decoder.run(None, inputs)
            for number, ids in fed.items():
                kept = self._accept(replies[number], ids[1:], best[row:].tolist(), logprobs[row:].tolist())
                first = len(owners) - len(new_owners) + row
                owners[first + kept : first + len(ids)] = -1
                row += len(ids)

    def time_a_step(self) -> float:
        """The seconds of a one-token reply, less those of reading its prompt."""
        prompt, started = [self._config["eos_token_id"]], time.perf_counter()
        self._read(prompt)
        read = time.perf_counter()
        self.write([Reply(prompt, 1)])
        return time.perf_counter() - read - (read - started)

    def _accept(self, reply: Reply, guess: list[int], best: list[int], logprobs: list[float]) -> int:
        """Take the model's tokens up to the first that the guess did not foresee, and count them."""
        before = len(reply.ids)
        is_doubtful = best[0] == reply.leaves_alone and np.exp(logprobs[0]) < LEAST_CHANCE_TO_LEAVE_ALONE
        if is_doubtful and reply.question and not before:
            best = [reply.prompt[reply.question[0]], *best[1:]]
        for token, logprob, guessed in zip(best, logprobs, [*guess, None], strict=False):
            reply.ids.append(token)
            reply.logprobs.append(logprob)
            if token != guessed or self._is_done(reply):
                break
        return len(reply.ids) - before

    def _is_done(self, reply: Reply) -> bool:
        return len(reply.ids) >= reply.most_tokens or reply.ids[-1:] == [self._config["eos_token_id"]]

    def _read(self, prompt: list[int]) -> Any:
        half = self._config["relative_attention_num_buckets"] // 2
        ahead = np.arange(len(prompt)) - np.arange(len(prompt))[:, None]
        distances = self._bucket(np.arange(len(prompt)), half)[np.abs(ahead)] + half * (ahead > 0)
        return self._encoder.run(None, {"ids": np.array(prompt, np.int64), "distances": distances})

    def _bucket(self, distance: NDArray[Any], buckets: int) -> NDArray[np.int64]:
        """T5 tells near distances apart exactly, and far ones by their logarithm."""
        near = buckets // 2
        share = np.log2(np.maximum(distance, near) / near) / np.log2(
            self._config["relative_attention_max_distance"] / near
        )
        far = np.minimum(near + (share * (buckets - near)).astype(np.int64), buckets - 1)
        return np.where(distance < near, distance, far).astype(np.int64)


def _session(graph: Path, threads: int) -> Any:
    onnxruntime.disable_telemetry_events()  # The host may have imported it before our variable was set.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Each graph has its own threads, which would otherwise spin on while the other works.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
