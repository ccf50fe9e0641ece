"""What the runtime needs of a model. A backend writes `connect`, and declares the rest."""

import threading
from abc import ABC, abstractmethod
from concurrent.futures import Future

import dspy

from rewright.programs.base import TaskProgram
from rewright.programs.model.abilities import Abilities
from rewright.runtime.background import in_background
from rewright.runtime.breaker import Breaker
from rewright.runtime.forks import per_process


class _Loading:
    """How far one process has got with loading a model."""

    def __init__(self) -> None:
        self.lm: dspy.LM | None = None
        self.in_background: Future[dspy.LM] | None = None
        self.making, self.starting = threading.Lock(), threading.Lock()


class Backend(ABC):
    """One that runs in this process is fetched and loaded only when a request first needs it."""

    is_served = False
    breaker: Breaker | None = None
    """A model on this machine has none: if it misses deadlines it is busy, not dead."""
    weights: str | None = None
    """Their name and fingerprint, if the task is in the weights."""
    batch = 1
    """How many rows of a batch it takes at once, unless the user says."""
    cores = 1
    """How many each copy gets in a cluster."""

    def __init__(self, name: str, abilities: Abilities, timeout: float | None) -> None:
        self.name, self.abilities, self.timeout = name, abilities, timeout

    @abstractmethod
    def connect(self) -> dspy.LM:
        """Fetch and load the model. The LM's engine carries the same `abilities`."""

    def covers(self, task: str) -> bool:
        return True

    def prepare(self, program: TaskProgram) -> None:
        """Do now what would slow the task's first request."""
        self.load()

    @property
    def is_present(self) -> bool:
        """Whether it can be used with no download."""
        return True

    @property
    def is_down(self) -> bool:
        return self.breaker is not None and self.breaker.is_open

    @property
    def loaded(self) -> bool:
        return self._own.lm is not None

    def load(self) -> dspy.LM:
        with (own := self._own).making:
            if own.lm is None:
                own.lm = self.connect()
            return own.lm

    def loading(self) -> "Future[dspy.LM]":
        """One load in the background, for all requests to wait on. It goes on when they give up."""
        with (own := self._own).starting:
            if own.in_background is None or (own.in_background.done() and own.in_background.exception()):
                own.in_background = in_background(self.load)
            return own.in_background

    @per_process
    def _own(self) -> _Loading:
        return _Loading()
