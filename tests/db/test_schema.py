"""Foreign keys, and ordinary SQLAlchemy statements and types, on both databases."""

from datetime import date, datetime

import pytest
from sqlalchemy import JSON, Column, Date, DateTime, Integer, MetaData, Table, select

from app.blocks.base import Attempt
from app.db import schema
from app.db.database import PARENT_ERASED
from app.db.models import RecordsError
from tests.db.formats.make import fill


def test_in_and_json_and_date_columns_work(records):
    table = Table(
        "deadlines",
        MetaData(),
        Column("id", Integer, primary_key=True),
        Column("day", Date),
        Column("moment", DateTime),
        Column("options", JSON),
    )
    rows = [(n, date(2030, 1, n), datetime(2030, 1, n, 23, 59), {"late": [n]}) for n in (1, 2, 3)]
    with records._database.transaction() as connection:
        table.create(connection)
        connection.execute(table.insert().values(rows))
    query = select(table).where(table.c.id.in_([1, 2]), table.c.day > date(2030, 1, 1))
    [found] = records._database.rows(query)
    assert (found.id, found.day, found.moment, found.options) == rows[1]


def test_every_foreign_key_is_enforced(records):
    fill(records)
    records.sheets.include({("demo", "q")})
    keys = [key for table in schema.metadata.sorted_tables for key in table.foreign_keys]
    assert len(keys) == 11
    for key in keys:
        column = key.parent
        orphan = {column.name: 999 if column.name == "attempt" else "missing"}
        if "digest" in column.table.c:
            orphan["digest"] = "new"
        with (  # noqa: PT012
            pytest.raises(RecordsError, match=PARENT_ERASED),
            records._database.transaction() as connection,
        ):
            row = connection.execute(select(column.table)).first()._asdict()
            if column.table is schema.attempts:
                row["id"] = 999
            if column is schema.people.c.class_id:
                connection.execute(schema.people.delete())
            connection.execute(column.table.insert(), row | orphan)


def test_a_commit_that_fails_leaves_no_row_and_no_lock(records):
    orphan = schema.visitors.insert().values(id="missing", bytes=1, updated=0)
    with pytest.raises(RecordsError), records._database.transaction("ada") as connection:
        connection.execute(orphan)
    assert records.save("ada", "demo", "q", attempt=Attempt("1", True)).saved.passed
    assert records._database.rows(select(schema.visitors)) == []


def test_erasing_a_class_takes_its_sheet_and_its_previewed_verdicts(records):
    fill(records)
    records.sheets.include({("demo", "q")})
    tables = schema.sheet_items, schema.previewed_verdicts
    assert all(records._database.rows(select(table)) for table in tables)
    records.classes.delete(records.classes.all()[0].id)
    assert not any(records._database.rows(select(table)) for table in tables)


def test_no_link_is_made_for_someone_who_has_just_been_erased(records):
    fill(records)
    [zoe] = records.classes.people(records.classes.all()[0].id)
    records.classes.remove(zoe)
    with pytest.raises(RecordsError, match=PARENT_ERASED):
        records.access.class_links([zoe.id])
