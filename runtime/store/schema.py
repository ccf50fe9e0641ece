"""The tables as this release reads them. A change here needs a step in `migrations`."""

import re
from datetime import UTC, datetime

import sqlalchemy as sa

_ESCAPE = "\uffff"


class AnyText(sa.TypeDecorator[str]):
    """PostgreSQL's text cannot hold NUL, so that is written behind a code point which is no character."""

    impl, cache_ok = sa.Text, True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace(_ESCAPE, 2 * _ESCAPE).replace("\0", f"{_ESCAPE}0")

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and re.sub(f"{_ESCAPE}(.)", lambda found: "\0" if found[1] == "0" else _ESCAPE, value)


class UtcTime(sa.TypeDecorator[datetime]):
    """SQLite keeps no time zone."""

    impl, cache_ok = sa.DateTime(timezone=True), True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


metadata = sa.MetaData()


def _table(name: str, *own: sa.schema.SchemaItem, needs_a_user: bool) -> sa.Table:
    return sa.Table(
        f"rewright_{name}",
        metadata,
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("user_id", sa.String(200), nullable=not needs_a_user),
        sa.Column("session_id", sa.String(200), nullable=not needs_a_user),
        sa.Column("created_at", UtcTime, nullable=False, default=lambda: datetime.now(UTC)),
        *own,
        sa.Index(f"rewright_{name}_by_session", "user_id", "session_id", "id"),
    )


version = sa.Table("rewright_schema", metadata, sa.Column("version", sa.Integer, nullable=False))
turns = _table(
    "turns",
    sa.Column("role", sa.String(20), nullable=False),
    sa.Column("content", AnyText, nullable=False),
    sa.Column("idempotency_key", sa.String(200)),
    sa.Index("rewright_turns_by_key", "user_id", "session_id", "idempotency_key"),
    needs_a_user=True,
)
results = _table(
    "results",
    sa.Column("result_id", sa.String(32), nullable=False),
    sa.Column("task", sa.String(40), nullable=False),
    sa.Column("request", sa.JSON, nullable=False),
    sa.Column("result", sa.JSON, nullable=False),
    sa.Index("rewright_results_by_id", "result_id", unique=True),
    needs_a_user=False,
)
corrections = _table(
    "corrections",
    sa.Column("task", sa.String(40), nullable=False),
    sa.Column("request", sa.JSON, nullable=False),
    sa.Column("labels", sa.JSON, nullable=False),
    needs_a_user=False,
)
clarifications = _table("clarifications", sa.Column("question", sa.JSON, nullable=False), needs_a_user=True)
