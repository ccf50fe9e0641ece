"""Results written as they come, so that a long job can go on after an interruption."""

import hashlib
import json
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rewright.data.examples.reading import Example
from rewright.data.formats.text import DataError
from rewright.runtime.errors import SetupError
from rewright.runtime.failures import failure_of
from rewright.runtime.files import PRIVATE, Sources, prepare, restrict

FORMAT_VERSION = 1
_STORED_NAME = "unmended"


class KeyedLines:
    """A JSON Lines file that is only ever added to, with a result for each key."""

    def __init__(self, path: Path, sources: Sources) -> None:
        self._path = path
        try:
            content = path.read_bytes() if path.exists() else b""
        except OSError as error:
            raise self._unusable(error) from None
        self._results = self._parsed(content)
        try:
            prepare(path, sources)
        except OSError as error:
            raise self._unusable(error) from None
        self._append("\n" if content and not content.endswith(b"\n") else "")

    def find(self, key: str) -> dict[str, Any] | None:
        return self._results.get(key)

    def add(self, key: str, result: dict[str, Any], **notes: Any) -> None:
        entry = {"format_version": FORMAT_VERSION, "key": key, **notes, "result": result}
        self._append(json.dumps(entry, ensure_ascii=False) + "\n")
        self._results[key] = result

    def _append(self, text: str) -> None:
        try:
            with self._path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
        except OSError as error:
            raise self._unusable(error) from None

    def _unusable(self, error: OSError) -> DataError:
        return DataError(f"cannot keep results in {self._path}: {error.strerror}")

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
                continue  # A line that an interruption cut short. Its work is done again.
        return results


class Journal:
    """An evaluation's results. A result is reused only for the same request, model and artifact."""

    def __init__(self, path: Path, setup: str, sources: Sources = PRIVATE) -> None:
        self._lines, self._setup = KeyedLines(path, sources), setup

    def find(self, example: Example) -> dict[str, Any] | None:
        """One that the provider failed is asked for again."""
        result = self._lines.find(self._key(example))
        return _renamed(result, _STORED_NAME, "unrepaired") if result and failure_of(result) != "provider" else None

    def add(self, example: Example, result: dict[str, Any]) -> None:
        stored = _renamed(result, "unrepaired", _STORED_NAME)
        self._lines.add(self._key(example), stored, id=example.id, expected=example.expected)

    def _key(self, example: Example) -> str:
        # Stored keys of `expand` were made without this field.
        request = example.request.model_dump_json(exclude=None if dict(example.request).get("domain") else {"domain"})
        return hashlib.sha256(f"{self._setup}\n{request}".encode()).hexdigest()[:24]


def _renamed(result: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new if name == old else name: value for name, value in result.items()}


def locked(work: Path, job: str) -> Any:
    """A long job's own, private folder."""
    try:
        work.mkdir(parents=True, exist_ok=True)
        restrict(work, PRIVATE)
        return FileLock(work / "lock", mode=0o600).acquire(timeout=0)
    except Timeout:
        raise SetupError(f"another {job} is using {work}") from None
    except OSError as error:
        raise SetupError(f"cannot write to {work}: {error.strerror}") from None
