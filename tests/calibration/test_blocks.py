"""The figure blocks, through their addresses, as a browser without JavaScript uses them."""

import html
import re

import pytest

from app.content.errors import LessonError
from app.loader.load import load_lesson
from tests.lessons import Learner, lesson_with, text_of
from tests.support import form_of

VALUES = "values:\n  p: repeat([0.1, 0.3, 0.7, 0.9], 50)\n  y: arange(200) % 2\n"
RELIABILITY = """
- type: reliability
  id: f
  probabilities: p
  outcomes: y
  others: [{label: Low, probabilities: "p[:50]", outcomes: "y[:50]"}]
"""
CHANCE = "- {type: chance, id: f, probability: 0.8, size: 4, positives: 2, explanation: MARKER}"
LINEUP = "- {type: lineup, id: f, probabilities: p, outcomes: y, explanation: MARKER}"
TEMPERATURE = """
- type: temperature
  id: f
  fit: {{probabilities: "{}", outcomes: "{}"}}
  held_out: {{probabilities: p, outcomes: y}}
"""
FITTABLE = TEMPERATURE.format("[0.8, 0.8, 0.8, 0.8, 1]", "[1, 1, 1, 0, 0]")


class Viewer(Learner):
    def show(self, **state):
        reply = self.client.get(self.path, query_string={"block": "f", **state})
        assert reply.status_code == 200
        return reply.text

    def click(self, page, button, **typed):
        return self.show(**form_of(page, "f").data(button, **typed))


@pytest.fixture
def viewer(make_app, write_lesson):
    return lambda blocks: Viewer(make_app(write_lesson(lesson_with(blocks, VALUES))))


def test_the_controls_redraw_the_diagram(viewer):
    learner = viewer(RELIABILITY)
    assert "200 predictions in 4 bins of 50 each, and 6 empty" in learner.page()
    assert "[0.5, 1] 100 50 0.800 0.500" in text_of(learner.click(learner.page(), "Redraw", bins=2))
    assert "Tied probabilities share a bin" in learner.show(bins=10, strategy="count")
    assert "50 predictions in 1 bin," in learner.show(set=2)


@pytest.mark.parametrize(
    ("blocks", "state"),
    [
        (RELIABILITY, {"bins": 3, "strategy": "count", "set": 2}),
        (CHANCE, {"guess": "5%", "action": "many", "size": 8}),
        (LINEUP, {"pick": 3}),
        (FITTABLE, {"temperature": 2.5}),
        (FITTABLE, {"action": "fit"}),
    ],
)
def test_a_views_link_shows_anyone_the_same_view(viewer, blocks, state):
    def figure(page):
        return text_of(re.search("<figure.*</figure>", page, re.DOTALL)[0])

    page = viewer(blocks).show(**state)
    link = html.unescape(re.search(r'href="([^"#]+)#f"[^>]*>Link to this view', page)[1])
    assert figure(viewer(blocks).client.get(link).text) == figure(page)


@pytest.mark.parametrize("blocks", [RELIABILITY, CHANCE, LINEUP, FITTABLE])
@pytest.mark.parametrize("nonsense", ["0", "-3", "1e999", "nan", "9" * 5000, "²", "<script>"])
def test_a_nonsensical_setting_falls_back_to_the_default(viewer, blocks, nonsense):
    names = ("bins", "strategy", "set", "size", "seed", "runs", "pick", "temperature")
    page = viewer(blocks).show(guess="20", **dict.fromkeys(names, nonsense))
    assert 'role="img"' in page
    assert "<script>" not in page


def test_chance_gives_nothing_away_before_the_guess_and_the_thousand(viewer):
    learner = viewer(CHANCE)
    first = learner.page()
    one = learner.click(first, "Simulate one group", guess="5")
    for page in (first, learner.show(action="many"), one):
        assert "18.08" not in page
        assert "MARKER" not in page
    assert "You guessed 5%" in one
    many = text_of(learner.click(one, "A thousand groups"))
    assert "the exact chance is 18.08%" in many
    assert "0.150 to 0.850, which includes 0.8" in many
    assert "MARKER" in many
    assert 120 < int(re.search(r"(\d+) of 1,000", many)[1]) < 245


def test_a_larger_group_keeps_the_observed_share(viewer):
    page = text_of(viewer(CHANCE).show(guess="5", action="many", size=8))
    assert "at most 4 positives; the exact chance is 5.63%" in page
    assert "excludes 0.8" in page


def test_one_event_is_not_put_in_the_plural(viewer):
    page = text_of(
        viewer(CHANCE.replace("positives: 2", "positives: 1")).show(guess="5", runs=1000)
    )
    assert page.count("1 or fewer positives") == 2
    assert "1 positives" not in page


def test_a_result_above_the_expectation_asks_for_the_upper_tail(viewer):
    page = viewer(CHANCE.replace("0.8", "0.2")).show(guess="5", action="many")
    assert "at least 2 positives; the exact chance is 18.08%" in text_of(page)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("25", "You guessed 25%"),
        ("1/4", "You guessed 25%"),
        ("0,5 %", "You guessed 0.5%"),
        ("0.25", "Do you mean 25% or 0.25%?"),
        ("120", "between 0 and 100"),
        ("lots", 'value="lots"'),
        ("", "Guess first"),
    ],
)
def test_a_guess_is_read_as_a_percentage_or_queried(viewer, typed, words):
    assert words in viewer(CHANCE).show(guess=typed, action="one")


def test_the_line_up_hides_the_real_diagram_until_a_pick(viewer):
    learner = viewer(LINEUP)
    before = learner.page()
    assert "MARKER" not in before
    panels = re.findall(r'<div class="panel[" ].*?</button>', before, re.DOTALL)
    assert len(panels) == 6
    assert len({re.sub(r"[\d.]+", "", panel) for panel in panels}) == 1
    real = int(re.search(r"the real one is number (\d)", learner.click(before, "Pick 1"))[1])
    assert panels[real - 1].count("25 of 50") == 4
    after = learner.click(before, f"Pick {real}")
    assert "You found it" in after
    assert "MARKER" in after
    assert "the real one is" not in learner.click(after, "Deal again")


def test_the_real_diagram_turns_up_in_every_place(viewer):
    learner = viewer(LINEUP)
    pages = (learner.show(seed=seed, pick=1) for seed in range(1, 40))
    assert {re.search(r"real one is number (\d)", page)[1] for page in pages} == set("123456")


def test_a_temperature_is_fitted_on_one_set_and_judged_on_both(viewer):
    learner = viewer(FITTABLE)
    page = text_of(learner.click(learner.page(), "Fit it for me"))
    assert "The best temperature for the fitting rows is 1.26." in page
    assert "leaves out 1 row with a probability of exactly 0 or 1" in page
    assert "Log loss infinite infinite 0.9921" in page
    assert "without the 0s and 1s 0.5697 0.5623" in page
    assert "1 prediction gave probability 0 to what happened" in page


def test_the_four_sensors_have_no_best_temperature(viewer):
    page = viewer(TEMPERATURE.format("full(4, 0.8)", "[1, 0, 1, 0]")).show(action="fit")
    assert "No finite temperature is best" in page


def test_a_plot_has_its_marks_its_table_and_a_description(viewer):
    page = viewer("""
    - type: plot
      x_label: <b>Day</b>
      series:
        - {label: Rain, kind: bars, y: [2, 0, 5]}
        - {label: Trend, y: [1, 2, 3]}
        - {label: Gauge, kind: scatter, x: [0.5], y: [4]}
    """).page()
    assert "<b>Day</b> Rain Trend 0 2 1 1 0 2 2 5 3 <b>Day</b> Gauge 0.5 4" in text_of(page)
    assert "The bars of “Rain”: lowest 0 at 1, highest 5 at 2." in page
    assert all(tag in page for tag in ("<rect", "<polyline", "<circle"))
    assert "<b>Day" not in page


@pytest.mark.parametrize(
    ("blocks", "words"),
    [
        ("- {type: reliability, id: f, probabilities: p * 2, outcomes: y}", "index 100 is 1.4"),
        ("- {type: lineup, id: f, probabilities: p, outcomes: [1]}", "lengths are 200 and 1"),
        (CHANCE.replace("positives: 2", "positives: 5"), "up to the size"),
        (CHANCE.replace("0.8", "p"), "one number above 0"),
        ("- {type: plot, series: [{x: [1, 2], y: [1]}]}", "This has 2 values, but “y” has 1"),
        ("- {type: plot, series: [{y: 'log([0, 1])'}]}", "index 0 is -inf"),
        ("- {type: plot, series: [{y: [1]}, {y: [2]}]}", "Give each series a “label”"),
        ("- {type: plot, categories: [a], series: [{y: [1]}]}", "kind: bars"),
    ],
)
def test_an_author_is_told_what_cannot_be_drawn(write_lesson, blocks, words):
    with pytest.raises(LessonError, match=words):
        load_lesson(write_lesson(lesson_with(blocks, VALUES)) / "demo")
