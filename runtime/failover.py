"""The failover policy: which backend a request goes to next, and with what share of its deadline."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from rewright.programs.model.meter import Meter
from rewright.programs.text.languages import is_english
from rewright.programs.text.words import main_script
from rewright.runtime.backends.base import Backend

SHARE_BEFORE_BACKUP = 0.5
"""Of the deadline. A model that hangs must leave its backup some time."""
LONGEST_USUAL_QUESTION = 500


class Turn(NamedTuple):
    """A backend may take until `seconds` after `started`, which is by `time.perf_counter`."""

    backend: Backend
    started: float
    seconds: float | None


@dataclass(frozen=True)
class Route:
    first: Backend
    standby: Backend | None = None
    """The general model, behind the fast one."""
    backup: Backend | None = None

    @property
    def present_standby(self) -> Backend | None:
        """No request waits for a download of 6 GB."""
        return self.standby if self.standby and self.standby.is_present else None

    def start_for(self, texts: Iterable[str]) -> Backend:
        """The standby takes a text that it can read, and that is unlike most of the fast model's training."""
        for text in texts if self.standby else ():
            is_unusual = len(text) > LONGEST_USUAL_QUESTION or not is_english(text)
            standby = self.present_standby if is_unusual else None
            if standby and main_script(text) in (standby.abilities.scripts or ()):
                return standby
        return self.first

    def turn_of(self, backend: Backend, started: float) -> Turn:
        """All share the first one's deadline. If it has none, each has its own."""
        if self.first.timeout is None:
            return Turn(backend, time.perf_counter(), backend.timeout)
        share = SHARE_BEFORE_BACKUP if self.backup and backend is not self.backup else 1
        return Turn(backend, started, self.first.timeout * share)

    def turn_after(self, failed: Backend, meter: Meter, started: float, *, may_retry: bool) -> Turn | None:
        """A task that promises one call goes on only if it has had no reply."""
        if failed is self.backup or (meter.replies and not may_retry):
            return None
        standby = self.present_standby if failed is not self.standby and (may_retry or not meter.model_calls) else None
        turns = (self.turn_of(backend, started) for backend in (standby, self.backup) if backend)
        in_time = (one for one in turns if one.seconds is None or one.started + one.seconds > time.perf_counter())
        return next(in_time, None)
