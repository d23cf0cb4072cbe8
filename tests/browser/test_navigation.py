"""Moving between sections."""

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import (
    LESSON,
    SECTIONS,
    button,
    expect_section,
    expect_verdict,
    hold,
    open_section,
    until,
)
from tests.lessons import lesson_with


def answer_first_question(page):
    question = page.locator(".question").first
    question.get_by_label("Paris").check()
    button(question, "Check answer").click()
    expect_verdict(question, "correct")


def test_buttons_and_outline_swap_the_section_in_place(page, tour):
    open_section(page, tour, "welcome")
    page.evaluate("window.samePage = true")
    button(page, "Next").click()
    expect_section(page, 2)
    assert page.evaluate("scrollY") == 0
    expect(page.locator("#_announcer")).to_have_text("Section 2 of 8")
    page.get_by_role("link", name="A long read").click()
    expect_section(page, 4)
    button(page, "Previous").click()
    expect_section(page, 3)
    assert page.evaluate("window.samePage")


def test_a_neighbour_and_its_steps_show_with_the_network_gone(page, tour):
    open_section(page, tour, "welcome")
    hold(page, lambda request: True)
    page.keyboard.press("ArrowRight")
    expect_section(page, 2)
    button(page, "Next step").click()
    expect(page.get_by_text("Warm the pot.")).to_be_visible()


def test_fetching_ahead_is_no_visit(page, tour):
    open_section(page, tour, "welcome")
    page.reload()
    expect(page.locator("#_outline .done")).to_have_count(1)


def test_five_presses_on_a_slow_link_end_five_sections_on(page, tour):
    open_section(page, tour, "welcome")
    held = hold(page, lambda request: request.method == "GET")
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    until(page, lambda: any(route.request.url.endswith(SECTIONS[5]) for route in held))
    for route in reversed(held[:]):
        route.continue_()
    expect_section(page, 6)


def test_a_held_arrow_stops_at_the_last_section(page, tour):
    open_section(page, tour, "welcome")
    for _ in range(40):
        page.keyboard.down("ArrowRight")
    expect_section(page, 8)


def test_back_through_every_section_then_reload_gives_whole_pages(page, tour):
    open_section(page, tour, "welcome")
    for number in range(2, 9):
        page.keyboard.press("ArrowRight")
        expect_section(page, number)
    for number in range(7, 0, -1):
        page.go_back()
        expect_section(page, number)
    page.go_forward()
    expect_section(page, 2)
    page.reload()
    expect_section(page, 2)
    expect(page.get_by_role("link", name="Eighty", exact=True)).to_be_visible()


@pytest.mark.parametrize(
    ("section", "selector", "key"),
    [
        ("pipeline", "textarea", "ArrowRight"),
        ("pipeline", "[data-items] > [data-i]", "ArrowRight"),
        ("questions", "[type=radio]", "ArrowRight"),
        ("example", ".cm-content", "ArrowLeft"),
        ("reading", "h1", "Alt+ArrowRight"),
    ],
)
def test_a_key_that_belongs_to_a_control_does_not_turn_the_page(page, tour, section, selector, key):
    open_section(page, tour, section)
    page.evaluate("addEventListener('eighty:turn', () => window.turned = true, true)")
    page.locator(selector).first.press(key)
    assert not page.evaluate("window.turned")
    page.locator("h1").press("ArrowRight")
    assert page.evaluate("window.turned")


def test_a_wide_table_keeps_the_arrow_keys(page, serve, write_lesson):
    table = f"- |\n  {'| Unbreakable ' * 20}|\n  {'| - ' * 20}|\n  {'| 1 ' * 20}|"
    server = serve(write_lesson(lesson_with(table) + "  - {id: two, title: Two, blocks: [Hi]}\n"))
    page.goto(f"{server.url}/lessons/demo/one", wait_until="networkidle")
    page.locator(".scroll[tabindex]").press("ArrowRight")
    until(page, lambda: page.locator(".scroll").evaluate("box => box.scrollLeft > 0"))
    assert page.url.endswith("/one")


def test_work_in_another_tab_is_never_shown_stale(page, tour):
    open_section(page, tour, "example")
    other = page.context.new_page()
    open_section(other, tour, "questions")
    answer_first_question(other)
    page.bring_to_front()
    hold(page, lambda request: request.method == "POST")
    page.locator("h1").press("ArrowRight")
    expect_verdict(page.locator(".question").first, "correct")


def test_work_on_another_device_replaces_what_was_fetched_ahead(new_page, tour):
    page, other = new_page(), new_page()
    open_section(page, tour, "example")
    other.context.add_cookies(page.context.cookies())
    open_section(other, tour, "questions")
    answer_first_question(other)
    page.locator("h1").press("ArrowRight")
    expect_verdict(page.locator(".question").first, "correct")


def test_an_unreachable_server_is_reported_and_the_page_stays(page, tour):
    open_section(page, tour, "welcome")
    page.context.set_offline(True)
    page.get_by_role("link", name="A long read").click()
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    expect_section(page, 1)


def test_blocked_cookies_are_reported_before_any_work(page, tour):
    def without_cookies(route):
        page.context.clear_cookies()
        route.fulfill(response=route.fetch(headers={**route.request.headers, "cookie": ""}))

    page.route(lambda url: url.endswith("/welcome"), without_cookies)
    page.goto(f"{tour.url}{LESSON}welcome")
    expect(page.get_by_role("alert")).to_contain_text("your work cannot be saved")


def test_back_returns_to_the_place_on_the_page(page, tour):
    page.set_viewport_size({"width": 1280, "height": 300})
    open_section(page, tour, "reading")
    link = page.get_by_role("link", name="the last challenge")
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    expect_section(page, 8)
    page.go_back()
    expect_section(page, 4)
    assert page.evaluate("scrollY") == place > 0
