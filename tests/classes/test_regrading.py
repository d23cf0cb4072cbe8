import re
from datetime import UTC, datetime
from unittest.mock import patch

import pytest

from app.blocks.base import Attempt
from tests.classes.scene import LESSON, SOLUTION, text_of
from tests.classes.working import options, worked

__all__ = ["options", "worked"]

REWORDED = ("What is the mean of 0 and 1?", "What is halfway between 0 and 1?")
NEW_CASE = ("        mistakes:", "          - given: x = [4]\n        mistakes:")


def preview_of(teacher, item):
    return teacher.press(teacher.get(f"{teacher.report}regrade/{item}"), "Preview")


def due(teacher):
    """The items flagged for a regrade, which the class's page and the report must agree on."""
    pattern = r"A regrade is due, because the key has changed for (.*?) ?\. Until"
    on_class, on_report = (
        set(re.findall(pattern, text_of(teacher.get(page))))
        for page in (teacher.home, teacher.report)
    )
    assert on_class == on_report
    return "".join(on_report)


def person(teacher, records, name):
    return records.classes.person(teacher.page_of(name).rpartition("/")[2])


def test_a_corrected_key_is_previewed_and_then_applied(worked, edit_lesson):
    address = f"{worked.report}regrade/half"
    assert "nothing to regrade" in worked.get(address).text
    edit_lesson("answer: 0.5", "answer: 1")
    preview = worked.press(worked.get(address), "Preview")
    assert "Gain the point 1 Lose the point 0" in text_of(preview)
    assert re.search(r"Ada .* 2 1 Bob .* Gained .* 1 0", text_of(preview))
    assert worked.scores()["Bob"] == 0
    assert "is applied" in worked.press(preview, "Apply the regrade").text
    assert worked.scores() == {"Ada": 3, "Bob": 1, "Cy": 0}
    assert "changed by a regrade" in worked.get(worked.page_of("Bob")).text
    assert 'data-verdict="correct"' in worked.learner("Bob").get("/lessons/demo/questions").text


def test_a_new_test_case_regrades_code(worked, edit_lesson):
    worked.learner("Bob").submit("def average(x):\n    return 3\n")
    assert worked.scores()["Bob"] == 1
    edit_lesson(*NEW_CASE)
    preview = preview_of(worked, "average")
    worked.press(preview, "Apply the regrade")
    assert worked.scores() == {"Ada": 3, "Bob": 0, "Cy": 0}


def test_a_preview_is_not_applied_once_the_lesson_has_changed_again(worked, edit_lesson):
    edit_lesson("answer: 0.5", "answer: 1")
    preview = preview_of(worked, "half")
    edit_lesson("answer: 0.5", "answer: 2")
    assert worked.press(preview, "Apply the regrade").status_code == 409
    assert worked.scores() == {"Ada": 3, "Bob": 0, "Cy": 0}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[The mean, The median, The mode]", "[The mode, The mean, The median]"),
        (
            "sections:\n",
            "sections:\n  - {id: new, title: New, blocks: [{type: prose, text: Hi}]}\n",
        ),
    ],
    ids=["reorder options", "insert a section"],
)
def test_an_edit_under_a_working_class_changes_no_answers_meaning(worked, edit_lesson, old, new):
    edit_lesson(old, new)
    assert "Commonest wrong answers Learners The mode 1" in text_of(worked.get(worked.report))
    assert "nothing to regrade" in worked.get(f"{worked.report}regrade/pick").text
    assert worked.learner("Bob").get("/lessons/demo/").url.path == "/lessons/demo/questions"


def test_the_preview_says_when_a_point_moves_across_a_cut_off(teacher, edit_lesson):
    for name, answers in {"Ada": ("0.5", "1"), "Bob": ("1", "0.5")}.items():
        learner = teacher.learner(name)
        for day, answer in zip((1, 3), answers, strict=True):
            with patch("time.time", return_value=datetime(2020, 1, day, tzinfo=UTC).timestamp()):
                learner.answer(answer)
    assert teacher.scores(until="2020-01-02T00:00") == {"Ada": 1, "Bob": 0, "Cy": 0}
    edit_lesson("answer: 0.5", "answer: 1")
    preview = preview_of(teacher, "half")
    for fact in [
        "earned later for 1 learner. A sheet with a cut-off between the two times loses it.",
        "earned earlier for 1 learner. A sheet with a cut-off between the two times gains it.",
        "001 Earned later Was 2020-01-01 00:00 UTC Now 2020-01-03 00:00 UTC",
        "002 Earned earlier Was 2020-01-03 00:00 UTC Now 2020-01-01 00:00 UTC",
    ]:
        assert fact in text_of(preview)
    teacher.press(preview, "Apply the regrade")
    assert teacher.scores(until="2020-01-02T00:00") == {"Ada": 0, "Bob": 1, "Cy": 0}


def test_namesakes_can_be_told_apart_in_the_preview(worked, edit_lesson):
    worked.post(worked.page_of("Bob"), data={"name": "Ada", "email": "other@example.edu"})
    edit_lesson("answer: 0.5", "answer: 1")
    preview = text_of(preview_of(worked, "half"))
    assert "Ada ada@example.edu" in preview
    assert "Ada other@example.edu Gained" in preview


def test_someone_who_dropped_comes_back_to_a_regraded_score(worked, records, edit_lesson):
    bob = person(worked, records, "Bob")
    records.classes.drop(bob)
    edit_lesson("answer: 0.5", "answer: 1")
    preview = preview_of(worked, "half")
    assert "Gain the point 0" in text_of(preview)
    assert "Bob (dropped) bob@example.edu · 002 Gained" in text_of(preview)
    worked.press(preview, "Apply the regrade")
    records.classes.restore(bob)
    assert (worked.scores()["Bob"], due(worked)) == (1, "")


def test_a_regrade_that_touches_only_the_dropped_is_due_once_they_are_back(
    worked, records, edit_lesson
):
    ada = person(worked, records, "Ada")
    records.classes.drop(ada)
    edit_lesson(*NEW_CASE)
    assert due(worked) == ""
    records.classes.restore(ada)
    assert due(worked) == "average"


@pytest.mark.parametrize(
    ("edit", "item"), [(("answer: The mean", "answer: The mode"), "pick"), (NEW_CASE, "average")]
)
def test_a_changed_key_is_flagged_until_it_is_regraded(worked, edit_lesson, edit, item):
    assert due(worked) == ""
    edit_lesson(*edit)
    preview = preview_of(worked, item)
    assert due(worked) == item
    worked.press(preview, "Apply the regrade")
    assert due(worked) == ""


def test_an_edit_that_changes_no_verdict_is_not_flagged(worked, edit_lesson):
    for edit in [
        REWORDED,
        ("Start with the sum.", "Add them up first."),
        ("answer: 0.5", "answer: 0.5\n        tolerance: 0.01"),
        ("The median, The mode]", "The median]"),
    ]:
        edit_lesson(*edit)
        assert due(worked) == "", edit


def test_a_preview_that_changes_no_verdict_says_so(worked, edit_lesson):
    edit_lesson("answer: 0.5", "answer: 0.5\n        tolerance: 0.01")
    assert "No verdict changes" in preview_of(worked, "half").text


def test_rewording_does_not_spoil_a_preview(worked, edit_lesson):
    edit_lesson("answer: 0.5", "answer: 1")
    preview = preview_of(worked, "half")
    edit_lesson(LESSON, LESSON.replace("answer: 0.5", "answer: 1").replace(*REWORDED))
    assert "is applied" in worked.press(preview, "Apply the regrade").text


def test_attempts_stored_with_their_lessons_version_are_flagged_alike(
    app, teacher, records, edit_lesson
):
    lesson, ada = (
        app.extensions["services"].library.lessons["demo"],
        person(teacher, records, "Ada"),
    )
    for item, attempt in {
        "half": Attempt("0.5", True),
        "average": Attempt(SOLUTION, True, "", {"version": lesson.graded["average"].version}),
    }.items():
        records.save(ada.id, "demo", item, attempt=attempt, version=lesson.version)
    assert due(teacher) == ""
    for edit, flagged in [
        (REWORDED, ""),
        (("answer: 0.5", "answer: 1"), "half"),
        (NEW_CASE, "average"),
    ]:
        edit_lesson(*edit)
        assert due(teacher) == flagged
