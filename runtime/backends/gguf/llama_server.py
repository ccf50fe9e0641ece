"""Start llama.cpp, in this process or in one of its own.

It holds Python's lock for the seconds that a model takes to load, which would stop every request of a service.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import weakref
from pathlib import Path
from typing import Any

import requests

from rewright.runtime import settings
from rewright.runtime.errors import SetupError

CONTEXT_TOKENS = 8_192
# The reply is guessed ahead from the prompt. A step then has four tokens, which is what the CPU kernels take at once.
TOKENS_TO_MATCH, GUESSED_TOKENS = 2, 3
# OpenMP's default is 300,000. Threads that have to share a core then spin away each other's turns, for minutes a reply.
SPINS_BEFORE_SLEEPING = "1000"

_started_in: set[int] = set()


def can_run_here() -> bool:
    """llama.cpp has threads that belong to no model, and a forked child would wait for those of its parent."""
    return _started_in <= {os.getpid()}


def _skip_destructors_at_exit() -> None:
    """One of llama.cpp's waits for such a thread. Python has shut down by then, and the last handler runs first."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "on_exit"):
        libc.on_exit(libc._exit, None)


def in_process(path: Path, key: str, prefix_folder: Path | None, guess_ahead: bool) -> Any:
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", SPINS_BEFORE_SLEEPING)
    import xllamacpp

    if not _started_in and hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_skip_destructors_at_exit)
    _started_in.add(os.getpid())
    options = xllamacpp.CommonParams()
    options.model.path = str(path)
    options.n_ctx = CONTEXT_TOKENS
    options.n_parallel = 1
    options.n_batch = options.n_ubatch  # It sees that a caller has left only between batches.
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = settings.threads()
    # The weights are repacked for the CPU as they load; mapping the file too would hold them twice.
    options.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # On a CPU, flash attention is the slower one for a few tokens after a long prefix.
    options.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    if guess_ahead:
        options.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        options.speculative.ngram_simple.size_n = TOKENS_TO_MATCH
        options.speculative.ngram_simple.size_m = GUESSED_TOKENS
    options.cache_ram_mib = 0
    options.warmup = False
    options.verbosity = -1
    # The engine always listens on a loopback port. The key keeps other programs out.
    options.api_keys = [key]
    options.ui = False
    if prefix_folder:
        options.slot_save_path = f"{prefix_folder}/"
    try:
        return xllamacpp.Server(options)
    except RuntimeError as error:
        raise _unloadable(path) from error


class OwnProcess:
    """The same server in a child, which ends when this object or this process does."""

    def __init__(self, path: Path, key: str, prefix_folder: Path | None, guess_ahead: bool) -> None:
        # With -P, a folder named rewright in the working folder is not taken for the package.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        weakref.finalize(self, _end, self._child, os.getpid())
        assert self._child.stdin
        assert self._child.stdout
        order = [str(path), key, prefix_folder and str(prefix_folder), guess_ahead]
        print(json.dumps(order), file=self._child.stdin, flush=True)
        self.listening_address = next((line.strip() for line in self._child.stdout if line.startswith("http")), "")
        if not self.listening_address:
            raise _unloadable(path)
        self._session = _session(key)

    @property
    def has_ended(self) -> bool:
        return self._child.poll() is not None

    def handle_chat_completions(self, body: dict[str, Any]) -> Any:
        return self._session.post(f"{self.listening_address}/v1/chat/completions", json=body).json()

    def handle_completions(self, body: dict[str, Any]) -> Any:
        return self._session.post(f"{self.listening_address}/completions", json=body).json()


def chat_within(seconds: float, address: str, key: str, body: dict[str, Any]) -> Any:
    """Only a closed connection makes llama.cpp drop a request, so one with a deadline goes by its port."""
    with _session(key) as session:
        return session.post(f"{address}/v1/chat/completions", json=body, timeout=seconds).json()


def _session(key: str) -> requests.Session:
    session = requests.Session()
    session.trust_env = False
    session.headers.update({"Authorization": f"Bearer {key}", "Connection": "close"})
    return session


def _unloadable(path: Path) -> SetupError:
    return SetupError(f"cannot load {path}: it is damaged, too large, or not a model that llama.cpp knows")


def _end(child: "subprocess.Popen[str]", its_parent: int) -> None:
    if os.getpid() == its_parent:
        child.kill()  # One that is still loading would not see its input close.
        child.wait()


def _serve_the_parent() -> None:
    """A signal to the whole group is the parent's to act on, once its requests have finished."""
    path, key, prefix_folder, guess_ahead = json.loads(input())
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    try:
        server = in_process(Path(path), key, prefix_folder and Path(prefix_folder), guess_ahead)
        print(server.listening_address, flush=True)
        sys.stdin.read()
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve_the_parent()
