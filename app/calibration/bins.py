"""Bins of predictions. A bin holds its lower edge and not its upper; the last holds both."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from app.calibration.binomial import wilson
from app.calibration.inputs import CalibrationError, Floats, Ints, predictions, probabilities

Strategy = Literal["width", "count"]
DEFAULT_BINS = 10
MAX_BINS = 1000


@dataclass(frozen=True)
class Bins:
    """One entry per bin. An empty bin stays, with NaN for its means and its interval."""

    edges: Floats
    counts: Ints
    positives: Ints
    mean_p: Floats
    frequency: Floats
    low: Floats
    high: Floats
    """With `low`, the 95% Wilson interval of the frequency."""

    @property
    def ece(self) -> float:
        """The count-weighted mean of |frequency - mean probability|."""
        gaps = self.counts * np.abs(self.frequency - self.mean_p)
        return float(np.nansum(gaps) / self.counts.sum())


def equal_width_edges(bins: int) -> Floats:
    """Edges that equal the decimals in their labels. `linspace` gives 0.30000000000000004."""
    if not (1 <= bins <= MAX_BINS and bins == int(bins)):
        raise CalibrationError(f"The number of bins must be a whole number from 1 to {MAX_BINS}.")
    return np.arange(int(bins) + 1) / int(bins)


def equal_count_edges(stated: ArrayLike, bins: int) -> Floats:
    """Edges at the quantiles. Tied quantiles merge, so there may be fewer bins, but none empty."""
    p = probabilities(stated)
    if not len(p):
        raise CalibrationError("There are no predictions.")
    levels = equal_width_edges(bins)[1:-1]
    cuts = np.unique(np.quantile(p, levels, method="higher"))
    return np.concatenate([[0.0], cuts[(cuts > p.min()) & (cuts < 1)], [1.0]])


def bin_ids(stated: ArrayLike, edges: ArrayLike) -> Ints:
    """The bin of each probability, by the rule of `numpy.histogram`."""
    p, cuts = probabilities(stated), np.asarray(edges, dtype=np.float64)
    rising = cuts.ndim == 1 and len(cuts) >= 2 and bool(np.all(np.diff(cuts) > 0))
    if not (rising and cuts[0] == 0 and cuts[-1] == 1):
        raise CalibrationError("The edges must rise strictly from 0 to 1.")
    return np.searchsorted(cuts[1:-1], p, side="right").astype(np.int64, copy=False)


def reliability(
    stated: ArrayLike, observed: ArrayLike, bins: int = DEFAULT_BINS, strategy: Strategy = "width"
) -> Bins:
    """The numbers of a reliability diagram."""
    p, y = predictions(stated, observed)
    edges = equal_width_edges(bins) if strategy == "width" else equal_count_edges(p, bins)
    ids, size = bin_ids(p, edges), len(edges) - 1
    counts = np.bincount(ids, minlength=size)
    positives = np.bincount(ids, y, size).astype(np.int64)
    with np.errstate(invalid="ignore"):
        mean_p, frequency = np.bincount(ids, p, size) / counts, positives / counts
    low, high = wilson(positives, counts)
    return Bins(edges, counts, positives, mean_p, frequency, low, high)


def ece(stated: ArrayLike, observed: ArrayLike, bins: int = DEFAULT_BINS) -> float:
    """Expected calibration error of the positive class, over equal-width bins."""
    return reliability(stated, observed, bins).ece
