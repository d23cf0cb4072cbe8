"""Each lesson's sections as last offered, so that learners' progress follows a renamed section."""

import json

from sqlalchemy import Text, bindparam, func, select

from app.db.database import Database
from app.db.schema import outlines, places
from app.db.statements import insert_row, matching, update_row
from app.loader.changes import renamed_sections
from app.loader.lesson import Lesson

_OUTLINE = select(outlines.c.sections).where(matching(outlines, "lesson"))
_INSERT, _UPDATE = insert_row(outlines), update_row(outlines)

_OLD, _NEW = bindparam("old", type_=Text), bindparam("new", type_=Text)
_IN_LESSON = places.c.lesson == bindparam("lesson_id")
_PADDED = " " + places.c.seen + " "
# The old id stays in the list, for any server that has not yet read the new file.
_ADD_SEEN = (
    places.update()
    .where(_IN_LESSON, func.replace(_PADDED, " " + _OLD + " ", "") != _PADDED)
    .values(seen=places.c.seen + " " + _NEW)
)
_MOVE_PLACE = places.update().where(_IN_LESSON, places.c.section == _OLD).values(section=_NEW)


class Outlines:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, lesson: Lesson) -> dict[str, str]:
        """Store the sections and carry progress over to renamed ones. Give new ids by old id."""
        titles = {section.id: section.title for section in lesson.sections}
        sections = json.dumps(titles)
        if self._database.rows(_OUTLINE, lesson=lesson.id) == [(sections,)]:
            return {}
        with self._database.writing(lesson.id) as session:
            stored = session.rows(_OUTLINE, lesson=lesson.id)
            renamed = renamed_sections(json.loads(stored[0][0]), titles) if stored else {}
            for old, new in renamed.items():
                for statement in (_ADD_SEEN, _MOVE_PLACE):
                    session.run(statement, lesson_id=lesson.id, old=old, new=new)
            session.run(_UPDATE if stored else _INSERT, lesson=lesson.id, sections=sections)
        return renamed
