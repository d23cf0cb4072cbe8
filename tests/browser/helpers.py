"""What the browser tests share."""

from playwright.sync_api import expect

LESSON = "/lessons/calibration/"
SECTIONS = [
    "history", "four-sensors", "workshop", "repeated-predictions", "one-group", "brier-score",
    "corrections", "noisy-bins", "same-decisions", "questions", "challenge-report",
    "challenge-bins",
]  # fmt: skip
TRUE_CLAIMS = ["A model can be calibrated", "Two models can make", "A calibrated model can draw"]
# On one line each, so that an editor's indenting cannot change them as they are typed.
SOLUTIONS = {
    "challenge-report": (
        "calibration_report = lambda p, y: [[p.mean(), y.mean()], ((p - y) ** 2).mean()]"
    ),
    "challenge-bins": (
        "import numpy as np; count = lambda p, e, w: np.histogram(p, e, weights=w)[0]; "
        "reliability_table = lambda p, y, e: "
        "(n := count(p, e, None), count(p, e, p) / n, count(p, e, y) / n)"
    ),
}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def expect_section(page, number):
    """Address, counter, title and content all agree."""
    section = page.locator("#_section")
    expect(section).to_have_attribute("data-section", SECTIONS[number - 1])
    expect(page.locator("#_counter")).to_have_text(f"{number} / 12")
    expect(page.locator("#_outline a[aria-current]")).to_have_attribute(
        "href", SECTIONS[number - 1]
    )
    assert page.url.partition("#")[0].partition("?")[0].endswith(LESSON + SECTIONS[number - 1])
    assert page.title().startswith(section.locator("h1").inner_text())


def expect_verdict(scope, verdict):
    expect(scope.locator("[data-verdict]")).to_have_attribute("data-verdict", verdict)


def open_section(page, server, name):
    """Open a section, and wait until its place is marked and its neighbours are fetched."""
    page.goto(server.url + LESSON + name, wait_until="networkidle")


def hold(page, matches):
    """Hold back the requests that match. Returns them, to be let go one by one."""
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
