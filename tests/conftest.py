import os
import textwrap
from contextlib import ExitStack

import pytest
from hypothesis import settings as hypothesis_settings

from app.files import LESSONS
from app.sandbox import Sandbox
from app.settings import Settings
from app.web import create_app
from tests.support import launch_browser, running_server

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox(os.environ.get("EIGHTY_SANDBOX", "auto")) as sandbox:
        status = sandbox.wait()
        assert status.state == "ready", status.message
        yield sandbox


@pytest.fixture
def write_lesson(tmp_path):
    """Write a lesson, and get the folder of lessons that holds it."""

    def write(text, name="demo"):
        folder = tmp_path / "lessons" / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "lesson.yaml").write_text(textwrap.dedent(text), "utf-8")
        return folder.parent

    return write


@pytest.fixture
def make_app(tmp_path, sandbox, monkeypatch):
    """A fresh app. Apps of one test share a database, as a restarted server would."""
    # With copies of lessons in the user's cache, one test's start would depend on another's.
    monkeypatch.setattr("app.web.factory.default_copy_store", lambda: None)
    with ExitStack() as stack:

        def make(lessons=None, preview_token="", **options):
            settings = Settings(
                **{"lessons": lessons or LESSONS, "data": tmp_path / "data"} | options
            )
            shared = None if "sandbox" in options else sandbox
            app = create_app(settings, preview_token=preview_token, sandbox=shared)
            made = app.extensions["services"]
            stack.callback(made.library.close)
            if made.sandbox is not sandbox:
                stack.callback(made.sandbox.close)
            stack.callback(made.records.close)
            return app

        yield make


@pytest.fixture
def client(make_app):
    return make_app().test_client()


@pytest.fixture
def serve(tmp_path):
    """Start `eighty serve`. Servers of one test share a database.

    It has one worker, which starts with half the work and takes up a lesson's edit at one moment.
    Pass `EIGHTY_WORKERS=""` for the default number, which `site` has.
    """
    with ExitStack() as stack:

        def start(lessons=None, **options):
            options.setdefault("data", tmp_path / "data")
            options.setdefault("EIGHTY_WORKERS", 1)
            return stack.enter_context(running_server(lessons, **options))

        yield start


@pytest.fixture(scope="session")
def site():
    """One server of the shipped lessons for all tests. Each browser context is a new learner."""
    with running_server() as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        browser = launch_browser(playwright)
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser):
    """A page in a new context. The test fails on a script error or a breach of the CSP."""
    faults = []

    def watch(page):
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )

    with ExitStack() as stack:

        def open_page(**options):
            context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options)
            stack.callback(context.close)
            context.on("page", watch)
            return context.new_page()

        yield open_page
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()
