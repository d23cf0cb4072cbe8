"""The headline is true of the data, and no advice leads to a biased result."""

import json

import numpy as np
import pytest

from app.calibration.audit import rounding_of
from app.calibration.figures import report
from tests.calibration.simulation import FAULTS, SHAPES, shares_accused
from tests.calibration.test_audit import audit_of, run


def table(p, y):
    return "p,y\n" + "".join(f"{a},{b}\n" for a, b in zip(p, y, strict=True))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_truthful_model_is_seldom_accused_rounded_or_not(shape):
    runs = {100: 60, 2000: 30, 100_000: 5}
    accused = {size: shares_accused(shape, size, n) * n for size, n in runs.items()}
    assert (sum(accused.values()) <= 0.05 * sum(runs.values())).all()
    assert accused[100_000].max() <= 1


@pytest.mark.parametrize("fault", [name for name in FAULTS if not name.startswith("Very rare")])
def test_a_faulty_model_is_found_rounded_or_not(fault):
    shape, truth = FAULTS[fault]
    assert shares_accused(shape, 20_000, 5, truth).min() == 1


@pytest.mark.parametrize(
    ("p", "rounding"),
    [
        ([0, 0.07, 1 - 0.93], 0.005),
        (np.float32([0.31, 0.07]), 0.005),
        ([0.8, 0.1], 0.005),
        ([0.5] * 200 + [0.0031], 0.00005),
        ([0.5, 1 / 3], 0),
        ([1e-13, 0], 0),
    ],
)
def test_the_rounding_is_read_from_the_probabilities(p, rounding):
    assert rounding_of(np.array(p, float)) == pytest.approx(rounding)


@pytest.mark.parametrize(
    ("truth", "headline"), [(lambda p: p, "No clear miscalibration"), (np.sqrt, "too low")]
)
def test_certain_misses_are_a_warning_beside_the_real_finding(truth, headline):
    rng = np.random.default_rng(0)
    p = rng.beta(0.3, 0.3, 20_000)
    y = (rng.random(len(p)) < truth(p)).astype(int)
    found = json.loads(run(table(p.round(2), y), "--json").stdout)
    assert found["headline"].endswith(headline)
    assert f"In {found['certain_misses']} rows" in found["warning"]
    moved = p.round(2).clip(0.005, 0.995)
    expected = -np.log(np.where(y, moved, 1 - moved)).mean()
    assert (found["log_loss"], found["finite_log_loss"]) == ("inf", pytest.approx(expected))


def test_many_certain_misses_are_found_by_the_tests():
    assert report.headline(audit_of([0, 1] * 100, [0, 1] * 90 + [1, 0] * 10)) == "Overconfident"


def test_a_gap_that_only_rounding_explains_is_not_put_down_to_chance():
    result = audit_of(np.zeros(10_000), np.arange(10_000) < 30)
    assert not result.is_miscalibrated
    assert "could come from rounding" in report.reading(result)[0]


@pytest.mark.parametrize("size", [25, 200])
def test_a_rare_event_that_was_hardly_expected_is_too_little_data(size):
    result = audit_of(np.linspace(0.004, 0.006, size), np.zeros(size))
    assert report.headline(result) == "Too little data to tell"


def test_a_low_auc_that_could_be_chance_does_not_advise_swapping_the_labels():
    y = np.zeros(100)
    y[10:60:5] = 1
    result = audit_of(np.linspace(0.4, 0.6, 100), y)
    assert (result.auc < 0.4, report.headline(result)) == (True, "Probabilities too high")
    assert "positive label" not in " ".join(report.reading(result))


@pytest.mark.parametrize(
    "classes",
    [("cat", "dog", "fox"), ("1", "0", "2"), ("1", "-1", "0"), ("1", "0", "0.5"), ("y", "n", "t2"),
     ("severe", "mild", "none")],
)  # fmt: skip
def test_a_third_class_is_never_left_out_but_counted_among_the_rest(classes):
    text = table([0.33] * 300, classes * 100)
    for options in ([], ["--leave-out"]):
        refused = run(text, *options).stderr
        assert "--positive" in refused
        assert "--leave-out" not in refused
        found = json.loads(run(text, *options, "--positive", classes[0], "--json").stdout)
        assert (found["n"], found["mean_y"]) == (300, pytest.approx(1 / 3))
        assert "against all the rest" in found["notes"][0]


@pytest.mark.parametrize("stated", [[0] * 6 + [1] * 4, [0.1, 0.3, 0.2, 0.6, 0.8] * 2])
def test_a_rare_events_percentages_are_not_taken_for_probabilities_with_slips(stated):
    p, y = [2, 2, *stated * 100], [0] * 998 + [1] * 4
    refused = run(table(p, y), "--leave-out").stderr
    assert "--percent" in refused
    assert "--leave-out" not in refused
    with_slips = table(p, [0, 0, *[int(value > 0.5) for value in stated] * 100])
    assert json.loads(run(with_slips, "--leave-out", "--json").stdout)["left_out"] == 2


def test_whole_percentages_are_offered_as_such_and_never_left_out():
    text = table(range(101), [0, 1] * 50 + [1]) + "50%,1\n"
    for options in ([], ["--leave-out"]):
        refused = run(text, *options).stderr
        assert "--percent" in refused
        assert "--leave-out" not in refused
    found = json.loads(run(text, "--percent", "--json").stdout)
    assert (found["n"], found["mean_p"]) == (102, pytest.approx(0.5))
    assert [row["count"] for row in found["bins"]] == [10] * 5 + [11, 10, 10, 10, 11]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (table(np.linspace(-4, 4, 50), [0, 1] * 25), "column of scores"),
        (table(["0,8", "0", "1"] * 2, [0, 1] * 3) + "0,3,1\n" + "1,1\n" * 9, "double quotes"),
        (table([0.5] * 4, [1, "", 1, ""]), "only positive outcomes and gaps"),
    ],
    ids=["logits", "unquoted decimal commas", "blank for no"],
)
def test_rows_whose_loss_would_mislead_cannot_be_left_out(text, words):
    assert words in run(text, "--leave-out").stderr
    assert "--leave-out" not in run(text).stderr


def test_a_code_for_no_forecast_can_be_left_out_however_common():
    text = table([-0.01] * 30 + [0.5] * 10, [0, 1] * 20)
    assert json.loads(run(text, "--leave-out", "--json").stdout)["left_out"] == 30
