"""Reads a learner's standing in a lesson in one round trip."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import Any

from sqlalchemy import (
    CompoundSelect,
    Integer,
    Select,
    Text,
    bindparam,
    func,
    literal_column,
    select,
    union_all,
)

from app.blocks.base import Attempt, EarlierDraft, Fields, Saved
from app.db.database import Database, Session
from app.db.models import Progress
from app.db.schema import attempts, earlier_drafts, places, work
from app.db.statements import matching

_PLACE, _TALLY, _WORK, _LAST, _EARLIER = range(5)


def read_progress(
    source: Database | Session, learner: str, lesson: str, items: Collection[str]
) -> Progress:
    wanted = {f"item{index}": item for index, item in enumerate(items)}
    position, seen = None, ""
    tallies: dict[str, tuple[int, bool]] = {}
    saved: dict[str, Saved] = {}
    last: dict[str, Attempt] = {}
    earlier: dict[str, list[EarlierDraft]] = defaultdict(list)
    rows = source.rows(_statement(len(wanted)), learner=learner, lesson=lesson, **wanted)
    for kind, key, number, correct, *texts in rows:
        if kind == _PLACE:
            position, seen = key, texts[0]
        elif kind == _TALLY:
            tallies[key] = int(number), bool(correct)
        elif kind == _WORK:
            draft, state, stamp = texts
            saved[key] = Saved(Fields(json.loads(draft)), json.loads(state), stamp=stamp)
        elif kind == _EARLIER:
            earlier[key].append(EarlierDraft(Fields(json.loads(texts[0])), number))
        else:
            last[key] = stored_attempt(correct, *texts)
    for item, drafts in earlier.items():
        newest_first = tuple(sorted(drafts, key=lambda draft: -draft.kept))
        saved[item] = replace(saved.get(item, Saved()), earlier=newest_first)
    for item, attempt in last.items():
        count, passed = tallies[item]
        saved[item] = replace(saved.get(item, Saved()), attempts=count, passed=passed, last=attempt)
    return Progress(
        position=position,
        seen=frozenset(seen.split()),
        tried=frozenset(tallies),
        passed=frozenset(item for item, (_, passed) in tallies.items() if passed),
        saved=saved,
    )


ATTEMPT_COLUMNS = attempts.c.correct, attempts.c.answer, attempts.c.label, attempts.c.details


def stored_attempt(correct: int, answer: str, label: str, details: str) -> Attempt:
    """The attempt in a row's `ATTEMPT_COLUMNS`."""
    return Attempt(answer, bool(correct), label, json.loads(details))


def verdict_columns(attempt: Attempt, version: str) -> dict[str, object]:
    """The columns that grading decides."""
    return {
        "correct": int(attempt.correct),
        # PostgreSQL limits the size of an index's entries.
        "label": attempt.label.encode(errors="replace")[:2000].decode(errors="ignore"),
        "details": json.dumps(dict(attempt.details)),
        "version": version,
    }


@cache
def _statement(item_count: int) -> CompoundSelect[Any]:
    """Rows of five kinds in one shape: kind, key, two numbers and three texts."""
    zero, blank = literal_column("0", Integer), literal_column("''", Text)

    def part(kind: int, *columns: Any) -> Select[Any]:
        return select(literal_column(str(kind)), *columns)

    own = ("learner", "lesson")
    tally = func.count(), func.max(attempts.c.correct)
    parts = [
        part(_PLACE, places.c.section, zero, zero, places.c.seen, blank, blank).where(
            matching(places, *own)
        ),
        part(_TALLY, attempts.c.item, *tally, blank, blank, blank)
        .where(matching(attempts, *own))
        .group_by(attempts.c.item),
    ]
    if item_count:
        items = [bindparam(f"item{index}", type_=Text) for index in range(item_count)]
        latest = (
            select(func.max(attempts.c.id))
            .where(matching(attempts, *own), attempts.c.item.in_(items))
            .group_by(attempts.c.item)
            .correlate(None)
        )
        kept = earlier_drafts.c
        parts += [
            part(_WORK, work.c.item, zero, zero, work.c.draft, work.c.state, work.c.stamp).where(
                matching(work, *own), work.c.item.in_(items)
            ),
            part(_LAST, attempts.c.item, zero, *ATTEMPT_COLUMNS).where(attempts.c.id.in_(latest)),
            part(_EARLIER, *kept["item", "kept"], zero, kept.draft, blank, blank).where(
                matching(earlier_drafts, *own), kept.item.in_(items)
            ),
        ]
    return union_all(*parts)
