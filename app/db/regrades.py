"""Grades a class's old attempts by today's key: first as a preview, then for good.

A preview is stored as it is worked out. So it can be made in short requests to any server, and
what is applied is exactly what the instructor saw. A regrade covers people who have dropped the
class too, so that their grade is right if they come back.
"""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import and_, bindparam, func, or_, select

from app.blocks.base import Attempt
from app.db.database import Database
from app.db.models import Scope
from app.db.progress import ATTEMPT_COLUMNS, stored_attempt, verdict_columns
from app.db.schema import attempts, regrades
from app.db.statements import in_class, insert_row, matching, update_row

BATCH = 2000
BATCH_SECONDS = 2.0


@dataclass(frozen=True)
class Change:
    """What a regrade does to one learner."""

    learner: str
    now_right: int
    now_wrong: int
    earned_before: float | None
    """When they first answered rightly by the verdicts on record, if they ever did."""
    earned_after: float | None
    """The same, by the previewed verdicts."""

    @property
    def effect(self) -> Literal["gained", "lost", "earlier", "later", "unchanged"]:
        """A point that moves to another minute changes the sheets with a cut-off in between."""
        before, after = self.earned_before, self.earned_after
        if before is None:
            return "unchanged" if after is None else "gained"
        if after is None:
            return "lost"
        if before // 60 == after // 60:
            return "unchanged"
        return "earlier" if after < before else "later"


@dataclass(frozen=True)
class Preview:
    outdated: int
    """Attempts that another version of the question graded."""
    waiting: int
    """Those of them that are still to be worked out."""
    meaningless: int
    """Those that today's question cannot grade. They keep their verdicts."""
    changes: list[Change]


_IN_SCOPE = and_(in_class(attempts, with_dropped=True), matching(attempts, "lesson", "item"))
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
_NEW_VERDICT = func.coalesce(regrades.c.correct, attempts.c.correct)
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
        func.min(attempts.c.made).filter(attempts.c.correct == 1),
        func.min(attempts.c.made).filter(_NEW_VERDICT == 1),
    )
    .select_from(_JOINED)
    .where(_IN_SCOPE)
    .group_by(attempts.c.learner)
)
_READY = select(regrades).select_from(_JOINED).where(_IN_SCOPE, regrades.c.correct.is_not(None))
_VERSIONS = (
    select(*attempts.c["item", "version"])
    .where(in_class(attempts), matching(attempts, "lesson"))
    .distinct()
)
_OUTDATED = (
    select(*ATTEMPT_COLUMNS)
    .select_from(_JOINED)
    .where(in_class(attempts), matching(attempts, "lesson", "item"), _IS_OUTDATED)
    .where(or_(regrades.c.attempt.is_(None), regrades.c.correct.is_not(None)))
    .distinct()
    .limit(BATCH)
)
_EXISTS = select(attempts.c.id).where(matching(attempts, "learner", "id"))
_INSERT = insert_row(regrades)
_DELETE = regrades.delete().where(matching(regrades, "learner", "attempt"))
_APPLY = update_row(attempts, "correct", "label", "version", "details")


class Regrades:
    def __init__(self, database: Database) -> None:
        self._database = database

    def versions(self, class_id: str, lesson: str) -> list[tuple[str, str]]:
        """Each item, with each version of it that graded someone who is still in the class."""
        return self._database.rows(_VERSIONS, class_id=class_id, lesson=lesson)

    def is_due(self, scope: Scope, may_change: Callable[[Attempt], bool]) -> bool:
        """Whether a regrade may change a verdict of someone who is still in the class.

        If there are too many different attempts to look through in one request, it may.
        """
        rows = self._database.rows(_OUTDATED, **asdict(scope))
        return len(rows) == BATCH or any(may_change(stored_attempt(*row)) for row in rows)

    def preview(self, scope: Scope) -> Preview:
        rows = self._database.rows(_SUMMARY, **asdict(scope))
        outdated, waiting, meaningless = (sum(row[column] for row in rows) for column in (1, 2, 3))
        changes = [
            Change(learner, now_right, now_wrong, before, after)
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
