"""WCAG 2.2 AA, as far as a program can tell, and the ways of reading a lesson."""

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import (
    LESSON,
    NARROW,
    assert_fits,
    button,
    expect_section,
    expect_verdict,
    open_section,
)
from tests.lessons import lesson_with
from tests.support import assert_accessible


@pytest.mark.parametrize("path", ["/", "/nowhere", f"{LESSON}_all"])
def test_other_pages_pass_axe_on_a_phone(new_page, tour, path):
    page = new_page(viewport=NARROW)
    page.goto(tour.url + path, wait_until="networkidle")
    assert_accessible(page)
    assert_fits(page)


def test_verdicts_pass_axe_and_are_announced(page, tour):
    open_section(page, tour, "questions")
    one, number, several = page.locator(".question").all()
    one.get_by_label("Paris").check()
    several.get_by_label("The Moon").check()
    for question, verdict in ((one, "correct"), (several, "incorrect"), (number, "invalid")):
        button(question, "Check answer").click()
        expect_verdict(question, verdict)
        expect(page.locator("#_announcer")).to_contain_text(
            question.locator(".verdict-heading").inner_text()
        )
    assert_accessible(page)


def test_steps_and_bad_input_pass_axe_and_are_announced(page, tour):
    open_section(page, tour, "steps")
    button(page, "Next step").click()
    expect(page.locator("#_announcer")).to_contain_text("Step 2 of 3")
    assert_accessible(page)
    button(page, "Next").click()
    button(page, "Step through").click()
    page.get_by_label("Results").fill("1, 2, 1, 0")
    expect(page.locator("#_announcer")).to_have_text(
        "The 2nd value (index 1) is 2, but it must be 0 or 1."
    )
    assert_accessible(page)


def test_the_question_mark_lists_the_keys_and_can_be_turned_off(page, tour):
    open_section(page, tour, "steps")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Previous or next section")
    assert_accessible(page)
    page.get_by_label("Use S, A and ?").uncheck()
    page.reload(wait_until="networkidle")
    page.keyboard.press("s")
    expect(page.locator(".step-count")).to_have_text("Step 1 of 3")


def test_a_phone_reaches_the_outline_and_the_stages_by_touch(new_page, tour):
    page = new_page(viewport=NARROW, has_touch=True, is_mobile=True, reduced_motion="reduce")
    open_section(page, tour, "welcome")
    button(page, "Contents").tap()
    assert_accessible(page)
    page.get_by_role("link", name="A computation").tap()
    expect_section(page, 3)
    expect(page.locator("#_contents")).to_be_hidden()
    page.locator("[data-items] > [data-i]").nth(1).tap()
    expect(page.locator(".lit")).to_have_count(4)


def test_items_are_put_in_order_by_keyboard(page, serve, write_lesson):
    blocks = """
    - {type: order, id: q, prompt: Sort., code: "if a:\\n    b()"}
    - {type: text, id: t, prompt: Who?, answer: Me}
    """
    open_section(page, serve(write_lesson(lesson_with(blocks))), "one", lesson="demo")
    button(page, "Move down").first.press("Enter")
    expect(page.locator("#_announcer")).to_have_text("Now 2 of 2")
    expect(button(page, "Move up").last).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect_verdict(page, "correct")
    expect(page.locator(".ordering code")).to_have_text(["if a:", "b()"])
    assert_accessible(page)


def test_the_one_page_lesson_prints_every_step_and_no_controls(page, tour):
    open_section(page, tour, "_all")
    page.emulate_media(media="print")
    expect(page.locator(".section-title")).to_have_count(8)
    expect(page.locator("[data-step]:visible")).to_have_count(13)
    expect(button(page, "Check answer")).to_have_count(0)
