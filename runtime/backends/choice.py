"""From a model's name to a model."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

import dspy

from rewright.runtime import settings
from rewright.runtime.background import in_background, uninterrupted
from rewright.runtime.breaker import Breaker
from rewright.runtime.errors import SetupError
from rewright.runtime.forks import per_process
from rewright.runtime.backends.hub import store
from rewright.runtime.backends.hub.catalog import CATALOG
from rewright.runtime.backends.gguf.engine import embedded_lm
from rewright.runtime.backends.served import guarded, served_lm
from rewright.runtime.backends.onnx.folder import SHIPPED_NAME, Student


class _Loading:
    """How far one process has got with loading a model."""

    def __init__(self) -> None:
        self.lm: dspy.LM | None = None
        self.in_background: Future[dspy.LM] | None = None
        self.making, self.starting = threading.Lock(), threading.Lock()


class Model:
    """A chosen model. An embedded one is fetched and loaded only when a request first needs it."""

    def __init__(
        self,
        name: str,
        make_lm: Callable[[], dspy.LM],
        *,
        timeout: float | None,
        student: Student | None = None,
        embedded: bool | None = None,
    ) -> None:
        """Unless `embedded` says otherwise, a model with a timeout is a served one."""
        self.name, self.timeout, self.student = name, timeout, student
        self.embedded = timeout is None if embedded is None else embedded
        # An embedded model that misses deadlines is busy, not dead.
        self.breaker = None if self.embedded else Breaker(name, settings.failures_to_open_breaker())
        self._make_lm = make_lm

    @per_process
    def _own(self) -> _Loading:
        return _Loading()

    @property
    def loaded(self) -> bool:
        return self._own.lm is not None

    @property
    def is_down(self) -> bool:
        return self.breaker is not None and self.breaker.is_open

    def covers(self, task: str) -> bool:
        return self.student is None or task in self.student.card.tasks

    def load(self) -> dspy.LM:
        with (own := self._own).making:
            if own.lm is None:
                own.lm = self._make_lm()
            return own.lm

    def loading(self) -> "Future[dspy.LM]":
        """One load in the background, for all requests to wait on. It goes on when they give up."""
        with (own := self._own).starting:
            if own.in_background is None or (own.in_background.done() and own.in_background.exception()):
                own.in_background = in_background(self.load)
            return own.in_background


def model_name(model: str | Path | dspy.LM | None) -> str:
    if isinstance(model, dspy.BaseLM):
        return str(model.model)
    if not isinstance(model, str | Path | None):
        raise SetupError(f"model must be a name, a path or a dspy.LM, not {type(model).__name__}")
    return str(model or settings.from_environment("MODEL") or "auto").strip()


def choose_model(
    model: str | Path | dspy.LM | None,
    server: settings.ServerSettings,
    timeout: float,
    embedded_timeout: float | None = None,
) -> Model:
    """For `auto`, this is the general model; `routes` says which tasks have the fast one before it."""
    name = model_name(model)

    def general(shown: str, file: Callable[[], Path], scripts: frozenset[str] | None = None) -> Model:
        # In this process, no deadline could hold while it loads.
        apart = settings.engine_has_own_process(by_default=embedded_timeout is not None)
        return Model(
            shown,
            lambda: embedded_lm(file(), keep_prefixes=True, scripts=scripts, own_process=apart),
            timeout=embedded_timeout,
            embedded=True,
        )

    if isinstance(model, dspy.BaseLM):
        lm = guarded(model)
        return _loaded(Model(name, lambda: lm, timeout=timeout))
    if name.lower() == SHIPPED_NAME:
        return student_model(Student.shipped(), embedded_timeout)
    if found := store.find(name):
        return general(found.name, lambda: store.fetch(found), found.scripts)
    # A server may well name its model after a file, as in "openai/model.gguf".
    path = Path(name).expanduser()
    if name.lower().endswith(".gguf") and (path.exists() or path.is_absolute() or not server.api_base):
        _require_gguf(path)
        return _loaded(general(path.name, lambda: path))
    if os.path.isdir(path) or name.startswith("./"):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        return _loaded(student_model(Student.read(path), embedded_timeout))
    if all(name.partition("/")):
        lm = served_lm(name, server, timeout)
        return _loaded(Model(name, lambda: lm, timeout=timeout))
    raise SetupError(
        f"unknown model {name!r}; use auto, fast, local, {', '.join(CATALOG)}, provider/NAME, "
        "the path of a .gguf file or a folder that `rewright distill` wrote"
    )


def student_model(student: Student, timeout: float | None = None) -> Model:
    def make_lm() -> dspy.LM:
        folder = student.fetch()
        with uninterrupted():
            from rewright.runtime.backends.onnx.engine import student_lm

            return student_lm(student.name, folder)

    return Model(student.name, make_lm, timeout=timeout, student=student, embedded=True)


def _loaded(model: Model) -> Model:
    model.load()
    return model


def _require_gguf(path: Path) -> None:
    try:
        with path.open("rb") as file:
            is_gguf = file.read(4) == b"GGUF"
    except OSError as error:
        raise SetupError(f"cannot read the model {path}: {error.strerror}") from None
    if not is_gguf:
        raise SetupError(f"{path} is not a GGUF file")
