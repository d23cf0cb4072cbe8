"""What a class has done in a lesson. Every score is derived from attempts.

People who have dropped the class are left out.
"""

import json
import math
from collections import Counter, defaultdict

from sqlalchemy import case, func, select

from app.blocks.base import Json
from app.classes.scoring import Standing
from app.db.classes import in_class
from app.db.database import Database
from app.db.schema import attempts, places, work


class Reports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def standings(
        self, class_id: str, lesson: str, before: float = math.inf, with_dropped: bool = False
    ) -> dict[str, Standing]:
        """The standing of each learner who has begun, counting the attempts made before a time."""
        positions = select(places).where(
            in_class(places.c.learner, class_id, with_dropped), places.c.lesson == lesson
        )
        tallies = (
            select(
                attempts.c.learner,
                attempts.c.item,
                func.count(),
                func.min(attempts.c.id),
                func.min(case((attempts.c.correct == 1, attempts.c.id))),
                func.max(attempts.c.made),
            )
            .where(in_class(attempts.c.learner, class_id, with_dropped))
            .where(attempts.c.lesson == lesson, attempts.c.made < before)
            .group_by(attempts.c.learner, attempts.c.item)
        )
        found: dict[str, Standing] = defaultdict(Standing)
        for row in self._database.rows(positions):
            found[row.learner] = Standing(row.section, frozenset(row.seen.split()), row.updated)
        for learner, item, count, first, first_right, latest in self._database.rows(tallies):
            standing = found[learner]
            standing.attempts[item] = count
            if first_right is not None:
                standing.passed.add(item)
            if first_right == first:
                standing.first_try.add(item)
            standing.active = max(standing.active, latest)
        return dict(found)

    def wrong_answers(self, class_id: str, lesson: str) -> dict[str, Counter[str]]:
        """For each question, how many learners gave each wrong answer, by its label."""
        learners = func.count(attempts.c.learner.distinct()).label("learners")
        query = (
            select(attempts.c.item, attempts.c.label, learners)
            .where(in_class(attempts.c.learner, class_id))
            .where(attempts.c.lesson == lesson, attempts.c.correct == 0)
            .group_by(attempts.c.item, attempts.c.label)
        )
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for row in self._database.rows(query):
            found[row.item][row.label] = row.learners
        return found

    def states(self, class_id: str, lesson: str) -> dict[str, list[tuple[Json, int]]]:
        """For each block, the states that it is in, and for how many learners."""
        query = (
            select(work.c.item, work.c.state, func.count().label("learners"))
            .where(in_class(work.c.learner, class_id))
            .where(work.c.lesson == lesson, work.c.state != "{}")
            .group_by(work.c.item, work.c.state)
        )
        found: dict[str, list[tuple[Json, int]]] = defaultdict(list)
        for row in self._database.rows(query):
            found[row.item].append((json.loads(row.state), row.learners))
        return found
