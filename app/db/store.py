"""`Records`, the interface to the database, with the reads and writes of a learner's requests."""

import secrets
import time
from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import bindparam, select

from app.blocks.base import Attempt, Json, Saved
from app.db.access import Access
from app.db.accounts import ensure_account, erase_accounts
from app.db.attempts import add_attempt
from app.db.classes import Classes
from app.db.database import UNREACHABLE
from app.db.drafts import with_draft, write_work
from app.db.learners import Learners
from app.db.models import UNKNOWN, DraftWrite, Progress, RecordsError, Written
from app.db.opening import open_database
from app.db.outlines import Outlines
from app.db.progress import read_progress, read_saved
from app.db.regrades import Regrades
from app.db.reports import Reports
from app.db.schema import places
from app.db.sheets import Sheets
from app.db.upsert import upsert
from app.settings import Settings

PING_SECONDS = 3
PING_BYTES = 16_000
"""This is more than a usual answer takes, so a disk that has room for it can save an answer."""

_SEEN = select(places.c.seen).filter_by(learner=bindparam("learner"), lesson=bindparam("lesson"))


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
        """Raise `RecordsError` unless work can be saved. No record changes."""
        probe, filler = "health check", secrets.token_hex(PING_BYTES // 2)
        row = {"learner": probe, "lesson": "", "section": "", "seen": filler, "updated": 0}
        with self._database.transaction(probe, synced=False, seconds=PING_SECONDS) as connection:
            ensure_account(connection, probe)
            connection.execute(places.insert(), row)
            erase_accounts(connection, probe)

    def progress(self, learner: str, lesson_id: str, items: Collection[str] = ()) -> Progress:
        """The result's `saved` holds those of `items` for which anything is stored."""
        _require_known(learner)
        with self._database.reading() as connection:
            return read_progress(connection, learner, lesson_id, items)

    def save_position(self, learner: str, lesson_id: str, section_id: str) -> None:
        """Store the learner's current section, and mark it as seen."""
        _require_known(learner)
        key = {"learner": learner, "lesson": lesson_id}
        with self._database.transaction(learner, synced=False) as connection:
            before = connection.scalar(_SEEN, key) or ""
            if not before:
                ensure_account(connection, learner)
            seen = " ".join(sorted({section_id, *before.split()}))
            place = {**key, "section": section_id, "seen": seen, "updated": time.time()}
            upsert(connection, places, place)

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

        An answer that is sent twice with the same `token` and verdict is stored once. `version`
        is the version of the block that graded it.
        """
        _require_known(learner)
        key = {"learner": learner, "lesson": lesson_id, "item": item}
        with self._database.transaction(learner, synced=attempt is not None) as connection:
            before = read_saved(connection, learner, lesson_id, item)
            if before == Saved():
                ensure_account(connection, learner)
            written = with_draft(before, draft) if draft else Written(before)
            saved = written.saved if state is None else replace(written.saved, state=state)
            write_work(connection, key, before, saved, time.time())
            if attempt and add_attempt(connection, key, attempt, token, version):
                passed = saved.passed or attempt.correct
                saved = replace(saved, attempts=saved.attempts + 1, passed=passed, last=attempt)
        return replace(written, saved=saved)


def _require_known(learner: str) -> None:
    if learner == UNKNOWN:
        raise RecordsError(UNREACHABLE)
