"""Rewrites a program so that it reports the value of each operation as it runs.

The rewritten program does the same things in the same order: an expression `e` becomes
`__see__(step, e)`, which returns `e`, and a statement that changes a variable is followed by a
call to `__peek__`, which reports that variable.
"""

import ast
from dataclasses import dataclass, replace
from typing import Any

from app.sandbox.child.console import FILENAME

SEE, PEEK, LOOP = "__see__", "__peek__", "__loop__"

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "Add", ast.Sub: "Subtract", ast.Mult: "Multiply", ast.Div: "Divide",
    ast.FloorDiv: "Divide, rounding down", ast.Mod: "Remainder", ast.Pow: "Power",
    ast.MatMult: "Matrix product", ast.BitAnd: "And", ast.BitOr: "Or", ast.BitXor: "Exclusive or",
    ast.LShift: "Shift", ast.RShift: "Shift", ast.And: "And", ast.Or: "Or", ast.Not: "Not",
    ast.Invert: "Not", ast.USub: "Negate", ast.UAdd: "Plus",
}  # fmt: skip
_TITLES: dict[type[ast.AST], str] = {
    ast.Compare: "Compare", ast.Subscript: "Select", ast.IfExp: "Choose", ast.List: "Collect",
    ast.Tuple: "Collect", ast.Set: "Collect", ast.Dict: "Collect", ast.ListComp: "Collect",
    ast.SetComp: "Collect", ast.DictComp: "Collect",
}  # fmt: skip
# These fields are left alone, because they hold no operation on data or may not contain a call.
_UNTOUCHED_FIELDS = {"annotation", "returns", "pattern", "decorator_list", "type_params", "bases"}

SourceKey = int | str
"""A step's index, or a variable's name qualified by its function's."""


@dataclass(frozen=True)
class TracePoint:
    """A place in the program that yields values."""

    kind: str
    """`input`, `itemwise`, `operation`, `variable`, `after` (a loop) or `statement` (no value)."""
    title: str
    code: str
    span: tuple[int, int, int, int]
    feeds: tuple[SourceKey, ...] = ()
    """The steps and variables whose values it uses."""
    binds: str = ""
    """The variable that it sets, if any."""
    loop: int = -1
    """The step of the loop that an `after` step follows."""


class Instrumenter:
    def __init__(self, source: str) -> None:
        self.steps: list[TracePoint] = []
        self._lines = source.encode().splitlines(keepends=True)
        self._scope = ""
        self.tree = ast.parse(source, FILENAME)
        self._rewrite_parts(self.tree)
        ast.fix_missing_locations(self.tree)

    def _add(self, kind: str, title: str, node: Any, **more: Any) -> int:
        span = node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
        lines = self._lines[span[0] - 1 : span[2]]
        lines[-1] = lines[-1][: span[3]]
        lines[0] = lines[0][span[1] :]
        compound = isinstance(node, ast.stmt) and hasattr(node, "body")
        code = " ".join(line.decode().strip() for line in (lines[:1] if compound else lines))
        self.steps.append(TracePoint(kind, title, **{"code": code[:200], "span": span, **more}))
        return len(self.steps) - 1

    def _rewrite_parts(self, node: ast.AST) -> list[SourceKey]:
        """Rewrite a node's children, and return the steps and variables that the node uses."""
        feeds: list[SourceKey] = []
        for field, part in ast.iter_fields(node):
            if field in _UNTOUCHED_FIELDS:
                continue
            rewritten: list[Any] = []
            for item in part if isinstance(part, list) else [part]:
                if isinstance(item, ast.stmt):
                    rewritten += self._statement(item)
                    continue
                if isinstance(item, ast.AST):
                    item, more = self._expression(item, shown=field != "func")
                    feeds += more
                rewritten.append(item)
            setattr(node, field, rewritten if isinstance(part, list) else rewritten[0])
        return feeds

    def _expression(self, node: ast.AST, shown: bool) -> tuple[ast.AST, list[SourceKey]]:
        if isinstance(node, ast.Name):
            return node, [self._key(node.id)]
        if isinstance(node, ast.JoinedStr):
            return node, []
        title = _title(node) if shown else ""
        feeds = self._rewrite_parts(node)
        if not title:
            return node, feeds
        itemwise = isinstance(node, ast.BinOp | ast.Compare | ast.UnaryOp)
        kind = "itemwise" if itemwise and title != "Matrix product" else "operation"
        index = self._add(kind, title, node, feeds=tuple(feeds))
        return ast.copy_location(_call(SEE, index, node), node), [index]

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, ast.FunctionDef):
            return [self._function(node)]
        changed = _changed_by(node)
        in_loop = _changed_in(node.body) if isinstance(node, ast.For | ast.While) else []
        feeds = tuple(self._rewrite_parts(node))
        title = {ast.Return: "Result", ast.Raise: "Raise"}.get(type(node), "Statement")
        whole = self._add("statement", title, node, feeds=feeds)
        code = self.steps[whole].code

        if isinstance(node, ast.Return) and node.value:
            self.steps[whole] = replace(self.steps[whole], kind="operation")
            node.value = ast.copy_location(_call(SEE, whole, node.value), node.value)
        elif isinstance(node, ast.For | ast.While):
            each = _names(node.target) if isinstance(node, ast.For) else []
            feeds = feeds[len(each) :]
            looks = [self._peek("variable", name, node, code=code, feeds=feeds) for name in each]
            node.body[:0] = [ast.copy_location(ast.Expr(_call(LOOP, whole)), node), *looks]
            return [
                node,
                *(self._peek("after", name, node, code=name, loop=whole) for name in in_loop),
            ]
        elif _names_one_operation(node):
            index = int(feeds[-1])
            self.steps[index] = replace(self.steps[index], code=code, binds=self._key(changed[0]))
            return [node]
        return [node, *(self._peek("variable", name, node, feeds=feeds) for name in changed)]

    def _function(self, node: ast.FunctionDef) -> ast.stmt:
        outer = self._scope
        self._scope = outer or node.name
        self._rewrite_parts(node)
        parameters = [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]
        start = 0 if ast.get_docstring(node) is None else 1
        node.body[start:start] = [self._peek("input", p.arg, p, code=p.arg) for p in parameters]
        self._scope = outer
        return node

    def _peek(self, kind: str, name: str, node: ast.AST, **more: Any) -> ast.stmt:
        # Looked up by name, because a loop that never ran leaves its variables unset.
        index = self._add(kind, name, node, binds=self._key(name), **more)
        return ast.copy_location(ast.Expr(_call(PEEK, index)), node)

    def _key(self, name: str) -> str:
        return f"{self._scope}.{name}"


def _call(hook: str, index: int, *values: Any) -> ast.Call:
    return ast.Call(ast.Name(hook, ast.Load()), [ast.Constant(index), *values], [])


def _title(node: ast.AST) -> str:
    """Return an operation's title, or an empty string if it is not worth showing."""
    match node:
        case _ if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return ""
        case ast.UnaryOp(operand=ast.Constant()):
            return ""
        case ast.Tuple(elts=items) if any(isinstance(item, ast.Slice) for item in items):
            return ""
        case ast.Tuple(elts=items) if all(isinstance(i, ast.Constant | ast.UnaryOp) for i in items):
            return ""
        case ast.Attribute(value=ast.Name(id="np" | "numpy" | "math")):
            return ""
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) | ast.BoolOp(op=op):
            return _OPERATORS[type(op)]
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) | ast.Attribute(attr=name):
            return name
        case ast.Call():
            return "Call"
    return _TITLES.get(type(node), "")


def _names_one_operation(node: ast.stmt) -> bool:
    """Whether a rewritten statement is `name = operation`, which one stage can show."""
    match node:
        case ast.Assign(targets=[ast.Name()], value=ast.Call(func=ast.Name(id=hook))):
            return hook == SEE
    return False


def _names(target: ast.AST) -> list[str]:
    """The variables that change when something is stored in a target."""
    match target:
        case ast.Name(id=name):
            return [name]
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return [name for item in items for name in _names(item)]
        case ast.Subscript(value=inner) | ast.Attribute(value=inner) | ast.Starred(value=inner):
            return _names(inner)
    return []


def _changed_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Assign(targets=targets):
            return [name for target in targets for name in _names(target)]
        case ast.AugAssign(target=target) | ast.AnnAssign(target=target, value=ast.expr()):
            return _names(target)
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="at"), args=[target, *_])):
            return _names(target)
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=target))):
            return _names(target)
    return []


def _changed_in(body: list[ast.stmt]) -> list[str]:
    nodes = (node for statement in body for node in ast.walk(statement))
    return list(dict.fromkeys(name for node in nodes for name in _changed_by(node)))
