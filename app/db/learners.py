"""All of one learner's work at once: read it, give it to another learner, or erase it."""

import json
from collections import defaultdict

from sqlalchemy import select, union_all

from app.blocks.base import EarlierDraft, Fields
from app.db.access import is_linked, revoke
from app.db.database import Database, Session
from app.db.merging import copy_work
from app.db.models import ItemHistory, LessonHistory, PastAttempt
from app.db.progress import ATTEMPT_COLUMNS, stored_attempt
from app.db.schema import attempts, earlier_drafts, people, places, regrades, work
from app.db.statements import matching

_OWNED = (places, work, earlier_drafts, attempts, regrades)
_PLACES = select(*places.c["lesson", "section", "seen"]).where(matching(places, "learner"))
_WORK = select(*work.c["lesson", "item", "draft", "state"]).where(matching(work, "learner"))
_EARLIER = (
    select(*earlier_drafts.c["lesson", "item", "draft", "kept"])
    .where(matching(earlier_drafts, "learner"))
    .order_by(earlier_drafts.c.kept.desc())
)
_ATTEMPTS = (
    select(*attempts.c["lesson", "item", "made", "correct_then"], *ATTEMPT_COLUMNS)
    .where(matching(attempts, "learner"))
    .order_by(attempts.c.id)
)
_ANY = union_all(
    *(select(table.c.learner).where(matching(table, "learner")) for table in _OWNED)
).limit(1)
_PERSON = select(people.c.id).where(matching(people, "id"))
_DELETE = [table.delete().where(matching(table, "learner")) for table in _OWNED]


class Learners:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has_work(self, learner: str) -> bool:
        return bool(self._database.rows(_ANY, learner=learner))

    def history(self, learner: str) -> dict[str, LessonHistory]:
        """By lesson id, with lessons and questions that have since been deleted."""
        items: dict[str, dict[str, ItemHistory]] = defaultdict(dict)
        for lesson, item, draft, state in self._database.rows(_WORK, learner=learner):
            items[lesson][item] = ItemHistory(Fields(json.loads(draft)), json.loads(state))
        for lesson, item, draft, kept in self._database.rows(_EARLIER, learner=learner):
            earlier = EarlierDraft(Fields(json.loads(draft)), kept)
            items[lesson].setdefault(item, ItemHistory()).earlier.append(earlier)
        for lesson, item, made, then, *stored in self._database.rows(_ATTEMPTS, learner=learner):
            past = PastAttempt(stored_attempt(*stored), made, bool(then))
            items[lesson].setdefault(item, ItemHistory()).attempts.append(past)
        found = {lesson: LessonHistory(None, frozenset(), its) for lesson, its in items.items()}
        for lesson, section, seen in self._database.rows(_PLACES, learner=learner):
            found[lesson] = LessonHistory(section, frozenset(seen.split()), items[lesson])
        return found

    def merge(self, source: str, target: str) -> None:
        """Give an anonymous learner's work to `target`. A rostered person's is never given.

        The source keeps a copy if a private link or another device still leads to it.
        """
        with self._database.writing(source, target) as session:
            if source == target or session.rows(_PERSON, id=source):
                return
            copy_work(session, source, target)
            if not is_linked(session, source):
                erase(session, source)

    def erase(self, learner: str) -> None:
        with self._database.writing(learner) as session:
            erase(session, learner)


def erase(session: Session, learner: str) -> None:
    for statement in _DELETE:
        session.run(statement, learner=learner)
    revoke(session, learner)
