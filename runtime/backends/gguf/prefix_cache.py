"""Keeps the model's reading of a prompt's instructions and demos on disk.

That part is most of every prompt, and a CPU needs far longer to read it than to answer. Nothing that a user typed is
stored. The cache only saves time, so every failure in it is passed over.
"""

import hashlib
import json
import logging
import os
import secrets
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dspy
import requests

from rewright.runtime.backends.hub.download import checksum
from rewright.runtime.files import PRIVATE, prepare
from rewright.runtime.settings import cache_folder

logger = logging.getLogger(__name__)

MOST_FILES = 16
STATE_LAYOUT = "no flash attention"
SECONDS_TO_SAVE_OR_RESTORE = 120


class PrefixCache:
    def __init__(self, model: Path, engine_key: str) -> None:
        file = model.stat()
        # One of our own models is pinned by its name. Its prefixes lie beside it, to be copied or removed with it.
        ours = model.is_relative_to(cache_folder() / "models")
        which = [model.name] if ours else [str(model.resolve()), file.st_mtime_ns]
        self._model_identity = [*which, file.st_size, version("xllamacpp"), STATE_LAYOUT]
        self._engine_key = engine_key
        self._in_memory: str | None = None
        self.folder = _made((model.parent if ours else cache_folder()) / "prefixes")

    def prepare(self, server: Any, prefix: list[dict[str, str]]) -> None:
        """Bring the engine to the state in which it has read `prefix`."""
        name = hashlib.sha256(json.dumps([self._model_identity, prefix]).encode()).hexdigest()[:24]
        if self.folder is None or not prefix or name == self._in_memory:
            return
        self._in_memory = name
        try:
            if not any(self._restore(server, file) for file in self.folder.glob(f"{name}.*.prefix")):
                self._read_and_save(server, prefix, self.folder / name)
        except (OSError, requests.RequestException) as error:
            logger.info("the prompt cache in %s is not usable: %s", self.folder, error)

    def _restore(self, server: Any, file: Path) -> bool:
        """llama.cpp aborts the whole process on a damaged file, so the checksum in its name is checked first."""
        restored = file.suffixes[0] == _checksum_suffix(file) and self._ask(server, "restore", file.name)
        if restored and os.access(file, os.W_OK):
            file.touch()  # The files longest unused are removed first.
        return restored

    def _read_and_save(self, server: Any, prefix: list[dict[str, str]], path: Path) -> None:
        if not os.access(path.parent, os.W_OK):
            return
        logger.warning("Preparing the model for this task. This happens once, and can take a few minutes.")
        reply = server.handle_chat_completions(
            {"messages": [*prefix, {"role": "user", "content": ""}], "max_tokens": 1}
        )
        if "choices" not in reply:
            return  # The engine may still hold the last user's text.
        unfinished = path.with_name(f"{secrets.token_hex(8)}.part")
        try:
            prepare(unfinished, dspy.settings.get("demo_sources", PRIVATE))  # It holds the demos' tokens.
            if self._ask(server, "save", unfinished.name):
                unfinished.replace(f"{path}{_checksum_suffix(unfinished)}.prefix")
        finally:
            unfinished.unlink(missing_ok=True)
        for stale in sorted(path.parent.iterdir(), key=lambda file: file.stat().st_mtime)[:-MOST_FILES]:
            stale.unlink(missing_ok=True)

    def _ask(self, server: Any, action: str, file_name: str) -> bool:
        """The engine offers saving and restoring only on its loopback port."""
        with requests.Session() as session:
            session.trust_env = False
            return session.post(
                f"{server.listening_address}/slots/0",
                params={"action": action},
                json={"filename": file_name},
                headers={"Authorization": f"Bearer {self._engine_key}"},
                timeout=SECONDS_TO_SAVE_OR_RESTORE,
            ).ok


def _checksum_suffix(file: Path) -> str:
    return "." + checksum(file)[:16]


def _made(folder: Path) -> Path | None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder
