import gzip
import re
import sqlite3

import pytest

from app.files import LESSONS
from tests.lessons import Learner, lesson_with, text_of, verdict_in
from tests.support import forms_in

LESSON = "/lessons/calibration/"
HTMX = {"HX-Request": "true"}
QUESTION = "- {type: number, id: q, prompt: How many?, answer: 2}"


def test_the_catalogue_lists_the_shipped_lessons_in_order(client):
    page = client.get("/").text
    assert re.findall(r'<h2 [^>]*><a href="/lessons/(.*?)/"', page) == [
        "calibration",
        "final-bin",
        "audit",
    ]
    assert "12 sections · 3 questions · 2 coding challenges" in page


def test_every_section_is_a_whole_page_or_a_fragment_on_request(make_app):
    app = make_app()
    client = app.test_client()
    for lesson in app.extensions["services"].library.lessons.values():
        for number, section in enumerate(lesson.sections, 1):
            path = f"/lessons/{lesson.id}/{section.id}"
            page = client.get(path)
            assert page.text.startswith("<!doctype html>")
            assert f"{number} / {len(lesson.sections)}" in page.text
            assert "{=" not in page.text
            assert page.headers["Cache-Control"] == "no-store"
            assert client.get(path, headers=HTMX).text.startswith("<article")


def test_reading_writes_nothing(client, tmp_path):
    for path in (
        "/",
        LESSON,
        f"{LESSON}_all",
        f"{LESSON}four-sensors?block=four-sensors-worked&step=2",
    ):
        assert client.get(path, follow_redirects=True).status_code == 200
    assert (
        client.get(f"{LESSON}questions?block=five-sensors&action=check&answer=1").status_code == 302
    )
    with sqlite3.connect(tmp_path / "data/eighty.db") as database:
        rows = [line for line in database.iterdump() if line.startswith("INSERT")]
    assert [row for row in rows if not re.search("alembic_version|server|outlines", row)] == []


def test_next_saves_the_place_and_a_new_server_resumes_there(make_app):
    client = make_app().test_client()
    [pager] = forms_in(client.get(LESSON, follow_redirects=True).text)
    assert client.post(pager.url, data=pager.data("Next")).location == f"{LESSON}four-sensors"
    restarted = make_app().test_client()
    restarted.set_cookie("eighty", client.get_cookie("eighty").value)
    assert restarted.get(LESSON).location == f"{LESSON}four-sensors"
    assert "2 of 12 done" in restarted.get("/").text


def test_a_reveal_remembers_its_step(make_app):
    learner = Learner(make_app(), f"{LESSON}four-sensors")
    assert "Step 1 of 3" in learner.page()
    learner.press("four-sensors-worked", "Next step")
    assert "Step 2 of 3" in learner.page()
    assert "data-step hidden" not in learner.press("four-sensors-worked", "Show all")


def test_the_outline_and_the_summary_show_what_is_done(make_app, write_lesson):
    learner = Learner(make_app(write_lesson(lesson_with(QUESTION))))
    assert "Question: not yet tried" in learner.page()
    assert "One (started)" in text_of(learner.answer("q", "1"))
    page = text_of(learner.answer("q", "2"))
    assert "One (done)" in page
    assert "You have finished this lesson" in page


def test_marking_the_place_brings_the_section_only_if_it_has_changed(make_app, write_lesson):
    learner = Learner(make_app(write_lesson(lesson_with(QUESTION))))
    shown = {"shown": re.search(r'data-state="(\w+)"', learner.page())[1]}
    assert "<article" not in learner.client.post(learner.path, data=shown, headers=HTMX).text
    learner.answer("q", "2")
    assert verdict_in(learner.client.post(learner.path, data=shown, headers=HTMX).text) == "correct"


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/nowhere", "Nothing is at this address"),
        ("/lessons/calibraton/", "Did you mean “calibration”"),
        (f"{LESSON}workshp", "Did you mean “workshop”"),
        (f"{LESSON}%3Cb%3E%00", "no section called “<b>"),
        (f"{LESSON}lesson.yaml", "no section"),
        (f"{LESSON}files/lesson.yaml", "no such image"),
        (f"{LESSON}files/sensors.csv", "no such image"),
        (f"{LESSON}files/../lesson.yaml", "no such image"),
        ("/static/../lessons/calibration/lesson.yaml", "Nothing is at this address"),
        ("/_preview/version", "Nothing is at this address"),
    ],
)
def test_a_bad_address_gets_a_helpful_page(client, path, words):
    response = client.get(path)
    assert response.status_code == 404
    assert words in text_of(response.text)


def test_an_image_is_served_where_it_can_run_no_script(client):
    response = client.get(f"{LESSON}files/botie.svg")
    assert response.data == (LESSONS / "calibration/botie.svg").read_bytes()
    assert "sandbox" in response.headers.getlist("Content-Security-Policy")


def test_a_lesson_that_has_never_passed_shows_no_source(make_app, write_lesson):
    response = make_app(write_lesson("title: MARKER: x")).test_client().get("/lessons/demo/one")
    assert response.status_code == 503
    assert "MARKER" not in response.text


def test_a_first_visit_weighs_under_50_kb_and_its_files_are_kept(client):
    def get(path):
        return client.get(path, headers={"Accept-Encoding": "gzip"})

    page = get(f"{LESSON}history")
    files = [
        get(path) for path in re.findall(r'"(/static/.*?)"', gzip.decompress(page.data).decode())
    ]
    assert all("immutable" in file.headers["Cache-Control"] for file in files)
    assert sum(len(response.data) for response in (page, *files)) < 42_000  # The rest is headers.
