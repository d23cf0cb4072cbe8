"""The way in to the records, and what a learner's own requests read and write."""

import time
from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import select

from app.blocks.base import Attempt, Json, Saved
from app.db.access import Access
from app.db.classes import Classes
from app.db.database import UNREACHABLE, Session
from app.db.drafts import with_draft, write_work
from app.db.health import check_saving
from app.db.learners import Learners
from app.db.models import UNKNOWN, DraftWrite, Progress, RecordsError, Written
from app.db.opening import open_database
from app.db.outlines import Outlines
from app.db.progress import read_progress, verdict_columns
from app.db.regrades import Regrades
from app.db.reports import Reports
from app.db.schema import attempts, places
from app.db.sheets import Sheets
from app.db.statements import insert_row, matching, update_row
from app.settings import Settings

_SEEN = select(places.c.seen).where(matching(places, "learner", "lesson"))
_INSERT_PLACE, _UPDATE_PLACE = insert_row(places), update_row(places)
_INSERT_ATTEMPT = insert_row(attempts)
_SAME_ATTEMPT = select(attempts.c.id).where(
    matching(attempts, "learner", "lesson", "item", "token", "answer", "correct")
)


class Records:
    """Opens the database and brings it up to date, or raises `SettingsError`."""

    def __init__(self, settings: Settings) -> None:
        self._database, self.secret = open_database(settings)
        self.access = Access(self._database, self.secret)
        self.learners = Learners(self._database)
        self.classes = Classes(self._database)
        self.reports = Reports(self._database)
        self.regrades = Regrades(self._database)
        self.outlines = Outlines(self._database)
        self.sheets = Sheets(self._database)

    def close(self) -> None:
        self._database.engine.dispose()

    def ping(self) -> None:
        """Raise `RecordsError` unless work can be saved."""
        check_saving(self._database)

    def progress(self, learner: str, lesson_id: str, items: Collection[str] = ()) -> Progress:
        """`saved` holds those of `items` that have anything on record."""
        return read_progress(self._database, _known(learner), lesson_id, items)

    def save_position(self, learner: str, lesson_id: str, section_id: str) -> None:
        """Note where the learner is, and that they have seen it."""
        key = {"learner": learner, "lesson": lesson_id}
        with self._database.writing(_known(learner), synced=False) as session:
            found = session.rows(_SEEN, **key)
            seen = " ".join(sorted({section_id, *(found[0][0].split() if found else ())}))
            statement = _UPDATE_PLACE if found else _INSERT_PLACE
            session.run(statement, **key, section=section_id, seen=seen, updated=time.time())

    def save(
        self,
        learner: str,
        lesson_id: str,
        item: str,
        *,
        draft: DraftWrite | None = None,
        state: Json | None = None,
        attempt: Attempt | None = None,
        token: str = "",
        version: str = "",
    ) -> Written:
        """Write all of these or none. An attempt is on the disk by the time this returns.

        The same answer and verdict with one `token` is stored once. `version` is the block's.
        """
        key = {"learner": learner, "lesson": lesson_id, "item": item}
        with self._database.writing(_known(learner), synced=attempt is not None) as session:
            before = read_progress(session, learner, lesson_id, [item]).saved.get(item, Saved())
            written = with_draft(before, draft) if draft else Written(before)
            saved = written.saved if state is None else replace(written.saved, state=state)
            write_work(session, key, before, saved, time.time())
            if attempt and _add_attempt(session, key, attempt, token, version):
                passed = saved.passed or attempt.correct
                saved = replace(saved, attempts=saved.attempts + 1, passed=passed, last=attempt)
        return replace(written, saved=saved)


def _known(learner: str) -> str:
    if learner == UNKNOWN:
        raise RecordsError(UNREACHABLE)
    return learner


def _add_attempt(
    session: Session, key: dict[str, str], attempt: Attempt, token: str, version: str
) -> bool:
    same = {"token": token, "answer": attempt.answer, "correct": int(attempt.correct)}
    if token and session.rows(_SAME_ATTEMPT, **key, **same):
        return False
    session.run(
        _INSERT_ATTEMPT,
        **key,
        **verdict_columns(attempt, version),
        made=time.time(),
        token=token,
        answer=attempt.answer,
        correct_then=int(attempt.correct),
    )
    return True
