"""Describes an exception as JSON. The traceback keeps only the program's own lines."""

import builtins
import difflib
import itertools
import re
from collections.abc import Iterator
from types import TracebackType
from typing import Any

from app.sandbox.child.console import FILENAME

FATAL = frozenset({"TooMuchOutput", "MemoryError", "RecursionError"})
"""These end the whole job, because they are slow to occur and would probably recur in each case."""

_MAX_FRAMES = 6
_MAX_MESSAGE = 500


def own_frames(error: BaseException) -> Iterator[TracebackType]:
    """The program's part of the traceback, outermost first."""
    entry = error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename == FILENAME:
            yield entry
        entry = entry.tb_next


def span(entry: TracebackType) -> tuple[int, int, int, int]:
    """The first line, first column, last line and last column of the expression that failed."""
    positions = entry.tb_frame.f_code.co_positions()
    line, end_line, column, end = next(itertools.islice(positions, entry.tb_lasti // 2, None))
    return line or 0, column or 0, end_line or 0, end or 0


def kinds(error: BaseException) -> list[str]:
    return [kind.__name__ for kind in type(error).__mro__[:-1]]


def describe(error: BaseException) -> dict[str, Any]:
    entries = list(own_frames(error))
    if len(entries) > _MAX_FRAMES:
        entries = [*entries[:2], *entries[2 - _MAX_FRAMES :]]
    frames = [[entry.tb_lineno or 0, entry.tb_frame.f_code.co_name[:100]] for entry in entries]
    column = 0
    if isinstance(error, SyntaxError) and not entries:
        frames, column = [[error.lineno or 0, "<module>"]], error.offset or 0
    name = ""
    if isinstance(error, NameError | AttributeError | ImportError):
        name = str(error.name or "")[:100]
    return {
        "type": type(error).__name__,
        "kinds": kinds(error),
        "message": _message(error)[:_MAX_MESSAGE],
        "frames": frames,
        "column": max(column, 0),
        "name": name,
        "nearest": nearest(name, _names_in_scope(error, entries)) if name else "",
    }


def nearest(name: str, names: list[str]) -> str:
    """The name that was probably meant, if any."""
    by_lower_case = {other.lower(): other for other in names if other != name}
    matches = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.7)
    return by_lower_case[matches[0]] if matches else ""


def _message(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return str(error.msg)
    try:
        message = str(error).strip()
    except Exception:
        return ""
    # A failed import names the file that it looked in, and learners need not see server paths.
    return re.sub(r" \(\S*/.*\)$", "", message) if isinstance(error, ImportError) else message


def _names_in_scope(error: BaseException, entries: list[TracebackType]) -> list[str]:
    if isinstance(error, AttributeError):
        return [name for name in dir(error.obj) if not name.startswith("_")]
    if isinstance(error, NameError) and entries:
        frame = entries[-1].tb_frame
        return [*frame.f_locals, *frame.f_globals, *vars(builtins)]
    return []
