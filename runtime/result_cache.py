"""Results kept in memory, so that an identical request needs no second model call."""

import hashlib
import threading
from typing import Any

from cachetools import LRUCache

from rewright.runtime.forks import per_process

MOST_OWNERS = 128
CHARACTERS_PER_OWNER = 100_000
LEAST_CHARACTERS_PER_RESULT = 400


class ResultCache:
    """Each owner, such as a persona, has room of its own, so a busy one never pushes out another's results."""

    @per_process
    def _owners(self) -> LRUCache[bytes, LRUCache[bytes, dict[str, Any]]]:
        return LRUCache(MOST_OWNERS)

    @per_process
    def _lock(self) -> threading.Lock:
        return threading.Lock()

    def find(self, owner: str, key: str) -> dict[str, Any] | None:
        with self._lock:
            results = self._owners.get(_digest(owner))
            return results.get(_digest(key)) if results else None

    def keep(self, owner: str, key: str, fields: dict[str, Any]) -> None:
        if _size(fields) <= CHARACTERS_PER_OWNER:
            with self._lock:
                results = self._owners.setdefault(_digest(owner), LRUCache(CHARACTERS_PER_OWNER, _size))
                results[_digest(key)] = fields


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _size(fields: dict[str, Any]) -> int:
    return max(len(str(fields)), LEAST_CHARACTERS_PER_RESULT)
