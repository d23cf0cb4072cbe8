"""Scores of probabilities against 0/1 outcomes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.calibration.inputs import Floats, Ints, predictions
from app.calibration.isotonic import isotonic


class Split(NamedTuple):
    """The Brier score is `mcb - dsc + unc`."""

    mcb: float
    """Miscalibration: what the best monotonic correction would gain on these rows."""
    dsc: float
    """Discrimination: how far the corrected probabilities beat the base rate."""
    unc: float
    """Uncertainty: the score of always stating the base rate."""


def brier(stated: ArrayLike, observed: ArrayLike) -> float:
    p, y = predictions(stated, observed)
    return float(np.mean(np.square(p - y)))


def log_loss(stated: ArrayLike, observed: ArrayLike) -> float:
    """In nats. Infinite after a certain miss: nothing is clipped."""
    p, y = predictions(stated, observed)
    with np.errstate(divide="ignore"):
        total = np.log(p.compress(y == 1)).sum() + np.log1p(-p.compress(y == 0)).sum()
    return abs(float(total)) / len(p)


def certain_misses(stated: ArrayLike, observed: ArrayLike) -> int:
    """How many predictions gave probability 0 to what then happened."""
    p, y = predictions(stated, observed)
    return int(np.count_nonzero(p == 1 - y))


def auc(stated: ArrayLike, observed: ArrayLike) -> float:
    """The chance that a positive outranks a negative, ties counting half. NaN with one class."""
    return _auc(*_tally(*predictions(stated, observed))[1:])


def brier_split(stated: ArrayLike, observed: ArrayLike) -> Split:
    """The isotonic split of Dimitriadis, Gneiting and Jordan (2021), with ties pooled."""
    return _split(*_tally(*predictions(stated, observed)))


def auc_and_split(stated: ArrayLike, observed: ArrayLike) -> tuple[float, Split]:
    """Both at once, since both need the predictions sorted."""
    values, counts, positives = _tally(*predictions(stated, observed))
    return _auc(counts, positives), _split(values, counts, positives)


def _auc(counts: Ints, positives: Ints) -> float:
    negatives = counts - positives
    pairs = int(positives.sum()) * int(negatives.sum())
    if not pairs:
        return math.nan
    return float(np.sum(positives * (np.cumsum(negatives) - negatives / 2)) / pairs)


def _split(values: Floats, counts: Ints, positives: Ints) -> Split:
    total = int(counts.sum())
    corrected = isotonic(positives, counts)
    base_rate = int(positives.sum()) / total
    # Both parts are written as sums of terms that vanish when the part does, so that a true 0
    # is not left as the difference of two rounded scores.
    gain = (values - corrected) * (counts * (values + corrected) - 2 * positives)
    spread = counts * np.square(corrected - base_rate)
    return Split(
        mcb=_without_noise(gain.sum() / total),
        dsc=_without_noise(spread.sum() / total),
        unc=base_rate * (1 - base_rate),
    )


def _without_noise(part: float) -> float:
    return float(part) if part > 1e-15 else 0.0


def _tally(p: Floats, y: Floats) -> tuple[Floats, Ints, Ints]:
    """Each distinct probability in rising order, with its count and its number of positives."""
    # Floats from 0 up sort as their bits do, so one sort can carry each outcome in a spare bit.
    keys = np.sort(p.view(np.uint64) << 1 | (y == 1))
    values = (keys >> 1).view(np.float64)
    ends = np.flatnonzero(np.append(values[:-1] != values[1:], True))
    up_to = np.cumsum(keys & 1, dtype=np.int64)[ends]
    return values[ends], np.diff(ends, prepend=-1), np.diff(up_to, prepend=0)
