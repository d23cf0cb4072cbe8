"""The shipped lessons in a real browser. Every word and answer here comes from their files."""

import pytest
from playwright.sync_api import expect

from app.blocks.base import BlockContext, Saved
from app.files import LESSONS
from app.loader.folders import lesson_files
from app.loader.load import load_lesson
from app.sandbox import AUTHOR
from tests.browser.helpers import (
    NARROW,
    assert_fits,
    button,
    expect_verdict,
    open_section,
    type_code,
)
from tests.support import assert_accessible


@pytest.fixture(params=lesson_files(LESSONS), ids=lambda file: file.parent.name)
def lesson(request):
    return load_lesson(request.param)


def solve(page, block, sandbox):
    card = page.locator(f"#{block.id}")
    if block.type == "challenge":
        type_code(page, block.solution)
    elif block.type == "number":
        as_author = BlockContext(seed=0, sandbox=sandbox, owner=AUTHOR, show_keys=True)
        card.get_by_label("Your answer").fill(str(block.view(Saved(), as_author)["answer"]))
    else:
        for option in block.options:
            if option.name in block.right:
                card.locator(f"[value='{option.token}']").check()
    button(card, "Submit" if block.type == "challenge" else "Check answer").click()
    expect_verdict(card, "correct")


def test_every_section_passes_axe_and_fits_a_phone(page, site, lesson):
    for name in (*lesson.positions, "_all"):
        page.set_viewport_size({"width": 1280, "height": 900})
        page.goto(f"{site.url}/lessons/{lesson.id}/{name}")
        expect(page.locator(".cm-content")).to_have_count(page.locator("[data-editor]").count())
        assert_accessible(page)
        page.set_viewport_size(NARROW)
        assert_fits(page)
    assert_accessible(page)  # The whole lesson, now at a phone's width.


def test_the_lesson_can_be_finished(page, site, sandbox, lesson):
    open_section(page, site, "", lesson.id)
    for place, section in enumerate(lesson.sections):
        if place:
            button(page, "Next").click()
        expect(page.locator("#_section")).to_have_attribute("data-section", section.id)
        for block in section.graded.values():
            solve(page, block, sandbox)
        expect(page.locator("#_outline .done")).to_have_count(place + 1)
    expect(page.get_by_text("You have finished this lesson")).to_be_visible()


def test_a_first_visit_loads_no_font_and_stays_under_50_kb(page, site):
    requests = []
    page.on("requestfinished", lambda request: requests.append(request))
    open_section(page, site, load_lesson(LESSONS / "calibration").sections[0].id, "calibration")
    sizes = {request.url: request.sizes() for request in requests}
    assert not [url for url in sizes if "woff" in url or "temml" in url]
    total = sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes.values())
    assert 20_000 < total < 50_000, sizes
