import textwrap

import pytest

from app.content.errors import LessonError
from app.loader.load import load_lesson
from tests.lessons import lesson_with

VALUES = "values: {n: -2, x: [2, -1], small: 0.00001}\n"


@pytest.fixture
def read(write_lesson):
    """A prose block's text, whose first line is line 8 of the file when there is no `head`."""

    def read(text, head=""):
        blocks = "- |\n" + textwrap.indent(text, "  ")
        lesson = load_lesson(write_lesson(lesson_with(blocks, VALUES + head)) / "demo")
        return lesson.sections[0].blocks[0].text

    return read


@pytest.fixture
def refusal(read):
    def refusal(text, head=""):
        with pytest.raises(LessonError) as raised:
            read(text, head)
        [error] = raised.value.errors
        return error

    return refusal
