"""The code blocks over HTTP, as a browser without JavaScript uses them."""

import html
import re

import pytest
from flask import g

from app.grading.task import MAX_CODE
from app.sandbox import Sandbox
from tests.grading.support import report
from tests.support import form_of

LESSON = """
    title: Demo
    sections:
      - id: one
        title: One
        blocks:
          - type: example
            id: hello
            code: print(6 * 7)
            prints: "42"
          - type: challenge
            id: double
            function: double
            offer_solution: OFFER
            starter: |
              def double(x):
                  pass
            solution: |
              def double(x):
                  return 2 * x  # SOLUTIONMARK
            cases:
              - given: x = 4
              - {given: x = 617, hidden: true, name: CASEMARK}
            hints: [FIRSTMARK, SECONDMARK]
            mistakes:
              - {change: 2 * x, to: x + 4, message: MISTAKEMARK}
"""
PAGE = "/lessons/demo/one"
RIGHT = "def double(x):\n    return x + x"


@pytest.fixture
def start(make_app, write_lesson):
    def open_lesson(offer="after-hints"):
        client = make_app(write_lesson(LESSON.replace("OFFER", offer))).test_client()
        client.get(PAGE)
        return client

    return open_lesson


def post(client, block="double", **fields):
    fields = {"action": "submit" if block == "double" else "run", **fields}
    response = client.post(f"{PAGE}?block={block}", data=fields, follow_redirects=True)
    assert response.status_code == 200
    return response.text


def verdicts(page):
    return re.findall(r'data-verdict="(\w+)"', page)


def marks(page):
    return set(re.findall(r"([A-Z]+)MARK", page))


def code_in(page, block="double"):
    return form_of(page, block).fields["code"][0]


def test_a_submit_is_remembered(start):
    client = start()
    assert verdicts(post(client, code=RIGHT)) == ["correct"]
    page = client.get(PAGE).text
    assert (verdicts(page), code_in(page)) == (["correct"], RIGHT)


@pytest.mark.parametrize("code", [RIGHT, "def double(x): return 3 * x"])
def test_a_verdict_is_not_shown_once_the_challenge_has_changed(start, write_lesson, code):
    client = start()
    before = verdicts(post(client, action="submit", code=code))

    def page_after(old, new):
        write_lesson(LESSON.replace("OFFER", "never").replace(old, new))
        client.application.extensions["services"].library.refresh()
        return client.get(PAGE).text

    assert verdicts(page_after("FIRSTMARK", "Another hint")) == before
    page = page_after("2 * x", "3 * x")
    assert (verdicts(page), code_in(page)) == ([], code)
    assert "This challenge has changed" in page
    page = post(client, action="submit", code=code)
    assert {*before, *verdicts(page)} == {"correct", "incorrect"}
    assert "has changed" not in page


def test_a_challenge_with_one_case_does_not_say_all(make_app, write_lesson):
    lesson = LESSON.replace("OFFER", "never").replace("- given: x = 4", "")
    client = make_app(write_lesson(lesson.replace("hidden: true, ", ""))).test_client()
    client.get(PAGE)
    assert "right on the only case" in post(client, action="submit", code=RIGHT)


def test_run_and_follow_give_no_verdict_and_show_nothing_hidden(start):
    client = start()
    for action in ("run", "follow"):
        page = post(client, action=action, code="def double(x):\n    print(x)\n    return x + 4")
        assert (verdicts(page), marks(page)) == ([], set())
        assert "617" not in re.sub(r"<[^>]*>", "", page)
    assert verdicts(client.get(PAGE).text) == []


def test_a_known_mistake_gets_its_message(start):
    page = post(start(), code="def double(x): return 4 + x")
    assert (verdicts(page), marks(page)) == (["incorrect"], {"MISTAKE", "CASE"})


def test_hints_open_one_at_a_time_and_then_the_solution(start):
    client = start()
    assert marks(client.get(PAGE).text) == set()
    assert marks(post(client, action="solution")) == set()
    assert marks(post(client, action="hint")) == {"FIRST"}
    assert marks(post(client, action="solution")) == {"FIRST"}
    assert marks(post(client, action="hint")) == {"FIRST", "SECOND"}
    assert marks(post(client, action="solution")) == {"FIRST", "SECOND", "SOLUTION"}
    assert marks(client.get(PAGE).text) == {"FIRST", "SECOND", "SOLUTION"}


@pytest.mark.parametrize(("offer", "after_pass"), [("after-pass", True), ("never", False)])
def test_an_author_can_hold_the_solution_back(start, offer, after_pass):
    client = start(offer)
    for action in ("hint", "hint", "solution"):
        assert "SOLUTION" not in marks(post(client, action=action))
    assert "SOLUTION" not in marks(post(client, code=RIGHT))
    assert ("SOLUTION" in marks(post(client, action="solution"))) is after_pass


@pytest.mark.parametrize("code", ["", " \n", "#" * (MAX_CODE + 1)], ids=["empty", "blank", "long"])
def test_code_that_is_not_run_is_kept_and_spends_no_attempt(start, code):
    client = start()
    page = post(client, code=code)
    assert (verdicts(page), code_in(page)) == (["invalid"], code)
    assert verdicts(client.get(PAGE).text) == []


def test_reset_is_saved_and_can_be_undone(start):
    client = start()
    form = form_of(post(client, action="reset", code="\nmine = '<&>'"), "double")
    assert code_in(client.get(PAGE).text).startswith("def double(x):")
    form = form_of(post(client, **form.data("Reset")), "double")
    post(client, **form.data("Undo reset"))
    assert code_in(client.get(PAGE).text) == "\nmine = '<&>'"


def test_an_example_shows_its_real_output_and_then_its_error(start):
    page = html.unescape(post(start(), "hello", code="print(6 * 9)\nprint(nine)"))
    assert "<samp>54\n</samp>" in page
    assert "Line 2\n    print(nine)\nNameError" in page


@pytest.mark.parametrize("action", ["run", "submit", "follow"])
def test_what_code_prints_returns_and_raises_stays_text(start, action):
    text = "</textarea><script>{{ 7*7 }}`<img>`"
    client = start()
    for ending in ("return t", "raise ValueError(t)"):
        code = f"def double(x):\n    t = {text!r}\n    print(t)\n    {ending}"
        page = post(client, action=action, code=code)
        assert "<script>" not in page
        assert "<img>" not in page
        assert f"<samp>{html.escape(text)}\n</samp>" in page
        assert code_in(page) == code


def test_a_case_that_is_not_on_offer_cannot_be_followed(start):
    page = post(start(), action="follow", case="1", code=RIGHT)
    assert '<span class="single">8</span>' in page
    assert "1234" not in re.sub(r"<[^>]*>", "", page)


def test_following_is_offered_on_the_visible_case_that_failed(client):
    code = report("return [[p.mean(), y.mean()], np.mean((p[:, None] - y) ** 2)]")
    address = "/lessons/calibration/challenge-report?block=challenge-report"
    client.get(address)
    for action in ("run", "submit"):
        page = client.post(address, data={"code": code, "action": action}, follow_redirects=True)
        assert "selected>Three different probabilities" in page.text


def test_while_the_sandbox_prepares_a_learner_is_told_and_not_kept_waiting(
    make_app, write_lesson, monkeypatch
):
    monkeypatch.setattr(Sandbox, "_prepare", lambda self, names: None)
    monkeypatch.setattr("app.sandbox.service.START_WAIT_SECONDS", 0)
    lessons = write_lesson(LESSON.replace("OFFER", "never"))
    client = make_app(lessons, sandbox="wasm").test_client()
    assert "data-preparing" in client.get(PAGE).text
    response = client.post(f"{PAGE}?block=double", data={"code": RIGHT, "action": "submit"})
    assert (response.status_code, verdicts(response.text)) == (503, [])
    assert "Try again in a moment" in response.text
    assert code_in(client.get(PAGE).text) == RIGHT


def test_an_author_who_asks_for_keys_sees_them_all(make_app, write_lesson):
    app = make_app(write_lesson(LESSON.replace("OFFER", "never")))
    app.before_request(lambda: setattr(g, "show_keys", True))
    page = app.test_client().get(PAGE).text
    assert marks(page) == {"FIRST", "SECOND", "SOLUTION", "CASE", "MISTAKE"}
    assert "<samp>42</samp>" in page
