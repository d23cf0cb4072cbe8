import time

import pytest

from app.blocks.base import Attempt, Fields
from app.classes.roster import Details
from app.db.access import DAY
from app.db.models import DraftWrite
from app.db.schema import metadata


@pytest.fixture
def ada_and_bob(records):
    class_id = records.classes.create("Stats")
    records.classes.enrol(class_id, {1: Details("Ada"), 2: Details("Bob")})
    return [person.id for person in records.classes.people(class_id)]


def dump(records):
    return repr([records._database.rows(table.select()) for table in metadata.sorted_tables])


def draft(text):
    return DraftWrite(Fields({"code": [text]}), "a.1", "")


def sign_in(records, link, token):
    return records.access.sign_in(records.access.link_account(link), link, token)


def test_a_class_link_can_be_used_again_and_again(records, ada_and_bob):
    link, _ = records.access.class_links(ada_and_bob)
    for token in ("laptop", "phone"):
        assert sign_in(records, link, token)
        account = records.access.session_account(token)
        assert (account.name, account.class_name) == ("Ada", "Stats")


def test_links_and_sessions_are_stored_only_as_digests(records, ada_and_bob):
    link, _ = records.access.class_links(ada_and_bob)
    sign_in(records, link, "the-cookie")
    stored = dump(records)
    assert records.access.digest(link) in stored
    assert link not in stored
    assert "the-cookie" not in stored
    assert records.access.link_account(records.access.digest(link)) is None


def test_revoking_ends_one_learners_links_and_sessions(records, ada_and_bob):
    ada, _ = ada_and_bob
    link, bobs = records.access.class_links(ada_and_bob)
    device = records.access.device_link(ada, keep="")
    for token, used in {"laptop": link, "phone": device, "bob": bobs}.items():
        sign_in(records, used, token)
    account = records.access.link_account(link)
    records.access.revoke(ada)
    assert [records.access.link_account(each) for each in (link, device)] == [None, None]
    assert [records.access.session_account(each) for each in ("laptop", "phone")] == [None, None]
    assert not records.access.sign_in(account, link, "too late")
    assert records.access.session_account("bob").name == "Bob"


def test_a_new_device_link_signs_out_the_other_devices_of_the_old_one(records):
    old = records.access.device_link("anon", keep="")
    for token in ("here", "lost phone"):
        sign_in(records, old, token)
    records.access.device_link("anon", keep="here")
    assert records.access.link_account(old) is None
    assert records.access.session_account("lost phone") is None
    assert records.access.session_account("here").id == "anon"


def test_an_instructors_link_works_once(records):
    link = records.access.instructor_link()
    account = records.access.link_account(link)
    assert [records.access.sign_in(account, link, token) for token in "ab"] == [True, False]


def test_an_instructors_link_and_session_expire(records, monkeypatch):
    now, unused = time.time(), records.access.instructor_link()
    sign_in(records, records.access.instructor_link(), "laptop")
    monkeypatch.setattr(time, "time", lambda: now + 2 * DAY)
    assert records.access.link_account(unused) is None
    assert records.access.session_account("laptop")
    monkeypatch.setattr(time, "time", lambda: now + 31 * DAY)
    assert records.access.session_account("laptop") is None


def test_merging_keeps_both_learners_work(records, ada_and_bob):
    ada, _ = ada_and_bob
    records.save_position(ada, "demo", "one")
    records.save(ada, "demo", "q", draft=draft("old"), state={"solution": True})
    records.save(ada, "demo", "q", attempt=Attempt("1", False))
    records.save_position("anon", "demo", "two")
    records.save("anon", "demo", "q", draft=draft("new"), state={"hints": 1})
    records.save("anon", "demo", "q", attempt=Attempt("2", True))
    records.save("anon", "demo", "r", draft=draft("only here"))
    records.learners.merge("anon", ada)
    progress = records.progress(ada, "demo", ["q", "r"])
    q, r = progress.saved["q"], progress.saved["r"]
    assert (progress.position, progress.seen) == ("two", {"one", "two"})
    assert (q.attempts, q.passed, q.draft.get("code")) == (2, True, "new")
    assert (q.state, r.draft.get("code")) == ({"solution": True, "hints": 1}, "only here")
    assert not records.learners.has_work("anon")


def test_an_anonymous_link_does_not_open_the_account_that_took_its_work(records, ada_and_bob):
    link = records.access.device_link("anon", keep="")
    records.learners.merge("anon", ada_and_bob[0])
    assert records.access.link_account(link).id == "anon"


def test_a_rostered_persons_work_is_never_merged_away(records, ada_and_bob):
    ada, bob = ada_and_bob
    records.save(ada, "demo", "q", attempt=Attempt("2", True))
    records.learners.merge(ada, bob)
    assert (records.learners.has_work(ada), records.learners.has_work(bob)) == (True, False)


def test_erasing_a_person_leaves_no_row_of_theirs(records, ada_and_bob):
    ada, bob = ada_and_bob
    for learner, link in zip(ada_and_bob, records.access.class_links(ada_and_bob), strict=True):
        sign_in(records, link, learner)
        records.save_position(learner, "demo", "one")
        records.save(learner, "demo", "q", draft=draft("x"), attempt=Attempt("2", True))
    records.classes.remove(records.classes.person(ada))
    assert ada not in dump(records)
    assert dump(records).count(bob) == 7


def test_erasing_a_class_leaves_other_learners_alone(records, ada_and_bob):
    for learner in (*ada_and_bob, "anon"):
        records.save(learner, "demo", "q", attempt=Attempt("2", True))
    records.classes.delete(records.classes.all()[0].id)
    assert not any(word in dump(records) for word in (*ada_and_bob, "Stats"))
    assert records.learners.has_work("anon")


def test_a_dropped_person_leaves_the_class_and_keeps_their_work(records, ada_and_bob):
    ada, bob = map(records.classes.person, ada_and_bob)
    link, _ = records.access.class_links(ada_and_bob)
    sign_in(records, link, "laptop")
    records.save(ada.id, "demo", "q", attempt=Attempt("2", True))
    records.classes.drop(ada)
    assert [person.id for person in records.classes.people(ada.class_id)] == [bob.id]
    assert records.classes.get(ada.class_id).size == 1
    assert records.access.link_account(link) is records.access.session_account("laptop") is None
    records.classes.restore(ada)
    assert records.classes.get(ada.class_id).size == 2
    assert records.learners.has_work(ada.id)
