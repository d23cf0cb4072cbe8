"""Axes: where a value falls, and which values get a tick."""

import math
from dataclasses import dataclass
from typing import Literal

from app.expressions.display import format_number

Colour = Literal["blue", "orange", "purple", "accent", "ink", "muted", "good", "bad", "warn"]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...] = ()
    label: str = ""
    tone: Colour = "muted"

    def percent(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low) * 100


def unit_axis(label: str = "", tone: Colour = "muted", steps: int = 5) -> Axis:
    """From 0 to 1."""
    ticks = tuple((i / steps, format_number(i / steps)) for i in range(steps + 1))
    return Axis(0, 1, ticks, label, tone)


def fitted_axis(
    low: float, high: float, label: str = "", *, widen: bool = True, whole: bool = False
) -> Axis:
    """An axis that covers low to high, with round ticks.

    `widen` makes it end on ticks. `whole` keeps them to whole numbers, for years and counts.
    """
    if high - low <= 1e-12 * max(abs(low), abs(high), 1e-280):
        margin = abs(low) / 2 or 1
        low, high = low - margin * bool(low), high + margin
    step = round_step(max((high - low) / 5, float(whole)))
    first, last = low / step, high / step
    if widen:
        numbers = range(math.floor(first + 1e-9), math.ceil(last - 1e-9) + 1)
        low, high = numbers[0] * step, numbers[-1] * step
    else:
        numbers = range(math.ceil(first - 1e-9), math.floor(last + 1e-9) + 1)
    # Enough digits to tell neighbouring ticks apart, however far from 0 they are.
    digits = max(4, math.ceil(math.log10(max(abs(low), abs(high)) / step)) + 1)
    ticks = tuple((i * step, format_number(i * step, digits).replace("-", "−")) for i in numbers)
    return Axis(low, high, ticks, label)


def round_step(least: float) -> float:
    """The smallest 1, 2 or 5 times a power of ten that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(m * power for m in (1, 2, 5, 10) if m * power >= least * (1 - 1e-9))
