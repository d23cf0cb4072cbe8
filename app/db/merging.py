"""Adds one learner's work to another's. Doing it twice adds nothing more."""

import time
from dataclasses import replace

from sqlalchemy import Connection, select, union

from app.blocks.base import EarlierDraft, Json, Saved
from app.db.database import AnyRow
from app.db.drafts import with_earlier, write_work
from app.db.progress import read_saved
from app.db.schema import attempts, earlier_drafts, places, work
from app.db.upsert import upsert


def copy_work(connection: Connection, source: str, target: str) -> None:
    _copy_places(connection, source, target)
    blocks = union(
        select(work.c.lesson, work.c.item).filter_by(learner=source),
        select(earlier_drafts.c.lesson, earlier_drafts.c.item).filter_by(learner=source),
    )
    for block in connection.execute(blocks).all():
        _copy_block(connection, source, target, block.lesson, block.item)
    _copy_attempts(connection, source, target)


def _copy_places(connection: Connection, source: str, target: str) -> None:
    """Keep the later place in each lesson, with every section that either learner has seen."""

    def read(learner: str) -> dict[str, AnyRow]:
        rows = connection.execute(select(places).filter_by(learner=learner))
        return {row.lesson: row for row in rows}

    own_places = read(target)
    for lesson, given in read(source).items():
        own = own_places.get(lesson, given)
        later = given if given.updated >= own.updated else own
        seen = " ".join(sorted({*given.seen.split(), *own.seen.split()}))
        upsert(connection, places, later._asdict() | {"learner": target, "seen": seen})


def _copy_block(connection: Connection, source: str, target: str, lesson: str, item: str) -> None:
    """The later draft becomes the current one, and the other becomes an earlier draft."""

    def read(learner: str) -> tuple[float, Saved]:
        saved = read_saved(connection, learner, lesson, item)
        typed = select(work.c.updated).filter_by(learner=learner, lesson=lesson, item=item)
        return connection.execute(typed).scalar_one() if saved.draft.values else 0, saved

    (given_time, given), (own_time, own) = read(source), read(target)
    winner, loser = (given, own) if given_time > own_time else (own, given)
    earlier = list(given.earlier)
    if loser.draft.fingerprint != winner.draft.fingerprint:
        earlier.append(EarlierDraft(loser.draft, time.time()))
    state = _joined_state(given.state, own.state)
    joined = replace(own, draft=winner.draft, stamp=winner.stamp, state=state)
    key = {"learner": target, "lesson": lesson, "item": item}
    write_work(connection, key, own, with_earlier(joined, earlier), max(given_time, own_time))


def _joined_state(given: Json, own: Json) -> Json:
    """Take the higher of two counts, so that opened hints stay open. Otherwise `own` wins."""
    counts = [name for name in given if type(given[name]) is type(own.get(name)) is int]
    return {**given, **own} | {name: max(given[name], own[name]) for name in counts}


def _copy_attempts(connection: Connection, source: str, target: str) -> None:
    """Ids give the order of attempts, so the target takes the rows and the source gets copies."""

    def read(learner: str) -> dict[tuple[object, ...], AnyRow]:
        query = select(attempts).filter_by(learner=learner).order_by(attempts.c.id)
        return {(r.lesson, r.item, r.made, r.token, r.answer): r for r in connection.execute(query)}

    known = read(target)
    for identity, row in read(source).items():
        if identity not in known:
            copy = row._asdict()
            connection.execute(attempts.update().filter_by(id=copy.pop("id")), {"learner": target})
            connection.execute(attempts.insert(), copy)
