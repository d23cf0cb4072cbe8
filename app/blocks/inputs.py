"""One editable input of a pipeline: what it accepts, and how it is read and written."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from app.content.computed import ValueName
from app.content.model import Model, Tone
from app.content.phrase import Phrase
from app.expressions.display import describe_place, format_number
from app.expressions.numbers import Floats, NumberError, parse_list, parse_matrix, parse_number


class Input(Model):
    name: ValueName
    """Its name in `compute`."""
    label: Phrase
    """The label of its field."""
    hint: Phrase | None = None
    """A line of help under the label."""
    shape: Literal["list", "number", "matrix"] = "list"
    """What the learner types."""
    min: float | None = None
    """The lowest value allowed."""
    max: float | None = None
    """The highest value allowed."""
    allowed: tuple[float, ...] = ()
    """The only values allowed."""
    per: Phrase | None = None
    """What each item is about. Inputs that share it must be equally long, and light up together."""
    tone: Tone = ""
    """The colour of its numbers."""

    @model_validator(mode="after")
    def _per_needs_items(self) -> Self:
        if self.per and self.shape == "number":
            raise ValueError("A single number has no items. Remove “per”, or change “shape”.")
        return self

    @property
    def field(self) -> str:
        return f"in-{self.name}"

    def read(self, typed: str) -> Any:
        if self.shape == "list":
            values = parse_list(typed, lambda values: not self._broken_rule(values))
        elif self.shape == "matrix":
            values = parse_matrix(typed)
        else:
            values = np.array(parse_number(typed))
        if message := self._broken_rule(values):
            raise NumberError(message)
        return values[()]

    def write(self, value: Any) -> str:
        """An example's value as a learner would type it, with nothing rounded away."""
        rows = np.atleast_2d(value.astype(float))
        if value.ndim != ("number", "list", "matrix").index(self.shape):
            raise ValueError(f"“{self.name}” must be a {self.shape} in every example.")
        return "\n".join(
            ", ".join(repr(x).removesuffix(".0") for x in row) for row in rows.tolist()
        )

    def _broken_rule(self, values: Floats) -> str:
        """A message about the first value that breaks a rule, or an empty string."""
        rules = []
        if self.min is not None:
            rules.append((values < self.min, f"at least {format_number(self.min)}"))
        if self.max is not None:
            rules.append((values > self.max, f"at most {format_number(self.max)}"))
        if self.allowed:
            choices = " or ".join(map(format_number, self.allowed))
            rules.append(((values[..., None] != self.allowed).all(axis=-1), choices))
        for broken, rule in rules:
            if broken.any():
                place = np.argwhere(broken)[0].tolist()
                places = list(map(describe_place, reversed(place), ("value", "row")))
                subject = f"The {' of the '.join(places)}" if places else "This"
                shown = format_number(values[tuple(place)], digits=12)
                return f"{subject} is {shown}, but it must be {rule}."
        return ""
