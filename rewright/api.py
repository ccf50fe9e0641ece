"""The Python class, with a method for each task."""

import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import dspy
from pydantic_core import to_jsonable_python

from rewright import arguments
from rewright.arguments import Fields, methods
from rewright.data.profiles import with_profile_read
from rewright.runtime import settings
from rewright.runtime.artifacts import artifact_for, is_shipped
from rewright.runtime.background import async_twin
from rewright.runtime.corrections import store_correction
from rewright.runtime.errors import SetupError
from rewright.runtime.failures import reason_for
from rewright.runtime.forks import per_process
from rewright.runtime.memory import Memory
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.registry import fetched
from rewright.runtime.routes import Routes, backup_routes
from rewright.runtime.tasks import TASKS, task_named
from rewright.signatures.analyze import AnalyzeResult
from rewright.signatures.answer import AnswerResult
from rewright.signatures.common import Request, Result
from rewright.signatures.conversation import Correction
from rewright.signatures.entities import EntitiesResult
from rewright.signatures.expand import ExpandResult
from rewright.signatures.notes import NotesResult
from rewright.signatures.plan import PlanResult
from rewright.signatures.relations import RelationsResult
from rewright.signatures.search import SearchResult

if TYPE_CHECKING:
    from rewright.runtime.store.conversations import ConversationStore


def _with_profile(task: str | None, request: Mapping[str, Any]) -> Fields:
    return with_profile_read(TASKS[task].program_type.request_type if task and task in TASKS else Request, request)


class Rewright:
    """Make one, and share it between threads and coroutines.

    Each argument defaults to its environment variable, such as `REWRIGHT_MODEL` for `model`.

    Args:
        model: "auto", "fast", "local", an embedded model's name, "provider/NAME", a `.gguf` path, a distilled
            model's folder, or any `dspy.LM`.
        api_base: The address of a served model.
        api_key: The key for a served model.
        timeout: Seconds for a whole request, retries included. By default 30, and no limit for an embedded model.
        artifact: An artifact's file, a folder of them, an MLflow `models:/` URI, or "none" for the uncompiled programs.
        disable: The tasks to switch off.
        cache: Whether an identical `search` request is served from memory. It has no variable.
        store: The conversation store: a SQLite file or a PostgreSQL URL. A request reads its history there if it gives
            `user_id` and `session_id`.
        keep: The results to keep in the store: "pairs" for the rewriting tasks, "reasoning" for the others.
        backup_model: A second model, named like `model`, that takes over a request which the first one fails.
        backup_api_base: Its address, if it is served. It never shares the first one's address or key.
        backup_api_key: Its key.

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
        cache: bool = True,
        store: str | Path | None = None,
        keep: str | Iterable[str] | None = None,
        backup_model: str | Path | dspy.LM | None = None,
        backup_api_base: str | None = None,
        backup_api_key: str | None = None,
    ) -> None:
        self._disabled, self._cache = settings.disabled_tasks(disable), cache
        timeouts = settings.timeout_seconds(timeout), settings.embedded_timeout_seconds(timeout)
        self._routes = Routes(model, settings.server_settings(api_base, api_key), *timeouts)
        backup_server = settings.server_settings(backup_api_base, backup_api_key, "backup-")
        self._backup = backup_routes(backup_model, backup_server, *timeouts)
        self.artifact_source = artifact or settings.from_environment("ARTIFACTS")
        self._pipelines = self._new_pipelines()
        self.memory = Memory(store, keep)

    @per_process
    def _reloading(self) -> threading.Lock:
        return threading.Lock()

    def _new_pipelines(self) -> dict[str, Pipeline]:
        pipelines = {}
        with fetched(self.artifact_source) as found:
            for name, task in TASKS.items():
                chosen = artifact_for(name, found)
                route = self._routes.for_task(task, has_own_artifact=not is_shipped(name, chosen), backups=self._backup)
                is_off = name in self._disabled
                pipelines[name] = Pipeline(task, route, artifact=chosen, disabled=is_off, cache=self._cache)
        return pipelines

    def reload(self) -> list[str]:
        """Read the artifacts again, and return the tasks that changed. Requests go on meanwhile.

        Raises:
            SetupError: If an artifact cannot be used. Every task then stays as it was.
        """
        with self._reloading:
            old = self._pipelines
            changed = {name: new for name, new in self._new_pipelines().items() if new.artifact != old[name].artifact}
            for name, pipeline in changed.items():
                try:
                    if old[name].model.loaded:
                        pipeline.warm_up()
                except dspy.LMError as error:
                    raise SetupError(f"the new artifact for {name} cannot be used: {reason_for(error)}") from None
            self._pipelines = old | changed
        return list(changed)

    def load(self, *tasks: str) -> Self:
        """Fetch, load and prepare an embedded model now, for the tasks named or else for all that it covers.

        The wait, and any `SetupError`, then come before the first request.
        """
        covered = [name for name, pipeline in self._pipelines.items() if pipeline.model.covers(name)]
        # A task that fetches the general model comes first, so that those which stand on it are prepared too.
        for pipeline in sorted(map(self.pipeline, tasks or covered), key=lambda one: one.route.standby is not None):
            pipeline.warm_up()
        return self

    def run(self, task: str, request: Mapping[str, Any]) -> Result:
        """Run a task, chosen by name, on a request's fields. A `domain` that names a file is read."""
        return self.memory.run(self.pipeline(task), _with_profile(task, request))

    async def arun(self, task: str, request: Mapping[str, Any]) -> Result:
        """The async twin of `run`."""
        return await self.memory.arun(self.pipeline(task), _with_profile(task, request))

    @property
    def store(self) -> "ConversationStore":
        """Append turns here, read them, and delete a user's data. It needs the `store` extra."""
        return self.memory.store()

    def correct(
        self,
        task: str | None = None,
        request: Mapping[str, Any] | None = None,
        *,
        corrected: Any,
        result_id: str | None = None,
        user_id: str | int | None = None,
        session_id: str | int | None = None,
    ) -> dict[str, Any]:
        """Store what a result should have been, and return the example that `rewright data export` will write.

        Give the `task` and `request` again, or the `result_id` of a kept result with the ids of its user and session.
        """
        fields = {"task": task, "request": request and _with_profile(task, request), "corrected": corrected}
        fields |= {"result_id": result_id, "user_id": user_id, "session_id": session_id}
        return store_correction(self.memory, Correction.model_validate(to_jsonable_python(fields)))

    acorrect = async_twin(correct)

    expand, aexpand = methods(arguments.expand, ExpandResult)
    search, asearch = methods(arguments.search, SearchResult)
    analyze, aanalyze = methods(arguments.analyze, AnalyzeResult)
    plan, aplan = methods(arguments.plan, PlanResult)
    answer, aanswer = methods(arguments.answer, AnswerResult)
    notes, anotes = methods(arguments.notes, NotesResult)
    entities, aentities = methods(arguments.entities, EntitiesResult)
    relations, arelations = methods(arguments.relations, RelationsResult)

    def pipeline(self, task: str) -> Pipeline:
        """A task's pipeline. Its `program` is the DSPy module, with the artifact loaded."""
        return self._pipelines[task_named(task).name]

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]:
            """Another package's task has a method and an async twin too, which take the text and further fields."""
            task = TASKS.get(name) or TASKS.get(name.removeprefix("a"))
            if task is None:
                raise AttributeError(f"'Rewright' object has no attribute {name!r}")
            run = self.run if task.name == name else self.arun
            return lambda text=None, /, **fields: run(task.name, {task.text_field: text} | fields)
