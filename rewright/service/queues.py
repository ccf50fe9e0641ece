"""How many requests may be under way. Each task has its own queue, so that a slow one holds up no other."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rewright.runtime.tasks import TASKS

DEFAULT_QUEUE = 100


def queue_for(path: str) -> str | None:
    """None for probes, metrics and pages, which are never refused."""
    _, is_api, route = path.rpartition("/v1/")
    name = route.partition("/")[0]
    return None if not is_api else name if name in TASKS or name == "assistant" else "other"


class Queues:
    """It belongs to one event loop."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._under_way: Counter[str] = Counter()

    @contextmanager
    def place_in(self, queue: str | None) -> Iterator[bool]:
        """Whether there was one."""
        if queue is None or self._under_way[queue] >= self.size:
            yield queue is None
            return
        self._under_way[queue] += 1
        try:
            yield True
        finally:
            self._under_way[queue] -= 1
