"""Encodes values as plain JSON, so that they can be sent into and out of the sandbox.

Numbers, text, None and lists stand for themselves. Anything else is an object whose `is` names
its kind. `decode` trusts nothing, because a child may send whatever it likes.
"""

import array
import collections
import contextlib
import decimal
import math
import numbers
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

END_OF_JOB = "end of job"
"""The message that follows each job of a batch."""

MAX_ITEMS = 20_000
MAX_DEPTH = 20
_MAX_INTEGER_BITS = 10_000  # Python refuses to print integers that are much longer.
# Keys can be chosen to collide, and then filling a dict or a set takes quadratic time.
_KEY_COST = 10
_FLOATS = (float, np.floating)
_DTYPE = re.compile(r"\|b1|\|[iu]1|<[iu][248]|<f[248]|<c(8|16)")


class CodecError(ValueError):
    """The value is too large to encode, or the JSON is not something that `encode` makes."""


@dataclass(frozen=True, repr=False)
class Opaque:
    """Stands for a value that cannot be encoded, such as a function or a huge array."""

    description: str

    def __repr__(self) -> str:
        return self.description


class _Budget:
    def __init__(self, items: int) -> None:
        self.items = items

    def spend(self, items: int, depth: int) -> None:
        self.items -= items
        if self.items < 0 or depth > MAX_DEPTH:
            raise CodecError("The value is too large.")


def encode(value: Any, max_items: int = MAX_ITEMS) -> Any:
    try:
        return _encode(value, _Budget(max_items), 0)
    except CodecError:
        if isinstance(value, np.ndarray):
            return _opaque(f"a large array of shape {value.shape}")
        return _opaque(f"a very large {type(value).__name__}")


def decode(data: Any, max_items: int = MAX_ITEMS) -> Any:
    try:
        return _decode(data, _Budget(max_items), 0)
    except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
        raise CodecError(str(error)) from error


def decode_array(data: Mapping[str, Any]) -> np.ndarray:
    """Make a new array of numbers. The data must already be known to be valid."""
    return np.ndarray(data["shape"], data["is"], bytearray.fromhex(data["hex"]))


def printable(text: str) -> str:
    """Replace lone surrogates and NUL, which a page or a database cannot hold."""
    return text.encode(errors="replace").decode().replace("\0", "?")


def _opaque(description: str) -> dict[str, Any]:
    return {"is": "opaque", "text": description}


def _cells(shape: Any) -> int:
    # An array of shape (1000000000, 0) is empty, yet as nested lists it would fill the memory.
    return math.prod(filter(None, shape))


def _encode(value: Any, budget: _Budget, depth: int) -> Any:
    budget.spend(1, depth)
    if isinstance(value, _FLOATS):
        return float(value) if math.isfinite(value) else {"is": "float", "text": str(float(value))}
    if isinstance(value, list):
        return [_encode(item, budget, depth + 1) for item in value]
    if isinstance(value, np.ndarray):
        return _encode_array(value, budget, depth)
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer):
        budget.spend(MAX_ITEMS * (int(value).bit_length() > _MAX_INTEGER_BITS), depth)
        return int(value)
    if isinstance(value, str):
        budget.spend(len(value) // 10, depth)
        return str(value)
    if isinstance(value, set | frozenset | Mapping):
        budget.spend(_KEY_COST * len(value), depth)
    if isinstance(value, tuple | set | frozenset):
        kind = "tuple" if isinstance(value, tuple) else "set"
        return {"is": kind, "items": [_encode(item, budget, depth + 1) for item in value]}
    if isinstance(value, Mapping):
        pairs = [[_encode(part, budget, depth + 1) for part in pair] for pair in value.items()]
        return {"is": "dict", "items": pairs}
    if isinstance(value, range | collections.deque | array.array):
        return [_encode(item, budget, depth + 1) for item in value]
    if isinstance(value, numbers.Real | decimal.Decimal):
        with contextlib.suppress(OverflowError, ValueError):
            return _encode(float(value), budget, depth)
    elif isinstance(value, complex | np.complexfloating):
        return {"is": "complex", "text": str(complex(value))}
    return _opaque("..." if value is ... else f"an object of type {type(value).__name__}")


def _encode_array(value: np.ndarray, budget: _Budget, depth: int) -> Any:
    if type(value) is not np.ndarray:
        if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
            value = np.where(value.mask, np.nan, value.data)
        value = np.asarray(value)
    budget.spend(_cells(value.shape), depth)
    if _DTYPE.fullmatch(dtype := value.dtype.str):
        return {"is": dtype, "shape": list(value.shape), "hex": value.tobytes().hex()}
    items = _encode(value.tolist(), budget, depth + 1)
    return {"is": "strings", "items": items} if value.dtype.kind in "UT" else items


def _decode(data: Any, budget: _Budget, depth: int) -> Any:
    budget.spend(1, depth)
    if isinstance(data, list):
        return [_decode(item, budget, depth + 1) for item in data]
    if isinstance(data, str):
        budget.spend(len(data) // 10, depth)
        return printable(data)
    if not isinstance(data, dict):
        return data
    if data["is"] in ("set", "dict"):
        budget.spend(_KEY_COST * len(data["items"]), depth)
    match data["is"]:
        case "float":
            return float(data["text"])
        case "complex":
            return complex(data["text"])
        case "opaque":
            return Opaque(printable(data["text"][:100]))
        case "tuple":
            return tuple(_decode(item, budget, depth + 1) for item in data["items"])
        case "set":
            return frozenset(_decode(item, budget, depth + 1) for item in data["items"])
        case "dict":
            return {
                _decode(key, budget, depth + 1): _decode(item, budget, depth + 1)
                for key, item in data["items"]
            }
        case "strings":
            # Every item of a text array takes the room of the longest, so count that too.
            items = np.array(_decode(data["items"], budget, depth + 1), dtype=object)
            budget.spend(items.size * max(map(str.__len__, items.flat), default=0) // 100, depth)
            return items.astype(str)
        case dtype if _DTYPE.fullmatch(dtype) and _is_shape(shape := data["shape"]):
            budget.spend(_cells(shape), depth)
            return decode_array(data)
    raise CodecError("Unknown kind of value.")


def _is_shape(shape: Any) -> bool:
    return len(shape) <= MAX_DEPTH and all(type(length) is int and length >= 0 for length in shape)
