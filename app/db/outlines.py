"""Stores each lesson's sections, so that learners' progress can follow a renamed section."""

import json

from sqlalchemy import Connection, func, select

from app.db.database import Database
from app.db.schema import outlines, places
from app.db.upsert import upsert
from app.loader.changes import renamed_sections
from app.loader.lesson import Lesson


class Outlines:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, lesson: Lesson) -> dict[str, str]:
        """Store the sections and carry progress over to renamed ones. Returns new ids by old id."""
        titles = {section.id: section.title for section in lesson.sections}
        sections = json.dumps(titles)
        stored = select(outlines.c.sections).filter_by(lesson=lesson.id)
        with self._database.reading() as connection:
            if connection.scalar(stored) == sections:
                return {}
        with self._database.transaction(lesson.id) as connection:
            renamed = renamed_sections(json.loads(connection.scalar(stored) or "{}"), titles)
            for old, new in renamed.items():
                _rename_section(connection, lesson.id, old, new)
            upsert(connection, outlines, {"lesson": lesson.id, "sections": sections})
        return renamed


def _rename_section(connection: Connection, lesson_id: str, old: str, new: str) -> None:
    update = places.update().filter_by(lesson=lesson_id)
    padded = " " + places.c.seen + " "
    has_seen = func.replace(padded, f" {old} ", "") != padded  # SQLite's LIKE would ignore case.
    # The old id stays in the list, for any server that has not yet read the new file.
    connection.execute(update.where(has_seen).values(seen=places.c.seen + f" {new}"))
    connection.execute(update.filter_by(section=old).values(section=new))
