"""The operations that an expression can call. docs/plugins.md says how to add one."""

import ast
import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from app import plugins
from app.expressions import guarded
from app.expressions.limits import shape, whole

# The stage view explains these where they arise; numpy would print them in the server's log.
warnings.filterwarnings("ignore", "Mean of empty slice|Degrees of freedom", RuntimeWarning)

_OVERFLOW = "The true value is too large for a floating-point number."
_BY_ZERO = "It comes from dividing by zero: 1 / 0 is infinite, and 0 / 0 has no value."
_LOG = "The logarithm of 0 is minus infinity, and a negative number has none."
_POWER = "It is too large, a root of a negative number, or 0 to a negative power."
TOO_FEW = "There are too few values to compute it from."


@dataclass(frozen=True)
class Operation:
    name: str
    title: str
    """The heading of its stage."""
    function: Callable[..., Any]
    syntax: type[ast.AST] | None = None
    """The operator that stands for it."""
    elementwise: bool = False
    """Its arguments broadcast, and index i of the result is about index i of each."""
    follows: int | None = None
    """The position of the one argument whose indices the result keeps, if there is one."""
    keeps_unit: bool = False
    """The result has the unit of the first argument, as a mean does, and so takes its tone."""
    takes_lists: bool = False
    """It accepts a list whose parts differ in shape."""
    why_not_finite: str = _OVERFLOW
    """Why it might give NaN or an infinity."""
    prefix: str = ""
    """What the stage view writes before its name, such as `np.`."""

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @property
    def usage(self) -> str:
        parameters = self.signature.parameters.values()
        plain = [str(p.replace(annotation=p.empty)) for p in parameters if p.name != "rng"]
        return f"{self.name}({', '.join(plain)})"


def _numpy(name: str, title: str, function: Callable[..., Any], **options: Any) -> Operation:
    return Operation(name, title, function, prefix="np.", **options)


def _unary(name: str, title: str, **options: Any) -> Operation:
    function = getattr(np, name)
    return _numpy(name, title, lambda a: function(a), elementwise=True, **options)


def _binary(name: str, title: str, sign: type[ast.AST] | None = None, **options: Any) -> Operation:
    ufunc = getattr(np, name)
    return _numpy(name, title, lambda a, b: ufunc(a, b), syntax=sign, elementwise=True, **options)


def _reduction(name: str, title: str, **options: Any) -> Operation:
    function = getattr(np, name)

    def reduce(a: Any, axis: Any = None, keepdims: bool = False) -> Any:
        return function(a, axis=whole(axis), keepdims=bool(keepdims))

    return _numpy(name, title, reduce, **options)


def _spread(name: str, title: str) -> Operation:
    function = getattr(np, name)

    def spread(a: Any, axis: Any = None, ddof: Any = 0, keepdims: bool = False) -> Any:
        return function(a, axis=whole(axis), ddof=ddof, keepdims=bool(keepdims))

    return _numpy(name, title, spread, why_not_finite=TOO_FEW)


def _draw(name: str, title: str, function: Callable[..., Any]) -> Operation:
    return Operation(name, title, function, prefix="rng.")


# fmt: off
_TABLE = (
    _binary("add", "Add", ast.Add),
    _binary("subtract", "Subtract", ast.Sub),
    _binary("multiply", "Multiply", ast.Mult),
    _binary("divide", "Divide", ast.Div, why_not_finite=_BY_ZERO),
    _binary("floor_divide", "Divide and round down", ast.FloorDiv, why_not_finite=_BY_ZERO),
    _binary("mod", "Remainder", ast.Mod, why_not_finite=_BY_ZERO),
    _numpy("power", "Power", lambda a, b: np.float_power(a, b), syntax=ast.Pow, elementwise=True,
           why_not_finite=_POWER),
    _unary("negative", "Negate", syntax=ast.USub),
    _unary("abs", "Absolute value"),
    _unary("sign", "Sign"),
    _unary("square", "Square"),
    _unary("sqrt", "Square root", why_not_finite="A negative number has no real square root."),
    _unary("exp", "Exponential"),
    _unary("log", "Logarithm", why_not_finite=_LOG),
    _unary("log2", "Logarithm, base 2", why_not_finite=_LOG),
    _unary("log10", "Logarithm, base 10", why_not_finite=_LOG),
    _unary("sin", "Sine"),
    _unary("cos", "Cosine"),
    _unary("tanh", "Hyperbolic tangent"),
    _unary("floor", "Round down"),
    _unary("ceil", "Round up"),
    _numpy("round", "Round", lambda a, decimals=0: np.round(a, whole(decimals)),
           follows=0, keeps_unit=True),
    _binary("nextafter", "Next float"),
    _binary("minimum", "Smaller of two"),
    _binary("maximum", "Larger of two"),
    _numpy("clip", "Clip", lambda a, min, max: np.clip(a, min, max), elementwise=True),

    _binary("equal", "Equal?", ast.Eq),
    _binary("not_equal", "Different?", ast.NotEq),
    _binary("less", "Less?", ast.Lt),
    _binary("less_equal", "At most?", ast.LtE),
    _binary("greater", "Greater?", ast.Gt),
    _binary("greater_equal", "At least?", ast.GtE),
    _binary("logical_and", "Both", ast.BitAnd),
    _binary("logical_or", "Either", ast.BitOr),
    _unary("logical_not", "Not", syntax=ast.Invert),
    _unary("isnan", "NaN?"),
    _unary("isfinite", "Finite?"),
    _numpy("where", "Choose", lambda condition, a, b: np.where(condition, a, b),
           elementwise=True),

    _reduction("sum", "Sum"),
    _reduction("prod", "Product"),
    _reduction("mean", "Mean", keeps_unit=True, why_not_finite=TOO_FEW),
    _reduction("median", "Median", keeps_unit=True, why_not_finite=TOO_FEW),
    _reduction("min", "Smallest", keeps_unit=True),
    _reduction("max", "Largest", keeps_unit=True),
    _reduction("argmin", "Index of the smallest"),
    _reduction("argmax", "Index of the largest"),
    _reduction("any", "Any?"),
    _reduction("all", "All?"),
    _reduction("count_nonzero", "Count"),
    _spread("var", "Variance"),
    _spread("std", "Standard deviation"),
    _numpy("quantile", "Quantile", guarded.quantile, keeps_unit=True, why_not_finite=TOO_FEW),
    _numpy("cumsum", "Running total", lambda a, axis=None: np.cumsum(a, whole(axis)), follows=0),
    _numpy("diff", "Differences", lambda a, axis=-1: np.diff(a, axis=whole(axis))),

    _numpy("sort", "Sort", lambda a, axis=-1: np.sort(a, whole(axis)), keeps_unit=True),
    _numpy("argsort", "Sorting order", lambda a, axis=-1: np.argsort(a, whole(axis), "stable")),
    _numpy("unique", "Distinct values", lambda a: np.unique(a), keeps_unit=True),
    _numpy("searchsorted", "Find the place",
           lambda a, v, side="left": np.searchsorted(a, v, side), follows=1),
    _numpy("digitize", "Find the bin",
           lambda x, bins, right=False: np.digitize(x, bins, bool(right)), follows=0),
    _numpy("bincount", "Count each id", guarded.bincount),
    _numpy("histogram", "Histogram", guarded.histogram),

    Operation("collect", "Collect", guarded.collect, takes_lists=True),
    _numpy("select", "Select", guarded.select, takes_lists=True, keeps_unit=True),
    _numpy("array", "Array", lambda a: np.array(a), follows=0, keeps_unit=True),
    Operation("len", "Length", lambda a: np.float64(len(a))),
    _numpy("size", "Size", lambda a: np.float64(np.size(a))),
    _numpy("shape", "Shape", lambda a: np.array(np.shape(a), float)),
    _numpy("arange", "Range", guarded.arange),
    _numpy("linspace", "Even steps", guarded.linspace),
    _numpy("zeros", "Zeros", lambda size: np.zeros(shape(size))),
    _numpy("ones", "Ones", lambda size: np.ones(shape(size))),
    _numpy("full", "Fill", lambda size, value: np.full(shape(size), value)),
    _numpy("eye", "Identity matrix", lambda n: np.eye(shape([n, n])[0])),
    _numpy("repeat", "Repeat", guarded.repeat, keeps_unit=True),
    _numpy("reshape", "Reshape",
           lambda a, *size: np.reshape(a, whole(np.hstack(size))), keeps_unit=True),
    _numpy("concatenate", "Join",
           lambda arrays, axis=0: np.concatenate(tuple(arrays), whole(axis)), takes_lists=True),
    _numpy("column_stack", "Set side by side",
           lambda arrays: np.column_stack(tuple(arrays)), takes_lists=True),

    _numpy("transpose", "Transpose", lambda a: np.transpose(a), keeps_unit=True),
    _numpy("matmul", "Matrix product", guarded.matmul, syntax=ast.MatMult),
    _numpy("dot", "Dot product", guarded.matmul),
    _numpy("outer", "Outer product", guarded.outer),
    Operation("solve", "Solve", guarded.solve, prefix="np.linalg."),
    Operation("inv", "Inverse", lambda a: np.linalg.inv(a), prefix="np.linalg."),
    Operation("det", "Determinant", lambda a: np.linalg.det(a), prefix="np.linalg."),
    Operation("norm", "Length of a vector",
              lambda a, axis=None: np.linalg.norm(a, axis=whole(axis)), prefix="np.linalg."),

    _draw("integers", "Draw whole numbers", lambda low, high, size=None, *, rng=None:
          guarded.drawn(rng.integers, whole(low), whole(high), size)),
    _draw("uniform", "Draw evenly", lambda low, high, size=None, *, rng=None:
          guarded.drawn(rng.uniform, low, high, size)),
    _draw("normal", "Draw from a normal", lambda loc, scale, size=None, *, rng=None:
          guarded.drawn(rng.normal, loc, scale, size)),
    _draw("binomial", "Draw successes", lambda n, p, size=None, *, rng=None:
          guarded.drawn(rng.binomial, whole(n), p, size)),
    _draw("choice", "Draw from a list", lambda a, size=None, replace=True, *, rng=None:
          rng.choice(np.ravel(a), None if size is None else shape(size), bool(replace))),
)
# fmt: on

BUILT_IN = {operation.name: operation for operation in _TABLE}


@cache
def all_operations() -> Mapping[str, Operation]:
    """The built-in operations and those of the plug-ins, by name."""
    return plugins.gather("operation", BUILT_IN, _operations_of)


def _operations_of(plugin: plugins.Plugin) -> Iterator[tuple[str, Operation]]:
    for module in plugins.modules_of(plugin, "operations"):
        yield from ((operation.name, operation) for operation in module.OPERATIONS)
