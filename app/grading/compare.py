"""Whether a result is the expected one, and if not, where it first differs."""

import cmath
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.expressions.display import format_value
from app.sandbox.child.codec import Opaque
from app.words import plural

# This accepts single precision and any order of summing, but not a rounded answer.
RELATIVE = 1e-6
# This accepts the rounding error that is left when numbers of an ordinary size cancel out.
ABSOLUTE = 1e-9
_LONG_ARRAY = 50
_MAX_SHOWN = 600


@dataclass(frozen=True)
class Difference:
    kind: str
    """`none`, `nan`, `type`, `shape`, `unfinished` or `value`."""
    path: str
    """The indices that lead to it, such as `[0][1]`."""
    got: Any
    expected: Any

    def explain(self) -> str:
        subject = f"Item `{self.path}` of your result" if self.path else "Your result"
        got, expected = self.got, self.expected
        if self.kind == "unfinished":
            return f"{subject} is still `...`. Put your own code in place of the three dots."
        if self.kind == "nan":
            return (
                f"{subject} is NaN (“not a number”), but it should be `{show(expected)}`. NaN "
                "comes from 0 / 0, from the mean of nothing, from inf / inf after an overflow, or "
                "from arithmetic with another NaN."
            )
        if self.kind == "shape" and all(_is_sequence(v) and _is_flat(v) for v in (got, expected)):
            sizes = f"its length is {len(got)}, but should be {len(expected)}"
            return f"{subject} has the wrong shape: {sizes}."
        if self.kind == "shape":
            return f"{subject} has the wrong shape: it is {_kind(got)}, not {_kind(expected)}."
        if isinstance(got, Opaque) and got.description.endswith(("function", "method")):
            return f"{subject} is a function that was never called. Add its brackets: `()`."
        if self.kind != "value":
            return f"{subject} is {_kind(got)}, but it should be {_kind(expected)}."
        digits = next((d for d in (4, 8, 12) if show(got, d) != show(expected, d)), 17)
        words = f"{subject} is `{show(got, digits)}`, but it should be `{show(expected, digits)}`."
        floats = isinstance(got, float) and isinstance(expected, float)
        if floats and got and any(got == round(expected, places) for places in range(2, 7)):
            words += " If you are rounding, leave that out."
        return words


def default_tolerance(expected: Any) -> float:
    """Choose an absolute tolerance. It shrinks for tiny results, so that 0 fails for 1e-19."""
    return min(ABSOLUTE, RELATIVE * _largest_float(expected)) or ABSOLUTE


def perturbed(value: Any) -> Any:
    """The value with the last few digits of its floats changed."""
    if type(value) in (list, tuple):
        return type(value)(map(perturbed, value))
    is_float = isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype == float)
    return value * (1 - 1e-13) if is_float else value


def difference(got: Any, expected: Any, tolerance: float, path: str = "") -> Difference | None:
    """Find the first difference. Lists, tuples and arrays are alike, as are all number types."""
    got, expected = _plain(got), _plain(expected)
    if _is_number(got) and _is_number(expected):
        if _close(got, expected, tolerance):
            return None
        return Difference("nan" if got != got else "value", path, got, expected)
    if _is_sequence(got) and _is_sequence(expected):
        if len(got) != len(expected):
            return Difference("shape", path, got, expected)
        if _all_close(got, expected, tolerance):
            return None
        items = zip(range(len(got)), _items(got), _items(expected), strict=True)
    elif isinstance(got, dict) and isinstance(expected, dict):
        if got.keys() != expected.keys():
            return Difference("shape", path, got, expected)
        items = zip(expected, map(got.get, expected), expected.values(), strict=True)
    elif type(got) is type(expected) and not isinstance(got, Opaque):
        return None if got == expected else Difference("value", path, got, expected)
    else:
        return Difference(_mismatch(got, expected), path, got, expected)
    for key, one, other in items:
        if found := difference(one, other, tolerance, f"{path}[{key!r}]"):
            return found
    return None


def show(value: Any, digits: int = 4) -> str:
    """Format a result on one line."""
    return _cut(format_value(value, digits))


def literal(value: Any) -> str:
    """Format an input on one line with every digit, since the case may depend on the last one."""
    return _cut(repr(value.tolist() if isinstance(value, np.ndarray) else value))


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + " …"


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.ndarray) and value.ndim == 0 else value


def _items(sequence: Any) -> Any:
    is_row = isinstance(sequence, np.ndarray) and sequence.ndim == 1
    return sequence.tolist() if is_row else sequence


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | complex)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def _is_flat(sequence: Any) -> bool:
    return not isinstance(sequence, np.ndarray) or sequence.ndim == 1


def _close(got: Any, expected: Any, tolerance: float) -> bool:
    if got == expected:
        return True
    try:
        if not cmath.isfinite(expected):
            return cmath.isnan(expected) and cmath.isnan(got)
        # A count that is off by one is wrong, however large it is.
        slack = 0 if isinstance(expected, int) else RELATIVE * abs(expected)
        return bool(abs(got - expected) <= tolerance + slack)
    except OverflowError:
        return False


def _all_close(got: Any, expected: Any, tolerance: float) -> bool:
    """A quick way to accept a long array of floats. Anything else is compared item by item."""
    if not isinstance(expected, np.ndarray) or expected.size < _LONG_ARRAY:
        return False
    if not isinstance(got, np.ndarray):
        got = np.array(got) if all(type(item) is float for item in got) else np.array([])
    if got.shape != expected.shape or {got.dtype.kind, expected.dtype.kind} != {"f"}:
        return False
    got, expected = got.astype(float), expected.astype(float)
    with np.errstate(all="ignore"):
        return np.allclose(got, expected, rtol=RELATIVE, atol=tolerance, equal_nan=True)


def _largest_float(value: Any) -> float:
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return max(map(_largest_float, items), default=0)
    if isinstance(value, float | complex):
        return max(abs(value.real), abs(value.imag)) if cmath.isfinite(value) else 0
    if isinstance(value, np.ndarray) and value.dtype.kind in "fc":
        return float(np.max(np.abs(value), initial=0, where=np.isfinite(value)))
    return 0


def _mismatch(got: Any, expected: Any) -> str:
    if got is None:
        return "none"
    if isinstance(got, Opaque) and got.description == "...":
        return "unfinished"
    numeric = all(_is_number(value) or _is_sequence(value) for value in (got, expected))
    return "shape" if numeric else "type"


def _kind(value: Any) -> str:
    if value is None:
        return "`None`"
    if isinstance(value, bool) or (isinstance(value, float) and value != value):
        return f"`{show(value)}`"
    if _is_number(value):
        return "a single number"
    if isinstance(value, str):
        return f"text (`{show(value)}`)"
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return f"an array of shape `{value.shape}`"
    if isinstance(value, dict):
        return f"a dict with the keys `{show(list(value))}`"
    if isinstance(value, Opaque):
        return value.description
    nouns: dict[type, str] = {list: "a list", tuple: "a tuple", frozenset: "a set"}
    return f"{nouns.get(type(value), 'an array')} of {plural(len(value), 'item')}"
