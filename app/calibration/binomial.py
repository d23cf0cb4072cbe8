"""How far a count of positives can stray by chance."""

import math

import numpy as np
from numpy.typing import ArrayLike

from app.calibration.inputs import CalibrationError, Floats

Z_95 = 1.959963984540054
MAX_COUNT = 100_000_000


def wilson(positives: ArrayLike, count: ArrayLike) -> Floats:
    """The 95% Wilson score interval as [low, high]. NaN where the count is 0."""
    k, n = np.asarray(positives, dtype=np.float64), np.asarray(count, dtype=np.float64)
    if not np.all((k >= 0) & (k <= n)):
        raise CalibrationError("The number of positives must lie between 0 and the count.")
    with np.errstate(invalid="ignore", divide="ignore"):
        half = Z_95 * np.sqrt(k * (n - k) / n + Z_95**2 / 4)
    centre = k + Z_95**2 / 2
    # The formula gives exactly 0 and 1 at the ends, which floating-point error would miss.
    low = np.where(k == 0, 0.0, (centre - half) / (n + Z_95**2))
    high = np.where(k == n, 1.0, (centre + half) / (n + Z_95**2))
    return np.where(n > 0, np.array([low, high]), np.nan)


def binomial_pmf(count: int, probability: float) -> Floats:
    """The chance of exactly 0, 1, … `count` positives."""
    _require_binomial(count, probability)
    return _chances(0, count, count, probability)


def binomial_cdf(positives: float, count: float, probability: float) -> float:
    """The chance of at most this many positives."""
    _require_binomial(count, probability)
    if not 0 <= positives < count:
        return float(positives >= count) if not math.isnan(positives) else math.nan
    k, n = int(positives), int(count)
    # Sum the smaller tail. Terms this far into it no longer change the total.
    reach = 5 * math.isqrt(n) + 50
    if k < n * probability:
        return float(_chances(max(0, k - reach), k, n, probability).sum())
    return 1 - float(_chances(k + 1, min(n, k + reach), n, probability).sum())


def is_surprising(positives: int, count: int, low: float, high: float, level: float) -> bool:
    """Whether an exact binomial test rejects every probability from `low` to `high`.

    The two tails share `level`. The test serves for unequal probabilities with such a mean too:
    their count has thinner tails, so it only becomes more cautious.
    """
    too_few = binomial_cdf(positives, count, low)
    too_many = binomial_cdf(count - positives, count, 1 - high)
    return min(too_few, too_many) < level / 2


def _require_binomial(count: float, probability: float) -> None:
    if not (0 <= count <= MAX_COUNT and count == int(count)):
        raise CalibrationError(f"The count must be a whole number from 0 to {MAX_COUNT:,}.")
    if not 0 <= probability <= 1:
        raise CalibrationError(f"A probability lies between 0 and 1, but this is {probability}.")


def _chances(first: int, last: int, n: int, p: float) -> Floats:
    """The chances of `first` to `last` positives, each from the one before, in logarithms."""
    k = np.arange(first, last + 1)
    if p in (0, 1):
        return np.where(k == n * p, 1.0, 0.0)
    ways = math.lgamma(n + 1) - math.lgamma(first + 1) - math.lgamma(n - first + 1)
    more_ways = np.concatenate([[0], np.cumsum(np.log((n - k[:-1]) / k[1:]))])
    chances: Floats = np.exp(ways + more_ways + k * math.log(p) + (n - k) * math.log1p(-p))
    return chances
