"""Gives code 64-bit default integers where numpy's own have 32 bits, as they do in WebAssembly.

numpy cannot be told to change its default. So code imports a stand-in for numpy, and its operators
and method calls are rewritten (see `wide_syntax`). Whenever numpy then chooses a 32-bit integer by
itself, the work is done again in 64 bits. numpy's own code sees none of this.

The default there is C's `long`. C's `int` is a separate type of the same size, so it serves for the
32-bit integers that code asks for by name, and those are left alone.
"""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

NARROW = np.dtype(np.intp).itemsize < 8
# The methods of OBJECTS and the constructors of CLASSES are wrapped as numpy's functions are.
OBJECTS = (np.ndarray, np.generic, np.random.Generator, np.random.RandomState)
CLASSES = (np.dtype, np.iinfo, np.matrix, np.poly1d)

_DEFAULTS = ("l", "L") if NARROW else ()
_WIDER = {"l": np.int64, "L": np.uint64, "i": np.int64, "I": np.uint64}
_NUMBERS = frozenset(
    {np.ndarray, np.matrix, np.ma.MaskedArray, np.long, np.ulong, np.intc, np.uintc}
)
_TYPES = {
    **dict.fromkeys(["int", "int_", "intp", "long"], np.int64),
    **dict.fromkeys(["uint", "uintp", "ulong"], np.uint64),
    **dict.fromkeys(["int32", "i4", "<i4"], np.intc),
    **dict.fromkeys(["uint32", "u4", "<u4"], np.uintc),
}
_USED_AS_FUNCTIONS = ("c_", "r_", "mgrid", "ogrid", "errstate")
# Given a string, `bmat` reads its caller's variables, so no wrapper may stand in between.
_NEVER_WRAPPED = ("bmat",)
# Functions for which a string given by position is the name of a type.
_TAKE_TYPES = frozenset({"astype", "view", "dtype", "iinfo"})
# Functions that work in the default integer, however small their input's type.
_TOTALS = re.compile(r"(nan)?(cum|cumulative_)?(sum|prod)|trace|reduce|reduceat|accumulate")
_TOO_LARGE = "convert to C long"
_TOO_NARROW = re.compile(rf"{_TOO_LARGE}|convert to C ssize_t|index-sized|high is out of bounds")
_CANNOT_CAST = "from dtype('int64') to dtype('int32') according to the rule 'safe'"


class UnsupportedOnWasm(BaseException):
    """The code asks for something that WebAssembly cannot do as other machines do."""


def is_unsupported(error: BaseException) -> bool:
    """Whether the same code might not have raised this on a 64-bit machine."""
    if isinstance(error, OverflowError | ValueError):
        return NARROW and bool(_TOO_NARROW.search(str(error)))
    return isinstance(error, UnsupportedOnWasm) or (NARROW and _is_cast_error(error))


def widen(value: Any) -> Any:
    if type(value) in _NUMBERS and value.dtype.char in _DEFAULTS:
        return value.astype(_WIDER[value.dtype.char])
    return value


def keep_width(array: np.ndarray) -> np.ndarray:
    """An input that has 32 bits was made so on purpose, and is not to be widened."""
    return array.view(_TYPES[array.dtype.name]) if array.dtype.char in _DEFAULTS else array


def wide_type(given: Any) -> Any:
    """Return the type that a 64-bit machine would use for this one, or for each in a sequence."""
    if type(given) in (list, tuple):
        return type(given)(map(wide_type, given))
    return np.int64 if given is int else _TYPES.get(given, given) if type(given) is str else given


def wide_operator(operator: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def operate(left: Any, right: Any) -> Any:
        try:
            result = operator(left, right)
            if type(result) not in _NUMBERS or not _chosen_type(result, (left, right)):
                return result
        except OverflowError as error:
            if _TOO_LARGE not in str(error) or _asks_for_narrow((left, right)):
                raise
        return operator(_widen_input(left), _widen_input(right))

    return operate


def wide_callable(function: Any) -> Any:
    """Wrap one of numpy's methods or constructors. Anything else is given back as it is."""
    is_method = isinstance(getattr(function, "__self__", None), OBJECTS)
    if (is_method and type(function) is not _WideFunction) or function in CLASSES:
        return _WideFunction(function)
    return function


@functools.cache
def stand_in(module: ModuleType) -> ModuleType:
    """Return a copy of a numpy module with its functions wrapped, or any other module as it is."""
    if module.__name__.partition(".")[0] != "numpy" or module.__name__ == "numpy.typing":
        return module

    def look_up(name: str) -> Any:
        value = getattr(module, name)
        if name in _NEVER_WRAPPED:
            return value
        if isinstance(value, ModuleType):
            value = stand_in(value)
        elif name in _USED_AS_FUNCTIONS or (callable(value) and not isinstance(value, type)):
            value = _WideFunction(value)
        elif isinstance(value, type):
            value = _TYPES.get(name, value)
        setattr(copy, name, value)
        return value

    copy = ModuleType(module.__name__, module.__doc__)
    public = getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])
    vars(copy).update(__getattr__=look_up, __dir__=lambda: dir(module), __all__=public)
    return copy


class _WideFunction:
    """One of numpy's functions, working in 64 bits wherever it would choose the default integer."""

    def __init__(self, function: Any) -> None:
        self.__wrapped__ = function
        self.__doc__ = function.__doc__
        self._name = getattr(function, "__name__", "")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> str:
        """Returning a name makes `copy` return the function itself, as it does for others."""
        return self._name

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.__wrapped__, name)
        return _WideFunction(value) if callable(value) and name[0] != "_" else value

    def __getitem__(self, key: Any) -> Any:
        return _widen_results(self.__wrapped__[key])

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        function, name = self.__wrapped__, self._name
        ordered = [wide_type(a) if a is int or name in _TAKE_TYPES else a for a in arguments]
        if "dtype" in named:
            named["dtype"] = wide_type(named["dtype"])
        elif name == "randint" and len(ordered) < 4:
            drawn = function(*ordered, **named, dtype=np.int64)
            return drawn if isinstance(drawn, np.ndarray) else int(drawn)
        elif name in ("errstate", "seterr") and "raise" in (*ordered, *named.values()):
            raise UnsupportedOnWasm("In WebAssembly, numpy cannot raise floating-point errors.")
        return self._call_wide(ordered, named)

    def _call_wide(self, ordered: list[Any], named: dict[str, Any]) -> Any:
        function, given = self.__wrapped__, [*ordered, *named.values()]
        try:
            result = _call_with_indices(function, ordered, named)
        except OverflowError as error:
            if _TOO_LARGE not in str(error) or not _can_repeat(function, given, named):
                raise
        else:
            if not (wider := _chosen_type(result, ())):
                return result
            is_total = _TOTALS.fullmatch(self._name) and not any(map(_is_type, given))
            if not (is_total or _chosen_type(result, given)):
                return result
            if not _can_repeat(function, given, named):
                return _widen_results(result)
            if is_total:
                named["dtype"] = wider
            elif all(type(a) is np.ndarray and a.dtype.char not in _DEFAULTS for a in given):
                return _widen_results(result)  # These are positions or counts, and they fit.
        ordered = [_widen_input(a) for a in ordered]
        named = {key: _widen_input(value) for key, value in named.items()}
        return _widen_results(_call_with_indices(function, ordered, named))


def _chosen_type(result: Any, given: Iterable[Any]) -> Any:
    """The 64-bit type to use, if the result holds 32-bit integers that nobody asked for."""
    for part in _results(result):
        part = part.coeffs if type(part) is np.poly1d else part
        # Some functions answer in C's `int` even when they have chosen `long`.
        code = part.dtype.char if type(part) in _NUMBERS else ""
        if code in _DEFAULTS or (code in _WIDER and not _asks_for_narrow(given)):
            return _WIDER[code]
    return None


def _asks_for_narrow(given: Iterable[Any]) -> bool:
    """Whether any of these is, or has, a small integer type that is not the default."""
    for value in given:
        if type(value) in (list, tuple):
            value = value[0] if value else None
        if isinstance(value, type) and issubclass(value, np.integer):
            value = np.dtype(value)
        if getattr(getattr(value, "dtype", value), "char", None) in tuple("bBhHiI"):
            return True
    return False


def _is_type(value: Any) -> bool:
    return isinstance(value, type | np.dtype)


def _can_repeat(function: Any, given: list[Any], named: dict[str, Any]) -> bool:
    """A call cannot be repeated if it has `out`, draws numbers, calls back or reads an iterator."""
    owner = getattr(function, "__self__", None)
    if "out" in named or isinstance(owner, np.random.Generator | np.random.RandomState):
        return False
    return all(isinstance(a, type) or not (callable(a) or isinstance(a, Iterator)) for a in given)


def _is_cast_error(error: BaseException) -> bool:
    return isinstance(error, TypeError) and _CANNOT_CAST in str(error)


def _call_with_indices(function: Any, ordered: list[Any], named: dict[str, Any]) -> Any:
    """A few functions take only 32-bit indices or counts. Find that argument, and narrow it."""
    try:
        return function(*ordered, **named)
    except TypeError as error:
        given: dict[Any, Any] = {**dict(enumerate(ordered)), **named}
        for key, value in reversed(given.items()) if _is_cast_error(error) else ():
            if isinstance(value, np.ndarray) and (value == value.astype(np.intp)).all():
                tried = given | {key: value.astype(np.intp)}
                with contextlib.suppress(TypeError):
                    return function(*[tried.pop(i) for i in range(len(ordered))], **tried)
        raise


def _results(result: Any) -> Any:
    """Return a function's results as a sequence. Several come as a tuple or a list of arrays."""
    of_arrays = type(result) is list and result and isinstance(result[0], np.ndarray)
    return result if of_arrays or isinstance(result, tuple) else (result,)


def _widen_results(result: Any) -> Any:
    if _results(result) is not result:
        return widen(result)
    return getattr(result, "_make", type(result))(map(widen, result))


def _widen_input(value: Any) -> Any:
    """Convert Python's integers to 64-bit ones, so that numpy does not choose their type."""
    if type(value) is int and -(2**63) <= value < 2**63:
        return np.int64(value)
    if isinstance(value, list | range):
        with contextlib.suppress(ValueError):
            if (array := np.array(value)).dtype.char in _DEFAULTS:
                return widen(array)
    return type(value)(map(_widen_input, value)) if type(value) in (list, tuple) else widen(value)
