"""One rule for hosts that fork: a child never uses its parent's connections, threads, locks or engines.

Whatever holds one of these is a `per_process` attribute. Work that a child must not inherit half done runs under
`holding_back_forks`.
"""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class _Slot(Generic[Value]):
    def __init__(self) -> None:
        self.making = threading.Lock()
        self.made: tuple[Value] | None = None
        _slots.add(self)


class per_process(Generic[Value]):
    """Like `functools.cached_property`, but each process makes a value of its own, on first use."""

    def __init__(self, make: Callable[[Any], Value]) -> None:
        self._make, self._key = make, f"{make.__name__} by process"

    def __get__(self, owner: object, _: type | None = None) -> Value:
        slots: dict[int, _Slot[Value]] = vars(owner).setdefault(self._key, {})
        slot = slots.get(os.getpid()) or slots.setdefault(os.getpid(), _Slot())
        with slot.making:
            slot.made = slot.made or (self._make(owner),)
            return slot.made[0]


class _Gate:
    """Lets either work or a fork through. A fork that waits goes before any new work."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.working: list[int] = []
        self.waiting_forks = 0


_slots: "weakref.WeakSet[_Slot[Any]]" = weakref.WeakSet()
_closers: "weakref.WeakKeyDictionary[Any, Callable[[Any], None]]" = weakref.WeakKeyDictionary()
_gate = _Gate()


@contextmanager
def holding_back_forks() -> Iterator[None]:
    """For short work. It must not wait for a lock that another thread may hold while it enters this."""
    gate, thread = _gate, threading.get_ident()
    with gate.changed:
        gate.changed.wait_for(lambda: not gate.waiting_forks or thread in gate.working)
        gate.working.append(thread)
    try:
        yield
    finally:
        with gate.changed:
            gate.working.remove(thread)
            gate.changed.notify_all()


def close_before_forks(owner: Value, close: Callable[[Value], None]) -> None:
    """For what harms a child even if it lies unused. `close` runs while no work holds forks back."""
    with _gate.changed:
        _closers[owner] = close


def _before() -> None:
    _gate.changed.acquire()
    _gate.waiting_forks += 1
    _gate.changed.wait_for(lambda: set(_gate.working) <= {threading.get_ident()})
    for owner, close in list(_closers.items()):
        close(owner)


def _in_the_parent() -> None:
    _gate.waiting_forks -= 1
    _gate.changed.notify_all()
    _gate.changed.release()


def _in_the_child() -> None:
    global _gate
    _gate.changed.release()
    _gate = _Gate()
    # Freeing is a use too: an engine would wait at exit for threads that only the parent has.
    for slot in list(_slots):
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(slot))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_in_the_parent, after_in_child=_in_the_child)
