import time
from dataclasses import replace
from unittest.mock import patch

import pytest

from app.blocks.base import Attempt
from app.classes.regrading import RegradeChange, RegradePreview, RegradeScope
from app.classes.roster import Details
from app.db import regrades


@pytest.fixture
def class_id(records):
    """The key of `q` is 2. Ada gets there in the end, Bob at once and Cy never; Di is absent."""
    class_id = records.classes.create("Stats")
    records.classes.enrol(class_id, dict(enumerate(map(Details, ["Ada", "Bob", "Cy", "Di"]))))
    ada, bob, cy, _ = ids(records, class_id)
    for learner, answers in {ada: "1132", bob: "21", cy: "3?", "anon": "3"}.items():
        for minute, answer in enumerate(answers, 1):
            attempt = graded_by("2")(Attempt(answer, False)) or Attempt(answer, False, answer)
            with patch("time.time", return_value=60.0 * minute):
                records.save(learner, "demo", "q", attempt=attempt, version="v1")
    return class_id


def ids(records, class_id):
    return [person.id for person in records.classes.people(class_id)]


def graded_by(key):
    def grade(old):
        right = old.answer == key
        new = Attempt(old.answer, right, "" if right else old.answer, {"key": key})
        return None if old.answer == "?" else new

    return grade


def scores(records, class_id):
    standings = records.reports.standings(class_id, "demo")
    return [standings[learner].score({"q"}) for learner in ids(records, class_id)[:3]]


def test_standings_tell_a_first_try_from_a_final_success(records, class_id):
    ada, bob, cy, _ = ids(records, class_id)
    standings = records.reports.standings(class_id, "demo")
    tallies = {learner: (s.attempts, s.first_try, s.passed) for learner, s in standings.items()}
    assert tallies == {
        ada: ({"q": 4}, set(), {"q"}),
        bob: ({"q": 2}, {"q"}, {"q"}),
        cy: ({"q": 2}, set(), set()),
    }


def test_wrong_answers_count_learners_of_the_class_not_attempts(records, class_id):
    assert records.reports.wrong_answers(class_id, "demo") == {"q": {"1": 2, "3": 2, "?": 1}}


def test_a_cut_off_leaves_out_later_attempts(records, class_id, monkeypatch):
    cy, cut_off = ids(records, class_id)[2], time.time() + 5
    monkeypatch.setattr(time, "time", lambda: cut_off)
    records.save(cy, "demo", "q", attempt=Attempt("2", True))
    assert records.reports.standings(class_id, "demo", cut_off)[cy].score({"q"}) == 0
    assert records.reports.standings(class_id, "demo")[cy].score({"q"}) == 1


def test_states_are_counted_by_learner(records, class_id):
    for learner in [*ids(records, class_id)[:2], "anon"]:
        records.save(learner, "demo", "q", state={"hints": 1})
    assert records.reports.states(class_id, "demo") == {"q": [({"hints": 1}, 2)]}


def test_a_preview_names_the_changes_and_makes_none(records, class_id):
    ada, bob, cy, _ = ids(records, class_id)
    scope = RegradeScope(class_id, "demo", "q", "v2")
    assert records.regrades.preview(scope) == RegradePreview(8, 8, 0, [])
    records.regrades.advance(scope, graded_by("3"))
    preview = records.regrades.preview(scope)
    assert (preview.waiting, preview.ungradable) == (0, 1)
    assert set(preview.changes) == {
        RegradeChange(ada, now_right=1, now_wrong=1, earned_before=240, earned_after=180),
        RegradeChange(bob, now_right=0, now_wrong=1, earned_before=60, earned_after=None),
        RegradeChange(cy, now_right=1, now_wrong=0, earned_before=None, earned_after=60),
    }
    assert scores(records, class_id) == [1, 1, 0]


def test_a_regrade_changes_verdicts_and_keeps_what_was_given(records, class_id):
    cy, scope = ids(records, class_id)[2], RegradeScope(class_id, "demo", "q", "v2")
    before = records.learners.history(cy)["demo"].items["q"].attempts
    records.regrades.advance(scope, graded_by("3"))
    records.regrades.apply(scope)
    after = records.learners.history(cy)["demo"].items["q"].attempts
    assert scores(records, class_id) == [1, 0, 1]
    assert after == [replace(before[0], attempt=Attempt("3", True, "", {"key": "3"})), before[1]]
    assert records.regrades.preview(scope) == RegradePreview(1, 0, 1, [])
    assert not records.progress("anon", "demo").passed


def test_a_regrade_can_be_undone_by_restoring_the_key(records, class_id):
    for version, key in [("v2", "3"), ("v1", "2")]:
        scope = RegradeScope(class_id, "demo", "q", version)
        records.regrades.advance(scope, graded_by(key))
        records.regrades.apply(scope)
    assert scores(records, class_id) == [1, 1, 0]


def test_a_preview_by_an_older_key_is_not_applied(records, class_id):
    records.regrades.advance(RegradeScope(class_id, "demo", "q", "v2"), graded_by("3"))
    records.regrades.apply(RegradeScope(class_id, "demo", "q", "v3"))
    assert scores(records, class_id) == [1, 1, 0]


def test_a_slow_preview_is_made_in_several_requests(records, class_id, monkeypatch):
    monkeypatch.setattr(regrades, "BATCH_SECONDS", -1)
    scope, waiting = RegradeScope(class_id, "demo", "q", "v2"), []
    for _ in range(3):
        records.regrades.advance(scope, graded_by("3"))
        waiting.append(records.regrades.preview(scope).waiting)
    assert waiting == [7, 6, 5]


@pytest.mark.parametrize(
    ("before", "after", "effect"),
    [
        (None, None, "unchanged"),
        (None, 0, "gained"),
        (0, None, "lost"),
        (60, 119.9, "unchanged"),
        (119.9, 120, "later"),
        (120, 119.9, "earlier"),
    ],
)
def test_a_point_has_moved_if_a_cut_off_can_fall_between_its_two_times(before, after, effect):
    assert RegradeChange("ada", 1, 1, before, after).effect == effect


def test_a_regrade_is_due_only_while_a_verdict_may_change(records, class_id):
    scope = RegradeScope(class_id, "demo", "q", "v2")
    assert records.regrades.versions(class_id, "demo") == [("q", "v1")]
    assert not records.regrades.is_due(scope, lambda old: False)
    assert records.regrades.is_due(scope, lambda old: old.answer == "?")
    records.regrades.advance(scope, graded_by("3"))
    assert records.regrades.is_due(scope, lambda old: True)
    records.regrades.apply(scope)
    assert not records.regrades.is_due(scope, lambda old: True)  # “?” can never be regraded.


def test_someone_who_has_dropped_is_in_no_count(records, class_id):
    ada, *_ = records.classes.people(class_id)
    records.save_position(ada.id, "demo", "one")
    records.save(ada.id, "demo", "q", state={"hints": 1})
    records.classes.drop(ada)
    reports = records.reports
    assert ada.id not in reports.standings(class_id, "demo")
    assert reports.wrong_answers(class_id, "demo") == {"q": {"1": 1, "3": 1, "?": 1}}
    assert (reports.states(class_id, "demo"), records.classes.get(class_id).dropped) == ({}, 1)
    kept = reports.standings(class_id, "demo", with_dropped=True)[ada.id]
    assert (kept.seen, kept.passed) == ({"one"}, {"q"})
