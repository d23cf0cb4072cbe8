"""Opens the database, and creates or upgrades its tables."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, exc, inspect, select

from app.db import schema
from app.db.database import WAIT_SECONDS, Database, first_line
from app.db.models import RecordsError
from app.db.quota import Quota
from app.settings import Settings, SettingsError

MIGRATIONS = Path(__file__).parent / "migrations"
UPGRADE_SECONDS = 600
"""How long a starting server waits for another one to upgrade the tables."""

_ON_POSTGRESQL = "that EIGHTY_DATABASE_URL names"
_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def open_database(settings: Settings) -> tuple[Database, str]:
    """Returns the database, in the current format, and the secret that its servers share."""
    with _opening(settings) as database:
        if database.file:
            _create_privately(database.file)
        with database.engine.connect() as connection:
            if database.file:
                _use_write_ahead_log(connection)
            else:
                _require_unicode(connection)
            if _revision(connection) != schema.REVISION:
                _bring_up_to_date(database, connection)
            secret = connection.execute(select(schema.server.c.secret)).scalar_one()
        database.remember_file()
        quota = Quota(database, settings)
        quota.count_earlier_work(UPGRADE_SECONDS)
        database.before_commit = quota.enforce
        return database, secret


def require_records(settings: Settings) -> None:
    """Raise `SettingsError` unless a server has made its records here. Creates nothing."""
    with _opening(settings) as database:
        if database.file:
            found, advice = database.file.is_file(), "Name the server's folder with --data"
        else:
            with database.engine.connect() as connection:
                found, advice = _revision(connection) is not None, "Check the address"
            database.engine.dispose()
    if not found:
        where = settings.data if database.file else f"the database {_ON_POSTGRESQL}"
        raise SettingsError(
            f"There are no records in {where}. {advice}, or start `eighty serve` first."
        )


@contextmanager
def _opening(settings: Settings) -> Iterator[Database]:
    """Raise any failure to open the database as a `SettingsError` that names the cause."""
    try:
        database = Database(settings)
    except (exc.ArgumentError, ValueError):
        raise SettingsError("EIGHTY_DATABASE_URL is not a valid PostgreSQL address.") from None
    try:
        yield database
    except OSError as error:
        raise SettingsError(
            f"Cannot write to the data folder {settings.data} ({error.strerror}); "
            "choose another with --data."
        ) from None
    except (RecordsError, exc.DBAPIError) as error:
        where = database.file or _ON_POSTGRESQL
        raise SettingsError(f"Cannot open the database {where}: {first_line(error)}") from None


def upgrade(connection: Connection) -> None:
    """Apply the migrations that this database has not had."""
    # Alembic is large, and a server needs it only on the first start after an upgrade.
    from alembic import command, config, util

    options = config.Config(attributes={"connection": connection})
    options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(options, "head")
    except util.CommandError:
        raise SettingsError(
            "These records were written by a newer Eighty. Upgrade Eighty, or restore a backup."
        ) from None


def _create_privately(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Closing any descriptor of a file drops the locks that SQLite holds on it in this process.
    if not file.exists():
        file.touch(mode=0o600)  # SQLite gives its other files the same mode.


def _require_unicode(connection: Connection) -> None:
    """SQL_ASCII is accepted too, because it stores the bytes that it is given."""
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar_one()
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise SettingsError(
            f"The database {_ON_POSTGRESQL} is in {encoding}, which cannot hold all "
            "text. Make one with: createdb --encoding=UTF8 --template=template0 NAME"
        )


def _revision(connection: Connection) -> str | None:
    has_tables = inspect(connection).has_table(_version.name)
    return connection.scalar(select(_version)) if has_tables else None


def _bring_up_to_date(database: Database, connection: Connection) -> None:
    """Create or migrate the tables in one transaction."""
    if database.file:
        # SQLite alters a table by copying and dropping it, and the drop would cascade.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    connection.detach()  # The pool must not reuse a connection with changed settings.
    database.lock(connection, ["schema"], seconds=UPGRADE_SECONDS)
    revision = _revision(connection)  # Another server may have got here first.
    if revision is None:
        # This is much quicker than running every migration, and a test compares the results.
        schema.metadata.create_all(connection, checkfirst=False)
        _version.create(connection)
        connection.execute(_version.insert().values(version_num=schema.REVISION))
        connection.execute(schema.server.insert().values(secret=secrets.token_hex(32)))
    elif revision != schema.REVISION:
        upgrade(connection)
    if database.file and (orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first()):
        raise RecordsError(f"a row of {orphan.table} refers to a missing row of {orphan.parent}")
    connection.commit()


def _use_write_ahead_log(connection: Connection) -> None:
    """Retry while the file is busy, because SQLite does not wait for a lock to change this."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
            return
        except exc.OperationalError as error:
            busy = getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            if not busy or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
