"""Compute a parsed program, and record its stages."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from app.expressions import limits
from app.expressions.display import excerpt
from app.expressions.limits import MAX_TOTAL, ExpressionError
from app.expressions.parse import CONSTANTS, Call, Constant, Index, Name, Node, Program
from app.expressions.stage import Stage
from app.words import suggest

# The operations whose true result can be 0 when none of their arguments is.
_CANCELLING = frozenset(
    "add subtract mod sum mean var std diff dot matmul det sin cos log log2 log10".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Source:
    """How a named value is shown when it first appears."""

    label: str = ""
    tone: str = ""
    items: str = ""


@dataclass(frozen=True)
class Trace:
    stages: tuple[Stage, ...]
    value: Any
    error: str
    """Why the last stage failed, if it did."""
    line: int = 0
    """The line on which it failed."""


class _Result(NamedTuple):
    value: Any
    stages: tuple[int, ...] = ()
    tone: str = ""
    items: str = ""


def evaluate(
    program: Program, values: Mapping[str, Any], seed: int | np.random.Generator = 0
) -> Any:
    """The value of the last line."""
    return _Run(values, seed).program(program).value


def cancels_out(program: Program, values: Mapping[str, Any]) -> bool:
    """Whether some step leaves only rounding noise where 0 is meant, as `0.1 + 0.2 - 0.3` does."""
    run = _CancellingRun(values, 0)
    run.program(program)
    return run.cancelled


def trace(
    program: Program,
    values: Mapping[str, Any],
    sources: Mapping[str, Source] | None = None,
    captions: Mapping[str, str] | None = None,
) -> Trace:
    """Walk the program depth first, showing each input and each repeated step once.

    A caption's key is a stage's code, a name, or `result`.
    """
    run = _TracedRun(values, sources or {}, captions or {})
    try:
        result = run.program(program)
    except ExpressionError as error:
        return Trace(tuple(run.stages), None, str(error), error.line)
    run.show("Result", "result", result)
    return Trace(tuple(run.stages), result.value, "")


class _Run:
    def __init__(self, values: Mapping[str, Any], seed: int | np.random.Generator) -> None:
        self.values = values
        self.seed = seed
        self.named: dict[str, _Result] = {}
        self.computed: dict[str, _Result] = {}
        self.total = 0

    def program(self, program: Program) -> _Result:
        with np.errstate(all="ignore"):
            for line in program:
                with limits.on_line(line.number):
                    result = self.node(line.node)
                if line.name:
                    self.assign(line.name, result)
        return result

    def assign(self, name: str, result: _Result) -> None:
        if name in self.named:
            self.computed.clear()  # The same code may now mean something else.
        self.named[name] = result

    def node(self, node: Node | tuple[Node, ...]) -> _Result:
        match node:
            case Constant():
                return _Result(node.value)
            case Name():
                if node.name not in self.named:
                    self.named[node.name] = self.look_up(node.name)
                return self.named[node.name]
            case Call():
                if node.code not in self.computed or "rng." in node.code:
                    arguments = [self.node(argument) for argument in node.arguments]
                    keywords = {name: self.node(value) for name, value in node.keywords}
                    self.computed[node.code] = self.call(node, arguments, keywords)
                return self.computed[node.code]
        parts = [self.node(part) for part in (node.items if isinstance(node, Index) else node)]
        values = tuple(part.value for part in parts)
        stages = tuple(stage for part in parts for stage in part.stages)
        return _Result(values if isinstance(node, Index) else slice(*values), stages)

    def look_up(self, name: str) -> _Result:
        for known in (self.values, CONSTANTS):
            if name in known:
                return _Result(known[name])
        names = list({**self.values, **self.named})
        advice = suggest(name, names, f"The names here are: {', '.join(names[:20]) or 'none'}.")
        raise ExpressionError(f"“{name}” has no value here. {advice}")

    def call(self, node: Call, arguments: list[_Result], keywords: dict[str, _Result]) -> _Result:
        operation = node.operation
        positional = [argument.value for argument in arguments]
        named = {name: result.value for name, result in keywords.items()}
        if not operation.takes_lists and list in map(type, [*positional, *named.values()]):
            raise ExpressionError(
                f"{node.code} needs an array, but gets a list whose parts differ in shape."
            )
        if operation.elementwise:
            limits.bound_broadcast(*positional, *named.values())
        if operation.prefix == "rng.":
            self.seed = named["rng"] = np.random.default_rng(self.seed)
        try:
            value = operation.function(*positional, **named)
        except ExpressionError:
            raise
        except (ArithmeticError, IndexError, TypeError, ValueError) as error:
            raise ExpressionError(f"{node.code} cannot be computed: {error}") from None
        if isinstance(value, tuple):
            value = np.array(value)
        if isinstance(value, np.ndarray):
            limits.bound(value.size)
        self.total += limits.count(value)
        limits.spend(value, *positional)
        if self.total > MAX_TOTAL:
            raise ExpressionError(f"The computation makes more than {MAX_TOTAL:,} numbers in all.")
        return _Result(value)


class _CancellingRun(_Run):
    cancelled = False

    def call(self, node: Call, arguments: list[_Result], keywords: dict[str, _Result]) -> _Result:
        result = super().call(node, arguments, keywords)
        if node.operation.name in _CANCELLING and arguments:
            sizes = [_largest(argument.value) for argument in arguments]
            scale = math.prod(sizes) if node.operation.name in ("dot", "matmul") else sizes[0]
            self.cancelled |= 0 < _largest(result.value) < 1e-13 * scale
        return result


class _TracedRun(_Run):
    def __init__(
        self, values: Mapping[str, Any], sources: Mapping[str, Source], captions: Mapping[str, str]
    ) -> None:
        super().__init__(values, 0)
        self.sources = sources
        self.captions = captions
        self.stages: list[Stage] = []

    def show(
        self, title: str, code: str, result: _Result, caption: str = "", warning: str = ""
    ) -> _Result:
        number = len(self.stages) + 1
        stage = Stage(
            number=number,
            title=title,
            code=code,
            value=None if result.value is None else excerpt(result.value),
            sources=tuple(dict.fromkeys(result.stages)),
            caption=self.captions.get(code, caption),
            warning=warning,
            tone=result.tone,
            items=result.items,
        )
        self.stages.append(stage)
        return _Result(result.value, (number,), result.tone, result.items)

    def assign(self, name: str, result: _Result) -> None:
        last = self.stages[-1] if self.stages else None
        if last and result.stages == (last.number,) and last.code in self.computed:
            caption = self.captions.get(name, last.caption)
            self.stages[-1] = replace(last, code=f"{name} = {last.code}", caption=caption)
        else:
            result = self.show(name, name, result)
        super().assign(name, result)

    def look_up(self, name: str) -> _Result:
        result = super().look_up(name)
        if name not in self.values:
            return result
        source = self.sources.get(name, Source())
        given = _Result(result.value, (), source.tone, source.items)
        return self.show(source.label or name, name, given)

    def call(self, node: Call, arguments: list[_Result], keywords: dict[str, _Result]) -> _Result:
        operation, inputs = node.operation, [*arguments, *keywords.values()]
        fed_by = tuple(stage for given in inputs for stage in given.stages)
        try:
            value = super().call(node, arguments, keywords).value
        except ExpressionError as error:
            self.show(operation.title, node.code, _Result(None, fed_by), warning=str(error))
            raise
        followed = inputs if operation.elementwise else []
        if operation.follows is not None:
            followed = arguments[operation.follows : operation.follows + 1]
        items = {i.items for i in followed if i.items and np.shape(i.value) == np.shape(value)}
        tone = inputs[0].tone if operation.keeps_unit else ""
        result = _Result(value, fed_by, tone, items.pop() if len(items) == 1 else "")
        warning = _explain_non_finite(node, value, [given.value for given in inputs])
        return self.show(operation.title, node.code, result, warning=warning)


def _largest(value: Any) -> float:
    return float(np.max(np.abs(np.asarray(value, float)), initial=0))


def _is_float(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")


def _non_finite(value: Any) -> tuple[Any, Any]:
    """Masks of the NaNs and of the infinities."""
    return (np.isnan(value), np.isinf(value)) if _is_float(value) else (np.False_, np.False_)


def _explain_non_finite(node: Call, value: Any, inputs: list[Any]) -> str:
    """Explain a NaN or an infinity at the stage that makes it, not at those that pass it on."""
    if not _is_float(value) or math.isfinite(value if isinstance(value, float) else value.sum()):
        return ""
    for kind, name in enumerate(("NaN (not a number)", "infinite")):
        mask = _non_finite(value)[kind]
        if mask.any() and not any(_non_finite(given)[kind].any() for given in inputs):
            place = ", ".join(map(str, np.argwhere(mask)[0]))
            subject = f"The value at index {place}" if place else "The value"
            others = f", and so are {mask.sum() - 1:,} more" if mask.sum() > 1 else ""
            reason = node.operation.why_not_finite
            if any(_non_finite(given)[1].any() for given in inputs):
                reason = "An infinity came in, and this step has no answer for it."
            return f"{subject} is {name}{others}. {reason}"
    return ""
