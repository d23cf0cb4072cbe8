"""Grades a class's old attempts by today's key: first as a preview, then for good.

A preview is stored as it is worked out. So it can be made in short requests to any server, and
what is applied is exactly what the instructor saw.
"""

import time
from collections.abc import Callable
from dataclasses import asdict

from sqlalchemy import and_, bindparam, func, select

from app.blocks.base import Attempt
from app.records.database import Database
from app.records.progress import ATTEMPT_COLUMNS, stored_attempt, verdict_columns
from app.records.schema import attempts, regrades
from app.records.statements import in_class, insert_row, matching, update_row
from app.records.values import Change, Preview, Scope

BATCH = 2000
BATCH_SECONDS = 2.0


_IN_SCOPE = and_(in_class(attempts), matching(attempts, "lesson", "item"))
_IS_OUTDATED = attempts.c.version != bindparam("version")
_JOINED = attempts.outerjoin(
    regrades,
    and_(
        regrades.c.learner == attempts.c.learner,
        regrades.c.attempt == attempts.c.id,
        matching(regrades, "version"),
    ),
)
_IS_WAITING = and_(_IS_OUTDATED, regrades.c.attempt.is_(None))
_WAITING = (
    select(attempts.c.learner, attempts.c.id, *ATTEMPT_COLUMNS)
    .select_from(_JOINED)
    .where(_IN_SCOPE, _IS_WAITING)
    .limit(BATCH)
)
_SUMMARY = (
    select(
        attempts.c.learner,
        func.count().filter(_IS_OUTDATED),
        func.count().filter(_IS_WAITING),
        func.count(regrades.c.attempt) - func.count(regrades.c.correct),
        func.count().filter(regrades.c.correct > attempts.c.correct),
        func.count().filter(regrades.c.correct < attempts.c.correct),
        func.max(attempts.c.correct),
        func.max(func.coalesce(regrades.c.correct, attempts.c.correct)),
    )
    .select_from(_JOINED)
    .where(_IN_SCOPE)
    .group_by(attempts.c.learner)
)
_READY = select(regrades).select_from(_JOINED).where(_IN_SCOPE, regrades.c.correct.is_not(None))
_EXISTS = select(attempts.c.id).where(matching(attempts, "learner", "id"))
_INSERT = insert_row(regrades)
_DELETE = regrades.delete().where(matching(regrades, "learner", "attempt"))
_APPLY = update_row(attempts, "correct", "label", "version", "details")


class Regrades:
    def __init__(self, database: Database) -> None:
        self._database = database

    def preview(self, scope: Scope) -> Preview:
        rows = self._database.rows(_SUMMARY, **asdict(scope))
        outdated, waiting, meaningless = (sum(row[column] for row in rows) for column in (1, 2, 3))
        changes = [
            Change(learner, now_right, now_wrong, bool(before), bool(after))
            for learner, _, _, _, now_right, now_wrong, before, after in rows
            if now_right or now_wrong
        ]
        return Preview(outdated, waiting, meaningless, changes)

    def advance(self, scope: Scope, grade: Callable[[Attempt], Attempt | None]) -> None:
        """Work on the preview for a couple of seconds. No grade changes."""
        deadline = time.monotonic() + BATCH_SECONDS
        verdicts = []
        for learner, attempt_id, *stored in self._database.rows(_WAITING, **asdict(scope)):
            old = stored_attempt(*stored)
            new = grade(old)
            columns = verdict_columns(new or old, scope.version)
            verdicts.append((learner, attempt_id, columns if new else columns | {"correct": None}))
            if time.monotonic() > deadline:
                break
        with self._database.writing(*(row[0] for row in verdicts), synced=False) as session:
            for learner, attempt_id, columns in verdicts:
                session.run(_DELETE, learner=learner, attempt=attempt_id)
                if session.rows(_EXISTS, learner=learner, id=attempt_id):  # Unless erased since.
                    session.run(_INSERT, learner=learner, attempt=attempt_id, **columns)

    def apply(self, scope: Scope) -> None:
        """Make the previewed verdicts the real ones, all at once."""
        with self._database.writing(scope.class_id) as session:
            for learner, attempt_id, *verdict in session.rows(_READY, **asdict(scope)):
                columns = dict(zip(regrades.c.keys()[2:], verdict, strict=True))
                session.run(_APPLY, id=attempt_id, **columns)
                session.run(_DELETE, learner=learner, attempt=attempt_id)
