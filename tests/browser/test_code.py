"""The editor and the code blocks, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import (
    LESSON,
    SOLUTIONS,
    TOUR,
    assert_fits,
    button,
    expect_code,
    open_section,
    type_code,
)
from tests.support import assert_accessible

STARTER = TOUR.graded["mean-error"].starter
SUM = "def mean_error(a, b):\n    return ((a - b) ** 2).sum()\n"
BROADCASTS = """\
def mean_error(a, b):
    print(a)
    e = a[:, None] - b  # 'all'
    return e[7]
"""


def field(page):
    return page.locator("textarea[name=code]")


@pytest.fixture
def address(tour):
    return f"{tour.url}{LESSON}first-challenge"


@pytest.fixture
def editing(page, address):
    page.goto(address)
    expect(page.locator(".cm-content")).to_be_visible()
    return page


def test_the_editor_loads_only_where_there_is_code(page, tour):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    open_section(page, tour, "pipeline")
    assert not any("codemirror" in url for url in fetched)
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(f"{tour.url}{LESSON}reading")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".cm-content")).to_be_visible()
    button(page, "Run").click()
    expect(page.locator(".terminal pre")).to_have_text("9\n16\n")


@pytest.mark.parametrize("width", [1280, 360])
def test_the_editor_takes_the_textareas_place_without_a_jump(new_page, address, width):
    page, held = new_page(viewport={"width": width, "height": 900}), []
    page.route("**/codemirror/**", lambda route: held.append(route))
    with page.expect_request("**/codemirror/**"):
        page.goto(address, wait_until="domcontentloaded")
    field(page).click()
    page.keyboard.press("ControlOrMeta+Home")
    page.keyboard.type("# early")
    before = page.locator(".editor").bounding_box()["height"]
    held[0].continue_()
    expect(page.locator(".cm-content")).to_be_focused()
    assert page.locator(".editor").bounding_box()["height"] == pytest.approx(before, abs=1)
    page.keyboard.type(" and late")
    assert field(page).input_value().startswith("# early and lateimport")


def test_code_is_coloured(editing):
    colour = "element => getComputedStyle(element).color"
    keyword, plain = editing.locator(".cm-content .k").first, editing.locator(".cm-content")
    assert keyword.evaluate(colour) != plain.evaluate(colour)


def test_enter_and_tab_indent_and_escape_then_tab_leaves(editing):
    type_code(editing, "def f():")
    for key in ("Enter", "a", "Enter", "Tab", "b"):
        editing.keyboard.press(key)
    expect(field(editing)).to_have_value("def f():\n    a\n        b")
    expect(editing.get_by_text("leaves the editor")).to_be_visible()
    editing.keyboard.press("Escape")
    editing.keyboard.press("Tab")
    expect(button(editing, "Run")).to_be_focused()


def test_arrow_keys_stay_in_the_editor(editing, address):
    type_code(editing, "ac")
    editing.keyboard.press("ArrowLeft")
    editing.keyboard.press("b")
    expect(field(editing)).to_have_value("abc")
    expect(editing).to_have_url(address)


def test_ctrl_enter_runs_and_the_caret_and_history_survive(editing):
    type_code(editing, SUM)
    editing.keyboard.press("ControlOrMeta+Enter")
    expect(editing.locator(".results").get_by_text("Visible cases passed: 0 of 2")).to_be_visible()
    editing.keyboard.type("#")
    expect(field(editing)).to_have_value(SUM + "#")
    for _ in range(2):
        editing.keyboard.press("ControlOrMeta+z")
    expect(field(editing)).to_have_value(STARTER)


def test_a_late_reply_does_not_undo_typing(editing):
    held = []
    type_code(editing, SUM)
    editing.route("**/*block=*", lambda route: held.append(route), times=1)
    with editing.expect_request("**/*block=*"):
        editing.keyboard.press("ControlOrMeta+Enter")
    editing.keyboard.type("# more")
    held[0].continue_()
    expect(editing.locator(".results").get_by_text("Visible cases passed")).to_be_visible()
    expect(field(editing)).to_have_value(SUM + "# more")


def test_a_reset_can_be_undone_after_a_reload(editing):
    type_code(editing, "mine = 1")
    button(editing, "Reset").click()
    expect(button(editing, "Undo reset")).to_be_visible()
    editing.reload()
    button(editing, "Undo reset").click()
    expect_code(editing, "mine = 1")


def test_a_reset_that_cannot_keep_the_code_leaves_it_in_the_editor(editing):
    editing.route("**/*?block=*", lambda route: route.abort())
    type_code(editing, "mine = 1")
    button(editing, "Reset").click()
    expect(editing.locator(".block-notice")).to_contain_text("could not be reached")
    editing.reload()
    expect_code(editing, "mine = 1")


def test_every_line_of_long_code_is_printed(editing):
    type_code(editing, "\n".join(f"line_{i} = {i}" for i in range(200)))
    editing.evaluate("dispatchEvent(new Event('beforeprint'))")
    editing.emulate_media(media="print")
    expect(editing.locator(".cm-editor")).to_be_hidden()
    assert editing.locator(".editor").bounding_box()["height"] > 200 * 16


def test_reset_can_be_undone_by_button_or_by_key(editing):
    type_code(editing, "mine = 1")
    button(editing, "Reset").click()
    expect(editing.locator(".cm-content")).to_contain_text("def mean_error")
    button(editing, "Undo reset").click()
    expect_code(editing, "mine = 1")
    button(editing, "Reset").click()
    expect(editing.locator(".cm-content")).to_contain_text("def mean_error")
    editing.locator(".cm-content").press("ControlOrMeta+z")
    expect(field(editing)).to_have_value("mine = 1")


def test_a_draft_is_there_after_leaving_at_once_and_after_a_reload(editing):
    type_code(editing, "kept = True")
    editing.keyboard.press("Escape")
    editing.keyboard.press("Tab")
    editing.keyboard.press("ArrowRight")
    expect(editing.locator(".cm-content")).to_contain_text("def double")
    editing.go_back()
    expect_code(editing, "kept = True")
    editing.reload()
    expect_code(editing, "kept = True")


def test_a_submit_that_cannot_reach_the_server_says_so_and_keeps_the_code(editing):
    type_code(editing, SUM)
    editing.context.set_offline(True)
    button(editing, "Submit").click()
    expect(editing.locator(".block-notice")).to_contain_text("could not be reached")
    expect(field(editing)).to_have_value(SUM)
    editing.context.set_offline(False)
    button(editing, "Submit").click()
    expect(editing.locator("[data-verdict=incorrect]")).to_contain_text("added them up")


def test_a_hint_takes_the_focus_and_leaves_the_results(editing):
    button(editing, "Run").click()
    expect(editing.locator(".results").get_by_text("Visible cases passed")).to_be_visible()
    button(editing, "Show hint 1 of 3").click()
    expect(editing.locator(".opened")).to_be_focused()
    expect(editing.locator(".results").get_by_text("Visible cases passed")).to_be_visible()
    button(editing, "Submit").click()
    expect(editing.locator("[data-verdict=incorrect]")).to_be_visible()


def test_every_state_is_accessible_and_fits_a_small_phone(editing):
    editing.set_viewport_size({"width": 320, "height": 700})
    type_code(editing, BROADCASTS)
    for name, shown in [
        ("Run", "details.case"),
        ("Submit", "[data-verdict=incorrect]"),
        ("Follow my operations", ".stage.suspect"),
        ("Show hint 1 of 3", ".opened"),
    ]:
        button(editing, name).click()
        expect(editing.locator(shown).first).to_be_visible()
        assert_accessible(editing)
        assert_fits(editing)


def test_my_operations_can_be_stepped_through(editing):
    type_code(editing, SUM)
    button(editing, "Follow my operations").click()
    button(editing, "Step through").click()
    button(editing, "Next step").click()
    expect(editing.locator(".stage:visible")).to_have_count(2)


def test_a_challenge_can_be_reset_and_passed_without_javascript(new_page, address):
    page = new_page(java_script_enabled=False)
    page.goto(address)
    field(page).fill(SOLUTIONS[0])
    button(page, "Reset").click()
    expect(field(page)).to_have_value(STARTER)
    button(page, "Undo reset").click()
    expect(field(page)).to_have_value(SOLUTIONS[0])
    button(page, "Submit").click()
    expect(page.locator("[data-verdict=correct]")).to_be_visible()


def test_the_notice_that_python_is_preparing_goes_away_by_itself(page, address):
    def as_while_preparing(route):
        ready = route.fetch()
        status = f'data-preparing="{address}?block=mean-error&action=status"'
        preparing = f'--sandbox" {status}><p class="notice">Preparing</p>'
        route.fulfill(
            response=ready,
            body=re.sub('--sandbox"[^>]*>[^/]*(</p>)?(?=</div>)', preparing, ready.text()),
        )

    page.route(address, as_while_preparing)
    page.goto(address)
    expect(page.locator(".coding .notice")).to_have_text("Preparing")
    expect(page.locator(".coding .notice")).to_have_count(0)
