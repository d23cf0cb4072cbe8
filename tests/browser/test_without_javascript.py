"""Without JavaScript a lesson's page is one form, and any press saves all of it."""

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import button, expect_verdict

LONG = "Some words to fill a phone's screen. " * 40
LESSON = f"""\
title: Demo
sections:
  - id: one
    title: One
    blocks:
      - See [the last part](three).
      - {{type: choice, id: a, prompt: First, options: [Red, Green], answer: Red}}
      - {{type: choice, id: b, prompt: Second, options: [Cat, Dog], answer: Cat}}
      - {{type: number, id: c, prompt: Third, answer: 3}}
      - {{type: example, id: e, code: print(1)}}
  - id: two
    title: Two
    blocks:
      - {{type: reveal, id: r, steps: ["{LONG}", The second step, The third step]}}
      - type: challenge
        id: f
        prompt: "{LONG}"
        function: f
        starter: "def f(x): ..."
        solution: "def f(x): return x"
        cases: [given: x = 1]
        hints: [The first hint, The second hint]
  - {{id: three, title: Three, blocks: [Goodbye]}}
  - id: four
    title: Four
    blocks: [{{type: choice, id: d, prompt: Alone, options: [Up, Down], answer: Up}}]
"""


@pytest.fixture
def address(serve, write_lesson):
    return f"{serve(write_lesson(LESSON)).url}/lessons/demo/"


@pytest.fixture
def page(new_page):
    return new_page(java_script_enabled=False, viewport={"width": 360, "height": 640})


def test_checking_one_answer_or_following_a_link_keeps_all_the_others(page, address):
    page.goto(f"{address}one")
    page.get_by_label("Green").check()
    page.get_by_label("Cat").check()
    page.get_by_label("Your answer").fill("3")
    button(page.locator("#b"), "Check answer").click()
    expect_verdict(page, "correct")
    expect(page.locator("#b .verdict")).to_be_in_viewport()

    expect(page.get_by_label("Your answer")).to_have_value("3")

    for code, link in (("x = 1", "the last part"), ("x = 2", "Three")):
        page.get_by_label("Python, yours to edit").fill(code)
        if link == "Three":
            button(page, "Contents").click()
        page.get_by_role("link", name=link).click()
        expect(page).to_have_url(f"{address}three")
        page.goto(f"{address}one")
        expect(page.get_by_label("Python, yours to edit")).to_have_value(code)
    expect(page.get_by_label("Green")).to_be_checked()

    page.get_by_role("link", name="Eighty").click()
    expect(page.get_by_text("1 of 4 done")).to_be_visible()


def test_enter_checks_a_lone_question_and_never_one_that_was_not_meant(page, address):
    page.goto(f"{address}one")
    page.get_by_label("Your answer").fill("2")
    page.get_by_label("Green").check()
    page.get_by_label("Green").press("Enter")
    expect(page.get_by_text("What you typed is saved.")).to_be_visible()
    expect(page.locator(".verdict")).to_have_count(0)

    page.goto(f"{address}four")
    page.get_by_label("Up").check()
    page.get_by_label("Up").press("Enter")
    expect_verdict(page, "correct")


def test_answers_stay_with_their_questions_when_the_script_fails_to_load(new_page, address):
    page = new_page()
    page.route("**/*", lambda r: r.abort() if r.request.resource_type == "script" else r.fallback())
    page.goto(f"{address}one")
    page.get_by_label("Green").check()
    button(page.locator("#b"), "Check answer").click()
    expect_verdict(page.locator("#b"), "invalid")
    page.get_by_label("Python, yours to edit").fill("x = 1")
    button(page, "Next").click()
    expect(page).to_have_url(f"{address}two")
    page.goto(f"{address}one")
    expect(page.get_by_label("Green")).to_be_checked()
    expect(page.get_by_label("Python, yours to edit")).to_have_value("x = 1")


def test_a_new_step_or_hint_is_on_screen_and_a_reload_opens_no_more(page, address):
    page.goto(f"{address}two")
    button(page, "Next step").click()
    expect(page.get_by_text("The second step")).to_be_in_viewport()
    button(page, "Show hint 1 of 2").click()
    expect(page.get_by_text("The first hint")).to_be_in_viewport()
    page.reload()
    expect(button(page, "Show hint 2 of 2")).to_be_visible()
