"""What a class has done in a lesson. Every score is derived from attempts."""

import json
import math
from collections import Counter, defaultdict

from sqlalchemy import bindparam, case, func, select

from app.blocks.base import Json
from app.records.database import Database
from app.records.schema import attempts, places, work
from app.records.statements import in_class, matching
from app.records.values import Standing

_PLACES = select(*places.c["learner", "section", "seen", "updated"]).where(
    in_class(places), matching(places, "lesson")
)
_TALLIES = (
    select(
        *attempts.c["learner", "item"],
        func.count(),
        func.min(attempts.c.id),
        func.min(case((attempts.c.correct == 1, attempts.c.id))),
        func.max(attempts.c.made),
    )
    .where(in_class(attempts), matching(attempts, "lesson"), attempts.c.made < bindparam("before"))
    .group_by(*attempts.c["learner", "item"])
)
_WRONG = (
    select(*attempts.c["item", "label"], func.count(attempts.c.learner.distinct()))
    .where(in_class(attempts), matching(attempts, "lesson"), attempts.c.correct == 0)
    .group_by(*attempts.c["item", "label"])
)
_STATES = (
    select(*work.c["item", "state"], func.count())
    .where(in_class(work), matching(work, "lesson"), work.c.state != "{}")
    .group_by(*work.c["item", "state"])
)


class Reports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def standings(
        self, class_id: str, lesson: str, before: float = math.inf
    ) -> dict[str, Standing]:
        """For each learner who has begun, counting the attempts made before a time."""
        scope = {"class_id": class_id, "lesson": lesson}
        found: dict[str, Standing] = defaultdict(Standing)
        for learner, section, seen, updated in self._database.rows(_PLACES, **scope):
            found[learner] = Standing(section, frozenset(seen.split()), updated)
        rows = self._database.rows(_TALLIES, **scope, before=before)
        for learner, item, count, first, first_right, latest in rows:
            standing = found[learner]
            standing.attempts[item] = count
            if first_right is not None:
                standing.passed.add(item)
            if first_right == first:
                standing.first_try.add(item)
            if latest > standing.active:
                standing.active = latest
        return dict(found)

    def wrong_answers(self, class_id: str, lesson: str) -> dict[str, Counter[str]]:
        """For each question, how many learners gave each wrong answer, by its label."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for item, label, count in self._database.rows(_WRONG, class_id=class_id, lesson=lesson):
            found[item][label] = count
        return found

    def states(self, class_id: str, lesson: str) -> dict[str, list[tuple[Json, int]]]:
        """For each block, the states that it is in, and for how many learners."""
        found: dict[str, list[tuple[Json, int]]] = defaultdict(list)
        for item, state, count in self._database.rows(_STATES, class_id=class_id, lesson=lesson):
            found[item].append((json.loads(state), count))
        return found
