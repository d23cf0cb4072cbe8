"""What each class's grade sheet counts, so that it never shrinks without the instructor's consent.

A question joins every class's sheet when its lesson offers it, and leaves a sheet only when the
instructor accepts its removal.
"""

from collections import defaultdict
from collections.abc import Set

from sqlalchemy import select

from app.db.database import Database, Session
from app.db.schema import classes, sheet_items
from app.db.statements import insert_row, matching
from app.loader.changes import SheetItem

_CLASSES = select(classes.c.id)
_ALL = select(sheet_items)
_OF_CLASS = select(*sheet_items.c["lesson", "item"]).where(matching(sheet_items, "class_id"))
_INSERT = insert_row(sheet_items)
_DELETE = sheet_items.delete().where(matching(sheet_items, "class_id", "lesson", "item"))
_DELETE_CLASS = sheet_items.delete().where(matching(sheet_items, "class_id"))


class Sheets:
    def __init__(self, database: Database) -> None:
        self._database = database

    def items(self, class_id: str) -> set[SheetItem]:
        return set(self._database.rows(_OF_CLASS, class_id=class_id))

    def all(self) -> dict[str, set[SheetItem]]:
        """The items of every class, by its id."""
        return _by_class(self._database)

    def include(self, items: Set[SheetItem]) -> None:
        """Put these on the sheet of every class. Nothing is written if they are there already."""
        lacking = {class_id for class_id, found in self.all().items() if not items <= found}
        if not lacking:
            return
        with self._database.writing(*lacking) as session:
            # Another server may have added them since, or erased a class.
            sheets = _by_class(session)
            for class_id in lacking & sheets.keys():
                for lesson, item in items - sheets[class_id]:
                    session.run(_INSERT, class_id=class_id, lesson=lesson, item=item)

    def remove(self, class_id: str, items: Set[SheetItem]) -> None:
        """Take these off one class's sheet. The attempts at them are kept."""
        with self._database.writing(class_id) as session:
            for lesson, item in items:
                session.run(_DELETE, class_id=class_id, lesson=lesson, item=item)


def erase_sheet(session: Session, class_id: str) -> None:
    session.run(_DELETE_CLASS, class_id=class_id)


def _by_class(source: Database | Session) -> dict[str, set[SheetItem]]:
    found = defaultdict(set)
    for class_id, lesson, item in source.rows(_ALL):
        found[class_id].add((lesson, item))
    return {class_id: found[class_id] for (class_id,) in source.rows(_CLASSES)}
