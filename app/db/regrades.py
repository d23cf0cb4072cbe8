"""Grades a class's old attempts by today's key, first as a preview and then permanently.

A preview is stored as it is worked out, so it can be made in short requests to any server, and
what is applied is exactly what the instructor saw. A regrade also covers people who have dropped
the class, so that their grade is right if they come back.
"""

import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, func, select

from app.blocks.base import Attempt
from app.classes.regrading import RegradeChange, RegradePreview, RegradeScope
from app.db.attempts import ATTEMPT_COLUMNS, read_attempt, verdict_columns
from app.db.classes import in_class
from app.db.database import Database
from app.db.schema import attempts
from app.db.schema import previewed_verdicts as previewed
from app.db.upsert import upsert

BATCH = 2000
BATCH_SECONDS = 2.0


class Regrades:
    def __init__(self, database: Database) -> None:
        self._database = database

    def versions(self, class_id: str, lesson: str) -> list[tuple[str, str]]:
        """Each item, with each version of it that graded someone who is still in the class."""
        query = (
            select(attempts.c.item, attempts.c.version)
            .where(in_class(attempts.c.learner, class_id), attempts.c.lesson == lesson)
            .distinct()
        )
        return [(row.item, row.version) for row in self._database.rows(query)]

    def is_due(self, scope: RegradeScope, may_change: Callable[[Attempt], bool]) -> bool:
        """Whether a regrade may change a verdict of someone who is still in the class.

        If there are too many different attempts to look through in one request, the answer is yes.
        """
        rows = self._database.rows(
            _select_in(scope, *ATTEMPT_COLUMNS, with_dropped=False)
            .where(attempts.c.version != scope.version)
            .where(previewed.c.attempt.is_(None) | previewed.c.correct.is_not(None))
            .distinct()
            .limit(BATCH)
        )
        return len(rows) == BATCH or any(may_change(read_attempt(row)) for row in rows)

    def preview(self, scope: RegradeScope) -> RegradePreview:
        old, new = attempts.c.correct, previewed.c.correct
        query = _select_in(
            scope,
            attempts.c.learner,
            func.count().filter(attempts.c.version != scope.version).label("outdated"),
            func.count().filter(_is_waiting(scope)).label("waiting"),
            (func.count(previewed.c.attempt) - func.count(new)).label("ungradable"),
            func.count().filter(new > old).label("now_right"),
            func.count().filter(new < old).label("now_wrong"),
            func.min(attempts.c.made).filter(old == 1).label("earned_before"),
            func.min(attempts.c.made).filter(func.coalesce(new, old) == 1).label("earned_after"),
        )
        rows = self._database.rows(query.group_by(attempts.c.learner))
        return RegradePreview(
            outdated=sum(row.outdated for row in rows),
            waiting=sum(row.waiting for row in rows),
            ungradable=sum(row.ungradable for row in rows),
            changes=[
                RegradeChange(r.learner, r.now_right, r.now_wrong, r.earned_before, r.earned_after)
                for r in rows
                if r.now_right or r.now_wrong
            ],
        )

    def advance(self, scope: RegradeScope, grade: Callable[[Attempt], Attempt | None]) -> None:
        """Work on the preview for a couple of seconds. No grade changes."""
        deadline = time.monotonic() + BATCH_SECONDS
        query = _select_in(scope, attempts.c.id, attempts.c.learner, *ATTEMPT_COLUMNS)
        learners: dict[int, str] = {}
        verdicts: dict[int, dict[str, object]] = {}
        for row in self._database.rows(query.where(_is_waiting(scope)).limit(BATCH)):
            old = read_attempt(row)
            new = grade(old)
            columns = verdict_columns(new or old, scope.version)
            learners[row.id] = row.learner
            verdicts[row.id] = columns if new else columns | {"correct": None}
            if time.monotonic() > deadline:
                break
        graded = select(attempts.c.id, attempts.c.learner).where(attempts.c.id.in_(verdicts))
        with self._database.transaction(*learners.values(), synced=False) as connection:
            for row in connection.execute(graded).all():
                # A learner may have been erased meanwhile, and SQLite reuses their attempts' ids.
                if row.learner == learners[row.id]:
                    upsert(connection, previewed, {"attempt": row.id, **verdicts[row.id]})

    def apply(self, scope: RegradeScope) -> None:
        """Make the previewed verdicts the real ones, all at once."""
        ready = _select_in(scope, *previewed.c).where(previewed.c.correct.is_not(None))
        with self._database.transaction(scope.class_id) as connection:
            if verdicts := [row._asdict() for row in connection.execute(ready)]:
                attempt = bindparam("attempt", type_=attempts.c.id.type)
                connection.execute(attempts.update().filter_by(id=attempt), verdicts)
                connection.execute(previewed.delete().filter_by(attempt=attempt), verdicts)


def _select_in(
    scope: RegradeScope, *columns: ColumnElement[Any], with_dropped: bool = True
) -> Select[*tuple[Any, ...]]:
    """Select from the scope's attempts, each joined to its previewed verdict if it has one."""
    is_preview = (previewed.c.attempt == attempts.c.id) & (previewed.c.version == scope.version)
    return (
        select(*columns)
        .select_from(attempts.outerjoin(previewed, is_preview))
        .where(in_class(attempts.c.learner, scope.class_id, with_dropped))
        .where(attempts.c.lesson == scope.lesson, attempts.c.item == scope.item)
    )


def _is_waiting(scope: RegradeScope) -> ColumnElement[bool]:
    return (attempts.c.version != scope.version) & previewed.c.attempt.is_(None)
