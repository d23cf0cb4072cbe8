"""INSERT ... ON CONFLICT, which SQLAlchemy offers separately for each database."""

from collections.abc import Mapping
from functools import cache

from sqlalchemy import Connection, Insert, Table
from sqlalchemy.dialects import postgresql, sqlite


def upsert(
    connection: Connection,
    table: Table,
    row: Mapping[str, object],
    only: tuple[str, ...] | None = None,
) -> None:
    """Insert the row. If its primary key is taken, update every other column, or `only` these."""
    connection.execute(_statement(connection.dialect.name, table, only), row)


@cache
def _statement(dialect: str, table: Table, only: tuple[str, ...] | None) -> Insert:
    insert = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    names = [c.name for c in table.c if not c.primary_key] if only is None else only
    if not names:
        return insert.on_conflict_do_nothing()
    return insert.on_conflict_do_update(
        index_elements=table.primary_key, set_={name: insert.excluded[name] for name in names}
    )
