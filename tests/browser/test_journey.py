"""A whole lesson, from start to finish."""

from playwright.sync_api import expect

from tests.browser.helpers import (
    LESSON,
    PLANETS,
    SOLUTIONS,
    button,
    expect_section,
    expect_verdict,
)


def tab_to(page, target):
    target.wait_for()
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reached {target}.")


def press(page, target, key="Enter"):
    tab_to(page, target)
    page.keyboard.press(key)


def type_over(page, target, text):
    press(page, target, "ControlOrMeta+a")
    page.keyboard.insert_text(text)


def write_code_by_keyboard(page, code):
    type_over(page, page.locator(".cm-content"), code)
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")


def test_the_lesson_can_be_finished_by_keyboard_alone(page, tour):
    def next_section(number):
        page.keyboard.press("ArrowRight")
        expect_section(page, number)
        expect(page.locator("h1")).to_be_focused()
        expect(page.locator("#_outline li").nth(number - 1)).not_to_have_class("new")

    page.goto(tour.url)
    press(page, page.get_by_role("link", name="Start").first)
    page.wait_for_load_state("networkidle")
    expect_section(page, 1)

    next_section(2)
    expect(page.get_by_text("Step 1 of 3")).to_be_visible()
    page.keyboard.press("s")
    page.keyboard.press("Enter")
    expect(page.locator(".step-count")).to_have_text("Step 3 of 3")
    expect(page.locator("[data-step]:visible")).to_have_count(3)

    next_section(3)
    type_over(page, page.get_by_label("Results"), "1 1 1 1")
    expect(page.locator("output")).to_have_text("[[0.8, 1], 0.04]")
    tab_to(page, button(page, "Next"))
    for number in range(4, 6):
        next_section(number)

    write_code_by_keyboard(page, "print(6 * 7)")
    press(page, button(page, "Run"))
    expect(page.locator("samp")).to_have_text("42")

    next_section(6)
    one, number, several = page.locator(".question").all()
    press(page, one.get_by_role("radio").first, "Space")
    press(page, button(one, "Check answer"))
    expect_verdict(one, "incorrect")
    for key in ("Shift+Tab", "ArrowDown", "ArrowDown", "Tab", "Enter"):
        page.keyboard.press(key)
    expect_verdict(one, "correct")
    type_over(page, number.get_by_label("Your answer"), "0.33")
    page.keyboard.press("Enter")
    expect_verdict(number, "correct")
    for planet in PLANETS:
        press(page, several.get_by_label(planet), "Space")
    press(page, button(several, "Check answer"))
    expect_verdict(several, "correct")

    for place, code in enumerate(SOLUTIONS, 7):
        next_section(place)
        write_code_by_keyboard(page, code)
        press(page, button(page, "Submit"))
        expect_verdict(page, "correct")

    expect(page.get_by_text("You have finished this lesson")).to_be_visible()
    expect(page.locator("#_outline .done")).to_have_count(8)


def test_the_lesson_can_be_finished_without_javascript(new_page, tour):
    page = new_page(java_script_enabled=False)

    def next_section(number):
        button(page, "Next").click()
        expect_section(page, number)

    page.goto(tour.url + LESSON)
    next_section(2)
    button(page, "Next step").click()
    expect(page.locator("[data-step]:visible")).to_have_count(2)
    button(page, "Show all").click()
    expect(page.get_by_text("Step 3 of 3")).to_be_visible()

    next_section(3)
    page.get_by_label("Results").fill("1 1 1 1")
    button(page, "Compute").click()
    expect(page.locator("output")).to_have_text("[[0.8, 1], 0.04]")
    for number in range(4, 6):
        next_section(number)

    button(page, "Run").click()
    expect(page.locator("samp")).to_have_text("9 16")

    next_section(6)
    one, number, several = page.locator(".question").all()
    one.get_by_label("Paris").check()
    button(one, "Check answer").click()
    expect_verdict(one, "correct")
    number.get_by_label("Your answer").fill("33%")
    button(number, "Check answer").click()
    expect_verdict(number, "correct")
    for planet in PLANETS:
        several.get_by_label(planet).check()
    button(several, "Check answer").click()
    expect_verdict(several, "correct")

    for place, code in enumerate(SOLUTIONS, 7):
        next_section(place)
        page.get_by_label("Your code").fill(code)
        button(page, "Submit").click()
        expect_verdict(page, "correct")

    page.goto(tour.url + LESSON)
    expect(page.get_by_text("You have finished this lesson")).to_be_visible()
