"""The store's part in a request: its history is recalled before, and its result may be kept after."""

import logging
import threading
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rewright.programs.text.history import newest_that_fit, spoken, within_reach
from rewright.runtime import settings
from rewright.runtime.background import in_thread
from rewright.runtime.errors import ConflictError, SetupError, StoreError
from rewright.runtime.forks import per_process
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.tasks import Task
from rewright.signatures.common import Result, Turn
from rewright.signatures.conversation import Caller
from rewright.signatures.limits import MAX_REQUEST_BYTES
from rewright.signatures.sizes import json_size

if TYPE_CHECKING:
    from rewright.runtime.store.conversations import ConversationStore

logger = logging.getLogger("rewright")

NO_HISTORY = "the conversation store is unavailable, so no history was used"


@dataclass
class Recalled:
    """A request's own fields, with the stored history if it asked for that."""

    caller: Caller
    fields: dict[str, Any]
    history: Literal["stored", "unavailable"] | None = None
    last_turn: int | None = None
    seconds: float = 0


class Memory:
    def __init__(self, address: str | Path | None, keep: str | Iterable[str] | None) -> None:
        self._address, self._kept = settings.store_address(address), settings.kept_kinds(keep)
        self._store: ConversationStore | None = None
        self.was_chosen = bool(address or settings.from_environment("STORE") or self._kept)
        if address or self._kept:
            self.store()

    @per_process
    def _making(self) -> threading.Lock:
        return threading.Lock()

    @property
    def is_in_use(self) -> bool:
        return self._store is not None

    def store(self) -> "ConversationStore":
        with self._making:
            if self._store is None:
                if not (find_spec("sqlalchemy") and find_spec("alembic")):
                    raise SetupError("the conversation store needs Rewright's `store` extra")
                from rewright.runtime.store.conversations import ConversationStore

                self._store = ConversationStore(self._address)
            return self._store

    def run(self, pipeline: Pipeline, fields: Mapping[str, Any]) -> Result:
        recalled = self.recall(pipeline, fields)
        return self.keep(pipeline.task, recalled, pipeline.run(recalled.fields))

    async def arun(self, pipeline: Pipeline, fields: Mapping[str, Any]) -> Result:
        if not (self._keeps(pipeline.task) or any(fields.get(name) is not None for name in Caller.model_fields)):
            return await pipeline.arun(without_caller(fields))
        recalled = await in_thread(lambda: self.recall(pipeline, fields))
        result = await pipeline.arun(recalled.fields)
        return await in_thread(lambda: self.keep(pipeline.task, recalled, result))

    def recall(self, pipeline: Pipeline, fields: Mapping[str, Any]) -> Recalled:
        started, recalled = time.perf_counter(), Recalled(Caller.model_validate(fields), without_caller(fields))
        if not wants_stored_history(pipeline.task, recalled.caller, fields):
            return recalled
        turns: Sequence[Turn] = []
        try:
            if not pipeline.disabled:
                turns, recalled.last_turn = self.turns_of(recalled.caller)
                recalled.history = "stored"
        except StoreError as error:
            logger.warning("No history was used: %s", error)
            recalled.history = "unavailable"
        # A caller may append the question before asking for its rewrite.
        if turns and (turns[-1].role, turns[-1].content) == ("user", fields.get(pipeline.task.text_field)):
            turns = turns[:-1]
        recalled.fields["history"] = newest_that_fit(turns, MAX_REQUEST_BYTES - json_size(recalled.fields))
        recalled.seconds = time.perf_counter() - started
        return recalled

    def turns_of(self, caller: Caller) -> tuple[list[Turn], int | None]:
        """What was said in a session, and the id of its newest turn."""
        stored = self.store().history(str(caller.user_id), str(caller.session_id))
        said = [Turn.model_construct(role=turn.role, content=turn.content) for turn in spoken(stored)]
        return said, stored[-1].id if stored else None

    def keep(self, task: Task, recalled: Recalled, result: Result) -> Result:
        """Say in the result's `meta` what the store did for it."""
        meta = result.meta
        meta.history, meta.latency_ms = recalled.history, round(meta.latency_ms + recalled.seconds * 1000, 1)
        if recalled.history == "unavailable":
            meta.reason = "; ".join(filter(None, [NO_HISTORY, meta.reason]))
        if self._keeps(task) and meta.status != "disabled":
            meta.result_id = uuid.uuid4().hex
            request = as_kept(task, recalled.fields)
            try:
                self.store().add_result(recalled.caller, task.name, request, result, recalled.last_turn)
            except (ConflictError, StoreError) as error:
                logger.warning("A result was not kept: %s", error)
                meta.result_id = None
        return result

    def _keeps(self, task: Task) -> bool:
        return ("reasoning" if task.is_reasoning else "pairs") in self._kept


def without_caller(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in Caller.model_fields}


def wants_stored_history(task: Task, caller: Caller, fields: Mapping[str, Any]) -> bool:
    return caller.user_id is not None and task.takes_history and fields.get("history") in (None, [], ())


def as_kept(task: Task, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A request that gives the same prompt on any later day, without the turns that no model is shown."""
    request: Any = task.program_type.request_type.model_validate(fields)
    if "history" in task.further_inputs:
        request.history = within_reach(request.history)
    if "today" in task.further_inputs:
        request.today = request.today or date.today()
    kept: dict[str, Any] = request.model_dump(mode="json", exclude_defaults=True)
    return kept
