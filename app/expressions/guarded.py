"""numpy functions whose result can be far larger than their input, with the size checked first."""

import math
from typing import Any

import numpy as np

from app.expressions.limits import (
    MAX_PRODUCTS,
    ExpressionError,
    bound,
    bound_broadcast,
    count,
    shape,
    whole,
)


def collect(*items: Any) -> Any:
    """An array if the items are alike, else a list, as in `[[0.8, 0.5], 0.34]`."""
    bound(count(list(items)))
    alike = list not in map(type, items) and len({np.shape(item) for item in items}) <= 1
    return np.array(items) if alike else list(items)


def select(a: Any, index: tuple[Any, ...]) -> Any:
    parts = tuple(map(_index_part, index))
    if isinstance(a, list):
        return a[parts[0]] if len(parts) == 1 else np.array(a)[parts]
    a = np.asarray(a)
    axis, kept, picks = 0, a.size, []
    for part in parts:
        if isinstance(part, np.ndarray):
            axes = part.ndim if part.dtype == bool else 1
            kept //= max(1, math.prod(a.shape[axis : axis + axes]))
            picks.append((np.count_nonzero(part),) if part.dtype == bool else part.shape)
            axis += axes
        elif part is not None:
            axis += 1
    bound(kept * math.prod(np.broadcast_shapes(*picks)))
    return a[parts]


def _index_part(part: Any) -> Any:
    if isinstance(part, slice):
        return slice(whole(part.start), whole(part.stop), whole(part.step))
    return part if getattr(part, "dtype", None) == np.bool_ else whole(part)


def matmul(a: Any, b: Any) -> Any:
    left, right = np.shape(a), np.shape(b)
    if not (1 <= len(left) <= 2 and 1 <= len(right) <= 2):
        raise ExpressionError("A matrix product needs a list or a matrix on each side.")
    if left[-1] != right[0]:
        raise ExpressionError(
            f"The shapes {left} and {right} cannot be multiplied: the last length of the first "
            f"({left[-1]}) must equal the first length of the second ({right[0]})."
        )
    size = math.prod(left[:-1] + right[1:])
    bound(size)
    if size * left[-1] > MAX_PRODUCTS:
        raise ExpressionError(
            f"A matrix product may take at most {MAX_PRODUCTS:,} multiplications."
        )
    return np.matmul(a, b)


def outer(a: Any, b: Any) -> Any:
    bound(np.size(a) * np.size(b))
    return np.outer(a, b)


def arange(start: Any, stop: Any = None, step: Any = 1.0) -> Any:
    start, stop = (0.0, start) if stop is None else (start, stop)
    if step == 0:
        raise ExpressionError("The step of arange cannot be 0.")
    bound(float((stop - start) / step))
    return np.arange(start, stop, step, dtype=float)


def linspace(start: Any, stop: Any, num: Any = 50) -> Any:
    return np.linspace(float(start), float(stop), math.prod(shape(num)))


def repeat(a: Any, repeats: Any) -> Any:
    bound(float(np.sum(repeats)) * (np.size(a) if np.size(repeats) == 1 else 1))
    return np.repeat(a, whole(repeats))


def bincount(a: Any, weights: Any = None, minlength: Any = 0) -> Any:
    bound(max(float(np.max(a, initial=0)), float(minlength)))
    return np.bincount(whole(a), weights, whole(minlength))


def histogram(a: Any, bins: Any) -> Any:
    if np.ndim(bins) == 0:
        bins = math.prod(shape(bins))
    return np.histogram(a, bins)[0]


def solve(a: Any, b: Any) -> Any:
    if np.ndim(a) != 2 or np.ndim(b) > 2:
        raise ExpressionError("solve needs a square matrix, then a list or a matrix.")
    return np.linalg.solve(a, b)


def quantile(a: Any, q: Any) -> Any:
    return np.quantile(a, q) if np.size(a) else np.full(np.shape(q), np.nan)[()]


def drawn(function: Any, first: Any, second: Any, size: Any) -> Any:
    bound_broadcast(first, second)
    return np.asarray(function(first, second, None if size is None else shape(size)), float)[()]
