"""Starting again with the lessons that passed last time."""

import os
import subprocess
import sys
from contextlib import ExitStack, closing
from unittest.mock import Mock

import pytest

from app.files import LESSONS
from app.loader import load, shelf
from app.loader.library import Library
from app.loader.shelf import Shelf
from app.sandbox import Sandbox
from app.settings import Settings
from app.web.factory import create_app
from tests.lessons import lesson_with

GOOD = lesson_with('- {type: example, id: e, code: print(1), prints: "1"}')


@pytest.fixture
def start(tmp_path, sandbox):
    """A library that refreshes only when told to."""
    with ExitStack() as stack:

        def start(lessons, sandbox=sandbox):
            library = Library(lessons, sandbox, 3600, Shelf(tmp_path / "shelf"))
            stack.callback(library.close)
            return library

        yield start


@pytest.fixture
def reads(monkeypatch):
    files, real = [], load.load_lesson
    monkeypatch.setattr(load, "load_lesson", lambda file: files.append(file) or real(file))
    return files


def test_an_unchanged_lesson_is_offered_unread_and_then_checked_again(start, write_lesson, reads):
    lessons = write_lesson(GOOD)
    start(lessons)
    again = start(lessons)
    assert (list(again.lessons), len(reads)) == (["demo"], 1)
    again.refresh()
    again.refresh()
    assert (list(again.lessons), len(reads)) == (["demo"], 2)


def test_an_edit_between_starts_shows_at_once_even_with_its_size_and_date_kept(start, write_lesson):
    lessons = write_lesson(GOOD)
    start(lessons)
    before = (file := lessons / "demo/lesson.yaml").stat()
    write_lesson(GOOD.replace("Demo", "Edit"))
    if os.name == "posix":  # Elsewhere no date gives the edit away, and the first refresh finds it.
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert start(lessons).lessons["demo"].title == "Edit"


@pytest.mark.parametrize("broken", ["title: [", GOOD.replace('"1"', '"2"')], ids=["yaml", "code"])
def test_the_last_good_version_outlives_a_restart(start, write_lesson, broken):
    lessons = write_lesson(GOOD)
    good = start(lessons).lessons["demo"].version
    write_lesson(broken)
    for _ in range(2):
        library = start(lessons)
        library.refresh()
        assert (library.lessons["demo"].version, list(library.errors)) == (good, ["demo"])


def test_a_lesson_that_no_longer_passes_is_withdrawn_for_good(start, write_lesson, monkeypatch):
    lessons = write_lesson(GOOD)
    start(lessons)
    library = start(lessons)
    monkeypatch.setattr(load, "code_errors", lambda lesson, _: [lesson.document.at(0, 0, "No.")])
    library.refresh()
    assert (library.lessons, start(lessons).lessons) == ({}, {})


def test_a_lesson_whose_code_never_ran_is_not_shelved(start, write_lesson, tmp_path):
    stopped = Sandbox(start=False)
    stopped.close()
    assert list(start(write_lesson(GOOD), stopped).lessons) == ["demo"]
    assert not any((tmp_path / "shelf").iterdir())


def test_another_version_of_eighty_reads_the_lesson_anew(start, write_lesson, reads, monkeypatch):
    lessons = write_lesson(GOOD)
    start(lessons)
    monkeypatch.setattr(shelf, "signature", lambda _: {("app/cli.py", 1, 2, 3)})
    start(lessons)
    assert len(reads) == 2


@pytest.mark.parametrize("keep", [0, 20, -20])
def test_a_shelf_that_was_cut_short_is_done_without(start, write_lesson, tmp_path, keep):
    lessons = write_lesson(GOOD)
    start(lessons)
    [kept] = (tmp_path / "shelf").iterdir()
    kept.write_bytes(kept.read_bytes()[:keep])
    assert list(start(lessons).lessons) == ["demo"]


def test_a_shelf_that_cannot_be_written_is_done_without(write_lesson, tmp_path, sandbox):
    gone = Shelf(tmp_path / "shelf")
    (tmp_path / "shelf").rmdir()
    with closing(Library(write_lesson(GOOD), sandbox, 3600, gone)) as library:
        assert list(library.lessons) == ["demo"]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes.")
def test_there_is_no_shelf_where_others_could_reach_it(tmp_path, monkeypatch):
    monkeypatch.setattr(shelf, "cache_folder", lambda: tmp_path)
    assert shelf.open_shelf()
    (tmp_path / "lessons").chmod(0o777)
    assert shelf.open_shelf() is None


@pytest.mark.parametrize("error", [RuntimeError("No home."), PermissionError()])
def test_there_is_no_shelf_without_a_cache_folder(monkeypatch, error):
    monkeypatch.setattr(shelf, "cache_folder", Mock(side_effect=error))
    assert shelf.open_shelf() is None


def test_a_copy_goes_with_its_lesson(start, write_lesson, tmp_path):
    lessons = write_lesson(GOOD)
    start(lessons)
    (lessons / "demo/lesson.yaml").unlink()
    assert not start(lessons).lessons
    assert not any((tmp_path / "shelf").iterdir())


def test_an_edit_waits_behind_the_last_good_version_while_wasm_prepares(start, write_lesson):
    lessons = write_lesson(GOOD)
    start(lessons)
    write_lesson(GOOD.replace("Demo", "Edited"))
    with Sandbox("wasm") as wasm:
        library = start(lessons, wasm)
        assert library.lessons["demo"].title == "Demo" or wasm.status.state == "ready"
        library.refresh()
        assert library.lessons["demo"].title == "Edited"


def test_the_shipped_lessons_look_the_same_from_the_shelf(tmp_path, sandbox, reads):
    def pages():
        app = create_app(Settings(data=tmp_path / "data"), "", sandbox, Shelf(tmp_path / "shelf"))
        services, client = app.extensions["services"], app.test_client()
        services.library.close()
        client.set_cookie("eighty", "a" * 32)
        shown = {id: client.get(f"/lessons/{id}/_all").text for id in services.library.lessons}
        services.records.close()
        return shown

    assert pages() == pages()
    assert len(reads) == len(list(LESSONS.glob("*/lesson.yaml")))


def test_the_catalogue_is_served_from_the_shelf_without_the_slow_imports(start, tmp_path):
    start(LESSONS)
    script = """
import pathlib, sys
from app.loader.shelf import Shelf
from app.sandbox import Sandbox
from app.settings import Settings
from app.web.factory import create_app
folder = pathlib.Path(sys.argv[1])
app = create_app(Settings(data=folder / "data"), "", Sandbox(start=False), Shelf(folder / "shelf"))
print(app.test_client().get("/").text.count(">Start<"))
print(*{"ruamel.yaml", "markdown_it", "quickjs", "pyarrow"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], timeout=120)
    assert printed.split() == [b"3"]
