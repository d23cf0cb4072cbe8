"""Reads a learner's progress in a lesson.

Nearly every request does this, so it is a single, cached query. That also keeps its parts
consistent with each other while another request is writing.
"""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Executable,
    Integer,
    Select,
    Table,
    Text,
    bindparam,
    cast,
    func,
    literal_column,
    null,
    select,
    union_all,
)

from app.blocks.base import Attempt, EarlierDraft, Saved
from app.db.attempts import ATTEMPT_COLUMNS, read_attempt
from app.db.drafts import read_draft
from app.db.models import Progress
from app.db.schema import SafeText, attempts, earlier_drafts, places, work

_TEXTS = "item", "section", "seen", "draft", "state", "stamp", "answer", "label", "details"
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(_TEXTS, Text),
    "attempts": Integer,
    "correct": Integer,
    "kept": Double,
}


def _part(kind: str, *columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    """One part of the union. It has all of `_COLUMNS`, and those that are not given are null."""
    nulls = {name: cast(null(), type_).label(name) for name, type_ in _COLUMNS.items()}
    given = {column.name: column for column in columns}
    return select(literal_column(f"'{kind}'").label("kind"), *(nulls | given).values())


def _in_lesson(table: Table) -> ColumnElement[bool]:
    return (table.c.learner == bindparam("learner")) & (table.c.lesson == bindparam("lesson"))


@cache
def _query(item_count: int, whole_lesson: bool) -> Executable:
    """Each item has its own parameter, because expanding a list on every call is slower."""
    items = [bindparam(f"item{n}", type_=SafeText) for n in range(item_count)]
    totals = func.count().label("attempts"), func.max(attempts.c.correct).label("correct")
    tally = _part("tally", attempts.c.item, *totals).where(_in_lesson(attempts))
    tally = tally.group_by(attempts.c.item)
    if whole_lesson:
        parts = [tally, _part("place", places.c.section, places.c.seen).where(_in_lesson(places))]
    else:
        parts = [tally.where(attempts.c.item.in_(items))]
    if items:
        last_ids = (
            select(func.max(attempts.c.id))
            .where(_in_lesson(attempts), attempts.c.item.in_(items))
            .group_by(attempts.c.item)
            .correlate(None)
        )
        parts += [
            _part("work", *work.c["item", "draft", "state", "stamp"]).where(
                _in_lesson(work), work.c.item.in_(items)
            ),
            _part("earlier", *earlier_drafts.c["item", "draft", "kept"]).where(
                _in_lesson(earlier_drafts), earlier_drafts.c.item.in_(items)
            ),
            _part("last", attempts.c.item, *ATTEMPT_COLUMNS).where(attempts.c.id.in_(last_ids)),
        ]
    return union_all(*parts)


def read_saved(connection: Connection, learner: str, lesson: str, item: str) -> Saved:
    """What is stored for one block."""
    progress = read_progress(connection, learner, lesson, [item], whole_lesson=False)
    return progress.saved.get(item) or Saved()


def read_progress(
    connection: Connection,
    learner: str,
    lesson: str,
    items: Collection[str],
    whole_lesson: bool = True,
) -> Progress:
    """Without `whole_lesson`, the place and the results of other items are not read."""
    position, seen = None, ""
    counts: dict[str, int] = {}
    passed: set[str] = set()
    saved: dict[str, Saved] = defaultdict(Saved)
    earlier: dict[str, list[EarlierDraft]] = defaultdict(list)
    last: dict[str, Attempt] = {}
    parameters = {"learner": learner, "lesson": lesson}
    parameters |= {f"item{n}": item for n, item in enumerate(items)}
    for row in connection.execute(_query(len(items), whole_lesson), parameters).all():
        match row.kind:
            case "place":
                position, seen = row.section, row.seen
            case "tally":
                counts[row.item] = row.attempts
                if row.correct:
                    passed.add(row.item)
            case "work":
                state = json.loads(row.state)
                saved[row.item] = Saved(read_draft(row.draft), state, stamp=row.stamp)
            case "earlier":
                earlier[row.item].append(EarlierDraft(read_draft(row.draft), row.kept))
            case "last":
                last[row.item] = read_attempt(row)
    for item, drafts in earlier.items():
        newest_first = tuple(sorted(drafts, key=lambda draft: -draft.kept))
        saved[item] = replace(saved[item], earlier=newest_first)
    for item, attempt in last.items():
        saved[item] = replace(
            saved[item], attempts=counts[item], passed=item in passed, last=attempt
        )
    return Progress(
        position, frozenset(seen.split()), frozenset(counts), frozenset(passed), dict(saved)
    )
