"""Move a temperature by hand, or fit it on one set of rows and judge it on another."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from app.blocks.base import BlockContext, Fields, View, register
from app.blocks.figure import Figure, address
from app.calibration.bins import Bins, reliability
from app.calibration.blocks.predictions import BinCount, Predictions
from app.calibration.figures.diagram import bin_rows, describe, shared_legend, small_diagram
from app.calibration.figures.report import score_text
from app.calibration.scores import auc, brier, certain_misses
from app.calibration.temperature import Fit, fit_temperature, scale, scaled_log_loss
from app.expressions.numbers import NumberError, parse_number
from app.words import plural

STEP = 0.05
"""The slider's step, and its lowest value."""
HIGHEST = 8


@dataclass(frozen=True)
class _Scored:
    bins: Bins
    scores: dict[str, float]


@register
class Temperature(Figure):
    """Temperature scaling, with the fitting rows and the held-out rows side by side."""

    type: Literal["temperature"] = "temperature"
    fit: Predictions
    """The rows on which the temperature is fitted."""
    held_out: Predictions
    """Other rows, on which it is judged."""
    bins: BinCount = 5
    """How many equal-width bins the diagrams and the ECE use."""

    actions = safe_actions = ("show", "fit")

    def draw(self, action: str, fields: Fields, context: BlockContext) -> View:
        fit = self._best if action == "fit" else None
        temperature = (fit and fit.temperature) or self._asked(fields)
        sides = []
        named = (("Fitting rows", self.fit), ("Held-out rows", self.held_out))
        for (name, rows), before in zip(named, self._before, strict=True):
            after = self._score(rows, temperature)
            unscaled = None if temperature == 1 else before.bins
            description = describe(after.bins)
            sides.append({
                "name": name,
                "count": len(rows.pair[0]),
                "chart": small_diagram(after.bins, f"{name}. {description}", before=unscaled),
                "description": description,
                "rows": bin_rows(after.bins),
                "scores": [
                    (score, score_text(before.scores[score]), score_text(after.scores[score]))
                    for score in after.scores
                ],
                "losses": [each.scores[self._loss_name] for each in (before, after)],
            })  # fmt: skip
        return {
            "temperature": temperature,
            "slider": f"{min(max(round(temperature / STEP), 1) * STEP, self._highest):.2f}",
            "step": STEP,
            "highest": self._highest,
            "fit": fit,
            "sides": sides,
            "loss_name": self._loss_name,
            "notes": self._notes,
            "legend": shared_legend(before=temperature != 1),
            "address": address(action="fit") if fit else address(temperature=temperature),
        }

    def _asked(self, fields: Fields) -> float:
        try:
            asked = parse_number(fields.get("temperature")[:40])
        except NumberError:
            return 1
        return asked if STEP <= asked <= self._highest else 1

    def _score(self, rows: Predictions, temperature: float) -> _Scored:
        p, y = rows.pair
        scaled = scale(p, temperature)
        bins = reliability(scaled, y, self.bins)
        scores = {"Log loss": scaled_log_loss(p, y, temperature)}
        if self._loss_name not in scores:
            movable = (p > 0) & (p < 1)
            loss = scaled_log_loss(p[movable], y[movable], temperature) if movable.any() else np.nan
            scores[self._loss_name] = loss
        # Scaling keeps the order exactly. Rounded results could tie, so rank the originals.
        scores |= {"Brier score": brier(scaled, y), "ECE": bins.ece, "AUC": auc(p, y)}
        return _Scored(bins, scores)

    @cached_property
    def _before(self) -> tuple[_Scored, _Scored]:
        return self._score(self.fit, 1), self._score(self.held_out, 1)

    @cached_property
    def _best(self) -> Fit:
        return fit_temperature(*self.fit.pair)

    @cached_property
    def _highest(self) -> int:
        return min(100, max(HIGHEST, math.ceil(1.25 * (self._best.temperature or 0))))

    @cached_property
    def _loss_name(self) -> str:
        """A certain miss makes the log loss infinite at any temperature, so show the rest too."""
        missed = any(certain_misses(*rows.pair) for rows in (self.fit, self.held_out))
        return "Log loss without the 0s and 1s" if missed else "Log loss"

    @cached_property
    def _notes(self) -> list[str]:
        notes = []
        if left_out := self._best.left_out:
            notes.append(
                f"The fit leaves out {plural(left_out, 'row')} with a probability of exactly 0 "
                "or 1, which no temperature moves."
            )
        for name, rows in (("fitting", self.fit), ("held-out", self.held_out)):
            p, y = rows.pair
            if misses := certain_misses(p, y):
                notes.append(
                    f"The log loss of the {name} rows is infinite at any temperature: "
                    f"{plural(misses, 'prediction')} gave probability 0 to what happened."
                )
            if y.min() == y.max():
                notes.append(f"The {name} rows all have the same outcome, so AUC is undefined.")
        return notes
