"""Each statistic against an independent library, on random inputs and at the edges."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression
from statsmodels import api as sm
from statsmodels.stats.proportion import proportion_confint

from app.calibration import bins, scores, temperature
from app.calibration.binomial import binomial_cdf, binomial_pmf, wilson
from app.calibration.inputs import CalibrationError
from app.calibration.isotonic import isotonic

SENSORS = [0.8] * 4, [1, 0, 1, 0]


@pytest.fixture(params=range(24))
def sample(request):
    """Miscalibrated predictions of many sizes, half of them with ties."""
    rng = np.random.default_rng(request.param)
    p = rng.beta(*rng.uniform(0.5, 3, 2), size=rng.integers(60, 3000))
    p = p.round(rng.integers(1, 3)).clip(0.01, 0.99) if request.param % 2 else p
    y = rng.random(len(p)) < special.expit(special.logit(p) * rng.uniform(0.4, 1.6))
    return p, y.astype(int)


def test_scores_agree_with_scikit_learn(sample):
    p, y = sample
    assert scores.brier(p, y) == pytest.approx(metrics.brier_score_loss(y, p), abs=1e-12)
    assert scores.log_loss(p, y) == pytest.approx(metrics.log_loss(y, p), abs=1e-12)
    assert scores.auc(p, y) == pytest.approx(metrics.roc_auc_score(y, p), abs=1e-12)


def test_the_split_agrees_with_scikit_learns_isotonic_regression(sample):
    p, y = sample
    own, best, base = (
        metrics.brier_score_loss(y, stated)
        for stated in (p, IsotonicRegression().fit_transform(p, y), np.full(len(y), y.mean()))
    )
    assert scores.brier_split(p, y) == pytest.approx((own - best, base - best, base), abs=1e-12)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(any), min_size=1))
def test_isotonic_regression_agrees_with_scipy(pairs):
    positives, counts = np.array([(k, k + others) for k, others in pairs]).T
    expected = optimize.isotonic_regression(positives / counts, weights=counts).x
    assert isotonic(positives, counts) == pytest.approx(expected)


def test_a_long_rise_and_one_great_fall_pool_together():
    positives, counts = np.append(np.arange(1, 5001), 0), np.append(np.full(5000, 5000), 10**7)
    expected = optimize.isotonic_regression(positives / counts, weights=counts).x
    assert isotonic(positives, counts) == pytest.approx(expected)


@pytest.mark.parametrize("strategy", ["width", "count"])
def test_bins_agree_with_histogram_and_statsmodels(sample, strategy):
    p, y = sample
    table = bins.reliability(p, y, 1 + len(p) % 20, strategy)
    counts, sums, positives = (np.histogram(p, table.edges, weights=w)[0] for w in (None, p, y))
    filled = counts > 0
    assert table.counts.tolist() == counts.tolist()
    assert table.mean_p[filled] == pytest.approx(sums[filled] / counts[filled])
    assert table.ece == pytest.approx(np.abs(sums - positives).sum() / len(p))
    low, high = proportion_confint(positives[filled], counts[filled], method="wilson")
    assert table.low[filled] == pytest.approx(low, abs=1e-12)
    assert table.high[filled] == pytest.approx(high, abs=1e-12)


@pytest.mark.parametrize("count", range(1, 51))
def test_a_decimal_falls_in_the_bin_that_its_label_shows(count):
    hundredths = np.arange(101)
    ids = bins.bin_ids(hundredths / 100, bins.equal_width_edges(count))
    assert ids.tolist() == np.minimum(hundredths * count // 100, count - 1).tolist()


def test_zero_and_one_are_counted_and_empty_bins_stay():
    table = bins.reliability([0, 0.9, 1], [0, 1, 0], 4)
    assert table.counts.tolist() == [1, 0, 0, 2]
    assert np.isnan([table.mean_p[1:3], table.frequency[1:3], table.low[1:3]]).all()
    assert table.ece == pytest.approx(0.3)


def test_equal_count_bins_share_the_rows_evenly():
    p = np.random.default_rng(0).random(100) ** 3
    assert bins.reliability(p, p > 0.5, 5, "count").counts.tolist() == [20] * 5


@given(st.lists(st.sampled_from([0, 0.2, 0.5, 0.8, 1]), min_size=1), st.integers(1, 20))
def test_tied_quantiles_merge_and_leave_no_bin_empty(p, count):
    counts = bins.reliability(p, [0] * len(p), count, "count").counts
    assert counts.min() > 0
    assert counts.sum() == len(p)
    assert len(counts) <= min(count, len(set(p)))


def test_the_four_sensors():
    assert scores.brier_split(*SENSORS) == pytest.approx((0.09, 0, 0.25))
    assert scores.brier_split(*SENSORS).dsc == 0
    assert binomial_cdf(2, 4, 0.8) == pytest.approx(0.1808)
    assert wilson(2, 4) == pytest.approx([0.150, 0.850], abs=5e-4)


def test_the_lessons_three_methods_first_exclude_the_truth_at_8_10_and_12():
    def first(excludes):
        return next(n for n in range(2, 40, 2) if excludes(n // 2, n))

    assert first(lambda k, n: wilson(k, n)[1] < 0.8) == 8
    assert first(lambda k, n: stats.binomtest(k, n, 0.8).pvalue < 0.05) == 10
    assert first(lambda k, n: proportion_confint(k, n, method="beta")[1] < 0.8) == 12


@pytest.mark.parametrize("n", [1, 7, 200, 10_000, 5_000_000])
@pytest.mark.parametrize("p", [0, 1e-7, 0.03, 0.5, 0.8, 1])
def test_binomial_chances_agree_with_scipy(n, p):
    for k in {-1, 0, n // 3, round(n * p - 3 * math.sqrt(n * p * (1 - p))), int(n * p), n - 1, n}:
        assert binomial_cdf(k, n, p) == pytest.approx(
            stats.binom.cdf(k, n, p), rel=1e-6, abs=1e-300
        )
    if n <= 200:
        assert binomial_pmf(n, p) == pytest.approx(stats.binom.pmf(np.arange(n + 1), n, p))


def test_auc_is_undefined_with_one_class():
    assert math.isnan(scores.auc([0.9, 0.7], [1, 1]))


def test_log_loss_is_infinite_after_a_certain_miss_and_only_then():
    assert scores.log_loss([0, 0.5], [1, 0]) == math.inf
    assert scores.log_loss([1, 0.5], [1, 0]) == pytest.approx(math.log(2) / 2)
    assert scores.log_loss([1e-300], [1]) == pytest.approx(300 * math.log(10))
    assert scores.certain_misses([0, 1, 1, 1e-300], [1, 0, 1, 1]) == 2


def test_the_fitted_temperature_agrees_with_a_logistic_regression(sample):
    p, y = sample
    slope = sm.GLM(y, special.logit(p), sm.families.Binomial()).fit(tol=1e-13).params[0]
    best = temperature.fit_temperature(p, y).temperature
    assert best == pytest.approx(1 / slope, rel=1e-7)
    scaled = special.expit(special.logit(p) * slope)
    assert temperature.scale(p, best) == pytest.approx(scaled, rel=1e-5)
    assert temperature.scaled_log_loss(p, y, best) == pytest.approx(metrics.log_loss(y, scaled))


@pytest.mark.parametrize(
    ("p", "y", "words"),
    [
        (*SENSORS, "as the temperature grows"),
        ([0.8] * 4, [1, 0, 0, 0], "as the temperature grows"),
        ([0.8, 0.2], [1, 1], "as the temperature grows"),
        ([0.9, 0.2], [1, 0], "as the temperature nears 0"),
        ([0, 0.5, 1], [1, 1, 1], "none of those moves"),
    ],
)
def test_a_fit_with_no_best_value_says_why(p, y, words):
    fit = temperature.fit_temperature(p, y)
    assert fit.temperature is None
    assert words in fit.reason
    with pytest.raises(CalibrationError, match=words):
        temperature.best_temperature(p, y)


def test_exact_zeros_and_ones_are_left_out_of_a_fit_and_counted():
    fit = temperature.fit_temperature([0.8] * 4 + [0, 1], [1, 1, 1, 0, 1, 0])
    assert fit.temperature == pytest.approx(math.log(4) / math.log(3))
    assert fit.left_out == 2
    assert temperature.scale([0, 0.5, 1], 3).tolist() == [0, 0.5, 1]


def test_a_fit_copes_with_margins_of_very_different_sizes():
    p, y = [1e-300, 0.5 + 1e-9, 0.5 - 1e-13], [0, 1, 1]
    best = temperature.fit_temperature(p, y).temperature
    losses = [temperature.scaled_log_loss(p, y, best * factor) for factor in (0.9, 1, 1.1)]
    assert losses[1] == min(losses)


def test_sharpening_does_not_round_a_miss_into_a_certain_one():
    assert temperature.scaled_log_loss([0.99], [0], 0.05) == pytest.approx(20 * math.log(99))


@pytest.mark.parametrize(
    ("p", "y", "words"),
    [
        ([0.5, 1.2], [0, 1], "index 1 is 1.2"),
        ([math.nan], [0], "index 0 is nan"),
        ([0.5], [2], "An outcome is 0 or 1"),
        ([0.5], [0, 1], "lengths are 1 and 2"),
        ([[0.5]], [0], "flat list"),
        (["high"], [0], "must be numbers"),
        ([], [], "no predictions"),
    ],
)
def test_bad_inputs_are_refused_not_clipped(p, y, words):
    for statistic in (scores.brier, scores.auc, bins.reliability, temperature.fit_temperature):
        with pytest.raises(CalibrationError, match=words):
            statistic(p, y)
