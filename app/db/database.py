"""Connections, transactions and failures, which behave the same on SQLite and PostgreSQL."""

import logging
import os
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    Row,
    create_engine,
    event,
    exc,
    make_url,
    text,
)

from app.db.models import RecordsError
from app.db.write_queue import BUSY, WriteQueue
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
PARENT_ERASED = "A learner or class has just been erased, so this was not saved. Reload the page."
# The keys are SQLite's error names and PostgreSQL's error codes.
_FAILURES = {
    ("SQLITE_FULL", "SQLITE_IOERR", "53100"): DISK_FULL,
    ("SQLITE_BUSY", "55P03"): BUSY,
    ("SQLITE_READONLY", "25006"): READ_ONLY,
    ("SQLITE_CONSTRAINT_FOREIGNKEY", "23503"): PARENT_ERASED,
}

_ADVISORY_LOCK = text("SELECT pg_advisory_xact_lock(80, :number)")

log = logging.getLogger(__name__)

AnyRow = Row[*tuple[Any, ...]]


class Database:
    def __init__(self, settings: Settings) -> None:
        self.file = None if settings.database_url else settings.data / FILE_NAME
        self.before_commit: Callable[[Connection, Collection[str]], None] = lambda *_: None
        """Called with each transaction and the ids that it locks. It may raise to roll back."""
        self._opened: os.stat_result | None = None
        if self.file:
            self.engine = self._read_engine = _sqlite_engine(self.file)
            # SQLite makes a second writer sleep and poll, whereas the queue wakes it at once.
            self._writers = WriteQueue(1)
        else:
            self.engine = _postgresql_engine(settings.database_url)
            # This shares the pool, and saves each read the round trips for BEGIN and ROLLBACK.
            self._read_engine = self.engine.execution_options(isolation_level="AUTOCOMMIT")
            self._writers = WriteQueue(CONNECTIONS - 4)  # The rest stay free for reading.

    def reading(self) -> AbstractContextManager[Connection]:
        """A connection for queries. It takes no lock, and failures raise `RecordsError`."""
        return _connect(self._read_engine)

    def rows(
        self, query: Executable, parameters: Mapping[str, object] | None = None
    ) -> Sequence[AnyRow]:
        """Run one query on a connection of its own."""
        with self.reading() as connection:
            return connection.execute(query, parameters).all()

    @contextmanager
    def transaction(
        self, *ids: str, synced: bool = True, seconds: float | None = None
    ) -> Iterator[Connection]:
        """A transaction that locks these accounts, classes or lessons against every server.

        It waits up to `seconds`, or else `WAIT_SECONDS`, to begin. A transaction that is not
        synced survives a crash of the server, but may be lost in a power cut.
        """
        with (
            self._writers.turn(seconds or WAIT_SECONDS) as seconds_left,
            _connect(self.engine) as connection,
            connection.begin(),
        ):
            self.lock(connection, ids, synced=synced, seconds=seconds_left)
            self._writers.note_progress()
            yield connection
            self._require_file()
            self.before_commit(connection, ids)

    def lock(
        self, connection: Connection, ids: Collection[str], *, synced: bool = True, seconds: float
    ) -> None:
        """Take a new transaction's locks, waiting up to `seconds` for them."""
        # Rounding to tenths of a second lets most transactions use the same setting.
        milliseconds = 100 * max(1, round(seconds * 10))
        if self.file:
            _lock_sqlite(connection, synced, milliseconds)
        else:
            _lock_postgresql(connection, ids, synced, milliseconds)

    def remember_file(self) -> None:
        """From now on, refuse to work with any file but the one that is open."""
        if self.file:
            self._opened = self.file.stat()
            # Connecting would otherwise make a new, empty database where the old one was.
            event.listen(self.engine, "do_connect", lambda *_: self._require_file(with_log=False))

    def _require_file(self, with_log: bool = True) -> None:
        """SQLite keeps writing to a deleted file, and those writes are lost when it closes."""
        if self.file and self._opened:
            with suppress(OSError):
                same = os.path.samestat(self._opened, self.file.stat())
                if same and (not with_log or os.access(f"{self.file}-wal", os.F_OK)):
                    return
            log.error("%s or its log has been deleted, moved or replaced.", self.file)
            raise RecordsError(FILE_GONE)


def first_line(error: Exception) -> str:
    """The driver's own message, without the statement and its values."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]


@contextmanager
def _connect(engine: Engine) -> Iterator[Connection]:
    """Log any failure of the database, and raise it as a message for the learner."""
    try:
        with engine.connect() as connection:
            yield connection
    except (exc.DBAPIError, exc.TimeoutError) as error:
        log.error("The database failed: %s", first_line(error))
        raise RecordsError(_explain(error)) from error


def _explain(error: Exception) -> str:
    cause = getattr(error, "orig", None)
    code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
    messages = (message for codes, message in _FAILURES.items() if code.startswith(codes))
    return next(messages, UNREACHABLE)


_ENGINE_OPTIONS: dict[str, Any] = {
    "hide_parameters": True,  # Tracebacks in the log must not hold learners' work.
    "pool_use_lifo": True,
    "pool_timeout": WAIT_SECONDS,
    "pool_size": CONNECTIONS,
}


def _sqlite_engine(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": WAIT_SECONDS},
        max_overflow=-1,
        **_ENGINE_OPTIONS,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # As SQLAlchemy's SQLite guide describes, this stops the driver from sending its own BEGIN.
        # `_lock_sqlite` sends it instead, so that only writers take the lock.
        connection.isolation_level = None
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA fullfsync = ON")  # On macOS a plain sync may stay in a cache.
        connection.execute("PRAGMA secure_delete = ON")

    return engine


def _lock_sqlite(connection: Connection, synced: bool, milliseconds: int) -> None:
    """SQLite has one write lock for the whole file."""
    pragmas = {"synchronous": "FULL" if synced else "NORMAL", "busy_timeout": milliseconds}
    for name, value in pragmas.items():
        if connection.info.get(name) != value:  # A pragma lasts as long as its connection.
            connection.exec_driver_sql(f"PRAGMA {name} = {value}").close()
            connection.info[name] = value
    connection.exec_driver_sql("BEGIN IMMEDIATE")


def _postgresql_engine(address: str) -> Engine:
    url = make_url(address).set(drivername="postgresql+psycopg")
    # Without these, a database that stops responding would block web threads for 15 minutes.
    timeouts = {"connect_timeout": "3", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
    return create_engine(
        url.set(query=timeouts | dict(url.query) | {"client_encoding": "utf8"}),
        # Behind a pooler such as PgBouncer, a statement may be prepared on another connection.
        connect_args={"prepare_threshold": None},
        pool_pre_ping=True,
        max_overflow=0,
        **_ENGINE_OPTIONS,
    )


def _lock_postgresql(
    connection: Connection, ids: Collection[str], synced: bool, milliseconds: int
) -> None:
    settings = [
        # A server that loses power must not keep its locks until its connection times out.
        f"idle_in_transaction_session_timeout = '{WAIT_SECONDS}s'",
        f"lock_timeout = {milliseconds}",
    ]
    if not synced:
        settings.append("synchronous_commit = off")
    connection.exec_driver_sql("; ".join(f"SET LOCAL {setting}" for setting in settings))
    # Ids share a few locks, because PostgreSQL has room for only some thousands. Taking the locks
    # in order prevents deadlocks.
    for number in sorted({zlib.crc32(id.encode()) % LOCKS for id in ids}):
        connection.execute(_ADVISORY_LOCK, {"number": number})
