"""Computes an audit's scores, and the statistical tests behind its verdict."""

import math
from dataclasses import dataclass

import numpy as np

from app.calibration.binomial import is_surprising, wilson
from app.calibration.bins import DEFAULT_BINS, Bins, Strategy, bin_ids, reliability
from app.calibration.inputs import Floats
from app.calibration.scores import Split, auc_and_split, brier, certain_misses, log_loss

LEVEL = 0.05
"""At most this share of a truthful model's samples is called miscalibrated."""
DECIMALS = range(2, 7)
"""The numbers of decimals to which probabilities may have been rounded. 0.8 counts as 0.80."""
BACKWARDS = 0.4
"""An AUC below this suggests that the probabilities are those of the other outcome."""


@dataclass(frozen=True)
class Comparison:
    """How often something happened, against how often the probabilities said it would."""

    count: int
    happened: int
    stated: float
    surprising: bool
    """Whether chance and rounding together fail to explain the gap."""
    needs_rounding: bool
    """Whether they explain it together, though chance alone would not."""

    @property
    def observed(self) -> float:
        return self.happened / self.count

    @property
    def interval(self) -> tuple[float, float]:
        low, high = wilson(self.happened, self.count)
        return float(low), float(high)


@dataclass(frozen=True)
class Audit:
    overall: Comparison
    """Positives against the mean probability."""
    confidence: Comparison | None
    """Accuracy against the mean probability of the likelier outcome. None if all are 0.5."""
    stray_bins: tuple[int, ...]
    bins: Bins
    rounding: float
    """How far rounding may have moved each probability. 0 if they are not rounded."""
    brier: float
    log_loss: float
    certain_misses: int
    finite_log_loss: float
    """The log loss, with exact 0s and 1s moved inwards by `margin` if it would be infinite."""
    margin: float
    auc: float
    split: Split

    @property
    def is_miscalibrated(self) -> bool:
        """Whether the sample shows more than chance and rounding explain."""
        wrong_confidence = self.confidence is not None and self.confidence.surprising
        return bool(self.overall.surprising or wrong_confidence or self.stray_bins)

    @property
    def is_backwards(self) -> bool:
        """Whether the AUC is low, and three standard errors (Mann-Whitney's) below guessing."""
        count, positives = self.overall.count, self.overall.happened
        if not self.auc < BACKWARDS:
            return False
        return self.auc < 0.5 - 3 * math.sqrt((count + 1) / (12 * positives * (count - positives)))


def audit(
    p: Floats, y: Floats, bins: int = DEFAULT_BINS, strategy: Strategy = "width", among: int = 1
) -> Audit:
    """`among` is how many audits are shown together. They share one significance level."""
    table, rounding = reliability(p, y, bins, strategy), rounding_of(p)
    # Three tests share the level (a Bonferroni correction): the mean, the confidence and the bins.
    level = LEVEL / among / 3
    loss, misses, margin = log_loss(p, y), certain_misses(p, y), rounding or 0.005
    auc, split = auc_and_split(p, y)
    return Audit(
        overall=_compare(p, int(y.sum()), rounding, level),
        confidence=_confidence(p, y, rounding, level),
        stray_bins=_stray_bins(p, table, rounding, level),
        bins=table,
        rounding=rounding,
        brier=brier(p, y),
        log_loss=loss,
        certain_misses=misses,
        finite_log_loss=log_loss(p + margin * (p == 0) - margin * (p == 1), y) if misses else loss,
        margin=margin,
        auc=auc,
        split=split,
    )


def rounding_of(p: Floats) -> float:
    """Half the last decimal place, if every probability ends there. Otherwise 0."""
    for decimals in DECIMALS:
        # The tolerance allows for values stored as float32. The first rows usually decide.
        if all(np.allclose(part, part.round(decimals), 2e-7, 0) for part in (p[:100], p)):
            return 0.5 / 10.0**decimals
    return 0.0


def _stray_bins(p: Floats, table: Bins, rounding: float, level: float) -> tuple[int, ...]:
    filled = np.flatnonzero(table.counts).tolist()
    low = high = table.mean_p
    if rounding:
        ids, counts = bin_ids(p, table.edges), np.maximum(table.counts, 1)
        low, high = (np.bincount(ids, end, len(counts)) / counts for end in _ends(p, rounding))
    return tuple(
        i
        for i in filled
        if is_surprising(table.positives[i], table.counts[i], low[i], high[i], level / len(filled))
    )


def _confidence(p: Floats, y: Floats, rounding: float, level: float) -> Comparison | None:
    leans = p != 0.5
    if not leans.any():
        return None
    right = np.count_nonzero(((p > 0.5) == y) & leans)
    return _compare(np.maximum(p, 1 - p)[leans], int(right), rounding, level)


def _compare(p: Floats, happened: int, rounding: float, level: float) -> Comparison:
    count, stated = len(p), float(p.mean())
    beyond_chance = surprising = is_surprising(happened, count, stated, stated, level)
    if beyond_chance and rounding:
        low, high = (float(end.mean()) for end in _ends(p, rounding))
        surprising = is_surprising(happened, count, low, high, level)
    return Comparison(count, happened, stated, surprising, beyond_chance and not surprising)


def _ends(p: Floats, rounding: float) -> tuple[Floats, Floats]:
    """The least and the most that each probability can have been before it was rounded.

    Rounding errors need not cancel: for a rare event, every 0.00 was rounded down.
    """
    return np.maximum(p - rounding, 0), np.minimum(p + rounding, 1)
