import re

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import button
from tests.lessons import lesson_with
from tests.support import EIGHTY, assert_accessible, wait_until

LESSON = (
    lesson_with("- Hello")
    + """\
  - id: two
    title: Two
    blocks:
      - {type: number, id: q, prompt: First wording, answer: 4242}
"""
)


@pytest.fixture
def preview(serve, write_lesson):
    """Start a preview, and get its server and the address that it prints."""
    command = [*EIGHTY, "preview", write_lesson(LESSON) / "demo/lesson.yaml", "--port", "{port}"]

    def start(port=None):
        server = serve(command=command, port=port)
        return server, wait_until(lambda: re.search(r"http\S+token=\S+", server.log))[0]

    return start


def test_a_tab_says_when_it_no_longer_follows_saves(page, preview, write_lesson):
    server, address = preview()
    page.goto(address)
    status = page.locator(".preview [role=status]")
    expect(status).to_contain_text("This page follows your saves")
    server.stop()
    expect(status).to_contain_text("It has stopped")
    _, address = preview(server.port)
    expect(status).to_contain_text("Open the new address")
    expect(button(page, "Show keys and solutions")).to_be_hidden()
    assert_accessible(page)

    page.context.new_page().goto(address)
    page.bring_to_front()
    expect(status).to_contain_text("This page follows your saves")
    write_lesson(LESSON.replace("Hello", "Edited"))
    expect(page.get_by_text("Edited")).to_be_visible()


def test_an_author_sees_each_save_each_error_and_the_keys(page, preview, write_lesson):
    page.goto(preview()[1])
    button(page, "Next").click()
    expect(page.get_by_text("First wording").first).to_be_visible()

    write_lesson(LESSON.replace("First", "Second"))
    expect(page.get_by_text("Second wording").first).to_be_visible()

    write_lesson(LESSON.replace("answer", "anwser"))
    expect(page.locator(".source-errors")).to_contain_text("demo/lesson.yaml:10:")
    expect(page.locator(".source-errors pre")).to_contain_text("anwser: 4242")
    assert_accessible(page)

    write_lesson(LESSON)
    expect(page.locator(".source-errors")).to_have_count(0)
    button(page, "Previous").click()
    page.reload()
    button(page, "Next").click()
    expect(page.get_by_text("First wording").first).to_be_visible()
    button(page, "Show keys and solutions").click()
    expect(page.locator(".key")).to_contain_text("4242")
    assert page.url.endswith("/two")
