"""Builders for statements whose parameters are named after their columns."""

from typing import Any

from sqlalchemy import ColumnElement, Insert, Table, Update, and_, bindparam, select

from app.db.schema import people


def matching(table: Table, *names: str) -> ColumnElement[bool]:
    return and_(*(table.c[name] == bindparam(name) for name in names))


def in_class(table: Table, with_dropped: bool = False) -> ColumnElement[bool]:
    """Rows of the learners on the roster of `class_id`, without those who have dropped it."""
    members = select(people.c.id).where(matching(people, "class_id"))
    return table.c.learner.in_(members if with_dropped else members.where(people.c.dropped == 0))


def insert_row(table: Table) -> Insert:
    columns = [column for column in table.c if column is not table.autoincrement_column]
    return table.insert().inline().values({column: bindparam(column.name) for column in columns})


def update_row(table: Table, *names: str) -> Update:
    """Set these columns, or all of them, in the row with the given primary key."""
    keys = [column.name for column in table.primary_key]
    names = names or tuple(column.name for column in table.c if column.name not in keys)
    values: dict[str, Any] = {name: bindparam(name) for name in names}
    return table.update().where(matching(table, *keys)).values(values)
