"""What a learner waits for, timed in the page up to the first frame that shows the result."""

import random
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from functools import partial

from playwright.sync_api import sync_playwright

from tests.benchmarks.contenders import long_lesson, shiny
from tests.benchmarks.harness import Row
from tests.benchmarks.relay import Relay
from tests.support import EIGHTY, launch_browser, running_server, wait_until

ROUNDS = 5
ROUND_TRIP = 0.15
READING_MS = 700
TYPING_MS = 200
FRAME = 1 / 60
START = "/lessons/calibration/history"
PROBE = """
window.acted = 0;
window.shifted = 0;
for (const type of ["click", "input", "keydown"])
  addEventListener(type, (event) => event.isTrusted && (acted = event.timeStamp), true);
new PerformanceObserver((list) => list.getEntries().forEach((shift) => (shifted += shift.value)))
  .observe({ type: "layout-shift", buffered: true });
const shows = (text) => [...document.querySelectorAll("h1, .eyebrow, .step-count, output")]
  .some((one) => one.textContent.includes(text) && one.checkVisibility());
window.watch = (text) => void (window.seen = new Promise((resolve) => {
  const look = () => shows(text) ? resolve(performance.now() - acted) : requestAnimationFrame(look);
  requestAnimationFrame(look);
}));
watch("Section 1 of");
"""
FILES_FETCHED = """performance.getEntriesByType("resource")
  .filter((one) => one.transferSize && one.initiatorType !== "fetch").length"""
EDITS = [("0.6", "0.26]"), ("0.9", "0.41]"), ("0.3", "0.29]"), ("0.1", "0.41]")]


def timed(page, text, act, pause_ms=READING_MS):
    page.evaluate("text => watch(text)", text)
    time.sleep(pause_ms / 1000 + random.random() * FRAME)  # People act at any point of a frame.
    act()
    return page.evaluate("seen")


def type_edits(page, is_shiny, samples):
    field = page.locator("#p" if is_shiny else "[name=in-p]")
    for value, result in EDITS * 6:
        text = ", ".join([value] * 4)
        if is_shiny:
            field.fill(text)
            act = partial(page.keyboard.press, "Enter")
        else:
            field.select_text()
            act = partial(page.keyboard.insert_text, text)
        samples["typing"].append(timed(page, result, act, TYPING_MS))


def first_visit(browser, url):
    page = browser.new_context(viewport={"width": 1280, "height": 900}).new_page()
    page.add_init_script(PROBE)
    page.wait_for_timeout(READING_MS)  # The browser's own new processes would take both cores.
    page.goto(url, wait_until="networkidle")
    return page


def measure(browser, server, path, is_shiny, samples):
    with closing(Relay(server.port)) as relay:
        page = first_visit(browser, relay.url + path)
        samples["kB"].append(relay.bytes_down / 1000)
        samples["shift"].append(page.evaluate("shifted"))
        page.goto("about:blank")
        page.goto(relay.url + path, wait_until="networkidle")
        samples["refetched"].append(page.evaluate(FILES_FETCHED))

        relay.round_trip = ROUND_TRIP
        for number in range(2, 7):
            press = page.get_by_role("button", name="Next", exact=True).click
            samples["next"].append(timed(page, f"Section {number} of", press))
            for step in (2, 3) if number == 2 and path == START else ():
                press = page.get_by_role("button", name="Next step").click
                samples["step"].append(timed(page, f"Step {step} of", press))
            if number == 3:
                type_edits(page, is_shiny, samples)
        page.context.close()
    page = first_visit(browser, server.url + path)
    samples["visible"].append(page.evaluate("seen"))
    page.context.close()


def save_to_preview(browser):
    """From saving the first shipped lesson to seeing the change."""
    with long_lesson(1) as lessons:
        command = [*EIGHTY, "preview", lessons, "--port", "{port}"]
        with running_server(command=command) as server, closing(browser.new_page()) as page:
            page.goto(wait_until(lambda: server.log).split()[3])
            page.goto(f"{server.url}/lessons/calibration/one-group")
            file = lessons / "calibration/lesson.yaml"
            text, times = file.read_text("utf-8"), []
            title = page.locator("h1").inner_text()
            for edit in range(ROUNDS):
                began = time.perf_counter()
                file.write_text(text.replace(title, f"edit {edit}"), "utf-8")
                page.get_by_role("heading", name=f"edit {edit}").wait_for()
                times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def run():
    samples = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        browser = launch_browser(stack.enter_context(sync_playwright()))
        contenders = {
            "usual": (running_server(), START),
            "long": (running_server(stack.enter_context(long_lesson())), START),
            "Shiny": (shiny(), "/"),
        }
        servers = {name: stack.enter_context(start) for name, (start, _) in contenders.items()}
        for _ in range(ROUNDS):
            for name, (_, path) in contenders.items():
                measure(browser, servers[name], path, name == "Shiny", samples[name])
        preview = save_to_preview(browser)

    def row(what, key, unit, target="", is_met=None, peer_key=None):
        ours, long = (statistics.median(samples[name][key]) for name in ("usual", "long"))
        peer = statistics.median(samples["Shiny"][peer_key or key])
        beside = f"ten times as long {long:.4g}; Shiny {peer:.4g}"
        return Row(what, ours, unit, beside, target, is_met and is_met(ours, peer))

    return [
        row("Next section, 150 ms round trip", "next", "ms", "4x Shiny", lambda a, b: 4 * a <= b),
        row("First visit, on the wire", "kB", "kB", "under 50 kB", lambda a, _: a < 50),
        row("Reveal step, 150 ms round trip", "step", "ms", peer_key="next"),
        row("Typing to result, 150 ms round trip", "typing", "ms"),
        row("First visit, section visible", "visible", "ms"),
        row("First visit, layout shift", "shift", ""),
        row("Repeat visit, files fetched again", "refetched", ""),
        Row("Save to change in the preview", preview, "ms"),
    ]
