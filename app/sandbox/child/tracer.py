"""Turns the reports of an instrumented program into a bounded list of steps."""

import ast
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from app.sandbox.child import errors
from app.sandbox.child.codec import encode
from app.sandbox.child.console import Console
from app.sandbox.child.instrument import LOOP, PEEK, SEE, Instrumenter, SourceKey, TracePoint

PASSES_SHOWN = 2
"""How many times the same operation is shown."""
MAX_STEPS = 60
"""After this many, only the result or the failure is shown."""
MAX_STEP_ITEMS = 1_000


@dataclass
class _Observation:
    step: TracePoint
    value: Any
    count: int
    number: int = 0
    """Its position among the steps sent, counted from 1, or 0 if it has not been sent."""


class Tracer:
    def __init__(self, source: str, console: Console) -> None:
        self._source, self._console = source, console
        self._steps: list[TracePoint] = []
        self._latest: dict[SourceKey, _Observation] = {}
        self._counts: Counter[int] = Counter()
        self._result: _Observation | None = None
        self._sent = self._folded = 0
        self._on = False

    def instrument(self, names: dict[str, Any]) -> ast.Module:
        """Add the tracing hooks to `names`, and return the rewritten program that calls them."""
        rewritten = Instrumenter(self._source)
        self._steps = rewritten.steps
        names.update({SEE: self._see, PEEK: self._peek, LOOP: self._loop})
        return rewritten.tree

    @contextmanager
    def recording(self) -> Iterator[None]:
        self._on, self._console.warning = True, ""
        try:
            yield
        except BaseException as error:
            self._on = False
            self._show_failure(error)
            raise
        self._on = False
        if self._result and not self._result.number:
            self._show(self._result)

    def _loop(self, index: int) -> None:
        self._counts[index] += self._on

    def _peek(self, index: int) -> None:
        step, variables = self._steps[index], sys._getframe(1).f_locals
        if step.title not in variables:
            return
        # After a loop, show a variable only if its last change has not been shown.
        seen = self._latest.get(step.binds)
        if step.kind != "after" or (seen and not seen.number):
            self._see(index, variables[step.title])

    def _see(self, index: int, value: Any) -> Any:
        step = self._steps[index]
        if not self._on or not _is_data(value, step):
            return value
        self._counts[index] += 1
        seen = _Observation(step, value, self._counts[index])
        if seen.count <= PASSES_SHOWN and self._sent < MAX_STEPS:
            self._show(seen)
        else:
            self._folded += 1
        self._console.warning = ""
        self._latest[index] = self._latest[step.binds or index] = seen
        if step.title == "Result":
            self._result = seen
        return value

    def _show(self, seen: _Observation, failed: bool = False) -> None:
        step = seen.step
        feeds = [self._latest[key].number for key in step.feeds if key in self._latest]
        message = {
            "kind": "failure" if failed else step.kind,
            "title": step.title[:60],
            "code": step.code,
            "line": step.span[0],
            "value": encode(seen.value, MAX_STEP_ITEMS),
            "shape": list(seen.value.shape) if isinstance(seen.value, np.ndarray) else [],
            "sources": [number for number in dict.fromkeys(feeds) if number][:20],
            "count": self._counts[step.loop] if step.kind == "after" else seen.count,
            "folded": self._folded,
            "warning": self._console.warning[:200],
        }
        self._console.send({"step": message})
        self._sent += 1
        seen.number, self._folded = self._sent, 0

    def _show_failure(self, error: BaseException) -> None:
        """Show the operation that failed, after any of its operands that were not shown."""
        entries = list(errors.own_frames(error))
        if not entries:
            return
        at = errors.span(entries[-1])
        # A step is listed after the steps inside it, so the first that fits is the smallest.
        for step in self._steps:
            if step.kind != "input" and step.span[:2] <= at[:2] and at[2:] <= step.span[2:]:
                for key in step.feeds[:20]:
                    if (seen := self._latest.get(key)) and not seen.number:
                        self._show(seen)
                self._show(_Observation(step, None, 1), failed=True)
                return


def _is_data(value: Any, step: TracePoint) -> bool:
    """Functions, iterators, and the None that `print` gives, are not worth a stage."""
    if step.title == "Result":
        return True
    if value is None:
        return bool(step.binds)
    return not (callable(value) or isinstance(value, ModuleType | Iterator | range))
