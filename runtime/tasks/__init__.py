"""The table of tasks: ours, and those that installed packages name in the entry-point group `rewright.tasks`."""

import logging
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import entry_points

from rewright.runtime.tasks.shipped import SHIPPED
from rewright.runtime.tasks.task import Task

__all__ = ["TASKS", "Task", "task_named"]

logger = logging.getLogger(__name__)

_COMMANDS = ("bench", "compile", "data", "distill", "evaluate", "explain", "models", "run", "serve")
_ROUTES = ("assistant", "corrections", "history", "reload", "results", "status")


@cache
def _table() -> dict[str, Task]:
    """A package that is broken costs only its own task."""
    tasks = {task.name: task for task in SHIPPED}
    for entry in entry_points(group="rewright.tasks"):
        try:
            if not isinstance(task := entry.load(), Task):
                raise TypeError("it is no rewright.Task")
            if not re.fullmatch("[a-z][a-z0-9_]*", task.name):
                raise ValueError("a task's name has only small letters, digits and underscores")
            if task.name in (*tasks, *_COMMANDS, *_ROUTES):
                raise ValueError(f"the name {task.name!r} is taken")
            tasks[task.name] = task
        except Exception as error:
            logger.warning("The task %s = %s is left out: %s", entry.name, entry.value, error)
    return tasks


class _Tasks(Mapping[str, Task]):
    """It is filled on first use, since a task's package imports Rewright."""

    def __getitem__(self, name: str) -> Task:
        return _table()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_table())

    def __len__(self) -> int:
        return len(_table())


TASKS = _Tasks()


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise ValueError(f"unknown task {name!r}; the tasks are {', '.join(TASKS)}")
    return TASKS[name]
