"""Lessons that shrink, move or rename their sections under a class."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest

from app.db.database import FILE_NAME
from app.db.models import RecordsError
from app.loader.changes import renamed_sections
from tests.classes.scene import LESSON, Instructor, Person, sheet, text_of
from tests.classes.working import options, worked

__all__ = ["options", "worked"]

ACCEPT = "Accept the removal"
CODE_SECTION = LESSON[LESSON.index("  - id: code") :]
FROM_HALF = LESSON[LESSON.index("      - type: number") :]


@pytest.fixture
def library(app):
    return app.extensions["services"].library


@pytest.fixture
def restart(library, make_app, write_lesson, options):
    """Stop watching the lessons, save one, and give the instructor a new server."""

    def restart(teacher, text):
        library.close()
        return ReturningInstructor(make_app(write_lesson(text), **options), teacher.home)

    return restart


class ReturningInstructor(Instructor):
    """Signed in to a class that is there already."""

    def __init__(self, app, home):
        Person.__init__(self, app)
        self.site, self.home = app, home
        self.join(app.extensions["services"].records.access.instructor_link())


def download(teacher, lesson=""):
    return teacher.get(f"{teacher.home}grades.csv", params={"lesson": lesson})


def first_grade(teacher, lesson=""):
    row = sheet(download(teacher, lesson))[0]
    return f"{row['Score']}/{row['Out of']}"


def test_a_lesson_cut_short_holds_the_sheet_until_that_is_accepted(worked, edit_lesson, caplog):
    edit_lesson(CODE_SECTION, "")
    assert caplog.text.count("Lesson demo no longer offers average.") == 1
    for page in (worked.home, worked.report):
        assert "The grade sheet is on hold" in worked.get(page).text
    assert download(worked, "demo").status_code == 409
    held = download(worked)
    assert (held.status_code, "who lose a point average 1" in text_of(held)) == (409, True)

    assert "no longer count" in worked.press(held, ACCEPT).text
    assert "took average of lesson demo off the grade sheet of class 'Stats 101'" in caplog.text
    assert first_grade(worked) == first_grade(worked, "demo") == "2/2"
    assert "nothing to accept" in worked.press(held, ACCEPT).text


def test_a_question_counts_again_when_it_is_back_and_is_missed_again(worked, edit_lesson):
    for accept in (False, True, False):
        edit_lesson(CODE_SECTION, "")
        held = download(worked)
        assert held.status_code == 409
        if accept:
            worked.press(held, ACCEPT)
        edit_lesson(LESSON, LESSON)
        assert first_grade(worked) == "3/3"


def test_only_what_the_instructor_saw_is_accepted(worked, edit_lesson):
    edit_lesson(CODE_SECTION, "")
    seen = download(worked)
    edit_lesson(FROM_HALF, "")
    assert "who lose a point half 1 Accept" in text_of(worked.press(seen, ACCEPT))
    assert download(worked).status_code == 409


def test_accepting_a_question_that_has_come_back_leaves_it_guarded(worked, edit_lesson):
    edit_lesson(CODE_SECTION, "")
    seen = download(worked)
    edit_lesson(LESSON, LESSON)
    worked.press(seen, ACCEPT)
    edit_lesson(CODE_SECTION, "")
    assert download(worked).status_code == 409


def test_a_changed_id_is_a_removal_and_the_attempts_are_kept(worked, edit_lesson):
    edit_lesson("id: half", "id: another")
    late = worked.learner("Bob").answer("0.25")
    assert (late.status_code, "0.25" in late.text) == (410, True)
    assert "No longer in the lesson half" in text_of(worked.get(worked.page_of("Ada")))
    worked.press(download(worked), ACCEPT)
    assert first_grade(worked) == "2/3"


def test_a_lesson_added_and_then_moved_away_holds_only_the_sheets_that_count_it(
    teacher, library, write_lesson, caplog
):
    folder = write_lesson(LESSON, "second")
    library.refresh()
    assert first_grade(teacher) == "0/6"
    shutil.move(folder / "second", folder.parent)
    library.refresh()
    assert "Lesson second no longer offers average, half, pick." in caplog.text
    assert (download(teacher, "second").status_code, first_grade(teacher, "demo")) == (409, "0/3")
    teacher.press(download(teacher), ACCEPT)
    assert (download(teacher, "second").status_code, first_grade(teacher)) == (404, "0/3")


def test_an_untried_question_cut_while_the_server_is_stopped_is_missed(teacher, restart, caplog):
    short = LESSON.replace(CODE_SECTION, "")
    teacher = restart(teacher, short)
    assert "Lesson demo no longer offers average." in caplog.text
    teacher = restart(teacher, short)
    teacher.press(download(teacher), ACCEPT)
    assert first_grade(restart(teacher, short)) == "0/2"


def test_each_class_accepts_for_itself_and_a_later_class_is_not_asked(app, records, edit_lesson):
    first, second = (Instructor(app, records.access.instructor_link()) for _ in range(2))
    edit_lesson(CODE_SECTION, "")
    later = Instructor(app, records.access.instructor_link())
    first.press(download(first), ACCEPT)
    assert [download(each).status_code for each in (first, second, later)] == [200, 409, 200]


def test_a_question_offered_while_nothing_could_be_saved_is_still_missed(
    teacher, records, library, edit_lesson
):
    with patch.object(records.sheets, "include", side_effect=RecordsError):
        edit_lesson("id: half", "id: another")
        edit_lesson(LESSON, LESSON)
    library.refresh()
    assert "who lose a point another 0" in text_of(download(teacher))


def test_erasing_a_class_erases_its_sheet(teacher, records):
    class_id = teacher.home.split("/")[3]
    assert len(records.sheets.items(class_id)) == 3
    teacher.post(f"{teacher.home}delete", data={"sure": "on"})
    assert records.sheets.items(class_id) == set()


def test_a_class_of_the_first_format_misses_what_was_cut_before_and_after_the_upgrade(
    make_app, write_lesson, tmp_path
):
    (tmp_path / "data").mkdir()
    fixture = Path(__file__).parents[1] / "db" / "formats" / "0001.sqlite3"
    with closing(sqlite3.connect(shutil.copy(fixture, tmp_path / "data" / FILE_NAME))) as old:
        [(class_id,)] = old.execute("SELECT id FROM classes")
    make_app(write_lesson(LESSON)).extensions["services"].library.close()
    app = make_app(write_lesson(LESSON.replace(CODE_SECTION, "")))
    held = download(ReturningInstructor(app, f"/teach/classes/{class_id}/"))
    assert "who lose a point average 0 q 1" in text_of(held)


@pytest.mark.parametrize("is_running", [True, False], ids=["running", "stopped"])
def test_progress_follows_a_renamed_section(worked, edit_lesson, restart, is_running):
    renamed = LESSON.replace("id: intro", "id: start").replace("id: questions", "id: quiz")
    if is_running:
        edit_lesson(LESSON, renamed)
        teacher = worked
    else:
        teacher = restart(worked, renamed)
        worked.site = teacher.site
    ada, bob = worked.learner("Ada"), worked.learner("Bob")
    report = text_of(teacher.get(worked.report))
    assert "Started 2 of 3 Finished 1" in report
    assert "1. What a mean is 2 0 2. Two questions 2 1 3. Write it yourself 1 0" in report
    assert "You have finished this lesson" in ada.get("/lessons/demo/code").text
    assert bob.get("/lessons/demo/").url.path == "/lessons/demo/quiz"


def test_a_rename_credits_nobody_who_saw_only_a_section_with_a_like_id(records, edit_lesson):
    edit_lesson("id: intro", "id: in_ro")
    for learner, section in {"a": "in_ro", "b": "intro", "c": "in_ro-2"}.items():
        records.save_position(learner, "demo", section)
    records.save_position("d", "other", "in_ro")
    edit_lesson("id: intro", "id: new")
    credited = ["new" in records.progress(learner, "demo").seen for learner in "abc"]
    assert credited == [True, False, False]
    assert records.progress("d", "other").seen == {"in_ro"}


@pytest.mark.parametrize(
    ("after", "renamed"),
    [
        ("a:A x:B c:C", {"b": "x"}),
        ("a:A x:X c:C", {"b": "x"}),
        ("x:B a:A c:C", {"b": "x"}),
        ("a:A y:Y x:B c:C", {"b": "x"}),
        ("x:X y:Y z:C", {"a": "x", "b": "y", "c": "z"}),
        ("a:A x:B y:B c:C", {"b": "x"}),
        ("a:A c:C x:X", {}),
        ("a:A x:X y:Y c:C", {}),
        ("a:A b:B c:C x:C", {}),
        ("c:C b:B a:A", {}),
        ("a:A", {}),
    ],
)
def test_a_section_is_recognised_by_its_title_or_else_its_place(after, renamed):
    sections = dict(pair.split(":") for pair in after.split())
    assert renamed_sections({"a": "A", "b": "B", "c": "C"}, sections) == renamed
