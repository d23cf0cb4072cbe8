"""Titles and labels take maths and computed values, and are otherwise shown as typed."""

import re

import pytest

from app.content.errors import LessonError
from app.content.phrase import join, typeset
from app.loader.load import load_lesson
from tests.lessons import lesson_with


@pytest.fixture
def title_of(write_lesson):
    def title_of(title):
        text = lesson_with("- Text.", "values: {n: -2}\n").replace("Demo", f"'{title}'")
        return load_lesson(write_lesson(text) / "demo").title

    return title_of


@pytest.mark.parametrize(
    "title", ["*a* `b` <c> & d_e_", "$5 and $10", "Cost ($) per $1", "In $M", "$$$"]
)
def test_a_title_is_not_markdown(title_of, title):
    assert title_of(title) == title
    assert "<" not in typeset(title_of(title))


def test_a_title_is_plain_text_until_it_is_typeset(title_of):
    title = title_of(r"<b> $\sigma^2 / n_1$ at {= n } \$")
    assert title == "<b> σ²/n₁ at -2 $"
    assert typeset(title).startswith("&lt;b&gt; <math>")
    assert typeset(join("<", title, "!")) == f"&lt;{typeset(title)}!"


@pytest.mark.parametrize(
    ("title", "advice"),
    [(r"$\foo$", "not a known"), ("$x is", "no partner"), ("{= m }", "“m”"), ("{=n}", "a space")],
)
def test_a_mistake_in_a_title_is_refused(title_of, title, advice):
    with pytest.raises(LessonError, match=f"lesson.yaml:1:.*{advice}"):
        title_of(title)


EVERY_LABEL = r"""
- {type: callout, guide: true, text: Hello.}
- type: table
  per: $a$
  columns: [{label: $b$, values: "['$c$', 'US$']"}]
- type: pipeline
  id: p
  inputs: [{name: x, label: $d$, hint: $e$}]
  compute: sum(x)
  examples: [{name: $f$, values: {x: [1]}}, {name: Other, values: {x: [2]}}]
- {type: number, id: q, title: $g$, prompt: Say., answer: 1, unit: $h$}
- type: plot
  x_label: $i$ at {= 1 + 1 }
  y_label: $j$
  series: [{y: [1, 2], label: $k$}, {y: [2, 1], label: Other}]
- type: plot
  categories: [$l$]
  series: [{y: [1], kind: bars}]
- {type: chance, id: c, probability: 0.5, size: 4, positives: 1, members: $m$, event: $n$}
"""


def test_every_title_and_label_on_a_page_is_typeset(write_lesson, make_app):
    text = lesson_with(EVERY_LABEL, "guide: {name: $o$}\n")
    text = text.replace("Demo", "$p$").replace("One", "$q$")
    page = make_app(write_lesson(text)).test_client().get("/lessons/demo/one").text
    assert set(re.findall(r"<mi>(\w)</mi>", page)) == set("abcdefghijklmnopq")
    assert "<title>q · p</title>" in page
    assert not re.search(r'="[^"]*<math|\{= ', page)
    assert page.count("$") == page.count("US$") == 1
