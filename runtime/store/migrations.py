"""Bring a database to this release's schema. Its version is the number of steps done. A released step never changes."""

import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations

from rewright.runtime.errors import SetupError
from rewright.runtime.store import schema


def _first_tables(operations: Operations) -> None:
    def create(name: str, *own: sa.schema.SchemaItem, needs_a_user: bool) -> None:
        operations.create_table(
            name,
            sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
            sa.Column("user_id", sa.String(200), nullable=not needs_a_user),
            sa.Column("session_id", sa.String(200), nullable=not needs_a_user),
            sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
            *own,
            sqlite_autoincrement=True,
        )
        operations.create_index(f"{name}_by_session", name, ["user_id", "session_id", "id"])

    create(
        "rewright_turns",
        sa.Column("role", sa.String(20), nullable=False),
        sa.Column("content", sa.Text, nullable=False),
        sa.Column("idempotency_key", sa.String(200)),
        needs_a_user=True,
    )
    operations.create_index("rewright_turns_by_key", "rewright_turns", ["user_id", "session_id", "idempotency_key"])
    create(
        "rewright_results",
        sa.Column("result_id", sa.String(32), nullable=False),
        sa.Column("task", sa.String(40), nullable=False),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("result", sa.JSON, nullable=False),
        needs_a_user=False,
    )
    operations.create_index("rewright_results_by_id", "rewright_results", ["result_id"], unique=True)
    create(
        "rewright_corrections",
        sa.Column("task", sa.String(40), nullable=False),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("labels", sa.JSON, nullable=False),
        needs_a_user=False,
    )
    create("rewright_clarifications", sa.Column("question", sa.JSON, nullable=False), needs_a_user=True)


STEPS = [_first_tables]


def is_current(connection: sa.Connection) -> bool:
    return _version(connection) == len(STEPS)


def migrate(connection: sa.Connection) -> None:
    """Call it in one transaction that holds the write lock. A step that fails then changes nothing."""
    done = _version(connection)
    schema.version.create(connection, checkfirst=True)
    for step in STEPS[done:]:
        step(Operations(MigrationContext.configure(connection)))
    connection.execute(schema.version.delete())
    connection.execute(schema.version.insert().values(version=len(STEPS)))


def _version(connection: sa.Connection) -> int:
    if not sa.inspect(connection).has_table(schema.version.name):
        return 0
    found: int = connection.scalar(sa.select(schema.version.c.version)) or 0
    if found > len(STEPS):
        raise SetupError(f"the store has schema version {found}, and this release reads {len(STEPS)}; upgrade")
    return found
