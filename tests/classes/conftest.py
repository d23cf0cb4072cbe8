import pytest

from tests.classes.scene import LESSON, Instructor
from tests.db.databases import database_url, postgres

__all__ = ["database_url", "postgres"]


@pytest.fixture
def options():
    """Settings for `app`. A test or a module may replace this."""
    return {}


@pytest.fixture
def app(make_app, write_lesson, options):
    return make_app(write_lesson(LESSON), **options)


@pytest.fixture
def records(app):
    return app.extensions["services"].records


@pytest.fixture
def teacher(app, records):
    return Instructor(app, records.access.instructor_link())


@pytest.fixture
def edit_lesson(app, write_lesson):
    """Save a changed lesson under the running app."""

    def edit(old, new):
        assert old in LESSON
        library = app.extensions["services"].library
        write_lesson(LESSON.replace(old, new))
        library.refresh()
        assert not library.errors

    return edit
