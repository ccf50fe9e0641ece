"""The front of a data assistant: from what a user typed to a question that can be run, or to one for the user.

assistant = DataAssistant(Rewright(), domain="equity")
outcome = await assistant.ask("pull up info on maria", "user-1", "chat-1")
outcome = await assistant.choose("2", "user-1", "chat-1")
"""

import logging
import re
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError

from rewright.api import Rewright
from rewright.data.profiles import name_or_profile
from rewright.runtime.background import in_thread
from rewright.runtime.errors import ConflictError, SetupError, StoreError
from rewright.runtime.memory import NO_HISTORY
from rewright.signatures.analyze import AnalyzeResult, ClarificationOption
from rewright.signatures.assistant import Ask, Choice, Clarification, Outcome
from rewright.signatures.conversation import Session
from rewright.signatures.domain import Domain, DomainProfile
from rewright.signatures.invalid import describe_invalid

logger = logging.getLogger("rewright")

_DOMAIN: TypeAdapter[str | DomainProfile] = TypeAdapter(Domain)


class DataAssistant:
    """It keeps the conversation and any open question in the store, so any process may take a user's next message.

    `domain` is a shipped profile's name, a profile, or a profile's file.
    """

    def __init__(
        self, rewright: Rewright | None = None, *, domain: str | Path | Mapping[str, Any] | DomainProfile = "general"
    ) -> None:
        self.rewright = rewright or Rewright()
        self.store = self.rewright.store
        self.domain = _DOMAIN.validate_python(name_or_profile(domain))

    async def ask(self, query: str, user_id: str | int, session_id: str | int) -> Outcome:
        """Nothing is raised: invalid input gives `error`, and a model's failure gives `ready` with the user's words."""
        fields = {"query": query, "user_id": user_id, "session_id": session_id, "domain": self.domain}
        return await _Turn(self.rewright).taken(lambda turn: turn.ask(Ask.model_validate(fields)))

    async def choose(
        self, option_id: str | int, user_id: str | int, session_id: str | int, *, clarification_id: str | None = None
    ) -> Outcome:
        """Carry on with one of the options that the session was last offered."""
        fields = {"option_id": option_id, "user_id": user_id, "session_id": session_id}
        choice = fields | {"clarification_id": clarification_id}
        return await _Turn(self.rewright).taken(lambda turn: turn.choose(Choice.model_validate(choice)))

    async def record_result(self, summary: str, user_id: str | int, session_id: str | int) -> None:
        """Note what the query gave, such as "42 rows", for the follow-ups. It may raise `StoreError`."""
        await self.store.aappend(user_id, session_id, result_summary=summary)


class _Turn:
    """One message on its way, with the time of each step."""

    def __init__(self, rewright: Rewright) -> None:
        self._rewright, self._store = rewright, rewright.store
        self._timings: dict[str, float] = {}
        self._warnings: list[str] = []
        self._answers: str | None = None

    async def taken(self, steps: Callable[["_Turn"], Awaitable[Outcome]]) -> Outcome:
        with self._timed("total"):
            try:
                outcome = await steps(self)
            except ValidationError as error:
                outcome = Outcome(status="error", reason=describe_invalid(error))
            except (ConflictError, SetupError) as error:
                outcome = Outcome(status="error", reason=str(error))
        outcome.timings_ms, outcome.warnings = self._timings, self._warnings
        return outcome

    async def ask(self, asked: Ask) -> Outcome:
        waiting = await self._open_question(asked)
        if waiting and (option_id := _typed_choice(asked.query, waiting)):
            return await self._chosen(asked, waiting, option_id)
        return await self._analyzed(asked, asked.query, asked.domain)

    async def choose(self, choice: Choice) -> Outcome:
        waiting = await self._open_question(choice)
        if waiting is None:
            cause = "the conversation store is unavailable" if self._warnings else "this session has no open question"
            return Outcome(status="error", reason=f"{cause}; ask the option's example_query instead")
        if choice.clarification_id not in (None, waiting.clarification_id):
            return Outcome(status="error", reason="clarification_id: that question is no longer open")
        return await self._chosen(choice, waiting, choice.option_id)

    async def _chosen(self, session: Session, waiting: Clarification, option_id: str) -> Outcome:
        options = {option.option_id: option for option in waiting.options}
        if option_id not in options:
            return Outcome(status="error", reason=f"the option must be one of {', '.join(options)}")
        self._answers = waiting.clarification_id
        return await self._analyzed(session, options[option_id], waiting.domain)

    async def _open_question(self, session: Session) -> Clarification | None:
        with self._timed("history"), self._without_the_store("any open question could not be read"):
            return await in_thread(lambda: self._store.open_question(session))
        return None

    async def _analyzed(self, session: Session, said: str | ClarificationOption, domain: Any) -> Outcome:
        memory, pipeline = self._rewright.memory, self._rewright.pipeline("analyze")
        fields = {"query": said if isinstance(said, str) else said.example_query, "domain": domain}
        fields |= {"user_id": session.user_id, "session_id": session.session_id}
        with self._timed("history"):
            recalled = await in_thread(lambda: memory.recall(pipeline, fields))
            self._warnings += [NO_HISTORY] if recalled.history == "unavailable" else []
        with self._timed("analyze"):
            analysis = cast(AnalyzeResult, await pipeline.arun(recalled.fields))
            if analysis.needs_clarification and not isinstance(said, str):
                chosen = pipeline.fall_back(recalled.fields, "the model asked again, and the user has already chosen")
                chosen.meta = analysis.meta.model_copy(update=chosen.meta.model_dump(include={"status", "reason"}))
                analysis = cast(AnalyzeResult, chosen)
        with self._timed("save"):
            outcome = await self._concluded(session, analysis, domain, recalled.last_turn)
            await in_thread(lambda: memory.keep(pipeline.task, recalled, analysis))
        return outcome

    async def _concluded(
        self, session: Session, analysis: AnalyzeResult, domain: Any, last_turn: int | None
    ) -> Outcome:
        outcome = Outcome(status="ready", query=analysis.processed_query, analysis=analysis)
        to_keep: Clarification | str = str(analysis.processed_query)
        if options := analysis.clarification_options:
            to_keep = Clarification(clarification_id=uuid.uuid4().hex, options=options, domain=domain)
            outcome.status, outcome.reason = "clarification_needed", analysis.clarification_needed_reason
            outcome.options, outcome.clarification_id = options, to_keep.clarification_id
        with self._without_the_store("this turn may not have been stored"):
            await in_thread(lambda: self._store.conclude(session, to_keep, based_on=last_turn, answers=self._answers))
        return outcome

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self._timings[step] = round(self._timings.get(step, 0) + (time.perf_counter() - started) * 1000, 1)

    @contextmanager
    def _without_the_store(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            logger.warning("%s: %s", consequence.capitalize(), error)
            self._warnings.append(f"the conversation store is unavailable, so {consequence}")


def _typed_choice(text: str, waiting: Clarification) -> str | None:
    if number := re.fullmatch(r"(?:option|number)? ?#?([0-9]{1,2})\)?", typed := _plain(text)):
        return number[1]
    return next(
        (one.option_id for one in waiting.options if typed in map(_plain, (one.label, one.example_query))), None
    )


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".?")
