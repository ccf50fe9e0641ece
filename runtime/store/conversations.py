"""Users' turns, and what else is kept of them. Every query about a user is bound to that user's id."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from rewright.runtime.background import async_twin
from rewright.runtime.errors import ConflictError, UnknownResultError
from rewright.runtime.settings import store_address
from rewright.runtime.store import schema
from rewright.runtime.store.database import IN_A_REQUEST_SECONDS, LONG_JOB_SECONDS, Database
from rewright.signatures.assistant import Clarification
from rewright.signatures.common import Messages, Result
from rewright.signatures.conversation import (
    RECALLED_TURNS,
    Caller,
    Deleted,
    KeptResult,
    NewTurns,
    Owner,
    Page,
    Session,
    StoredTurn,
)

Who = Session | Owner | Caller
ROWS_PER_PAGE = 100


class ConversationStore:
    """Make one, and share it between threads and coroutines. `Rewright(...).store` is one.

    `address` is a SQLite file's path, or a `sqlite:///` or `postgresql://` URL. It defaults to `REWRIGHT_STORE`, and
    then to a file in the user's data folder. A method raises `StoreError` if the database cannot be used.
    """

    def __init__(self, address: str | Path | None = None) -> None:
        self.database = Database(store_address(address))

    def append(
        self,
        user_id: str | int,
        session_id: str | int,
        turns: Messages | None = None,
        *,
        result_summary: str | None = None,
        idempotency_key: str | None = None,
    ) -> list[StoredTurn]:
        """Add turns to a session, all or none. When this returns, they are on disk."""
        fields = {"turns": turns, "result_summary": result_summary, "idempotency_key": idempotency_key}
        new = NewTurns.model_validate({"user_id": user_id, "session_id": session_id} | fields)
        return self.database.write(new.user_id, lambda connection: _append(connection, new))

    aappend = async_twin(append)

    def history(
        self, user_id: str | int, session_id: str | int, *, limit: int = RECALLED_TURNS, before: int | None = None
    ) -> list[StoredTurn]:
        """A session's newest turns, oldest first. For the page before, give the first one's `id` as `before`."""
        page = Page.model_validate({"user_id": user_id, "session_id": session_id, "limit": limit, "before": before})
        return list(map(StoredTurn.model_validate, self._newest(schema.turns, page)))

    ahistory = async_twin(history)

    def delete(
        self,
        user_id: str | int | None = None,
        session_id: str | int | None = None,
        *,
        result_id: str | None = None,
        without_ids: bool = False,
    ) -> Deleted:
        """Delete all that is kept of a user or of one session, one kept result, or all that was kept with no ids.

        When this returns, a SQLite store's files no longer hold the text.
        """
        fields = {"user_id": user_id, "session_id": session_id, "result_id": result_id, "without_ids": without_ids}
        owner = Owner.model_validate(fields)
        deleted = self.database.write(owner.user_id, lambda at: _delete(at, owner), LONG_JOB_SECONDS)
        self.database.erase_deleted()
        return deleted

    adelete = async_twin(delete)

    def results(
        self, user_id: str | int, session_id: str | int, *, limit: int = RECALLED_TURNS, before: int | None = None
    ) -> list[KeptResult]:
        """A session's newest kept results, oldest first."""
        page = Page.model_validate({"user_id": user_id, "session_id": session_id, "limit": limit, "before": before})
        return list(map(KeptResult.model_validate, self._newest(schema.results, page)))

    def result(self, result_id: str, user_id: str | None) -> KeptResult:
        query = schema.results.select().filter_by(result_id=result_id, user_id=user_id)
        if found := self._rows(query):
            return KeptResult.model_validate(found[0])
        raise UnknownResultError("result_id: no such result is kept for this user_id")

    def add_result(
        self, caller: Caller, task: str, request: Mapping[str, Any], result: Result, based_on: int | None
    ) -> None:
        """Keep a result under its `meta.result_id`. It was made from the turns up to `based_on`."""
        row = {"result_id": result.meta.result_id, "request": request, "result": result.model_dump(mode="json")}

        def add(connection: sa.Connection) -> None:
            _require_turn(connection, based_on)
            connection.execute(schema.results.insert().values(**_ids(caller), task=task, **row))

        self.database.write(caller.user_id, add, IN_A_REQUEST_SECONDS)

    def add_correction(self, caller: Caller, task: str, request: Mapping[str, Any], labels: Mapping[str, Any]) -> int:
        """Return its id."""
        insert = schema.corrections.insert().values(**_ids(caller), task=task, request=request, labels=labels)
        return int(
            self.database.write(caller.user_id, lambda at: at.scalars(insert.returning(schema.corrections.c.id)).one())
        )

    def all_of(self, table: str, task: str) -> Iterator[dict[str, Any]]:
        """Every user's `results` or `corrections` for a task, oldest first."""
        rows, last = getattr(schema, table), 0
        query = rows.select().filter_by(task=task).order_by(rows.c.id).limit(ROWS_PER_PAGE)
        while page := self._rows(query.where(rows.c.id > last), seconds=LONG_JOB_SECONDS):
            yield from page
            last = page[-1]["id"]

    def open_question(self, session: Session) -> Clarification | None:
        found = self._rows(schema.clarifications.select().where(_of(schema.clarifications, session)))
        return Clarification.model_validate(found[0]["question"]) if found else None

    def conclude(
        self, session: Session, outcome: Clarification | str, *, based_on: int | None = None, answers: str | None = None
    ) -> None:
        """Close any open question, and keep a new one or else the user's settled turn.

        Raises:
            ConflictError: If the turn `based_on` was deleted, or the question that this `answers` is no longer open.
        """

        def conclude(connection: sa.Connection) -> None:
            _require_turn(connection, based_on)
            close = schema.clarifications.delete().where(_of(schema.clarifications, session))
            closed = connection.scalars(close.returning(schema.clarifications.c.question)).all()
            if answers and answers not in (question["clarification_id"] for question in closed):
                raise ConflictError("that question is no longer open")
            if isinstance(outcome, str):
                connection.execute(schema.turns.insert().values(**_ids(session), role="user", content=outcome))
            else:
                question = outcome.model_dump(mode="json")
                connection.execute(schema.clarifications.insert().values(**_ids(session), question=question))

        self.database.write(session.user_id, conclude, IN_A_REQUEST_SECONDS)

    def probe(self) -> None:
        """Raise `StoreError` unless a write would work now."""
        self.database.write(
            None, lambda at: at.execute(schema.version.delete().where(sa.false())), IN_A_REQUEST_SECONDS
        )

    def close(self) -> None:
        self.database.close()

    def _newest(self, table: sa.Table, page: Page) -> list[dict[str, Any]]:
        query = table.select().where(_of(table, page)).order_by(table.c.id.desc()).limit(page.limit)
        return self._rows(query if page.before is None else query.where(table.c.id < page.before))[::-1]

    def _rows(self, query: sa.Executable, seconds: float = IN_A_REQUEST_SECONDS) -> list[dict[str, Any]]:
        return self.database.read(lambda at: [dict(row) for row in at.execute(query).mappings()], seconds)


def _ids(who: Who) -> dict[str, str | None]:
    return {"user_id": who.user_id, "session_id": who.session_id}


def _of(table: sa.Table, who: Session | Owner) -> sa.ColumnElement[bool]:
    of_user = table.c.user_id == who.user_id
    return of_user if who.session_id is None else of_user & (table.c.session_id == who.session_id)


def _delete(connection: sa.Connection, owner: Owner) -> Deleted:
    tables = {name: getattr(schema, name) for name in Deleted.model_fields}
    chosen = {name: _of(table, owner) for name, table in tables.items()}
    if owner.result_id:
        chosen = dict.fromkeys(tables, sa.false()) | _rows_of_a_result(connection, owner)
    return Deleted(
        **{name: connection.execute(one.delete().where(chosen[name])).rowcount for name, one in tables.items()}
    )


def _rows_of_a_result(connection: sa.Connection, owner: Owner) -> dict[str, sa.ColumnElement[bool]]:
    """A correction does not name its result, but has the same ids, task and request."""
    results, corrections = schema.results, schema.corrections
    kept = connection.execute(results.select().where(_of(results, owner)).filter_by(result_id=owner.result_id)).first()
    if kept is None:
        return {}
    alike = corrections.select().filter_by(user_id=kept.user_id, session_id=kept.session_id, task=kept.task)
    numbers = [row.id for row in connection.execute(alike) if row.request == kept.request]
    return {"results": results.c.id == kept.id, "corrections": corrections.c.id.in_(numbers)}


def _require_turn(connection: sa.Connection, turn_id: int | None) -> None:
    """A request that was under way when its user was deleted must not bring their words back."""
    if turn_id is not None and connection.scalar(sa.select(schema.turns.c.id).filter_by(id=turn_id)) is None:
        raise ConflictError("the session was deleted meanwhile")


def _append(connection: sa.Connection, new: NewTurns) -> list[StoredTurn]:
    turns, said = schema.turns, [(turn.role, turn.content) for turn in new.in_order]
    earlier = turns.select().where(_of(turns, new)).filter_by(idempotency_key=new.idempotency_key)
    rows = connection.execute(earlier).mappings().all() if new.idempotency_key else []
    if not rows:
        shared = _ids(new) | {"idempotency_key": new.idempotency_key}
        insert = turns.insert().returning(turns, sort_by_parameter_order=True)
        rows = (
            connection.execute(insert, [shared | {"role": by, "content": text} for by, text in said]).mappings().all()
        )
    stored = sorted((StoredTurn.model_validate(dict(row)) for row in rows), key=lambda turn: turn.id)
    if [(turn.role, turn.content) for turn in stored] != said:
        raise ConflictError("idempotency_key: this session has other turns under that key")
    return stored
