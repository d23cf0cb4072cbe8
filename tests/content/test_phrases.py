"""Titles and labels take maths and computed values, and are otherwise shown as typed."""

import pickle

import pytest

from app.content.errors import LessonError
from app.content.phrase import join, typeset
from app.course.load import load_lesson
from tests.lessons import lesson_with


@pytest.fixture
def title_of(write_lesson):
    def title_of(title):
        text = lesson_with("- Text.", "values: {n: -2}\n").replace("Demo", f"'{title}'")
        return load_lesson(write_lesson(text) / "demo").title

    return title_of


@pytest.mark.parametrize("title", ["*a* `b` <c> & d_e_", "$5 and $10", "Cost ($) per $1", "In $M"])
def test_a_title_is_not_markdown(title_of, title):
    assert title_of(title) == title
    assert "<" not in typeset(title_of(title))


def test_a_title_is_plain_text_until_it_is_typeset(title_of):
    title = pickle.loads(pickle.dumps(title_of(r"<b> $\sigma^2 / n_1$ at {= n } \$")))
    assert title == "<b> σ²/n₁ at -2 $"
    assert typeset(title).startswith("&lt;b&gt; <math>")
    assert typeset(join("<", title, "!")) == f"&lt;{typeset(title)}!"


@pytest.mark.parametrize(
    ("title", "advice"),
    [(r"$\foo$", "not a known"), ("$x is", "no partner"), ("{= m }", "“m”"), ("{=n}", "a space")],
)
def test_a_slip_in_a_title_is_refused(title_of, title, advice):
    with pytest.raises(LessonError, match=f"lesson.yaml:1:.*{advice}"):
        title_of(title)
