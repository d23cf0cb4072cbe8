"""Connections, transactions and failures, the same for SQLite and PostgreSQL.

Statements are built with SQLAlchemy Core, compiled once, and run on the driver's own cursor,
which takes a quarter of the time of `Connection.execute`.
"""

import logging
import os
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, ClauseElement, Engine, create_engine, event, exc, make_url

from app.db.models import RecordsError
from app.db.writers import BUSY, WriteQueue
from app.settings import Settings

FILE_NAME = "eighty.db"
WAIT_SECONDS = 10
LOCKS = 256
CONNECTIONS = 16

UNREACHABLE = "The server cannot reach its records just now. Try again in a moment."
DISK_FULL = (
    "The server's disk is full or failing, so this was not saved. "
    "Tell your instructor, and try again later."
)
READ_ONLY = "The server's records are read-only, so this was not saved. Tell your instructor."
FILE_GONE = (
    "The file that holds the server's records has been deleted or moved, so this was not saved. "
    "Tell your instructor."
)
# By the names of SQLite's errors and the codes of PostgreSQL's.
_FAILURES = {
    ("SQLITE_FULL", "SQLITE_IOERR", "53100"): DISK_FULL,
    ("SQLITE_BUSY", "55P03"): BUSY,
    ("SQLITE_READONLY", "25006"): READ_ONLY,
}

log = logging.getLogger(__name__)

Row = tuple[Any, ...]


class Session:
    """Runs statements on one connection."""

    def __init__(self, database: "Database", cursor: Any) -> None:
        self._database = database
        self._cursor = cursor

    def run(self, statement: ClauseElement, /, **values: object) -> int:
        """Run a statement that is a module's constant, and count the rows that it changed."""
        sql, parameters = self._database.compiled(statement)
        self._cursor.execute(sql, parameters | {k: _storable(v) for k, v in values.items()})
        return int(self._cursor.rowcount)

    def rows(self, statement: ClauseElement, /, **values: object) -> list[Row]:
        self.run(statement, **values)
        return list(self._cursor.fetchall())


class Database:
    def __init__(self, settings: Settings) -> None:
        self.file = None if settings.database_url else settings.data / FILE_NAME
        self.engine = _sqlite(self.file) if self.file else _postgresql(settings.database_url)
        self._compiled: dict[ClauseElement, tuple[str, dict[str, Any]]] = {}
        self.before_commit: Callable[[Session, Collection[str]], None] = lambda *_: None
        """Is given each transaction and its subjects, and may raise to undo it."""
        self._opened: os.stat_result | None = None
        # SQLite makes a second writer sleep and poll, whereas the queue wakes it when it may go.
        # On PostgreSQL, some connections are always left for reading.
        self._writers = WriteQueue(1 if self.file else CONNECTIONS - 4)

    def compiled(self, statement: ClauseElement) -> tuple[str, dict[str, Any]]:
        """The SQL of a statement, and the values of the constants in it."""
        if statement not in self._compiled:
            compiled = statement.compile(self.engine)
            constants = {k: v for k, v in (compiled.params or {}).items() if v is not None}
            self._compiled[statement] = str(compiled), constants
        return self._compiled[statement]

    def rows(self, statement: ClauseElement, /, **values: object) -> list[Row]:
        with self._cursor() as cursor:
            return Session(self, cursor).rows(statement, **values)

    @contextmanager
    def writing(
        self, *subjects: str, synced: bool = True, seconds: float | None = None
    ) -> Iterator[Session]:
        """A transaction that runs alone among those on the same subjects, on any server.

        It waits up to `seconds`, or else `WAIT_SECONDS`, to begin. One that is not synced survives
        the death of the server, but perhaps not a power cut.
        """
        with self._writers.turn(seconds or WAIT_SECONDS) as left, self._cursor() as cursor:
            try:
                self.begin(cursor, *subjects, synced=synced, seconds=left)
                self._writers.note_progress()
                yield (session := Session(self, cursor))
                self._require_file()
                self.before_commit(session, subjects)
                cursor.connection.commit()
            except BaseException:
                cursor.connection.rollback()
                raise

    def begin(self, cursor: Any, *subjects: str, synced: bool = True, seconds: float) -> None:
        milliseconds = max(100, round(seconds * 1000))
        if self.file:
            cursor.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            cursor.execute(f"PRAGMA busy_timeout = {milliseconds}")
            cursor.execute("BEGIN IMMEDIATE")
            return
        # A server that loses power must not keep its locks until its connection times out.
        opening = (
            f"BEGIN; SET LOCAL idle_in_transaction_session_timeout = '{WAIT_SECONDS}s'; "
            f"SET LOCAL lock_timeout = {milliseconds}"
        )
        cursor.execute(opening if synced else f"{opening}; SET LOCAL synchronous_commit = off")
        # Subjects share a few locks, as PostgreSQL has room for only some thousands. Taking them
        # in one order keeps two transactions from waiting for each other.
        for lock in sorted({zlib.crc32(subject.encode()) % LOCKS for subject in subjects}):
            cursor.execute("SELECT pg_advisory_xact_lock(80, %s)", [lock])

    def remember_file(self) -> None:
        """From now on, refuse to work with any file but the one that is open."""
        if self.file:
            self._opened = self.file.stat()
            # Connecting would otherwise make a new, empty database where the old one was.
            event.listen(self.engine, "do_connect", lambda *_: self._require_file(with_log=False))

    def _require_file(self, with_log: bool = True) -> None:
        """SQLite goes on writing to a deleted file, and all of that is lost when it closes."""
        if self.file and self._opened:
            with suppress(OSError):
                same = os.path.samestat(self._opened, self.file.stat())
                if same and (not with_log or Path(f"{self.file}-wal").exists()):
                    return
            log.error("%s or its log has been deleted, moved or replaced.", self.file)
            raise RecordsError(FILE_GONE)

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        driver = self.engine.dialect.loaded_dbapi
        connection = None
        try:
            connection = self.engine.raw_connection()
            yield connection.cursor()
        except (driver.Error, exc.DBAPIError, exc.TimeoutError) as error:
            log.error("The database failed: %s", first_line(error))
            # After a known failure the connection can still read, and a new one might not.
            if (message := _explain(error)) == UNREACHABLE and connection:
                connection.invalidate()
            raise RecordsError(message) from error
        finally:
            if connection:
                connection.close()


def first_line(error: Exception) -> str:
    """The driver's own words, without the statement and its values."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]


def _explain(error: Exception) -> str:
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    return next((text for codes, text in _FAILURES.items() if code.startswith(codes)), UNREACHABLE)


def _storable(value: object) -> object:
    """PostgreSQL cannot hold a NUL, and neither database half a surrogate pair."""
    if isinstance(value, str) and ("\0" in value or not value.isascii()):
        return value.encode(errors="replace").decode().replace("\0", "\ufffd")
    return value


# Transactions are begun by `Database.begin`, so a read costs one round trip.
_POOL: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",
    "pool_reset_on_return": None,
    "pool_use_lifo": True,
    "pool_timeout": WAIT_SECONDS,
    "pool_size": CONNECTIONS,
}


def _sqlite(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        paramstyle="named",
        connect_args={"timeout": WAIT_SECONDS},
        max_overflow=-1,
        **_POOL,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA fullfsync = ON")  # On macOS a plain sync stops at the drive.
        connection.execute("PRAGMA secure_delete = ON")

    return engine


def _postgresql(address: str) -> Engine:
    url = make_url(address).set(drivername="postgresql+psycopg")
    # A database that has gone silent must not hold web threads for the system's quarter hour.
    timeouts = {"connect_timeout": "3", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
    return create_engine(
        url.set(query=timeouts | dict(url.query) | {"client_encoding": "utf8"}),
        # Behind a pooler such as PgBouncer, a statement may be prepared on another connection.
        connect_args={"prepare_threshold": None},
        pool_pre_ping=True,
        max_overflow=0,
        **_POOL,
    )
