"""How often a truthful model gives a result like the one observed."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from app.blocks.base import BlockContext, Fields, View, register
from app.blocks.figure import Figure, address, next_seed, seed_of
from app.calibration.binomial import binomial_pmf, wilson
from app.calibration.figures.diagram import interval
from app.calibration.figures.simulation import group_chart, simulation_chart
from app.content.computed import Value
from app.content.model import Problem, refuse
from app.content.phrase import Phrase, join
from app.content.prose import Prose
from app.expressions.display import format_percent
from app.expressions.numbers import NumberError, parse_number

GROUPS = 1000
LARGEST = 200
STOPS = 25
"""The most group sizes that the slider offers."""


@register
class Chance(Figure):
    """Guess first, then simulate one group, then a thousand, beside the exact answer."""

    type: Literal["chance"] = "chance"
    probability: Value
    """The probability that the truthful model gives each member of a group."""
    size: Value
    """How many were in the observed group."""
    positives: Value
    """How many of them turned out positive."""
    members: Phrase = "cases"
    """What a group is made of, in the plural."""
    event: Phrase = "positives"
    """What the positive outcomes are called, in the plural."""
    explanation: Prose | None = None
    """Shown after the thousand groups, and never sent before."""

    actions = safe_actions = ("show", "one", "many")

    @model_validator(mode="after")
    def _is_a_group(self) -> Self:
        p, n, k = map(_one_number, (self.probability, self.size, self.positives))
        rules = {
            "probability": (0 < p < 1, "one number above 0 and below 1"),
            "size": (n in range(1, LARGEST + 1), f"one whole number from 1 to {LARGEST}"),
            "positives": (k in range(LARGEST + 1) and not k > n, "one whole number up to the size"),
        }
        refuse([Problem((name,), f"Give {need}.") for name, (ok, need) in rules.items() if not ok])
        return self

    def draw(self, action: str, fields: Fields, context: BlockContext) -> View:
        p, first_size = _one_number(self.probability), int(_one_number(self.size))
        first_positives = int(_one_number(self.positives))
        at_most = first_positives <= first_size * p
        question = {
            "probability": p,
            "first_size": first_size,
            "first_events": self._events(first_positives, at_most),
            "typed": fields.get("guess")[:40],
            "runs": 0,
        }
        if action == "show" and not fields.get("guess"):
            return question
        try:
            guess = _read_guess(fields.get("guess"))
        except NumberError as error:
            return {**question, "invalid": str(error)}

        # Only these sizes can show exactly the observed share.
        step = first_size // math.gcd(first_size, first_positives)
        largest = max(first_size, step * min(STOPS, LARGEST // step))
        size = fields.position("size", largest) or first_size
        size = size if size % step == 0 else first_size
        positives = size * first_positives // first_size
        many = action == "many" or (action == "show" and fields.get("runs") == str(GROUPS))
        seed = seed_of(fields, context) if action == "show" else next_seed(seed_of(fields, context))
        runs = GROUPS if many else 1
        groups = np.random.default_rng(seed).random((runs, size)) < p
        possible = np.arange(size + 1)
        counted = possible <= positives if at_most else possible >= positives
        view = {
            **question,
            "guess": format_percent(guess),
            "just_guessed": not fields.get("runs"),
            "runs": runs,
            "seed": seed,
            "size": size,
            "step": step,
            "largest": largest,
            "positives": positives,
            "result": _result(positives, at_most),
            "events": self._events(positives, at_most),
            "address": address(guess=question["typed"], size=size, runs=runs, seed=seed),
        }
        if not many:
            drawn = int(groups.sum())
            chart = group_chart(groups[0].tolist(), self.event)
            return {**view, "chart": chart, "drawn": drawn, "counts": bool(counted[drawn])}
        tally, exact = np.bincount(groups.sum(axis=1), minlength=size + 1), binomial_pmf(size, p)
        low, high = wilson(positives, size)
        return {
            **view,
            "chart": simulation_chart(tally, exact, counted, self.event, str(view["result"])),
            "hits": int(tally[counted].sum()),
            "simulated": format_percent(tally[counted].sum() / GROUPS),
            "exact": format_percent(exact[counted].sum()),
            "interval": interval(low, high),
            "covers": bool(low <= p <= high),
            "rows": [(k, tally[k], format_percent(exact[k])) for k in possible],
        }

    def _events(self, positives: int, at_most: bool) -> str:
        """Only the plural of the event is known, so 1 needs a phrase that can take it."""
        if positives == 1:
            return join("1 or fewer " if at_most else "1 or more ", self.event)
        return join(_result(positives, at_most), " ", self.event)


def _one_number(field: Value) -> float:
    is_one = field.value.size == 1 and field.value.dtype.kind in "iuf"
    return float(field.value.item()) if is_one else math.nan


def _result(positives: int, at_most: bool) -> str:
    return f"at {'most' if at_most else 'least'} {positives}"


def _read_guess(typed: str) -> float:
    """The field is in per cent, so 25, 25% and 1/4 are the same guess."""
    if not typed.strip():
        raise NumberError("Guess first: type a percentage from 0 to 100. Nobody marks it.")
    number = parse_number(typed[:40])
    if "%" not in typed and "/" not in typed:
        if 0 < number < 1:
            raise NumberError(
                f"Do you mean {number * 100:g}% or {number:g}%? Type it with the % sign."
            )
        number /= 100
    if not 0 <= number <= 1:
        raise NumberError("A percentage lies between 0 and 100.")
    return number
