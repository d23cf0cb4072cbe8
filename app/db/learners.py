"""Reads, merges or erases all of one learner's work."""

import json
from collections import defaultdict

from sqlalchemy import bindparam, exists, or_, select

from app.blocks.base import EarlierDraft
from app.db.access import is_linked
from app.db.accounts import erase_accounts
from app.db.attempts import read_attempt
from app.db.database import Database
from app.db.drafts import read_draft
from app.db.merging import copy_work
from app.db.models import ItemHistory, LessonHistory, PastAttempt
from app.db.schema import attempts, earlier_drafts, people, places, work

_HAS_WORK = select(
    or_(
        *(
            exists().where(table.c.learner == bindparam("learner"))
            for table in (places, work, earlier_drafts, attempts)
        )
    )
)


class Learners:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has_work(self, learner: str) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(_HAS_WORK, {"learner": learner}))

    def history(self, learner: str) -> dict[str, LessonHistory]:
        """The learner's work by lesson id, including lessons and questions that are now deleted."""
        rows = self._database.rows
        items: dict[str, dict[str, ItemHistory]] = defaultdict(dict)
        for row in rows(select(work).filter_by(learner=learner)):
            items[row.lesson][row.item] = ItemHistory(read_draft(row.draft), json.loads(row.state))
        newest_first = select(earlier_drafts).order_by(earlier_drafts.c.kept.desc())
        for row in rows(newest_first.filter_by(learner=learner)):
            earlier = EarlierDraft(read_draft(row.draft), row.kept)
            items[row.lesson].setdefault(row.item, ItemHistory()).earlier.append(earlier)
        for row in rows(select(attempts).filter_by(learner=learner).order_by(attempts.c.id)):
            past = PastAttempt(read_attempt(row), row.made, bool(row.correct_then))
            items[row.lesson].setdefault(row.item, ItemHistory()).attempts.append(past)
        found = {lesson: LessonHistory(None, frozenset(), items[lesson]) for lesson in items}
        for row in rows(select(places).filter_by(learner=learner)):
            seen = frozenset(row.seen.split())
            found[row.lesson] = LessonHistory(row.section, seen, items[row.lesson])
        return found

    def merge(self, source: str, target: str) -> None:
        """Give a visitor's work to `target`. If `source` is on a roster, nothing happens.

        The visitor keeps a copy if a private link or another device still leads to it.
        """
        with self._database.transaction(source, target) as connection:
            if source == target or connection.scalar(select(people.c.id).filter_by(id=source)):
                return
            copy_work(connection, source, target)
            if not is_linked(connection, source):
                erase_accounts(connection, source)

    def erase(self, visitor: str) -> None:
        """Erase a visitor's account. For someone on a roster, use `Classes.remove`."""
        with self._database.transaction(visitor) as connection:
            erase_accounts(connection, visitor)
