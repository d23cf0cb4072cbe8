"""Lessons that change under a running server."""

import shutil
from contextlib import closing
from unittest.mock import Mock

import pytest

from app.content.errors import LessonError
from app.loader.library import Library
from app.loader.load import load_lesson
from app.sandbox import SandboxError
from tests.lessons import lesson_with
from tests.support import wait_until

GOOD = lesson_with("- Hello")
WRONG_CODE = lesson_with('- {type: example, id: e, code: print(1), prints: "2"}')
RIGHT_CODE = WRONG_CODE.replace('"2"', '"1"')


@pytest.fixture
def library(write_lesson, sandbox):
    write_lesson(GOOD, "other")
    with closing(Library(write_lesson(GOOD), sandbox, interval=3600)) as library:
        yield library


def test_an_edit_is_noticed_without_being_asked(write_lesson, sandbox):
    with closing(Library(write_lesson(GOOD), sandbox, interval=0.02)) as library:
        write_lesson(GOOD.replace("Demo", "Edited"))
        assert wait_until(lambda: library.lessons["demo"].title == "Edited")


def test_listeners_hear_of_each_refresh(library):
    library.listeners.append(listener := Mock())
    library.refresh()
    listener.assert_called_once_with()


@pytest.mark.parametrize("broken", ["title: [", WRONG_CODE], ids=["yaml", "code"])
def test_a_broken_save_leaves_the_last_good_version(library, write_lesson, caplog, broken):
    good = library.lessons["demo"]
    write_lesson(broken)
    library.refresh()
    assert library.lessons["demo"] is good
    assert str(library.errors["demo"][0]) in caplog.text
    write_lesson(GOOD)
    library.refresh()
    assert not library.errors


def test_a_lesson_broken_from_the_start_is_left_out_alone(library, write_lesson):
    write_lesson(WRONG_CODE, "third")
    library.refresh()
    assert list(library.lessons) == ["demo", "other"]


def test_a_broken_link_is_checked_again_when_its_lesson_arrives(library, write_lesson):
    write_lesson(lesson_with("- See [the next lesson](../fourth/)."), "third")
    library.refresh()
    assert "leads nowhere" in library.errors["third"][0].message
    write_lesson(GOOD, "fourth")
    library.refresh()
    assert ("third" in library.lessons, library.errors) == (True, {})


def test_a_lesson_goes_with_its_folder_but_outlives_a_save_by_deleting(library, tmp_path):
    (tmp_path / "lessons/demo/lesson.yaml").unlink()
    shutil.rmtree(tmp_path / "lessons/other")
    library.refresh()
    assert list(library.lessons) == ["demo"]


def test_a_lesson_whose_file_has_gone_is_logged(library, tmp_path, caplog):
    (tmp_path / "lessons/demo/lesson.yaml").unlink()
    shutil.rmtree(tmp_path / "lessons/other")
    library.refresh()
    assert "Lesson demo has errors, so learners keep the last good version" in caplog.text
    assert "Lesson other is no longer offered" in caplog.text


def test_the_folder_of_lessons_may_go_and_come_back(library, tmp_path):
    (tmp_path / "lessons").rename(tmp_path / "away")
    library.refresh()
    assert (library.lessons, library.errors) == ({}, {})
    (tmp_path / "away").rename(tmp_path / "lessons")
    library.refresh()
    assert list(library.lessons) == ["demo", "other"]


def test_a_file_cut_short_that_still_passes_logs_what_it_lost(library, write_lesson, caplog):
    more = "  - {id: two, title: Two, blocks: [{type: number, id: q, prompt: x, answer: 1}]}\n"
    for text in (GOOD + more, GOOD):
        assert not caplog.text
        write_lesson(text)
        library.refresh()
    assert "Lesson demo no longer has: question q, section two." in caplog.text


def test_a_misnamed_file_is_an_error_until_it_is_renamed(library, write_lesson, tmp_path):
    (folder := tmp_path / "lessons/third").mkdir()
    (folder / "lesson.yml").write_text(GOOD)
    library.refresh()
    assert "Rename this file to lesson.yaml" in library.errors["third"][0].message
    (folder / "lesson.yml").rename(folder / "lesson.yaml")
    library.refresh()
    assert ("third" in library.lessons, library.errors) == (True, {})


@pytest.fixture
def failing(monkeypatch, sandbox):
    """Makes every run raise, until `monkeypatch` is undone."""
    return lambda error: monkeypatch.setattr(sandbox, "run", Mock(side_effect=error))


@pytest.mark.parametrize(("text", "passes"), [(RIGHT_CODE, True), (WRONG_CODE, False)])
def test_a_failing_sandbox_only_puts_off_the_check_of_a_new_lesson(
    library, write_lesson, failing, monkeypatch, caplog, text, passes
):
    failing(SandboxError("It was killed."))
    write_lesson(text, "third")
    library.refresh()
    library.refresh()
    assert ("third" in library.lessons, library.errors) == (True, {})
    assert caplog.text.count("It was killed.") == 1
    monkeypatch.undo()
    library.refresh()
    assert ("third" in library.lessons, "third" in library.errors) == (passes, not passes)


def test_a_failing_sandbox_only_puts_off_an_edit(library, write_lesson, failing, monkeypatch):
    failing(SandboxError("It was killed."))
    write_lesson(RIGHT_CODE.replace("Demo", "Edited"))
    library.refresh()
    assert (library.lessons["demo"].title, library.errors) == ("Demo", {})
    monkeypatch.undo()
    library.refresh()
    assert library.lessons["demo"].title == "Edited"


def test_a_bug_of_ours_is_logged_and_leaves_the_lessons_on_offer(
    library, write_lesson, failing, caplog
):
    failing(KeyError("oops"))
    write_lesson(RIGHT_CODE)
    library.refresh()
    assert list(library.lessons) == ["demo", "other"]
    assert "This is a bug" in library.errors["demo"][0].message
    assert "Traceback" in caplog.text


def test_a_server_says_where_it_stopped_checking_and_check_lists_all(
    library, write_lesson, sandbox
):
    blocks = [f"- {{type: example, id: e{n}, code: 1 / 0}}" for n in range(12)]
    folder = write_lesson(lesson_with("\n".join(blocks))) / "demo"
    library.refresh()
    *errors, note = library.errors["demo"]
    assert (len(errors), "stopped after 10" in note.message) == (10, True)
    with pytest.raises(LessonError) as raised:
        load_lesson(folder, sandbox)
    assert len(raised.value.errors) == 12
