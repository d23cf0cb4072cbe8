import pytest

from tests.classes.scene import LESSON
from tests.db.databases import database_url, postgres

__all__ = ["database_url", "postgres"]


@pytest.fixture
def lessons(write_lesson):
    return write_lesson(LESSON)
