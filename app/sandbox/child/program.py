"""Loads a learner's or an author's code as a module, and calls its function."""

import ast
import builtins
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import CodeType, FunctionType, ModuleType
from typing import Any

from app.sandbox.child import integers, wide_syntax
from app.sandbox.child.codec import decode, decode_array
from app.sandbox.child.console import FILENAME
from app.sandbox.child.errors import nearest
from app.sandbox.modules import MODULES


class MissingFunction(Exception):
    """The code does not define the function. The message is the closest name that it defines."""


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> Any:
    """Offer the same modules on every back end. This is not a security check."""
    # Imports made by C code come through here too. Only they pass a list as `fromlist`.
    if name.partition(".")[0] not in MODULES and not isinstance(fromlist, list):
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    found = builtins.__import__(name, globals, locals, fromlist, level)
    return integers.stand_in(found) if integers.NARROW else found


_BUILTINS = {**vars(builtins), "__import__": _import, "exit": sys.exit, "quit": sys.exit}
if integers.NARROW:
    wide_syntax.install(_BUILTINS)


def compiled(source: str | ast.Module) -> CodeType:
    if integers.NARROW:
        source = ast.parse(source, FILENAME) if isinstance(source, str) else source
        wide_syntax.rewrite(source)
    return compile(source, FILENAME, "exec", dont_inherit=True)


def names_for_given() -> dict[str, Any]:
    """The globals in which a case's `given` code starts."""
    return {"__builtins__": _BUILTINS, "np": _import("numpy")}


@contextmanager
def module(name: str) -> Iterator[dict[str, Any]]:
    """The globals of a fresh module. It is registered, because dataclasses look it up."""
    fresh, earlier = ModuleType(name), sys.modules.get(name)
    vars(fresh)["__builtins__"] = _BUILTINS
    sys.modules[name] = fresh
    try:
        yield vars(fresh)
    finally:
        if earlier:
            sys.modules[name] = earlier
        else:
            sys.modules.pop(name, None)


def load(source: str | ast.Module, names: dict[str, Any], function: str = "") -> None:
    """Run the code's top level. If a function is named, the code must define it."""
    exec(compiled(source), names)
    if function and not callable(names.get(function)):
        defined = [key for key, value in names.items() if isinstance(value, FunctionType)]
        raise MissingFunction(nearest(function, defined))


def call(function: Callable[..., Any], inputs: Mapping[str, Any], positional: list[str]) -> Any:
    """Call with fresh copies, by position where possible, so that parameters may be renamed."""
    named = {name: _argument(data) for name, data in inputs.items()}
    leading = []
    for name in positional:
        if name not in named:
            break
        leading.append(named.pop(name))
    return function(*leading, **named)


def _argument(data: Any) -> Any:
    # Most arguments are arrays, and what the server sends needs none of `decode`'s checks.
    if type(data) is dict and "hex" in data:
        return integers.keep_width(decode_array(data))
    value = decode(data)
    return set(value) if isinstance(value, frozenset) else value
