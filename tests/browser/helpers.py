"""What the browser tests share."""

from pathlib import Path

from playwright.sync_api import expect

from app.loader.load import load_lesson

TEST_LESSONS = Path(__file__).with_name("lessons")
TOUR = load_lesson(TEST_LESSONS / "tour")
LESSON = "/lessons/tour/"
SECTIONS = [section.id for section in TOUR.sections]
PLANETS = ["Mars", "Venus"]
# Each is one line, so that an editor's indenting cannot change it as it is typed.
SOLUTIONS = [TOUR.graded[id].solution.strip() for id in ("mean-error", "double")]
NARROW = {"width": 320, "height": 640}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def expect_section(page, number):
    """Address, counter, title and content all agree."""
    section = page.locator("#_section")
    expect(section).to_have_attribute("data-section", SECTIONS[number - 1])
    expect(page.locator("#_counter")).to_have_text(f"{number} / {len(SECTIONS)}")
    expect(page.locator("#_outline a[aria-current]")).to_have_attribute(
        "href", SECTIONS[number - 1]
    )
    assert page.url.partition("#")[0].partition("?")[0].endswith(LESSON + SECTIONS[number - 1])
    assert page.title().startswith(section.locator("h1").inner_text())


def expect_verdict(scope, verdict):
    expect(scope.locator("[data-verdict]")).to_have_attribute("data-verdict", verdict)


def assert_fits(page):
    """The page must not scroll sideways."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def open_section(page, server, name, lesson="tour"):
    """Open a section, and wait until its place is marked and its neighbours are fetched."""
    page.goto(f"{server.url}/lessons/{lesson}/{name}", wait_until="networkidle")


def type_code(page, code):
    """Replace what is in the editor."""
    page.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(code)


def expect_code(page, code):
    expect(page.locator(".cm-content")).to_have_text(code)


def hold(page, matches):
    """Hold back the requests that match. Returns a list of them, for the test to release."""
    held = []
    page.route(
        "**/lessons/**",
        lambda route: held.append(route) if matches(route.request) else route.fallback(),
    )
    return held


def until(page, condition):
    """Wait for something on the Python side, while Playwright goes on delivering events."""
    for _ in range(1500):
        if condition():
            return
        page.wait_for_timeout(10)
    raise AssertionError("The condition never came true.")
