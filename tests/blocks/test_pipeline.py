import re

import numpy as np
import pytest

from app.expressions.display import format_value
from tests.lessons import Learner, lesson_with, text_of
from tests.support import form_of


@pytest.fixture
def learner(make_app):
    return Learner(make_app(), "/lessons/calibration/workshop")


def result_in(page):
    found = re.search(r"<output[^>]*>(.*?)</output>", page)
    return found and found[1]


def compute(learner, p, y, **more):
    return learner.press("report", **{"in-p": p, "in-y": y}, **more)


def test_the_examples_give_the_lessons_results(learner):
    assert [result_in(learner.press("report", example=n)) for n in range(1, 6)] == [
        "[[0.8, 0.5], 0.34]",
        "[[0.8, 0.8], 0.16]",
        "[[0.5, 0.5], 0.25]",
        "[[0.5, 0.5], 0.01]",
        "[[0.5, 0.5], 0.81]",
    ]
    assert learner.form("report").fields["in-p"] == ["0.9, 0.9, 0.1, 0.1"]


@pytest.mark.parametrize(
    ("p", "y", "field", "words"),
    [
        ("0.8, 1.2", "1, 0", "p", "The 2nd value (index 1) is 1.2, but it must be at most 1."),
        ("0.8, 1.00001", "1, 0", "p", "The 2nd value (index 1) is 1.00001"),
        ("NaN, 0.8", "1, 0", "p", "“NaN” is not a number."),
        ("0.8, 0.8", "1, 2", "y", "The 2nd value (index 1) is 2, but it must be 0 or 1."),
        ("0.8, 0.8, 0.1", "1, 0", "y", "The 3rd sensor (index 2) needs one in each."),
        ("", "1", "p", "at least one number"),
        ("</textarea><script>", "1", "p", "is not a number"),
    ],
)
def test_bad_input_is_named_beside_its_field_and_kept(learner, p, y, field, words):
    page = compute(learner, p, y)
    assert words in text_of(
        re.search(f'<p id="report--{field}-note" class="error".*?</p>', page)[0]
    )
    assert result_in(page) is None
    assert [form_of(page, "report").fields[name] for name in ("in-p", "in-y")] == [[p], [y]]


def test_ten_thousand_values_work_and_fold(learner):
    rng = np.random.default_rng(0)
    p, y = rng.random(10_000), rng.integers(0, 2, 10_000)
    page = compute(learner, "\r\n".join(map(str, p)), "\r\n".join(map(str, y)))
    assert result_in(page) == format_value([[p.mean(), y.mean()], np.mean((p - y) ** 2)])
    assert page.count("9,990 more") == 4


def test_stages_can_be_stepped_through_without_javascript(learner):
    page = learner.press("report", "Step through")
    page = learner.send(form_of(page, "report"), "Next step").text
    assert "Stage 2 of 10" in page
    assert len(re.findall(r"data-step [^>]* hidden", page)) == 8


def test_values_can_be_shown_from_an_address_without_saving(learner):
    page = learner.client.get(f"{learner.path}?block=report&in-p=0.5&in-y=1").text
    assert result_in(page) == "[[0.5, 1], 0.25]"
    assert not learner.progress("report").saved


def test_a_matrix_shows_as_a_grid_and_a_mismatch_at_its_stage(make_app, write_lesson):
    blocks = """
    - type: pipeline
      id: p
      inputs:
        - {name: m, label: M, shape: matrix}
        - {name: v, label: V}
        - {name: k, label: K, shape: number}
      compute: k * (m @ v)
      examples: [{name: One, values: {m: eye(2), v: [1, 2], k: 3}}]
    """
    learner = Learner(make_app(write_lesson(lesson_with(blocks))))
    assert result_in(learner.page()) == "[3, 6]"
    assert '<table class="grid">' in learner.page()
    assert re.search(
        r'stage-warning">The shapes \(2, 2\) and \(3,\)', learner.press("p", **{"in-v": "1 2 3"})
    )


@pytest.mark.parametrize(
    ("tone", "colour"), [("purple", "purple"), ("probability", "blue"), ("outcome", "orange")]
)
def test_an_input_and_its_stage_take_the_colour_of_its_tone(make_app, write_lesson, tone, colour):
    block = f"""
    - type: pipeline
      id: total
      inputs: [{{name: x, label: Values, tone: {tone}}}]
      compute: sum(x)
      examples: [{{name: Two, values: {{x: [1, 2]}}}}]
    """
    page = Learner(make_app(write_lesson(lesson_with(block)))).page()
    assert f'class="field {colour}"' in page
    assert f'class="stage {colour}"' in page
