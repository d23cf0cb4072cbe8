import sqlite3
from contextlib import closing

import pytest

from tests.lessons import Learner, lesson_with, text_of, verdict_in
from tests.support import form_of

HTMX = {"HX-Request": "true"}
BLOCKS = """
- {type: number, id: q, prompt: How many?, answer: 2}
- {type: example, id: e, code: print(1), prints: '1'}
"""


@pytest.fixture
def app(make_app, write_lesson):
    return make_app(write_lesson(lesson_with(BLOCKS)))


@pytest.fixture
def learner(app):
    return Learner(app)


def test_a_form_sent_twice_makes_one_attempt(learner):
    form = learner.form("q")
    for _ in range(2):
        assert verdict_in(learner.send(form, "Check answer", answer="1").text) == "incorrect"
    assert learner.progress("q").saved["q"].attempts == 1


def test_a_deleted_question_gives_a_notice_and_keeps_attempts_and_typing(
    app, learner, write_lesson
):
    learner.answer("q", "1")
    form = learner.form("q")
    write_lesson(lesson_with("- Gone"))
    app.extensions["services"].library.refresh()
    response = learner.send(form, "Check answer", answer="12345")
    assert response.status_code == 410
    assert "has been removed" in response.text
    assert "12345</textarea>" in response.text
    assert learner.progress("q").saved["q"].attempts == 1


def test_a_browser_without_cookies_is_told_and_nothing_is_stored(app, tmp_path):
    client = app.test_client(use_cookies=False)
    form = form_of(client.get("/lessons/demo/one").text, "q")
    answered = client.post(form.url, data=form.data("Check answer", answer="2")).text
    turned = client.post("/lessons/demo/one", data={"to": "one"}, follow_redirects=True).text
    marked = client.post("/lessons/demo/one", headers=HTMX).text
    assert verdict_in(answered) == "correct"
    with closing(sqlite3.connect(tmp_path / "data/eighty.db")) as database:
        assert database.execute("SELECT count(*) FROM attempts").fetchone() == (0,)
    assert all("your work cannot be saved" in page for page in (answered, turned, marked))


@pytest.mark.parametrize(
    ("data", "status", "words"),
    [
        ({"action": "explode"}, 400, "“explode” is not something"),
        ({"answer": "2"}, 400, "which button was pressed"),
        ({"answer": "1" * 1_000_001}, 413, "at most 1,000,000 bytes"),
        ({"answer": ["1"] * 1001}, 400, "at most 1,000 fields"),
        ({"answer": "1\0"}, 400, "NUL"),
    ],
)
def test_a_bad_form_names_its_cause(learner, data, status, words):
    for headers in ({}, HTMX):
        response = learner.client.post(f"{learner.path}?block=q", data=data, headers=headers)
        assert response.status_code == status
        assert words in text_of(response.text)


def test_too_many_actions_keep_what_was_typed(make_app, write_lesson):
    learner = Learner(make_app(write_lesson(lesson_with(BLOCKS)), rate_limit=1))
    form = learner.form("q")
    responses = (learner.send(form, "Check answer", answer="x") for _ in range(200))
    refused = next(response for response in responses if response.status_code == 429)
    assert form_of(refused.text, "q").fields["answer"] == ["x"]


def test_a_form_sent_again_after_the_key_is_corrected_counts(app, learner, write_lesson):
    form = learner.form("q")
    learner.send(form, "Check answer", answer="3")
    write_lesson(lesson_with(BLOCKS.replace("answer: 2", "answer: 3")))
    app.extensions["services"].library.refresh()
    learner.send(form, "Check answer", answer="3")
    assert learner.progress().passed == {"q"}
