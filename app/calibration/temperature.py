"""Temperature scaling: divide the log-odds by one positive number."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.calibration.inputs import CalibrationError, Floats, predictions, probabilities


@dataclass(frozen=True)
class Fit:
    temperature: float | None
    """None when no finite, positive temperature is best."""
    reason: str
    """Why there is none."""
    left_out: int
    """Probabilities of exactly 0 or 1, which no temperature moves."""


def scale(stated: ArrayLike, temperature: float) -> Floats:
    """Soften (above 1) or sharpen (below 1) probabilities. Exact 0s and 1s stay."""
    p = probabilities(stated)
    _require_positive(temperature)
    return p if temperature == 1 else _expit(_logit(p) / temperature)


def scaled_log_loss(stated: ArrayLike, observed: ArrayLike, temperature: float) -> float:
    """Log loss after scaling, from the log-odds: a sharpened probability may round to 1."""
    p, y = predictions(stated, observed)
    _require_positive(temperature)
    return float(np.mean(np.logaddexp(0, (1 - 2 * y) * _logit(p) / temperature)))


def fit_temperature(stated: ArrayLike, observed: ArrayLike) -> Fit:
    """The temperature with the lowest log loss, or the reason why there is none."""
    p, y = predictions(stated, observed)
    movable = (p > 0) & (p < 1)
    # A margin is positive where the prediction leant the right way.
    margins = (2 * y[movable] - 1) * _logit(p[movable])
    reason = _why_no_best(margins)
    best = None if reason else 1 / _best_inverse(margins)
    return Fit(best, reason, left_out=len(p) - len(margins))


def best_temperature(stated: ArrayLike, observed: ArrayLike) -> float:
    """`fit_temperature` as one number, for expressions."""
    fit = fit_temperature(stated, observed)
    if fit.temperature is None:
        raise CalibrationError(fit.reason)
    return fit.temperature


def _why_no_best(margins: Floats) -> str:
    if not margins.any():
        return "No temperature is best: every probability is 0, 0.5 or 1, and none of those moves."
    if margins.sum() <= 1e-12 * np.abs(margins).sum():
        return (
            "No finite temperature is best: the log loss keeps falling as the temperature grows "
            "and the probabilities near 0.5."
        )
    if margins.min() >= 0:
        return (
            "No positive temperature is best: no prediction leans the wrong way, so the log loss "
            "keeps falling as the temperature nears 0."
        )
    return ""


def _best_inverse(margins: Floats) -> float:
    """Newton's method on 1/T. The slope is concave, so steps from 0 never overshoot its root."""
    inverse, step = 0.0, math.inf
    while step > 1e-13 * inverse:
        wrong = _expit(-inverse * margins)
        step = float(np.sum(margins * wrong) / np.sum(margins**2 * wrong * (1 - wrong)))
        inverse += step
    return inverse


def _require_positive(temperature: float) -> None:
    if not 0 < temperature < math.inf:
        raise CalibrationError(f"A temperature is a positive number, but this is {temperature}.")


def _logit(p: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(p / (1 - p))


def _expit(z: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -z))
