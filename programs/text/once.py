"""An attribute that is worked out on first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class once(Generic[Value]):
    """In Python 3.11, all instances share the lock of a `cached_property`, and a forked child may inherit it held."""

    def __init__(self, work_out: Callable[[Any], Value]) -> None:
        self._work_out = work_out

    def __get__(self, owner: object, _: type | None = None) -> Value:
        value = vars(owner)[self._work_out.__name__] = self._work_out(owner)
        return value
