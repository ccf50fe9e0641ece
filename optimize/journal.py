"""Results written as they come, so that a long evaluation can go on after an interruption."""

import hashlib
import json
from pathlib import Path
from typing import Any

from rewright.data.examples import Example
from rewright.data.text import DataError

FORMAT_VERSION = 1


class Journal:
    """A JSON Lines file of results. A result is reused only for the same request, model and artifact."""

    def __init__(self, path: Path, setup: str) -> None:
        self._path, self._setup = path, setup
        try:
            content = path.read_bytes() if path.exists() else b""
            self._results = self._parsed(content)
            self._append("\n" if content and not content.endswith(b"\n") else "")
        except OSError as error:
            raise DataError(f"cannot keep results in {path}: {error.strerror}") from None

    def find(self, example: Example) -> dict[str, Any] | None:
        return self._results.get(self._key(example))

    def add(self, example: Example, result: dict[str, Any]) -> None:
        entry = {"format_version": FORMAT_VERSION, "key": self._key(example), "id": example.id}
        self._append(json.dumps(entry | {"expected": example.expected, "result": result}, ensure_ascii=False) + "\n")

    def _key(self, example: Example) -> str:
        return hashlib.sha256(f"{self._setup}\n{example.request.model_dump_json()}".encode()).hexdigest()[:24]

    def _append(self, text: str) -> None:
        with self._path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)

    def _parsed(self, content: bytes) -> dict[str, dict[str, Any]]:
        opening = b'{"format_version": %d, "key": ' % FORMAT_VERSION
        results = {}
        for line in content.splitlines():
            if not (line.startswith(opening) or opening.startswith(line)):
                raise DataError(f"{self._path} holds something other than this release's results; name another file")
            try:
                entry = json.loads(line)
                results[entry["key"]] = entry["result"]
            except (ValueError, KeyError):
                continue  # A line that an interruption cut short. Its example runs again.
        return results
