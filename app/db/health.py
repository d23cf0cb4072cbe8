"""Finds out whether work can be saved."""

import secrets

from app.db.database import Database
from app.db.schema import places
from app.db.statements import insert_row, matching

WAIT_SECONDS = 3
PROBE_BYTES = 16_000
"""More than a usual answer takes, so that a disk with room for this has room for that."""

_PROBE = "health check"
_INSERT = insert_row(places)
_DELETE = places.delete().where(matching(places, "learner"))


def check_saving(database: Database) -> None:
    """Raise `RecordsError` unless a write reaches the database. No record changes."""
    filler = secrets.token_hex(PROBE_BYTES // 2)
    with database.writing(_PROBE, synced=False, seconds=WAIT_SECONDS) as session:
        session.run(_INSERT, learner=_PROBE, lesson="", section="", seen=filler, updated=0)
        session.run(_DELETE, learner=_PROBE)
