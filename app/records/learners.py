"""All of one learner's work at once: read it, move it to another learner, or erase it."""

import json
from collections import defaultdict

from sqlalchemy import bindparam, select, union_all

from app.blocks.base import Fields
from app.records.access import revoke
from app.records.database import Database, Row, Session
from app.records.progress import ATTEMPT_COLUMNS, stored_attempt
from app.records.schema import attempts, people, places, regrades, work
from app.records.statements import matching, update_row
from app.records.values import ItemHistory, LessonHistory, PastAttempt

_OWNED = (places, work, attempts, regrades)
_PLACES = select(*places.c[1:]).where(matching(places, "learner"))
_WORK = select(*work.c[1:]).where(matching(work, "learner"))
_ATTEMPTS = (
    select(*attempts.c["lesson", "item", "made", "correct_then"], *ATTEMPT_COLUMNS)
    .where(matching(attempts, "learner"))
    .order_by(attempts.c.id)
)
_ANY = union_all(
    *(select(table.c.learner).where(matching(table, "learner")) for table in _OWNED)
).limit(1)
_PERSON = select(people.c.id).where(matching(people, "id"))
_MOVE = [
    table.update().where(table.c.learner == bindparam("source")).values(learner=bindparam("target"))
    for table in _OWNED
]
_DELETE = [table.delete().where(matching(table, "learner")) for table in _OWNED]
_DELETE_PLACE = places.delete().where(matching(places, "learner", "lesson"))
_DELETE_WORK = work.delete().where(matching(work, "learner", "lesson", "item"))
_UPDATE_PLACE, _UPDATE_WORK = update_row(places), update_row(work)


class Learners:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has_work(self, learner: str) -> bool:
        return bool(self._database.rows(_ANY, learner=learner))

    def history(self, learner: str) -> dict[str, LessonHistory]:
        """By lesson id, with lessons and questions that have since been deleted."""
        items: dict[str, dict[str, ItemHistory]] = defaultdict(dict)
        for lesson, item, draft, _, state, _ in self._database.rows(_WORK, learner=learner):
            items[lesson][item] = ItemHistory(Fields(json.loads(draft)), json.loads(state))
        for lesson, item, made, then, *stored in self._database.rows(_ATTEMPTS, learner=learner):
            past = PastAttempt(stored_attempt(*stored), made, bool(then))
            items[lesson].setdefault(item, ItemHistory()).attempts.append(past)
        found = {lesson: LessonHistory(None, frozenset(), its) for lesson, its in items.items()}
        for lesson, section, seen, _ in self._database.rows(_PLACES, learner=learner):
            found[lesson] = LessonHistory(section, frozenset(seen.split()), items[lesson])
        return found

    def merge(self, source: str, target: str) -> None:
        """Give an anonymous learner's work to `target`. A rostered person's never moves."""
        with self._database.writing(source, target) as session:
            if source == target or session.rows(_PERSON, id=source):
                return
            _join_places(session, source, target)
            _join_work(session, source, target)
            for statement in _MOVE:
                session.run(statement, source=source, target=target)
            revoke(session, source)

    def erase(self, learner: str) -> None:
        with self._database.writing(learner) as session:
            erase(session, learner)


def erase(session: Session, learner: str) -> None:
    for statement in _DELETE:
        session.run(statement, learner=learner)
    revoke(session, learner)


def _join_places(session: Session, source: str, target: str) -> None:
    """Where both have a place in a lesson, leave one: the later, with all that either has seen."""
    theirs = {row[0]: row for row in session.rows(_PLACES, learner=target)}
    for row in session.rows(_PLACES, learner=source):
        if other := theirs.get(row[0]):
            lesson, section, _, updated = max(row, other, key=_updated)
            seen = " ".join(sorted({*row[2].split(), *other[2].split()}))
            session.run(_DELETE_PLACE, learner=source, lesson=lesson)
            session.run(
                _UPDATE_PLACE,
                learner=target,
                lesson=lesson,
                section=section,
                seen=seen,
                updated=updated,
            )


def _join_work(session: Session, source: str, target: str) -> None:
    """Where both have worked on a block, keep the later draft.

    Both states are kept, the target's first, so that signing in hides no opened solution.
    """
    theirs = {row[:2]: row for row in session.rows(_WORK, learner=target)}
    for row in session.rows(_WORK, learner=source):
        if other := theirs.get(row[:2]):
            drafted = [each for each in (row, other) if each[2] != "{}"]
            lesson, item, draft, stamp, _, updated = max(drafted, key=_updated, default=other)
            state = json.dumps(json.loads(row[4]) | json.loads(other[4]))
            session.run(_DELETE_WORK, learner=source, lesson=lesson, item=item)
            session.run(
                _UPDATE_WORK,
                learner=target,
                lesson=lesson,
                item=item,
                draft=draft,
                stamp=stamp,
                state=state,
                updated=updated,
            )


def _updated(row: Row) -> float:
    return float(row[-1])
