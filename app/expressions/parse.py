"""Read numpy source into a tree of allowed operations. Nothing is ever passed to `eval`."""

import ast
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from app.expressions.limits import ExpressionError, on_line
from app.expressions.operations import BUILT_IN, Operation, all_operations
from app.plugins import missing_plugin_advice
from app.words import suggest

MAX_LENGTH = 20_000
MAX_DEPTH = 40
MAX_TEXT = 100
_TOO_DEEP = f"The expression is nested more than {MAX_DEPTH} deep. Split it into named lines."

CONSTANTS = {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan, "newaxis": None}
_OPERATORS = {op.syntax: op for op in BUILT_IN.values() if op.syntax}
_PREFIXES = {"np", "numpy", "linalg", "np.linalg", "numpy.linalg", "rng", "np.random"}
_OTHER_NAMES = {
    "randint": "integers",
    "rand": "uniform",
    "random": "uniform",
    "randn": "normal",
    "ln": "log",
}
_INSTEAD: dict[type[ast.AST], str] = {
    ast.BoolOp: "Use & and | between brackets, as in (a > 0) & (a < 1).",
    ast.Compare: "Compare two values at a time, as in (0 < a) & (a < 1).",
    ast.IfExp: "Use where(condition, a, b).",
    ast.UnaryOp: "Use ~ to turn a mask around.",
    ast.BinOp: "A power is written a ** b.",
    ast.Return: "Leave out “return”: the last line is the result.",
    ast.AugAssign: "Write it out, as in a = a + b.",
    ast.Import: "Leave it out: numpy's operations are there already.",
}


@dataclass(frozen=True)
class Constant:
    value: Any


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Call:
    operation: Operation
    arguments: tuple["Node", ...]
    keywords: tuple[tuple[str, "Node"], ...]
    code: str


@dataclass(frozen=True)
class Index:
    """What stands in square brackets. An item that is a tuple is a slice."""

    items: tuple["Node | tuple[Node, ...]", ...]


Node = Constant | Name | Call | Index


@dataclass(frozen=True)
class Line:
    name: str
    """Empty on a last line that names nothing."""
    node: Node
    number: int = field(default=0, compare=False)


Program = tuple[Line, ...]


def parse(source: str) -> Program:
    """Read lines of the form `name = expression`; the last may be a bare expression."""
    if len(source) > MAX_LENGTH:
        raise ExpressionError(f"An expression may be at most {MAX_LENGTH:,} characters long.")
    blank_lines = "\n" * source.removesuffix(source.lstrip()).count("\n")
    try:
        statements = ast.parse(blank_lines + source.strip().replace("−", "-")).body
    except SyntaxError as error:
        line = (error.text or source).strip()
        message = f"“{line[:60]}” is not valid numpy: {error.msg.rstrip('.?')}."
        with on_line(error.lineno or 0):
            raise ExpressionError(message) from None
    except (RecursionError, MemoryError, ValueError):
        raise ExpressionError(_TOO_DEEP) from None
    if not statements:
        raise ExpressionError("The expression is empty. Write one, such as mean(x).")
    return tuple(_line(statement, statement is statements[-1]) for statement in statements)


def _line(statement: ast.stmt, last: bool) -> Line:
    with on_line(number := statement.lineno):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                return Line(name, _node(value, 0), number)
            case ast.Expr(value=value) if last:
                return Line("", _node(value, 0), number)
        general = "Write “name = expression”; only the last may be bare."
        advice = _INSTEAD.get(type(statement), general)
        raise ExpressionError(f"Line {number} is not allowed in an expression. {advice}")


def _node(tree: ast.expr, depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise ExpressionError(_TOO_DEEP)
    depth += 1
    match tree:
        case ast.Constant(value=str(text)) if len(text) > MAX_TEXT:
            raise ExpressionError(f"Text in an expression may be at most {MAX_TEXT} characters.")
        case ast.Constant(value=bool() | str() | None as value):
            return Constant(value)
        case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
            return Constant(np.float64(number))
        case ast.Name(id=name):
            return Name(name)
        case ast.Attribute(value=ast.Name(id="np"), attr=name) if name in CONSTANTS:
            return Constant(CONSTANTS[name])
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return _node(ast.Constant(-number), depth)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _node(operand, depth)
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _call(_OPERATORS[type(op)], tree, [operand], depth)
        case (
            ast.BinOp(left=left, op=sign, right=right)
            | ast.Compare(left=left, ops=[sign], comparators=[right])
        ) if type(sign) in _OPERATORS:
            return _call(_OPERATORS[type(sign)], tree, [left, right], depth)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            call = _call(BUILT_IN["collect"], tree, items, depth)
            values = [item.value for item in call.arguments if isinstance(item, Constant)]
            return Constant(call.operation.function(*values)) if len(values) == len(items) else call
        case ast.Subscript(value=array, slice=index):
            arguments = (_node(array, depth), _index(index, depth))
            return Call(BUILT_IN["select"], arguments, (), ast.unparse(tree))
        case ast.Attribute(value=array, attr="T" | "size" | "shape" as name):
            return _call(BUILT_IN["transpose" if name == "T" else name], tree, [array], depth)
        case ast.Call(func=ast.Name() | ast.Attribute()):
            return _function(tree, depth)
    advice = _INSTEAD.get(type(tree), "Use numbers, names, operators and the listed operations.")
    raise ExpressionError(f"“{_quote(tree)}” is not allowed in an expression. {advice}")


def _function(tree: ast.Call, depth: int) -> Call:
    """Read `mean(p)`, `np.mean(p)` or `p.mean()`."""
    arguments = list(tree.args)
    method = isinstance(tree.func, ast.Attribute) and _quote(tree.func.value) not in _PREFIXES
    if isinstance(tree.func, ast.Attribute):
        name = tree.func.attr
        if method:
            arguments.insert(0, tree.func.value)
    else:
        name = _quote(tree.func)
    if (operation := all_operations().get(name)) is None or name == "select":
        meant = _OTHER_NAMES.get(name, name)
        advice = suggest(meant, all_operations(), "The table of operations lists what there is.")
        raise ExpressionError(
            f"There is no operation called “{name}”. {advice} {missing_plugin_advice()}"
        )
    keywords = tuple((word.arg or "**", _node(word.value, depth)) for word in tree.keywords)
    try:
        operation.signature.bind(*arguments, **dict(keywords))
    except TypeError as error:
        raise ExpressionError(f"“{_quote(tree)}”: {error}. Write {operation.usage}.") from None
    if not method:
        tree.func = ast.Name(operation.prefix + name)  # Shown as it would be typed in Python.
    nodes = tuple(_node(argument, depth) for argument in arguments)
    return Call(operation, nodes, keywords, ast.unparse(tree))


def _call(operation: Operation, tree: ast.expr, operands: list[ast.expr], depth: int) -> Call:
    arguments = tuple(_node(operand, depth) for operand in operands)
    return Call(operation, arguments, (), ast.unparse(tree))


def _index(tree: ast.expr, depth: int) -> Index:
    def item(part: ast.expr) -> Node | tuple[Node, ...]:
        if isinstance(part, ast.Slice):
            ends = (part.lower, part.upper, part.step)
            return tuple(_node(end, depth) if end else Constant(None) for end in ends)
        return _node(part, depth)

    return Index(tuple(map(item, tree.elts if isinstance(tree, ast.Tuple) else [tree])))


def _quote(tree: ast.expr) -> str:
    try:
        return ast.unparse(tree)[:60]
    except (RecursionError, ValueError):
        raise ExpressionError(_TOO_DEEP) from None
