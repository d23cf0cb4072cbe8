"""A pipeline block, whose results follow what is typed."""

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import button, hold, open_section, until


@pytest.fixture
def field(page, tour):
    open_section(page, tour, "pipeline")
    return page.get_by_label("Guesses")


def test_typing_keeps_the_focus_and_the_caret(page, field):
    field.press("Home")
    for key in ("ArrowRight", "ArrowRight", "Delete", "4"):
        page.keyboard.press(key)
    expect(page.locator("output")).to_have_text("[[0.7, 0.5], 0.42]")
    expect(field).to_be_focused()
    assert field.evaluate("field => field.selectionStart") == 3


def test_a_late_reply_never_replaces_a_newer_one(page, field):
    page.evaluate("""eighty.on("eighty:sending", ({ detail: { fields, finished } }) => {
        if (fields.get("in-p") === "0 0 0 0") finished.then((reply) => (window.reply = reply));
    })""")
    held = hold(page, lambda request: "in-p=0+0" in (request.post_data or ""))
    field.fill("0 0 0 0")
    until(page, lambda: held)
    field.fill("1 1 1 1")
    expect(page.locator("output")).to_have_text("[[1, 0.5], 0.5]")
    held[0].continue_()
    until(page, lambda: page.evaluate("window.reply?.status") == 200)
    expect(page.locator("output")).to_have_text("[[1, 0.5], 0.5]")
    page.reload()
    expect(field).to_have_value("1 1 1 1")


def test_an_example_replaces_what_was_typed(page, field):
    field.fill("oops")
    expect(page.get_by_text("“oops” is not a number").first).to_be_visible()
    expect(page.locator(".stale .stage")).to_have_count(10)
    button(page, "Backwards").click()
    expect(page.locator("output")).to_have_text("[[0.5, 0.5], 0.81]")
    expect(field).to_have_value("0.9, 0.9, 0.1, 0.1")
    expect(page.locator(".stale")).to_have_count(0)


def test_stepping_keeps_its_place_while_values_change(page, field):
    button(page, "Step through").click()
    button(page, "Next step").click()
    field.fill("1 1 1 0")
    expect(page.locator(".stage:visible .single")).to_have_text("0.75")
    expect(page.locator(".stage:visible")).to_have_count(2)
    button(page, "Show all").click()
    expect(page.locator(".stage:visible")).to_have_count(10)


def test_one_item_lights_up_in_every_stage(page, field):
    cells = page.locator(".stage").first.locator("[data-i]")
    cells.nth(1).hover()
    expect(page.locator(".lit")).to_have_text(["1 0.8", "1 0", "1 0.8", "1 0.64"])
    page.mouse.move(0, 0)
    cells.first.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".lit")).to_have_text(["2 0.8", "2 1", "2 -0.2", "2 0.04"])


def test_ten_thousand_pasted_values_work(page, field):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for target, text in (
        (field, "0,25\r\n" * 10_000),
        (page.locator("[name=in-y]"), "0\t1\t" * 5_000),
    ):
        page.evaluate("text => navigator.clipboard.writeText(text)", text)
        target.press("ControlOrMeta+a")
        target.press("ControlOrMeta+v")
    expect(page.locator("output")).to_have_text("[[0.25, 0.5], 0.3125]")
