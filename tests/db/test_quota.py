"""What visitors may store."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from app.blocks.base import Attempt
from app.db import quota, schema
from app.db.database import FILE_NAME
from app.db.models import DAY, RecordsError
from app.db.store import Records
from app.settings import Settings
from tests.db.formats.make import ANONYMOUS_COOKIE, SESSION, fill

LONG = "é" * 50_000
"""A tenth of a megabyte."""


@pytest.fixture
def records(settings):
    with closing(Records(replace(settings, visitor_megabytes=1))) as opened:
        yield opened


def visitor(records, name):
    return records.access.digest(str(name))


def answer(records, learner, text=LONG):
    records.save(learner, "demo", "q", attempt=Attempt(text, False))


def fill_up(records, text=LONG):
    """The visitors whose answers were taken before one was refused."""
    stored = []
    for number in range(5000):
        try:
            answer(records, learner := visitor(records, number), text)
        except RecordsError as error:
            refusal = str(error)
            break
        stored.append(learner)
    assert refusal == quota.ALL_SPACE_FULL
    return stored


def counts(records):
    [(_, total)] = records._database.rows(schema.server.select())
    each = {id: size for id, size, _ in records._database.rows(schema.visitors.select())}
    assert total == sum(each.values())
    return each


def test_visitors_fill_their_space_and_a_class_does_not_notice(records):
    fill(records)
    stored = fill_up(records)
    assert len(stored) == 9
    assert all(records.learners.has_work(learner) for learner in stored)
    assert not records.learners.has_work(visitor(records, 9))

    before, zoe = counts(records), records.access.session_account(SESSION).id
    for _ in range(12):
        answer(records, zoe)
    records.ping()
    assert counts(records) == before


def test_erasing_or_joining_a_class_gives_the_space_back(records):
    fill(records)
    first, second, *_ = fill_up(records)
    records.learners.erase(first)
    records.learners.merge(second, records.access.session_account(SESSION).id)
    assert not {first, second} & counts(records).keys()
    for name in "ab":
        answer(records, visitor(records, name))


def test_one_visitor_cannot_take_all_the_space(settings, monkeypatch):
    monkeypatch.setattr(quota, "MEGABYTES_EACH", 0.25)
    with closing(Records(settings)) as records:
        for _ in range(2):
            answer(records, eager := visitor(records, "eager"))
        with pytest.raises(RecordsError, match="that a visitor may"):
            answer(records, eager)
        answer(records, visitor(records, "other"))


def test_links_and_sessions_count_too(records, monkeypatch):
    monkeypatch.setattr(quota, "MEGABYTES_EACH", 0.002)
    link = records.access.device_link(visitor(records, "a"), keep="")
    account = records.access.link_account(link)
    with pytest.raises(RecordsError, match="that a visitor may"):  # noqa: PT012
        for number in range(20):
            records.access.sign_in(account, link, str(number))


def test_only_long_idle_visitors_are_erased_and_only_to_make_room(records, monkeypatch):
    idle, began = fill_up(records), time.time()
    ticks = count(began + 399 * DAY)
    monkeypatch.setattr(time, "time", lambda: next(ticks))
    records.save_position(idle.pop(0), "demo", "one")
    with pytest.raises(RecordsError):
        answer(records, visitor(records, "new"))

    ticks = count(began + 401 * DAY)
    answer(records, visitor(records, "brief"), "1")
    assert len(counts(records)) == 10
    answer(records, visitor(records, "new"))
    assert [learner for learner in idle if not records.learners.has_work(learner)] == idle[:1]
    assert records.learners.has_work(visitor(records, 0))


def test_an_idle_visitor_who_is_saving_at_that_moment_is_not_erased(postgres, monkeypatch):
    """Only PostgreSQL lets two transactions write at once."""
    settings = Settings(database_url=postgres.new_database(), visitor_megabytes=1)
    with closing(Records(settings)) as records, closing(Records(settings)) as other:
        # Random ids could happen to share a lock.
        back, next_oldest, *rest, new = (letter * quota.ID_LENGTH for letter in "abcdefghij")
        for learner in (back, next_oldest, *rest):
            answer(records, learner)
        later = time.time() + 401 * DAY
        monkeypatch.setattr(time, "time", lambda: later)
        enforce = records._database.before_commit

        def make_room_meanwhile(connection, ids):
            enforce(connection, ids)
            answer(other, new)

        monkeypatch.setattr(records._database, "before_commit", make_room_meanwhile)
        records.save(back, "demo", "q")
        assert records.learners.has_work(back)
        assert not records.learners.has_work(next_oldest)


def test_servers_that_write_at_once_keep_to_one_limit(records, settings):
    def try_to_answer(number):
        with suppress(RecordsError):
            answer(other if number % 2 else records, visitor(records, number))

    with closing(Records(replace(settings, visitor_megabytes=1))) as other:
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(try_to_answer, range(24)))
        assert len(counts(other)) == 9


def test_the_count_is_close_to_what_the_file_takes(tmp_path):
    with (
        closing(Records(Settings(data=tmp_path, visitor_megabytes=1))) as records,
        suppress(RecordsError),
    ):
        for number in range(10_000):
            records.save_position(visitor(records, number), "demo", "one")
    assert 500_000 < (tmp_path / FILE_NAME).stat().st_size < 1_500_000


def test_visitors_leave_the_last_of_a_disk_to_classes(tmp_path, monkeypatch):
    with closing(Records(Settings(data=tmp_path))) as records:
        fill(records)
        nearly_full = shutil.disk_usage(tmp_path)._replace(total=10**10, free=10**8)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
        assert fill_up(records) == []
        answer(records, records.access.session_account(SESSION).id)


def test_visitors_in_older_records_are_counted_and_kept(tmp_path):
    shutil.copy(Path(__file__).with_name("formats") / "0001.sqlite3", tmp_path / FILE_NAME)
    with closing(Records(Settings(data=tmp_path, visitor_megabytes=0))) as records:
        earlier = records.access.digest(ANONYMOUS_COOKIE)
        assert (fill_up(records), list(counts(records))) == ([], [earlier])
        assert records.learners.has_work(earlier)


def test_a_first_count_agrees_with_the_running_one(records, settings):
    fill(records)
    running = counts(records)
    with records._database.transaction() as connection:
        connection.execute(schema.visitors.delete())
        connection.execute(schema.server.update().values(visitor_bytes=None))
    Records(settings).close()
    assert counts(records) == running != {}
