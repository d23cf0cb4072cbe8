"""Finds out whether work can be saved."""

import secrets

from app.db.accounts import ensure_account, erase_accounts
from app.db.database import Database
from app.db.schema import places

WAIT_SECONDS = 3
PROBE_BYTES = 16_000
"""This is more than a usual answer takes, so a disk that has room for it can save an answer."""

_PROBE = "health check"


def check_saving(database: Database) -> None:
    """Raise `RecordsError` unless a write reaches the database. No record changes."""
    filler = secrets.token_hex(PROBE_BYTES // 2)
    row = {"learner": _PROBE, "lesson": "", "section": "", "seen": filler, "updated": 0}
    with database.transaction(_PROBE, synced=False, seconds=WAIT_SECONDS) as connection:
        ensure_account(connection, _PROBE)
        connection.execute(places.insert(), row)
        erase_accounts(connection, _PROBE)
