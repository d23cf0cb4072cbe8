"""Bounds on what an expression may cost, checked before numpy allocates anything."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

MAX_SIZE = 1_000_000
"""Numbers in any one value."""
MAX_TOTAL = 20_000_000
"""Numbers in all the values of one computation."""
MAX_PRODUCTS = 200_000_000
"""Multiplications in one matrix product."""


class ExpressionError(ValueError):
    """An expression that cannot be read or computed. The message says why."""

    line = 0
    """The line of the expression that is at fault, counted from 1, if one is."""


@contextmanager
def on_line(number: int) -> Iterator[None]:
    """Give this line number to any `ExpressionError` raised inside."""
    try:
        yield
    except ExpressionError as error:
        error.line = number
        raise


class BudgetExceededError(Exception):
    """The work budget is used up. No one expression is at fault, so it is no `ExpressionError`."""


_remaining: ContextVar[int | None] = ContextVar("remaining", default=None)


@contextmanager
def work_budget(numbers: int) -> Iterator[None]:
    """Limit how many numbers all the computations of one job, such as loading a lesson, handle."""
    token = _remaining.set(numbers)
    try:
        yield
    finally:
        _remaining.reset(token)


def spend(*values: Any) -> None:
    """Charge one operation to the work budget, by the largest of its arguments and its result."""
    if (remaining := _remaining.get()) is not None:
        _remaining.set(remaining := remaining - max(map(count, values)))
        if remaining < 0:
            raise BudgetExceededError


def bound(size: float) -> None:
    """Refuse to make a value that would hold too many numbers."""
    if size > MAX_SIZE:
        raise ExpressionError(
            f"This would make {size:,.0f} numbers; one value may hold at most {MAX_SIZE:,}."
        )


def count(value: Any) -> int:
    """How many numbers a value holds. A list counts as one more, so that empty lists add up too."""
    if isinstance(value, list):
        return 1 + sum(map(count, value))
    return max(getattr(value, "size", 1), getattr(value, "nbytes", 0) // 8)  # Text is larger.


def bound_broadcast(*values: Any) -> None:
    shapes = [np.shape(value) for value in values]
    try:
        size = math.prod(np.broadcast_shapes(*shapes)) if len(set(shapes)) > 1 else 0
    except ValueError:
        raise ExpressionError(
            f"The shapes {' and '.join(map(str, filter(None, shapes)))} do not fit together. "
            "Read from the right, the lengths must be equal, or one of them must be 1."
        ) from None
    bound(size)


def whole(value: Any) -> Any:
    """Numbers as the integers that an index, an axis or a size must be.

    Literals are floats throughout, so that no arithmetic overflows in silence.
    """
    if value is None:
        return None
    array = np.asarray(value)
    if array.dtype.kind not in "iuf" or not (np.abs(array) < 2**53).all() or (array % 1).any():
        raise ExpressionError("An index, an axis or a size must be a whole number.")
    return int(array) if array.ndim == 0 else array.astype(np.intp)


def shape(value: Any) -> tuple[int, ...]:
    """The shape of an array that is about to be made."""
    lengths = tuple(int(length) for length in np.atleast_1d(whole(value)))
    bound(math.prod(max(1, length) for length in lengths))
    return lengths
