"""Bounds what visitors store. A visitor is a learner who is on no roster.

Anyone can be any number of visitors, so besides a limit for each there is one for all together.
Every transaction passes through `Quota.enforce`, and every table with a `learner` or `holder`
column is counted, so no kind of write can be forgotten.
"""

import shutil
import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import (
    Column,
    Double,
    LargeBinary,
    Select,
    Table,
    Text,
    bindparam,
    cast,
    func,
    literal_column,
    select,
    union_all,
)

from app.db.database import Database, Session
from app.db.learners import erase
from app.db.models import DAY, RecordsError
from app.db.schema import metadata, server, visitors
from app.db.statements import insert_row, matching, update_row
from app.settings import Settings, reserved_bytes

MEGABYTES_EACH = 5
ROW_BYTES = 200
"""About what a row takes besides its text: numbers, headers and entries in indexes."""
ID_LENGTH = 32
"""A visitor's id is the digest of their cookie. Those of people and classes are shorter."""
MOST_ERASED_AT_ONCE = 200

OWN_SPACE_FULL = (
    f"You have stored the {MEGABYTES_EACH} MB that a visitor may, so this was not saved. "
    "To go on, download your work and then erase it, under “Your data”."
)
ALL_SPACE_FULL = (
    "This server has no room left for visitors' work, so this was not saved. "
    "Keep a copy of it. If you are in a class, open your personal link, which is not affected."
)

_TOTAL = select(server.c.visitor_bytes)
_ADD_TO_TOTAL = server.update().values(visitor_bytes=server.c.visitor_bytes + bindparam("growth"))
_SET_TOTAL = server.update().values(
    visitor_bytes=select(func.coalesce(func.sum(visitors.c.bytes), 0)).scalar_subquery()
)
_COUNTED = select(visitors.c.bytes).where(matching(visitors, "id"))
_INSERT, _UPDATE = insert_row(visitors), update_row(visitors)
_DELETE = visitors.delete().where(matching(visitors, "id"))
_LONGEST_IDLE = (
    select(visitors.c.id)
    .where(visitors.c.updated < bindparam("before"))
    .order_by(visitors.c.updated)
    .limit(MOST_ERASED_AT_ONCE)
)


class Quota:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._limit = settings.visitor_megabytes * 1_000_000
        self._idle_seconds = settings.visitor_days * DAY
        self._sizes = [
            _row_sizes(table, table.c[owner], on_sqlite=database.file is not None)
            for table in metadata.sorted_tables
            for owner in ("learner", "holder")
            if owner in table.c
        ]
        own = union_all(
            *(rows.where(rows.selected_columns.id == bindparam("id")) for rows in self._sizes)
        ).subquery()
        self._measure = select(func.sum(own.c.bytes))

    def count_earlier_work(self, seconds: float) -> None:
        """Count the visitors in records that were written before there was a quota."""
        if self._database.rows(_TOTAL) != [(None,)]:
            return
        rows = union_all(*self._sizes).subquery()
        counts = (
            select(rows.c.id, func.sum(rows.c.bytes), bindparam("now", type_=Double))
            .where(func.length(rows.c.id) == ID_LENGTH)
            .group_by(rows.c.id)
        )
        with self._database.writing("schema", seconds=seconds) as session:
            if session.rows(_TOTAL) == [(None,)]:  # Another server may have got here first.
                insert = visitors.insert().from_select(list(visitors.c), counts)
                session.run(insert, now=time.time())
                session.run(_SET_TOTAL)

    def enforce(self, session: Session, subjects: Collection[str]) -> None:
        """Raise `RecordsError` if this transaction takes more space for visitors than there is.

        One that takes no more than before always passes, so work can still be moved or erased.
        """
        counts = [self._recount(session, id) for id in set(subjects) if len(id) == ID_LENGTH]
        if sum(growth for _, growth in counts) <= 0:
            return
        if any(growth > 0 and size > MEGABYTES_EACH * 1_000_000 for size, growth in counts):
            raise RecordsError(OWN_SPACE_FULL)
        if self._is_disk_low() or not self._make_room(session):
            raise RecordsError(ALL_SPACE_FULL)

    def _recount(self, session: Session, visitor: str) -> tuple[int, int]:
        """The visitor's size now, and by how much it has grown."""
        size = int(session.rows(self._measure, id=visitor)[0][0] or 0)
        counted = session.rows(_COUNTED, id=visitor)
        if size:
            statement = _UPDATE if counted else _INSERT
            session.run(statement, id=visitor, bytes=size, updated=time.time())
        elif counted:
            session.run(_DELETE, id=visitor)
        if growth := size - (counted[0][0] if counted else 0):
            session.run(_ADD_TO_TOTAL, growth=growth)
        return size, growth

    def _make_room(self, session: Session) -> bool:
        """Erase as few long-idle visitors as will bring the total within the limit."""
        excess: int = session.rows(_TOTAL)[0][0] - self._limit
        if excess > 0:
            for (visitor,) in session.rows(_LONGEST_IDLE, before=time.time() - self._idle_seconds):
                erase(session, visitor)
                excess += self._recount(session, visitor)[1]
                if excess <= 0:
                    break
        return excess <= 0

    def _is_disk_low(self) -> bool:
        if self._database.file is None:
            return False
        disk = shutil.disk_usage(self._database.file.parent)
        return disk.free < reserved_bytes(disk.total)


def _row_sizes(table: Table, owner: Column[str], on_sqlite: bool) -> Select[Any, Any]:
    """The owner and the size of each row."""
    size: Any = literal_column(str(ROW_BYTES))
    for column in table.c:
        if isinstance(column.type, Text):
            # SQLite has had `octet_length` only since 3.43.
            length = (
                func.length(cast(column, LargeBinary)) if on_sqlite else func.octet_length(column)
            )
            size += func.coalesce(length, literal_column("0"))
    return select(owner.label("id"), size.label("bytes"))
