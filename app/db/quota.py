"""Limits what visitors can store. A visitor is a learner who is on no roster.

One person can pose as any number of visitors, so there is a limit for all of them together as well
as one for each. Every transaction passes through `Quota.enforce`, and every table whose rows an
account owns is counted, so a new kind of write is limited without further code.
"""

import shutil
import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import (
    Column,
    Connection,
    LargeBinary,
    Select,
    bindparam,
    cast,
    func,
    literal,
    literal_column,
    select,
    union_all,
)

from app.db.accounts import erase_accounts
from app.db.database import Database
from app.db.models import DAY, RecordsError
from app.db.schema import SafeText, accounts, metadata, server, visitors
from app.db.upsert import upsert
from app.settings import Settings, reserved_bytes

MEGABYTES_EACH = 5
ROW_BYTES = 200
"""About what a row takes besides its text: numbers, headers and entries in indexes."""
ID_LENGTH = 32
"""A visitor's id is the digest of their cookie. The ids of people and classes are shorter."""
MOST_ERASED_AT_ONCE = 200

OWN_SPACE_FULL = (
    f"You have stored the {MEGABYTES_EACH} MB that a visitor may, so this was not saved. "
    "To go on, download your work and then erase it, under “Your data”."
)
ALL_SPACE_FULL = (
    "This server has no room left for visitors' work, so this was not saved. "
    "Keep a copy of it. If you are in a class, open your personal link, which is not affected."
)

_OWNER_COLUMNS = [accounts.c.id] + [
    key.parent
    for table in metadata.sorted_tables
    for key in table.foreign_keys
    if key.references(accounts) and key.ondelete == "CASCADE"
]
_TOTAL = select(server.c.visitor_bytes)
_ADD_TO_TOTAL = server.update().values(visitor_bytes=server.c.visitor_bytes + bindparam("growth"))


class Quota:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._limit = settings.visitor_megabytes * 1_000_000
        self._idle_seconds = settings.visitor_days * DAY
        self._sizes = [_row_sizes(owner, database.file is not None) for owner in _OWNER_COLUMNS]
        own = union_all(
            *(rows.where(rows.selected_columns.id == bindparam("id")) for rows in self._sizes)
        ).subquery()
        counted = select(visitors.c.bytes).where(visitors.c.id == bindparam("id"))
        self._measure = select(func.sum(own.c.bytes).label("size"), counted.label("counted"))

    def count_earlier_work(self, seconds: float) -> None:
        """Count the visitors in records that were written before there was a quota."""
        with self._database.reading() as connection:
            if connection.scalar(_TOTAL) is not None:
                return
        rows = union_all(*self._sizes).subquery()
        counts = (
            select(rows.c.id, func.sum(rows.c.bytes), literal(time.time()))
            .where(func.length(rows.c.id) == ID_LENGTH)
            .group_by(rows.c.id)
        )
        total = select(func.coalesce(func.sum(visitors.c.bytes), 0)).scalar_subquery()
        with self._database.transaction("schema", seconds=seconds) as connection:
            if connection.scalar(_TOTAL) is None:  # Another server may have got here first.
                connection.execute(visitors.insert().from_select(list(visitors.c), counts))
                connection.execute(server.update().values(visitor_bytes=total))

    def enforce(self, connection: Connection, ids: Collection[str]) -> None:
        """Raise `RecordsError` if this transaction takes more space for visitors than there is.

        A transaction that adds nothing always passes, so work can still be moved or erased.
        """
        counts = [self._recount(connection, id) for id in set(ids) if len(id) == ID_LENGTH]
        if sum(growth for _, growth in counts) <= 0:
            return
        if any(growth > 0 and size > MEGABYTES_EACH * 1_000_000 for size, growth in counts):
            raise RecordsError(OWN_SPACE_FULL)
        if self._is_disk_low() or not self._make_room(connection):
            raise RecordsError(ALL_SPACE_FULL)

    def _recount(self, connection: Connection, visitor: str) -> tuple[int, int]:
        """Store the visitor's size. Returns it, with how much it has grown."""
        measured = connection.execute(self._measure, {"id": visitor}).one()
        size, counted = int(measured.size or 0), measured.counted or 0
        if size:
            upsert(connection, visitors, {"id": visitor, "bytes": size, "updated": time.time()})
        elif counted:
            connection.execute(visitors.delete().filter_by(id=visitor))
        if growth := size - counted:
            connection.execute(_ADD_TO_TOTAL, {"growth": growth})
        return size, growth

    def _make_room(self, connection: Connection) -> bool:
        """Erase as few long-idle visitors as will bring the total within the limit."""
        excess: int = connection.execute(_TOTAL).scalar_one() - self._limit
        if excess <= 0:
            return True
        longest_idle = (
            select(visitors.c.id)
            .where(visitors.c.updated < time.time() - self._idle_seconds)
            .order_by(visitors.c.updated)
            .limit(MOST_ERASED_AT_ONCE)
            .with_for_update(skip_locked=True)  # A locked row's visitor is saving right now.
        )
        for visitor in connection.scalars(longest_idle).all():
            erase_accounts(connection, visitor)
            _, growth = self._recount(connection, visitor)
            excess += growth
            if excess <= 0:
                return True
        return False

    def _is_disk_low(self) -> bool:
        if self._database.file is None:
            return False
        disk = shutil.disk_usage(self._database.file.parent)
        return disk.free < reserved_bytes(disk.total)


def _row_sizes(owner: Column[str], on_sqlite: bool) -> Select[Any, Any]:
    """The owner and the size of each row in the column's table."""
    size: Any = literal_column(str(ROW_BYTES))
    for column in owner.table.c:
        if isinstance(column.type, SafeText):
            # SQLite has had `octet_length` only since 3.43.
            length = (
                func.length(cast(column, LargeBinary)) if on_sqlite else func.octet_length(column)
            )
            size += func.coalesce(length, literal_column("0"))
    return select(owner.label("id"), size.label("bytes"))
