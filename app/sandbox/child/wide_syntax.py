"""Rewrites a program so that its arithmetic and method calls go through `integers`."""

import ast
import importlib
import operator
from typing import Any

import numpy as np

from app.sandbox.child import integers

# Only these can make a large number of small ones. Wrapping the rest would slow loops for nothing.
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Mult: "mul", ast.MatMult: "matmul", ast.Pow: "pow", ast.LShift: "lshift"
}  # fmt: skip
_CALLABLES = {name for kind in integers.OBJECTS for name in dir(kind)}
_CALLABLES |= {kind.__name__ for kind in integers.CLASSES}
# `ndarray.resize` returns nothing, and refuses to work while a wrapper refers to the array.
_CALLABLES.remove("resize")
# These fields are left alone, because they may not contain a call or are kept as text.
_UNTOUCHED_FIELDS = ("pattern", "annotation", "returns")


def install(builtins: dict[str, Any]) -> None:
    """Add what rewritten code calls, and print 64-bit arrays as the default, with no `dtype=`."""
    builtins.update(
        __widen__=integers.widen,
        __wide_type__=integers.wide_type,
        __wide_callable__=integers.wide_callable,
    )
    for name in _OPERATORS.values():
        builtins[f"__wide_{name}__"] = integers.wide_operator(getattr(operator, name))
    # numpy has no lasting public setting for this. Its wasm build is pinned by checksum.
    importlib.import_module("numpy._core.arrayprint")._typelessdata[0] = np.int64


def rewrite(tree: ast.AST) -> None:
    """Work from the leaves up, in a loop, since a long sum nests too deeply for recursion."""
    nodes = [tree]
    for node in nodes:
        nodes += [i for _, part in _parts(node) for i in _items(part) if isinstance(i, ast.AST)]
    for node in reversed(nodes):
        for field, part in _parts(node):
            items = [new for item in _items(part) for new in _rewritten(item, node, field)]
            setattr(node, field, items if isinstance(part, list) else items[0])
    ast.fix_missing_locations(tree)


def _parts(node: ast.AST) -> list[tuple[str, Any]]:
    return [
        (field, part) for field, part in ast.iter_fields(node) if field not in _UNTOUCHED_FIELDS
    ]


def _items(part: Any) -> list[Any]:
    return part if isinstance(part, list) else [part]


def _rewritten(node: Any, parent: ast.AST, field: str) -> list[Any]:
    def call(hook: str, *values: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(ast.Name(hook, ast.Load()), list(values), []), node)

    match node, parent:
        case ast.expr(), ast.Compare(left=ast.Attribute(attr="dtype")) if field == "comparators":
            return [call("__wide_type__", node)]
        case ast.BinOp(left=ast.Constant(), right=ast.Constant()), _:
            pass
        case ast.BinOp(left=left, op=op, right=right), _ if type(op) in _OPERATORS:
            return [call(f"__wide_{_OPERATORS[type(op)]}__", left, right)]
        case ast.Attribute(attr=name), ast.Call() if field == "func" and name in _CALLABLES:
            return [call("__wide_callable__", node)]
        case ast.Attribute(value=ast.Name(id="sys"), attr="maxsize", ctx=ast.Load()), _:
            return [ast.copy_location(ast.Constant(2**63 - 1), node)]
        # An operation in place cannot be repeated in 64 bits, so variables are widened when set.
        case (ast.Call() | ast.BinOp(), ast.Assign()) | (ast.Call(func=ast.Name(id="sum")), _):
            return [call("__widen__", node)]
        case ast.AugAssign(target=ast.Name(id=name)), _ if type(node.value) is not ast.Constant:
            value = call("__widen__", ast.Name(name, ast.Load()))
            return [node, ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), node)]
    return [node]
