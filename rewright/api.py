"""The Python door."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Self, cast

import dspy

from rewright.runtime import settings
from rewright.runtime.models.choice import choose_model
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.tasks import TASKS
from rewright.signatures.common import Result, Turn
from rewright.signatures.expand import ExpandResult

Messages = Sequence[Mapping[str, Any] | Turn]


class Rewright:
    """Make one, and share it between threads and coroutines.

    Each argument defaults to its environment variable, such as `REWRIGHT_MODEL` for `model`.

    Args:
        model: "auto", "local", an embedded model's name, "provider/NAME", a `.gguf` path, or any `dspy.LM`.
        api_base: The address of a served model.
        api_key: The key for a served model.
        timeout: Seconds for a whole request to a served model, retries included.
        artifact: An artifact's file, a folder of them, or "none" for the uncompiled programs.
        disable: The tasks to switch off.

    Raises:
        SetupError: If a setting, the model or an artifact cannot be used.
    """

    def __init__(
        self,
        model: str | Path | dspy.LM | None = None,
        *,
        api_base: str | None = None,
        api_key: str | None = None,
        timeout: float | None = None,
        artifact: str | Path | None = None,
        disable: str | Iterable[str] | None = None,
    ) -> None:
        disabled = settings.disabled_tasks(disable)
        server = settings.server_settings(api_base, api_key)
        chosen = choose_model(model, server, settings.timeout_seconds(timeout))
        self._pipelines = {
            name: Pipeline(task, chosen, artifact=artifact, disabled=name in disabled) for name, task in TASKS.items()
        }

    def load(self, *tasks: str) -> Self:
        """Fetch, load and prepare an embedded model now, for the tasks named or else for all.

        The wait, and any `SetupError`, then come before the first request.
        """
        for task in tasks or self._pipelines:
            self.pipeline(task).warm_up()
        return self

    def run(self, task: str, request: Mapping[str, Any]) -> Result:
        """Run a task, chosen by name, on a request's fields."""
        return self.pipeline(task).run(dict(request))

    async def arun(self, task: str, request: Mapping[str, Any]) -> Result:
        """The async twin of `run`."""
        return await self.pipeline(task).arun(dict(request))

    def expand(
        self,
        question: str,
        history: Messages | None = None,
        *,
        known_answers: Sequence[str] | None = None,
        today: date | str | None = None,
        **unknown: Any,
    ) -> ExpandResult:
        """Make a follow-up question standalone. Search with `rewritten`, and keep `original` for the answer.

        Raises:
            ValidationError: If a field is invalid or unknown. A model's failure is never raised: see `meta.status`.
        """
        request = {"question": question, "history": history, "known_answers": known_answers, "today": today}
        return cast(ExpandResult, self.run("expand", request | unknown))

    async def aexpand(
        self,
        question: str,
        history: Messages | None = None,
        *,
        known_answers: Sequence[str] | None = None,
        today: date | str | None = None,
        **unknown: Any,
    ) -> ExpandResult:
        """The async twin of `expand`."""
        request = {"question": question, "history": history, "known_answers": known_answers, "today": today}
        return cast(ExpandResult, await self.arun("expand", request | unknown))

    def pipeline(self, task: str) -> Pipeline:
        """A task's pipeline. Its `program` is the DSPy module, with the artifact loaded."""
        if task not in self._pipelines:
            raise ValueError(f"unknown task {task!r}; the tasks are {', '.join(self._pipelines)}")
        return self._pipelines[task]
