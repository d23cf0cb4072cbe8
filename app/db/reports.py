"""What a class has done in a lesson. Every score is derived from attempts.

People who have dropped the class are left out.
"""

import json
import math
from collections import Counter, defaultdict

from sqlalchemy import bindparam, case, func, select

from app.blocks.base import Json
from app.db.database import Database
from app.db.models import Standing
from app.db.schema import attempts, people, places, work
from app.db.statements import in_class, matching

_PLACES = select(*places.c["learner", "section", "seen", "updated"]).where(
    matching(places, "lesson")
)
_TALLIES = (
    select(
        *attempts.c["learner", "item"],
        func.count(),
        func.min(attempts.c.id),
        func.min(case((attempts.c.correct == 1, attempts.c.id))),
        func.max(attempts.c.made),
    )
    .where(matching(attempts, "lesson"), attempts.c.made < bindparam("before"))
    .group_by(*attempts.c["learner", "item"])
)
_STANDINGS = {
    with_dropped: (
        _PLACES.where(in_class(places, with_dropped)),
        _TALLIES.where(in_class(attempts, with_dropped)),
    )
    for with_dropped in (False, True)
}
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
_DROPPED = select(func.count()).where(matching(people, "class_id"), people.c.dropped == 1)


class Reports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def standings(
        self, class_id: str, lesson: str, before: float = math.inf, with_dropped: bool = False
    ) -> dict[str, Standing]:
        """For each learner who has begun, counting the attempts made before a time."""
        scope = {"class_id": class_id, "lesson": lesson}
        select_places, select_tallies = _STANDINGS[with_dropped]
        found: dict[str, Standing] = defaultdict(Standing)
        for learner, section, seen, updated in self._database.rows(select_places, **scope):
            found[learner] = Standing(section, frozenset(seen.split()), updated)
        rows = self._database.rows(select_tallies, **scope, before=before)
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

    def dropped(self, class_id: str) -> int:
        """How many people the reports leave out."""
        return int(self._database.rows(_DROPPED, class_id=class_id)[0][0])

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
