"""Adds one learner's work to another's. Doing it twice adds nothing more."""

import time
from dataclasses import replace

from sqlalchemy import select, union

from app.blocks.base import EarlierDraft, Json, Saved
from app.db.database import Session
from app.db.drafts import with_earlier, write_work
from app.db.progress import read_progress
from app.db.schema import attempts, earlier_drafts, places, work
from app.db.statements import insert_row, matching, update_row

_PLACES = select(*places.c[1:]).where(matching(places, "learner"))
_INSERT_PLACE, _UPDATE_PLACE = insert_row(places), update_row(places)
_BLOCKS = union(
    *(
        select(table.c.lesson, table.c.item).where(matching(table, "learner"))
        for table in (work, earlier_drafts)
    )
)
_DRAFT_TIME = select(work.c.updated).where(matching(work, "learner", "lesson", "item"))
_ATTEMPTS = select(attempts).where(matching(attempts, "learner")).order_by(attempts.c.id)
_INSERT_ATTEMPT, _GIVE_ATTEMPT = insert_row(attempts), update_row(attempts, "learner")


def copy_work(session: Session, source: str, target: str) -> None:
    _copy_places(session, source, target)
    for lesson, item in session.rows(_BLOCKS, learner=source):
        _copy_block(session, source, target, lesson, item)
    _copy_attempts(session, source, target)


def _copy_places(session: Session, source: str, target: str) -> None:
    """Keep the later place in each lesson, with every section that either has seen."""
    theirs = {row[0]: row for row in session.rows(_PLACES, learner=target)}
    for row in session.rows(_PLACES, learner=source):
        other = theirs.get(row[0], row)
        lesson, section, _, updated = max(row, other, key=lambda place: float(place[-1]))
        session.run(
            _UPDATE_PLACE if lesson in theirs else _INSERT_PLACE,
            learner=target,
            lesson=lesson,
            section=section,
            seen=" ".join(sorted({*row[2].split(), *other[2].split()})),
            updated=updated,
        )


def _copy_block(session: Session, source: str, target: str, lesson: str, item: str) -> None:
    """The later draft becomes the current one, and the other an earlier draft."""

    def read(learner: str) -> tuple[float, Saved]:
        saved = read_progress(session, learner, lesson, [item]).saved.get(item, Saved())
        times = session.rows(_DRAFT_TIME, learner=learner, lesson=lesson, item=item)
        return times[0][0] if saved.draft.values else 0, saved

    (given_time, given), (own_time, own) = read(source), read(target)
    winner, loser = (given, own) if given_time > own_time else (own, given)
    earlier = list(given.earlier)
    if loser.draft.fingerprint != winner.draft.fingerprint:
        earlier.append(EarlierDraft(loser.draft, time.time()))
    state = _joined_state(given.state, own.state)
    joined = replace(own, draft=winner.draft, stamp=winner.stamp, state=state)
    key = {"learner": target, "lesson": lesson, "item": item}
    write_work(session, key, own, with_earlier(joined, earlier), max(given_time, own_time))


def _joined_state(given: Json, own: Json) -> Json:
    """Help opened by either stays open: a count takes the higher, and the rest the target's."""
    counts = [name for name in given if type(given[name]) is type(own.get(name)) is int]
    return {**given, **own} | {name: max(given[name], own[name]) for name in counts}


def _copy_attempts(session: Session, source: str, target: str) -> None:
    """Ids give the order of attempts, so the target takes the rows and the source gets copies."""

    def read(learner: str) -> dict[tuple[object, ...], dict[str, object]]:
        rows = (
            dict(zip(attempts.c.keys(), row, strict=True))
            for row in session.rows(_ATTEMPTS, learner=learner)
        )
        return {(r["lesson"], r["item"], r["made"], r["token"], r["answer"]): r for r in rows}

    known = read(target)
    for identity, row in read(source).items():
        if identity not in known:
            session.run(_GIVE_ATTEMPT, id=row.pop("id"), learner=target)
            session.run(_INSERT_ATTEMPT, **row)
