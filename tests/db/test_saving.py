from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from app.blocks.base import Attempt, Fields, Saved
from app.db import database
from app.db.models import UNKNOWN, DraftWrite, Progress, RecordsError
from app.db.store import Records
from app.settings import Settings

WRONG, RIGHT = Attempt("0.3", False, "the gap", {"seed": 7}), Attempt("0.33", True)


def earlier(records):
    saved = records.progress("ada", "demo", ["q"]).saved["q"]
    return [draft.fields.get("code") for draft in saved.earlier]


def type_in(records, text, stamp, base="", late=False):
    draft = DraftWrite(Fields({"code": [text]}), stamp, base, late)
    written = records.save("ada", "demo", "q", draft=draft)
    assert records.progress("ada", "demo", ["q"]).saved["q"] == written.saved
    return written.saved.draft.get("code"), written.conflict


def test_a_new_learner_has_no_progress_and_reading_it_makes_no_row(records):
    assert records.progress("ada", "demo", ["q"]) == Progress()
    assert not records.learners.has_work("ada")


def test_the_position_is_the_last_section_and_every_one_is_seen(records):
    for section in ("one", "three", "two", "three"):
        records.save_position("ada", "demo", section)
    progress = records.progress("ada", "demo")
    assert (progress.position, progress.seen) == ("three", {"one", "two", "three"})


def test_a_pass_stands_after_a_later_wrong_answer(records):
    for attempt in (WRONG, RIGHT, WRONG):
        written = records.save("ada", "demo", "q", attempt=attempt)
    records.save("ada", "demo", "other", attempt=WRONG)
    progress = records.progress("ada", "demo", ["q", "untouched"])
    assert (progress.tried, progress.passed) == ({"q", "other"}, {"q"})
    assert (
        progress.saved == {"q": Saved(attempts=3, passed=True, last=WRONG)} == {"q": written.saved}
    )


def test_learners_and_lessons_are_kept_apart(records):
    records.save("ada", "demo", "q", attempt=RIGHT, state={"hints": 1})
    records.save_position("ada", "demo", "one")
    assert records.progress("bob", "demo", ["q"]) == Progress()
    assert records.progress("ada", "other", ["q"]) == Progress()


def test_state_and_draft_do_not_disturb_each_other(records):
    type_in(records, "x = 1", "a.1")
    records.save("ada", "demo", "q", state={"hints": 2})
    type_in(records, "x = 2", "a.2")
    saved = records.progress("ada", "demo", ["q"]).saved["q"]
    assert (saved.draft.get("code"), saved.state) == ("x = 2", {"hints": 2})


def test_one_token_makes_one_attempt_across_servers_at_once(settings, records):
    with closing(Records(settings)) as second, ThreadPoolExecutor(8) as pool:

        def click(n):
            server = (records, second)[n % 2]
            return server.save("ada", "demo", "q", attempt=WRONG, token=f"t{n // 8}")

        list(pool.map(click, range(80)))
    assert records.progress("ada", "demo", ["q"]).saved["q"].attempts == 10


def test_a_new_answer_is_kept_even_under_a_used_token(records):
    records.save("ada", "demo", "q", attempt=WRONG, token="t")
    assert records.save("ada", "demo", "q", attempt=RIGHT, token="t").saved.attempts == 2


def test_a_late_write_from_the_same_tab_is_dropped_quietly(records):
    type_in(records, "newer", "a.10")
    assert type_in(records, "older", "a.9") == ("newer", False)


def test_a_draft_that_the_writer_has_not_seen_becomes_an_earlier_one(records):
    type_in(records, "first", "a.1")
    assert type_in(records, "from b", "b.1", base="a.1") == ("from b", False)
    assert type_in(records, "from a", "a.2", base="a.1") == ("from a", True)
    assert type_in(records, "more from a", "a.3", base="a.1") == ("more from a", False)
    assert earlier(records) == ["from b"]


def test_a_draft_that_has_waited_gives_way_to_one_saved_meanwhile(records):
    assert type_in(records, "first", "a.1", late=True) == ("first", False)
    type_in(records, "from b", "b.1", base="a.1")
    for _ in range(2):
        assert type_in(records, "offline", "a.2", base="a.1", late=True) == ("from b", True)
    assert earlier(records) == ["offline"]


def test_the_latest_earlier_drafts_are_kept_up_to_the_stated_number(records):
    for n in range(25):
        type_in(records, str(n), f"tab{n}.1")
    assert earlier(records) == [str(n) for n in range(23, 3, -1)]


def test_an_attempt_from_a_stale_tab_still_counts(records):
    type_in(records, "newer", "b.1")
    stale = DraftWrite(Fields({"code": ["stale"]}), "a.1", "")
    written = records.save("ada", "demo", "q", draft=stale, attempt=RIGHT)
    assert (written.conflict, written.saved.passed) == (True, True)


def test_a_failed_write_leaves_nothing_behind(records):
    unstorable = Attempt("1", True, details={"set": {1}})
    with pytest.raises(TypeError):
        records.save("ada", "demo", "q", state={"hints": 1}, attempt=unstorable)
    assert not records.learners.has_work("ada")


@pytest.mark.parametrize(
    ("given", "kept"),
    [("'); DROP TABLE attempts; -- %s :x é😀", None), ("a\0b", "a\ufffdb"), ("\ud83d", "?")],
    ids=["sql", "nul", "surrogate"],
)
def test_any_text_can_be_stored(records, given, kept):
    records.save("ada", "demo", "q", attempt=Attempt(given, False, given * 5000, {"out": given}))
    last = records.progress("ada", "demo", ["q"]).saved["q"].last
    assert (last.answer, last.details) == (kept or given, {"out": given})


def test_nothing_is_saved_for_a_learner_who_could_not_be_looked_up(records):
    with pytest.raises(RecordsError):
        records.save(UNKNOWN, "demo", "q", attempt=RIGHT)


def test_attempts_are_synced_and_drafts_need_not_be(settings, records, monkeypatch):
    levels = []
    question = "SHOW synchronous_commit" if settings.database_url else "PRAGMA synchronous"

    def ask(connection, ids):
        levels.append(connection.exec_driver_sql(question).scalar_one())

    monkeypatch.setattr(records._database, "before_commit", ask)
    for _ in range(2):
        type_in(records, "x", "a.1")
        records.save("ada", "demo", "q", attempt=RIGHT)
    assert levels == 2 * (["off", "on"] if settings.database_url else [1, 2])


def test_a_server_that_stalls_in_a_transaction_locks_nobody_out(postgres, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 1)
    with closing(Records(Settings(database_url=postgres.new_database()))) as records:
        with pytest.raises(RecordsError), records._database.transaction("ada"):
            records.save("ada", "demo", "q", attempt=RIGHT)
        assert records.progress("ada", "demo").passed == {"q"}
