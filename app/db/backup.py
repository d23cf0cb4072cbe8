"""Copies a SQLite database while servers are using it."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from app.db.database import FILE_NAME
from app.db.opening import require_records
from app.settings import Settings, SettingsError


def back_up(settings: Settings, target: Path) -> None:
    """Write a consistent copy that only its owner can read. A failure leaves no partial file."""
    source = settings.data / FILE_NAME
    if settings.database_url:
        raise SettingsError("These records are in PostgreSQL. Back them up with pg_dump.")
    require_records(settings)
    if target.exists():
        raise SettingsError(f"{target} already exists. Give the name of a new file.")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            partial = Path(folder, FILE_NAME)
            partial.touch(mode=0o600)
            with closing(sqlite3.connect(source)) as live:
                live.execute("VACUUM INTO ?", [str(partial)])
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            partial.rename(target)
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", error)
        raise SettingsError(f"Cannot back up {source} to {target}: {reason}.") from None
