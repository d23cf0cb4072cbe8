"""What each class's grade sheet counts, so that it never shrinks without the instructor's consent.

A question joins every class's sheet when its lesson offers it, and leaves a sheet only when the
instructor accepts its removal.
"""

from collections import defaultdict
from collections.abc import Set

from sqlalchemy import Connection, select

from app.db.database import Database
from app.db.schema import classes, sheet_items
from app.loader.changes import SheetItem


class Sheets:
    def __init__(self, database: Database) -> None:
        self._database = database

    def items(self, class_id: str) -> set[SheetItem]:
        rows = self._database.rows(select(sheet_items).filter_by(class_id=class_id))
        return {(row.lesson, row.item) for row in rows}

    def all(self) -> dict[str, set[SheetItem]]:
        """The items of every class, by its id."""
        with self._database.reading() as connection:
            return _read_all(connection)

    def include(self, items: Set[SheetItem]) -> None:
        """Put these on the sheet of every class. Nothing is written if they are there already."""
        lacking = {class_id for class_id, found in self.all().items() if not items <= found}
        if not lacking:
            return
        with self._database.transaction(*lacking) as connection:
            # Another server may have added them since, or erased a class.
            sheets = _read_all(connection)
            rows = [
                {"class_id": class_id, "lesson": lesson, "item": item}
                for class_id in lacking & sheets.keys()
                for lesson, item in items - sheets[class_id]
            ]
            if rows:
                connection.execute(sheet_items.insert(), rows)

    def remove(self, class_id: str, items: Set[SheetItem]) -> None:
        """Take these off one class's sheet. The attempts at them are kept."""
        delete = sheet_items.delete().filter_by(class_id=class_id)
        with self._database.transaction(class_id) as connection:
            for lesson, item in items:
                connection.execute(delete.filter_by(lesson=lesson, item=item))


def _read_all(connection: Connection) -> dict[str, set[SheetItem]]:
    found = defaultdict(set)
    for row in connection.execute(select(sheet_items)):
        found[row.class_id].add((row.lesson, row.item))
    return {class_id: found[class_id] for class_id in connection.scalars(select(classes.c.id))}
