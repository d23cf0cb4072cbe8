"""Starting again with the copies of the lessons that passed last time."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from unittest.mock import Mock

import pytest

from app.content.errors import LessonError, Located
from app.files import LESSONS
from app.loader import copies
from app.loader import library as library_module
from app.loader.copies import CopyStore, default_copy_store
from app.loader.library import READS_PER_REFRESH, Library
from app.loader.load import load_lesson
from app.sandbox import Sandbox
from app.settings import Settings
from app.web import create_app, factory
from tests.lessons import lesson_with

GOOD = lesson_with('- {type: example, id: e, code: print(1), prints: "1"}')
WRONG_CODE = GOOD.replace('"1"', '"2"')
SVG = '<svg xmlns="http://www.w3.org/2000/svg"/>'


@pytest.fixture
def store(tmp_path):
    return tmp_path / "copies"


@pytest.fixture
def start(store, sandbox):
    """Starts a library that refreshes only when told to."""
    with ExitStack() as stack:

        def start(lessons, sandbox=sandbox):
            return stack.enter_context(closing(Library(lessons, sandbox, 3600, CopyStore(store))))

        yield start


@pytest.fixture
def spy(monkeypatch):
    """Counts the library's calls to one of the loader's functions from now on."""

    def spy(name):
        monkeypatch.setattr(library_module, name, mock := Mock(wraps=getattr(library_module, name)))
        return mock

    return spy


@pytest.fixture
def many(start, write_lesson):
    """Five lessons that have passed once. The catalogue lists them from e to a."""
    for order, name in enumerate("edcba"):
        lessons = write_lesson(f"order: {order}\n{GOOD}", name)
    start(lessons)
    return lessons


def test_an_unchanged_lesson_is_read_when_it_is_needed_and_its_code_is_not_run(start, many, spy):
    from_disk, from_copy, runs = spy("load_lesson"), spy("load_source"), spy("check_code")
    library = start(many)
    assert (library.ids, from_copy.call_count) == ([*"edcba"], 0)
    assert (library.get("c").id, library.after("c").id, library.after("a")) == ("c", "b", None)
    assert (library.get("c").order, library.get("z"), from_copy.call_count) == (2, None, 2)
    assert (list(library.lessons), from_copy.call_count) == ([*"edcba"], 5)
    assert (from_disk.call_count, runs.call_count) == (0, 0)


def test_a_restarted_app_reads_only_the_lessons_that_a_page_needs(
    many, store, sandbox, tmp_path, monkeypatch
):
    monkeypatch.setattr(factory, "default_copy_store", lambda: CopyStore(store))
    monkeypatch.setattr(Library, "refresh", Mock())  # Otherwise it would read ahead after a second.
    app = create_app(Settings(lessons=many, data=tmp_path / "data"), sandbox=sandbox)
    library, client = app.extensions["services"].library, app.test_client()
    with closing(library), closing(app.extensions["services"].records):
        assert client.get("/healthz").json["lessons"] == 5
        assert 'href="../a/"' in client.get("/lessons/b/one").text
        assert sorted(lesson.id for lesson in library.lessons_read) == ["a", "b"]
        assert client.get("/").text.count(">Start<") == 5


def test_each_refresh_reads_a_few_lessons_and_then_checks_one_again(start, many, spy):
    library, runs = start(many), spy("check_code")
    library.refresh()
    assert (len(library.lessons_read), runs.call_count) == (READS_PER_REFRESH, 0)
    assert not library.all_read.is_set()
    for expected in (1, 2, 3, 4, 5, 5):
        library.refresh()
        assert (library.all_read.is_set(), runs.call_count) == (True, expected)


def test_requests_that_come_together_read_each_lesson_once(start, many, spy):
    library, reads = start(many), spy("load_source")
    with ThreadPoolExecutor(8) as pool:
        seen = set(pool.map(lambda _: tuple(library.lessons.values()), range(8)))
    assert (len(seen), len(seen.pop()), reads.call_count) == (1, 5, 5)


def test_a_lesson_that_goes_before_it_is_read_is_logged(start, many, caplog):
    library = start(many)
    shutil.rmtree(many / "e")
    library.refresh()
    assert library.ids == [*"dcba"]
    assert "Lesson e is no longer offered" in caplog.text


def test_an_edit_between_starts_shows_at_once_even_with_its_size_and_date_kept(start, write_lesson):
    lessons = write_lesson(GOOD)
    start(lessons)
    before = (file := lessons / "demo/lesson.yaml").stat()
    write_lesson(GOOD.replace("Demo", "Edit"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert start(lessons).lessons["demo"].title == "Edit"


def test_an_edit_of_the_data_between_starts_shows_at_once(start, write_lesson):
    lessons = write_lesson(lesson_with("- It is {= sum(x) }.", "data: [x.csv]\n"))
    for number in (1, 2):
        (lessons / "demo/x.csv").write_text(f"x\n{number}\n")
        assert start(lessons).get("demo").sections[0].blocks[0].text.text == f"It is {number}."


def test_a_save_that_only_changes_line_ends_is_checked_at_one_start(start, write_lesson, spy):
    start(lessons := write_lesson(GOOD))
    (lessons / "demo/lesson.yaml").write_text(GOOD, newline="\r")
    reads = spy("load_lesson")
    assert (start(lessons).ids, start(lessons).ids, reads.call_count) == (["demo"], ["demo"], 1)


@pytest.mark.parametrize("broken", ["title: [", WRONG_CODE], ids=["yaml", "code"])
def test_the_last_good_version_outlives_a_restart(start, write_lesson, broken):
    lessons = write_lesson(GOOD)
    good = start(lessons).lessons["demo"].version
    write_lesson(broken)
    for _ in range(2):
        library = start(lessons)
        assert (library.lessons["demo"].version, list(library.errors)) == (good, ["demo"])
        library.refresh()
        assert (library.lessons["demo"].version, list(library.errors)) == (good, ["demo"])


@pytest.mark.parametrize("lost", ["demo/x.csv", "demo/pictures", "other"])
def test_the_last_good_version_needs_nothing_from_the_lessons_folder(start, write_lesson, lost):
    write_lesson(GOOD, "other")
    text = "- It is {= sum(x) }. ![A dot](pictures/é.svg) [More](../other/)"
    lessons = write_lesson(lesson_with(text, "data: [x.csv]\n"))
    (lessons / "demo/x.csv").write_text("x\n1\n")
    (lessons / "demo/pictures").mkdir()
    (lessons / "demo/pictures/é.svg").write_text(SVG)
    good = start(lessons).get("demo")
    (lessons / lost).rename(lessons.parent / "away")
    library = start(lessons)
    assert (library.get("demo").version, list(library.errors)) == (good.version, ["demo"])
    assert library.get("demo").images == {"pictures/é.svg": SVG.encode()}


def test_a_lesson_that_never_passed_is_not_offered_after_a_restart(start, write_lesson):
    lessons = write_lesson(WRONG_CODE)
    assert (start(lessons).ids, start(lessons).ids) == ([], [])


@pytest.mark.skipif(os.name != "posix", reason="Links need a privilege on Windows.")
def test_a_copy_is_not_served_for_another_folder_s_lesson(start, write_lesson, tmp_path):
    (link := tmp_path / "current").symlink_to(write_lesson(GOOD))
    assert start(link).ids == ["demo"]
    (other := tmp_path / "other/demo").mkdir(parents=True)
    (other / "lesson.yaml").write_text("title: [")
    link.unlink()
    link.symlink_to(other.parent)
    assert (start(other.parent).ids, start(link).ids) == ([], [])


def test_a_lesson_that_no_longer_passes_is_withdrawn_for_good(start, write_lesson, monkeypatch):
    lessons = write_lesson(GOOD)
    start(lessons)
    library = start(lessons)
    fail = Mock(side_effect=LessonError([Located(lessons, 1, 1, "No.")]))
    monkeypatch.setattr(library_module, "check_code", fail)
    library.refresh()
    assert (library.lessons, start(lessons).lessons) == ({}, {})


def test_a_copy_that_a_newer_eighty_refuses_is_broken_and_not_missing(start, many, monkeypatch):
    refuse = Mock(side_effect=LessonError([Located(many, 1, 1, "No.")]))
    monkeypatch.setattr(library_module, "load_source", refuse)
    library = start(many)
    assert (sorted(library.errors), library.lessons) == ([*"abcde"], {})


def test_a_lesson_whose_code_never_ran_is_not_copied(start, write_lesson, store):
    stopped = Sandbox()
    stopped.close()
    assert list(start(write_lesson(GOOD), stopped).lessons) == ["demo"]
    assert not any(store.iterdir())


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda b: b[:20], lambda b: b[:-20], lambda b: b.replace(b"Demo", b"Dumo")],
)
def test_a_damaged_copy_is_ignored(start, write_lesson, store, damage):
    start(write_lesson(GOOD))
    [copy] = store.iterdir()
    copy.write_bytes(damage(copy.read_bytes()))
    assert start(write_lesson("title: [")).ids == []
    assert list(start(write_lesson(GOOD)).lessons) == ["demo"]


def test_workers_that_share_the_folder_never_see_half_a_copy(write_lesson, store):
    file = write_lesson(GOOD) / "demo/lesson.yaml"
    lesson = load_lesson(file)

    def work(_):
        worker = CopyStore(store)
        worker.save(lesson)
        worker.remove_unused()
        return worker.load(file).source

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(40))) == [lesson.source] * 40
    assert len(list(store.iterdir())) == 1


def test_workers_agree_when_only_one_saw_the_last_good_save(start, write_lesson):
    lessons = write_lesson(GOOD)
    quick, slow = start(lessons), start(lessons)
    write_lesson(GOOD.replace("Demo", "Edited"))
    quick.refresh()
    write_lesson("title: [")
    for worker in (quick, slow):
        worker.refresh()
        offered = worker.get("demo")
        assert (offered.title, list(worker.errors)) == ("Edited", ["demo"])
        worker.refresh()
        assert worker.get("demo") is offered


def test_a_full_disk_does_not_bring_an_older_version_back(start, write_lesson, monkeypatch):
    library = start(write_lesson(GOOD))
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError("No space left on device")))
    for text in (GOOD.replace("Demo", "Edited"), "title: ["):
        write_lesson(text)
        library.refresh()
        assert library.get("demo").title == "Edited"


def test_a_copy_that_cannot_be_written_is_logged(write_lesson, store, sandbox, caplog):
    gone = CopyStore(store)
    store.rmdir()
    with closing(Library(write_lesson(GOOD), sandbox, 3600, gone)) as library:
        assert list(library.lessons) == ["demo"]
    assert "No copy of lesson demo could be kept" in caplog.text


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes.")
def test_no_copies_are_kept_where_others_could_reach_them(tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "cache_folder", lambda: tmp_path)
    assert default_copy_store()
    (tmp_path / "lessons").chmod(0o777)
    assert default_copy_store() is None


@pytest.mark.parametrize("error", [RuntimeError("No home."), PermissionError()])
def test_no_copies_are_kept_without_a_cache_folder(monkeypatch, error):
    monkeypatch.setattr(copies, "cache_folder", Mock(side_effect=error))
    assert default_copy_store() is None


def test_a_copy_goes_with_its_lesson(start, write_lesson, store):
    lessons = write_lesson(GOOD)
    start(lessons)
    (store / "from-an-older-release").write_text("Answer keys.")
    (lessons / "demo/lesson.yaml").unlink()
    assert not start(lessons).lessons
    assert not any(store.iterdir())


def test_an_edit_waits_behind_the_last_good_version_while_wasm_prepares(start, write_lesson):
    lessons = write_lesson(GOOD)
    start(lessons)
    write_lesson(GOOD.replace("Demo", "Edited"))
    with Sandbox("wasm") as wasm:
        library = start(lessons, wasm)
        assert library.lessons["demo"].title == "Demo" or wasm.status.state == "ready"
        wasm.wait()
        library.refresh()
        assert library.lessons["demo"].title == "Edited"


def test_the_shipped_lessons_look_the_same_from_their_copies(
    tmp_path, store, sandbox, spy, monkeypatch
):
    monkeypatch.setattr("app.web.factory.default_copy_store", lambda: CopyStore(store))

    def pages():
        app = create_app(Settings(data=tmp_path / "data"), sandbox=sandbox)
        services, client = app.extensions["services"], app.test_client()
        services.library.close()
        client.set_cookie("eighty", "a" * 32)
        paths = ["/", *(f"/lessons/{id}/_all" for id in services.library.ids)]
        shown = [client.get(path).text for path in paths]
        services.records.close()
        return shown

    reads = spy("load_lesson")
    assert pages() == pages()
    assert reads.call_count == len(list(LESSONS.glob("*/lesson.yaml")))
