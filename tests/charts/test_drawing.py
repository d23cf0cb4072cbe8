"""Marks stand where their numbers say, and users' text stays text."""

from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.calibration.bins import reliability
from app.calibration.figures.diagram import bin_rows, describe, diagram
from app.charts.axes import fitted_axis
from app.charts.bars import Bar, bar_chart
from app.charts.series import PlotSeries, xy_plot
from app.expressions.display import format_fixed, format_percent

BINS = reliability([0.1, 0.8, 0.8, 0.8, 0.8], [0, 1, 0, 1, 0], 4)
MARKUP = '<script>"&'


def parsed(chart):
    return ElementTree.fromstring(chart.__html__())


def position(element, *names):
    return [float(element.get(name).removesuffix("%")) for name in names]


def test_each_bin_is_drawn_at_its_means_with_its_interval():
    plot = parsed(diagram(BINS)).find(".//svg")
    assert [position(dot, "cx", "cy") for dot in plot.iter("circle")] == [[10, 100], [80, 50]]
    lines = [position(line, "x1", "x2", "y1", "y2") for line in plot.iter("line")]
    assert [80, 80, 85, 15] in lines
    assert [0, 100, 100, 0] in lines


@pytest.mark.parametrize("width", ["if-wide", "if-narrow"])
@pytest.mark.parametrize("count", [4, 10, 20])
def test_every_bin_shows_its_count(width, count):
    p = np.random.default_rng(0).random(2000) ** 2
    bins = reliability(p, p > 0.5, count)
    labels = parsed(diagram(bins)).findall(f".//g[@class='{width}']//text")
    assert [label.text for label in labels] == [str(n) for n in bins.counts]


def test_the_table_and_the_description_tell_of_empty_bins():
    assert [(row.span, row.count, row.interval) for row in bin_rows(BINS)[2:]] == [
        ("[0.5, 0.75)", "0", ""),
        ("[0.75, 1]", "4", "0.150 to 0.850"),
    ]
    assert describe(BINS).startswith("5 predictions in 2 bins of 1 to 4 each, and 2 empty.")


def test_close_edges_get_enough_digits_to_differ():
    bins = reliability([0.5, 0.500001, 0.500002], [0, 1, 0], 3, "count")
    assert bin_rows(bins)[1].span == "[0.500001, 0.500002)"


def test_nothing_is_rounded_to_look_certain():
    assert [format_fixed(x) for x in (0, 1e-5, 0.99999, 1)] == [
        "0.000",
        "1e-5",
        "0.99999",
        "1.000",
    ]
    assert [format_percent(x) for x in (1e-9, 0.1808, 1 - 1e-9)] == [
        "under 0.01%",
        "18.08%",
        "over 99.99%",
    ]


def test_a_downloaded_figure_needs_nothing_else():
    text = diagram(BINS).standalone(MARKUP, ["A note"])
    root = ElementTree.fromstring(text)
    assert root.tag == "{http://www.w3.org/2000/svg}svg"
    assert {MARKUP, "A note", "Perfect calibration"} <= set(root.itertext())
    assert "var(" not in text
    assert all(group.get("color") for group in root.iter() if "t-" in group.get("class", ""))


def test_bars_are_in_proportion_and_their_names_stay_text():
    chart = parsed(bar_chart([Bar(MARKUP, 3, "3"), Bar("b", -1, "-1")], MARKUP))
    assert [position(bar, "x", "width") for bar in chart.iter("rect")] == [[25, 75], [0, 25]]
    assert MARKUP in chart.itertext()
    assert chart.find(".//svg").get("aria-label") == MARKUP


@given(st.floats(-1e99, 1e99), st.floats(-1e99, 1e99))
def test_an_axis_covers_its_values_with_distinct_ticks(a, b):
    low, high = sorted([a, b])
    axis = fitted_axis(low, high)
    assert -0.001 <= axis.percent(low) <= axis.percent(high) <= 100.001
    labels = [label for _, label in axis.ticks]
    assert 2 <= len(set(labels)) == len(labels) <= 8


def test_years_and_counts_tick_at_whole_numbers():
    trace = PlotSeries("line", "Wins", "ink", np.array([2001.0, 2002, 2003]), np.array([0.0, 2, 1]))
    chart = xy_plot([trace], "Year", "Wins", "")
    assert [label for _, label in chart.x.ticks] == ["2001", "2002", "2003"]
    assert [label for _, label in chart.y.ticks] == ["0", "1", "2"]


def test_long_names_are_wrapped_and_never_cut():
    names = [f"Patients who were admitted through the emergency ward in {year}" for year in (1, 2)]
    chart = parsed(bar_chart([Bar(name, 1, "1") for name in names], ""))
    lines = [text.text for text in chart.iter("text")][:-2]
    assert " ".join(lines) == " ".join(names)
    assert max(map(len, lines)) <= 36
