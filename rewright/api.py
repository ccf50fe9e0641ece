"""The Python door."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import dspy
from pydantic_core import to_jsonable_python

from rewright.data.cases import packet_from_case
from rewright.data.profiles import with_profile_read
from rewright.runtime import settings
from rewright.runtime.artifacts import artifact_for, is_shipped
from rewright.runtime.background import in_thread
from rewright.runtime.corrections import store_correction
from rewright.runtime.errors import SetupError
from rewright.runtime.failures import reason_for
from rewright.runtime.forks import per_process
from rewright.runtime.memory import Memory
from rewright.runtime.routes import Routes, backup_routes
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.registry import fetched
from rewright.runtime.tasks import TASKS, task_named
from rewright.signatures.analyze import AnalyzeResult
from rewright.signatures.answer import AnswerResult
from rewright.signatures.common import Messages, Result
from rewright.signatures.conversation import Correction
from rewright.signatures.domain import DomainProfile
from rewright.signatures.entities import EntitiesResult, Entity
from rewright.signatures.expand import ExpandResult
from rewright.signatures.notes import Note, NotesResult
from rewright.signatures.plan import ContextPacket, PlanResult
from rewright.signatures.reasoning import Thinking
from rewright.signatures.relations import RelationsResult
from rewright.signatures.search import Persona, SearchResult, Specificity

if TYPE_CHECKING:
    from rewright.runtime.store.conversations import ConversationStore


class Rewright:
    """Make one, and share it between threads and coroutines.

    Each argument defaults to its environment variable, such as `REWRIGHT_MODEL` for `model`.

    Args:
        model: "auto", "fast", "local", an embedded model's name, "provider/NAME", a `.gguf` path, a distilled
            student's folder, or any `dspy.LM`.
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
        backup_server = settings.backup_server_settings(backup_api_base, backup_api_key)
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
                first, standby = self._routes.for_task(name, has_own_artifact=not is_shipped(name, chosen))
                pipelines[name] = Pipeline(
                    task,
                    first,
                    artifact=chosen,
                    disabled=name in self._disabled,
                    cache=self._cache,
                    standby=standby,
                    backup=self._backup.as_backup_for(name) if self._backup else None,
                )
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
        for pipeline in sorted(map(self.pipeline, tasks or covered), key=lambda one: one.standby is not None):
            pipeline.warm_up()
        return self

    def run(self, task: str, request: Mapping[str, Any]) -> Result:
        """Run a task, chosen by name, on a request's fields. A `domain` that names a file is read."""
        return self.memory.run(self.pipeline(task), with_profile_read(request))

    async def arun(self, task: str, request: Mapping[str, Any]) -> Result:
        """The async twin of `run`."""
        return await self.memory.arun(self.pipeline(task), with_profile_read(request))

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
        fields = {"task": task, "request": request and with_profile_read(request), "corrected": corrected}
        fields |= {"result_id": result_id, "user_id": user_id, "session_id": session_id}
        return store_correction(self.memory, Correction.model_validate(to_jsonable_python(fields)))

    async def acorrect(
        self,
        task: str | None = None,
        request: Mapping[str, Any] | None = None,
        *,
        corrected: Any,
        result_id: str | None = None,
        user_id: str | int | None = None,
        session_id: str | int | None = None,
    ) -> dict[str, Any]:
        """The async twin of `correct`."""
        ids: dict[str, Any] = {"result_id": result_id, "user_id": user_id, "session_id": session_id}
        return await in_thread(lambda: self.correct(task, request, corrected=corrected, **ids))

    def expand(
        self,
        question: str,
        history: Messages | None = None,
        *,
        known_answers: Sequence[str] | None = None,
        domain: str | Path | Mapping[str, Any] | DomainProfile | None = None,
        today: date | str | None = None,
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        **unknown: Any,
    ) -> ExpandResult:
        """Make a follow-up question standalone. Search with `queries`, and keep `original` for the answer.

        Raises:
            ValidationError: If a field is invalid or unknown. A model's failure is never raised: see `meta.status`.
        """
        request: dict[str, Any] = {"question": question, "history": history, "known_answers": known_answers}
        request |= {"domain": domain, "today": today}
        return cast(ExpandResult, self.run("expand", request | _ids(user_id, session_id) | unknown))

    async def aexpand(
        self,
        question: str,
        history: Messages | None = None,
        *,
        known_answers: Sequence[str] | None = None,
        domain: str | Path | Mapping[str, Any] | DomainProfile | None = None,
        today: date | str | None = None,
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        **unknown: Any,
    ) -> ExpandResult:
        """The async twin of `expand`."""
        request: dict[str, Any] = {"question": question, "history": history, "known_answers": known_answers}
        request |= {"domain": domain, "today": today}
        return cast(ExpandResult, await self.arun("expand", request | _ids(user_id, session_id) | unknown))

    def search(
        self,
        question: str,
        persona: Mapping[str, str] | Persona | None = None,
        history: Messages | None = None,
        *,
        specificity: Specificity = "balanced",
        today: date | str | None = None,
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        **unknown: Any,
    ) -> SearchResult:
        """Turn a question put to a persona, which has a `name` and an `identity`, into a keyword web query."""
        request: dict[str, Any] = {"question": question, "persona": persona, "history": history}
        request |= {"specificity": specificity, "today": today}
        return cast(SearchResult, self.run("search", request | _ids(user_id, session_id) | unknown))

    async def asearch(
        self,
        question: str,
        persona: Mapping[str, str] | Persona | None = None,
        history: Messages | None = None,
        *,
        specificity: Specificity = "balanced",
        today: date | str | None = None,
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        **unknown: Any,
    ) -> SearchResult:
        """The async twin of `search`."""
        request: dict[str, Any] = {"question": question, "persona": persona, "history": history}
        request |= {"specificity": specificity, "today": today}
        return cast(SearchResult, await self.arun("search", request | _ids(user_id, session_id) | unknown))

    def analyze(
        self,
        query: str,
        history: Messages | None = None,
        *,
        domain: str | Path | Mapping[str, Any] | DomainProfile = "general",
        today: date | str | None = None,
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        **unknown: Any,
    ) -> AnalyzeResult:
        """Repair and classify a question about data, or ask what was meant. `domain` may be a profile's file.

        Raises:
            DataError: If the profile's file cannot be used.
        """
        request = {"query": query, "history": history, "domain": domain, "today": today}
        return cast(AnalyzeResult, self.run("analyze", request | _ids(user_id, session_id) | unknown))

    async def aanalyze(
        self,
        query: str,
        history: Messages | None = None,
        *,
        domain: str | Path | Mapping[str, Any] | DomainProfile = "general",
        today: date | str | None = None,
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        **unknown: Any,
    ) -> AnalyzeResult:
        """The async twin of `analyze`."""
        request = {"query": query, "history": history, "domain": domain, "today": today}
        return cast(AnalyzeResult, await self.arun("analyze", request | _ids(user_id, session_id) | unknown))

    def plan(
        self,
        query: str,
        context_packet: Mapping[str, Any] | ContextPacket | None = None,
        *,
        case: str | Path | None = None,
        research_type: str | None = None,
        count: int = 7,
        today: date | str | None = None,
        **unknown: Any,
    ) -> PlanResult:
        """Plan `count` search queries. `case` is a folder to build the packet from; `context_packet` overrides it.

        Raises:
            DataError: If the case folder holds nothing usable. What could not be used is logged as a warning.
        """
        packet = context_packet if case is None else packet_from_case(case, context_packet)
        request: dict[str, Any] = {
            "query": query,
            "context_packet": packet,
            "research_type": research_type,
            "count": count,
            "today": today,
        }
        return cast(PlanResult, self.run("plan", request | unknown))

    async def aplan(
        self,
        query: str,
        context_packet: Mapping[str, Any] | ContextPacket | None = None,
        *,
        case: str | Path | None = None,
        research_type: str | None = None,
        count: int = 7,
        today: date | str | None = None,
        **unknown: Any,
    ) -> PlanResult:
        """The async twin of `plan`."""
        packet = context_packet if case is None else packet_from_case(case, context_packet)
        request: dict[str, Any] = {
            "query": query,
            "context_packet": packet,
            "research_type": research_type,
            "count": count,
            "today": today,
        }
        return cast(PlanResult, await self.arun("plan", request | unknown))

    def answer(
        self,
        question: str,
        history: Messages | None = None,
        files: Mapping[str, str] | None = None,
        *,
        thinking: Thinking = "auto",
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        **unknown: Any,
    ) -> AnswerResult:
        """Answer a question. `files` maps names to texts. Under `auto`, only a hard question gets `thinking`."""
        request = {"question": question, "history": history, "files": files, "thinking": thinking}
        return cast(AnswerResult, self.run("answer", request | _ids(user_id, session_id) | unknown))

    async def aanswer(
        self,
        question: str,
        history: Messages | None = None,
        files: Mapping[str, str] | None = None,
        *,
        thinking: Thinking = "auto",
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        **unknown: Any,
    ) -> AnswerResult:
        """The async twin of `answer`."""
        request = {"question": question, "history": history, "files": files, "thinking": thinking}
        return cast(AnswerResult, await self.arun("answer", request | _ids(user_id, session_id) | unknown))

    def notes(
        self,
        history: Messages | None = None,
        notes: Sequence[Mapping[str, Any] | Note] | None = None,
        *,
        thinking: Thinking = "auto",
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        **unknown: Any,
    ) -> NotesResult:
        """Say what a conversation adds to the current `notes`, each an `id` and a `text`, and which it removes."""
        request = {"history": history, "notes": notes, "thinking": thinking}
        return cast(NotesResult, self.run("notes", request | _ids(user_id, session_id) | unknown))

    async def anotes(
        self,
        history: Messages | None = None,
        notes: Sequence[Mapping[str, Any] | Note] | None = None,
        *,
        thinking: Thinking = "auto",
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        **unknown: Any,
    ) -> NotesResult:
        """The async twin of `notes`."""
        request = {"history": history, "notes": notes, "thinking": thinking}
        return cast(NotesResult, await self.arun("notes", request | _ids(user_id, session_id) | unknown))

    def entities(
        self,
        text: str,
        types: Sequence[str] | None = None,
        *,
        thinking: Thinking = "auto",
        **unknown: Any,
    ) -> EntitiesResult:
        """Find the entities in prose or source code. A long text takes a model call for each chunk."""
        request = {"text": text, "types": types, "thinking": thinking}
        return cast(EntitiesResult, self.run("entities", request | unknown))

    async def aentities(
        self,
        text: str,
        types: Sequence[str] | None = None,
        *,
        thinking: Thinking = "auto",
        **unknown: Any,
    ) -> EntitiesResult:
        """The async twin of `entities`."""
        request = {"text": text, "types": types, "thinking": thinking}
        return cast(EntitiesResult, await self.arun("entities", request | unknown))

    def relations(
        self,
        text: str,
        entities: Sequence[str | Mapping[str, Any] | Entity] | None = None,
        types: Sequence[str] | None = None,
        *,
        thinking: Thinking = "auto",
        **unknown: Any,
    ) -> RelationsResult:
        """Find the relationships between `entities`, which are extracted first if none are given."""
        request = {"text": text, "entities": entities, "types": types, "thinking": thinking}
        return cast(RelationsResult, self.run("relations", request | unknown))

    async def arelations(
        self,
        text: str,
        entities: Sequence[str | Mapping[str, Any] | Entity] | None = None,
        types: Sequence[str] | None = None,
        *,
        thinking: Thinking = "auto",
        **unknown: Any,
    ) -> RelationsResult:
        """The async twin of `relations`."""
        request = {"text": text, "entities": entities, "types": types, "thinking": thinking}
        return cast(RelationsResult, await self.arun("relations", request | unknown))

    def pipeline(self, task: str) -> Pipeline:
        """A task's pipeline. Its `program` is the DSPy module, with the artifact loaded."""
        return self._pipelines[task_named(task).name]


def _ids(user_id: str | int | None, session_id: str | int | None) -> dict[str, Any]:
    return {"user_id": user_id, "session_id": session_id}
