"""A database that is locked, deleted, read-only, oddly encoded or behind a pooler."""

import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from threading import Event

import psycopg
import pytest

from app.blocks.base import Attempt
from app.db import database, store, write_queue
from app.db.database import FILE_NAME
from app.db.models import RecordsError
from app.db.store import Records
from app.settings import Settings, SettingsError
from tests.db.databases import find_program
from tests.deploy.processes import is_listening
from tests.support import free_port, wait_until

POSIX = pytest.mark.skipif(os.name != "posix", reason="Windows cannot delete an open file.")


def answer(records, text="1", learner="ada"):
    return records.save(learner, "demo", "q", attempt=Attempt(text, False)).saved


@pytest.fixture
def lock(settings, records):
    """Another program's connection, which keeps everyone from writing until it rolls back."""
    if settings.database_url:
        other = psycopg.connect(settings.database_url)
        other.execute("LOCK TABLE places, attempts IN EXCLUSIVE MODE")
    else:
        other = sqlite3.connect(settings.data / FILE_NAME)
        other.execute("BEGIN IMMEDIATE")
    with closing(other):
        yield other


def test_a_locked_database_fails_the_health_check_and_can_still_be_read(records, lock, monkeypatch):
    monkeypatch.setattr(store, "PING_SECONDS", 0.1)
    with pytest.raises(RecordsError, match="locked"):
        records.ping()
    assert records.progress("ada", "demo").tried == set()
    lock.rollback()
    records.ping()


def test_a_writer_gives_up_at_its_own_deadline_and_not_after_those_ahead_of_it():
    queue = write_queue.WriteQueue(1)
    with queue.turn(60), pytest.raises(RecordsError, match="locked"), queue.turn(0.01):
        pass
    with queue.turn(60) as left:
        assert 0 < left <= 60


def test_a_crowd_behind_a_lock_gives_back_its_threads(records, lock, monkeypatch):
    monkeypatch.setattr(write_queue, "STUCK_SECONDS", 0.05)
    monkeypatch.setattr(write_queue, "MOST_WHEN_STUCK", 14)
    monkeypatch.setattr(database, "WAIT_SECONDS", 60)
    with ThreadPoolExecutor(20) as pool:
        saves = as_completed([pool.submit(answer, records, learner=f"l{n}") for n in range(20)])
        refusals = [str(next(saves).exception()) for _ in range(6)]
        assert records.progress("ada", "demo").tried == set()
        lock.rollback()
        assert [save.result().attempts for save in saves] == [1] * 14
    assert set(refusals) == {write_queue.BUSY}


def test_a_crowd_may_wait_while_the_queue_moves(monkeypatch):
    monkeypatch.setattr(write_queue, "MOST_WHEN_STUCK", 1)
    monkeypatch.setattr(write_queue, "STUCK_SECONDS", 60)
    queue, arrived = write_queue.WriteQueue(1), [Event() for _ in range(8)]

    def write(arrival):
        arrival.set()
        with queue.turn(60):
            return all(other.wait() for other in arrived)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(write, arrived))


def delete_the_folder(data):
    shutil.rmtree(data)


def delete_the_log(data):
    (data / f"{FILE_NAME}-wal").unlink()


def put_a_copy_in_its_place(data):
    shutil.copytree(data.rename(data.with_name("old")), data)


@POSIX
@pytest.mark.parametrize("accident", [delete_the_folder, delete_the_log, put_a_copy_in_its_place])
def test_nothing_is_acknowledged_once_the_file_is_gone(tmp_path, accident):
    with closing(Records(Settings(data=tmp_path / "data"))) as records:
        answer(records)
        accident(tmp_path / "data")
        for write in (lambda: answer(records), records.ping):
            with pytest.raises(RecordsError, match="deleted or moved"):
                write()


@POSIX
def test_a_deleted_database_is_not_made_anew_and_a_moved_one_may_come_back(tmp_path):
    with closing(Records(Settings(data=(data := tmp_path / "data")))) as records:
        answer(records)
        records._database.engine.dispose()
        (data / FILE_NAME).rename(tmp_path / "elsewhere")
        with pytest.raises(RecordsError, match="deleted or moved"):
            records.progress("ada", "demo")
        assert list(data.iterdir()) == []
        (tmp_path / "elsewhere").rename(data / FILE_NAME)
        assert answer(records, "2").attempts == 2


def test_a_read_only_database_fails_the_health_check(postgres):
    Records(Settings(database_url=(url := postgres.new_database()))).close()
    read_only = Settings(database_url=f"{url}?options=-c%20default_transaction_read_only%3Don")
    with closing(Records(read_only)) as records, pytest.raises(RecordsError, match="read-only"):
        records.ping()


def test_a_sql_ascii_database_keeps_any_text(postgres):
    with closing(Records(Settings(database_url=postgres.new_database("SQL_ASCII")))) as records:
        answer(records, "μ = ½ 🎲", learner := records.access.digest("cookie"))
        assert records.progress(learner, "demo", ["q"]).saved["q"].last.answer == "μ = ½ 🎲"


def test_a_database_that_cannot_hold_all_text_is_refused(postgres):
    with pytest.raises(SettingsError, match=r"is in LATIN1.*--encoding=UTF8"):
        Records(Settings(database_url=postgres.new_database("LATIN1")))


@pytest.fixture
def pooled_url(postgres):
    """A new database behind PgBouncer in transaction mode, with two connections to share."""
    program, port = find_program("pgbouncer", "/usr/sbin"), free_port()
    name = postgres.new_database().rpartition("/")[2]
    (configuration := Path(postgres.folder, f"{name}.ini")).write_text(
        f"[databases]\n{name} = host=127.0.0.1 port={postgres.port} user=eighty\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    with subprocess.Popen([program, configuration], **postgres.options) as pooler:
        try:
            wait_until(lambda: is_listening(port))
            yield f"postgresql://eighty@127.0.0.1:{port}/{name}"
        finally:
            pooler.kill()


def test_every_save_succeeds_behind_pgbouncer(pooled_url):
    with (
        closing(Records(Settings(database_url=pooled_url))) as records,
        ThreadPoolExecutor(4) as pool,
    ):
        learners = [records.access.digest(str(n % 4)) for n in range(80)]
        list(pool.map(lambda learner: answer(records, learner=learner), learners))
        assert records.progress(learners[0], "demo", ["q"]).saved["q"].attempts == 20
