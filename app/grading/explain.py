"""Explains errors in a beginner's words. Code in a message is written between backticks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.grading.results import Raised, Result
from app.grading.task import MAX_CODE
from app.sandbox import Limits
from app.sandbox.child.codec import printable
from app.sandbox.modules import MODULES

_TOO_MUCH_OUTPUT = "Your code printed so much that it was stopped. Look for a `print` in a loop."
_OUT_OF_MEMORY = (
    f"Your code needed more than the {Limits().memory_mb} MB of memory that it may use. Look for a "
    "huge array, or a list that never stops growing."
)
_STOPS = {
    "time": (
        f"Your code ran out of time: it needed more than {Limits().seconds:g} seconds. Look for a "
        "loop that never ends, or a long wait."
    ),
    "memory": _OUT_OF_MEMORY,
    "output": "Your code printed or returned too much output, and was stopped.",
    "crash": "Python stopped abruptly, before your code had finished.",
}

# Each row has an exception class, a pattern for its message, and advice. The first match is used.
_ADVICE = [
    ("TooMuchOutput", "", _TOO_MUCH_OUTPUT),
    ("MemoryError", "", _OUT_OF_MEMORY),
    ("NoKeyboard", "", "`input()` waits for someone to type, and nobody can here. Use the values "
        "that your code is given, or set them in the code."),
    ("SystemExit", "", "`exit()` ends the whole program on the spot. Take it out. To leave a "
        "function with an answer, use `return`."),
    ("RecursionError", "", "The recursion never ends: a function keeps calling itself. It needs a "
        "case in which it returns without doing so."),
    ("IndentationError", "", "Python cannot follow the indentation. The lines of a block must "
        "start in the same column, four spaces in from the `def`, `if` or `for` above them."),
    ("SyntaxError", "was never closed|unmatched|does not match", "There is a syntax error: the "
        "brackets do not pair up."),
    ("SyntaxError", "expected ':'", "There is a syntax error: the line needs a colon at its end."),
    ("SyntaxError", "invalid (non-printable )?character", "There is a syntax error: Python does "
        "not know one of the characters. If you pasted it, type it again."),
    ("SyntaxError", "'return' outside", "There is a syntax error: `return` must be indented, "
        "inside the function."),
    ("SyntaxError", "", "There is a syntax error, so Python could not start. Look at the line "
        "shown, and at the one before it."),
    ("UnboundLocalError", "", "A variable is used before it has a value. Set it first, whichever "
        "way your `if`s and loops go."),
    ("PermissionError", "", "Code here cannot use files, the network or other programs."),
    ("FileNotFoundError", "", "Code here cannot use files."),
    ("ZeroDivisionError", "", "Your code divides by zero. Is something empty, so that its count "
        "is 0?"),
    ("ValueError", r"broadcast together with shapes (\S+) (\S+)", "numpy cannot pair up arrays of "
        r"shapes `\1` and `\2`. Counting from the right, their lengths must be equal, or 1."),
    ("ValueError", "truth value of an", "`if`, `and`, `or` and `not` need a single True or False, "
        "but were given a whole array. Combine arrays with `&` and `|`, with each comparison in "
        "brackets, or reduce one with `.any()` or `.all()`."),
    ("ValueError", "inhomogeneous|element with a sequence", "The items of an array must all have "
        "the same shape. To hold things of different shapes, use a plain list."),
    ("ValueError", "zero-size array|empty sequence|iterable argument is empty", "Your code asks "
        "for the largest or smallest of no items at all. Allow for an empty array."),
    ("NotImplementedError", "", "Put your own code in place of `raise NotImplementedError`."),
    ("IndexError", "boolean index did not match", "A mask of True and False must be as long as "
        "the array that it selects from."),
    ("IndexError", "only integers|must be of integer", "An index must be a whole number. Convert "
        "it with `int(…)` or `.astype(int)`."),
    ("IndexError", "out of (range|bounds)", "An index is past the end. Positions count from 0, so "
        "the last of `n` items is at `n - 1`."),
    ("KeyError", "", "The dict has no such key."),
    ("TypeError", "ellipsis", "A `...` is still in the code. Put your own code in its place."),
    ("TypeError", r"bitwise_xor|for \^", "In Python `^` is not a power. Write `x ** 2`."),
    ("TypeError", "bitwise_(and|or)", "`&` and `|` are worked out before comparisons, so put each "
        "comparison in brackets: `(a < x) & (x < b)`."),
    ("TypeError", "Cannot cast ufunc", "An operator such as `-=` changes an array in place, and an "
        "array of whole numbers cannot hold fractions. Make a new array: `c = a - b`."),
    ("TypeError", "NoneType", "Something here is `None`. That is what a function gives when it has "
        "no `return`, and what `.sort()` and `.append()` give."),
    ("TypeError", "not callable", "Round brackets call a function, and this is not one. Use square "
        "brackets to index, and `*` to multiply."),
    ("TypeError", r"operand type.*'list'|multiply sequence", "Lists do not do arithmetic item by "
        "item. Make arrays of them first, with `np.array(…)`."),
    ("AssertionError", "", "An `assert` found that its condition is not true."),
]  # fmt: skip


@dataclass(frozen=True)
class Report:
    """The feedback on one case, or on the code's top level, as the learner sees it."""

    label: str = ""
    """The kind of failure, or a known mistake's label. Empty for a pass."""
    message: str = ""
    traceback: str = ""
    output: str = ""
    case: str = ""
    given: Sequence[Sequence[str]] = ()
    """Each parameter's name and value."""
    expected: str = ""
    got: str = ""


def refusal(code: str) -> str:
    """Return the reason not to run this code, or an empty string if it may be run."""
    if not code.strip():
        return "There is no code to run. Write some, or choose Reset to start again."
    if len(code) > MAX_CODE:
        return f"Your code is {len(code):,} characters long, and the limit is {MAX_CODE:,}."
    return ""


def explain_failure(result: Result, code: str, function: str = "") -> Report:
    """Explain a result that did not return."""
    if not (raised := result.raised):
        return Report(result.stopped, _STOPS[result.stopped])
    if raised.type == "MissingFunction":
        fix = "Keep the `def` line that you were given, at the left margin."
        if raised.message:
            fix = f"You have `{raised.message}`: check the spelling."
        return Report("no-function", f"There is no function called `{function}`. {fix}")
    label = {"TooMuchOutput": "output", "MemoryError": "memory"}.get(raised.type)
    return Report(label or f"raised-{raised.type[:40]}", _advice(raised), _traceback(raised, code))


def _advice(raised: Raised) -> str:
    guess = f" Did you mean `{raised.nearest}`?" if raised.nearest else ""
    if "ModuleNotFoundError" in raised.kinds:
        offered = ", ".join(name for name in MODULES if not name.startswith("_"))
        return f"There is no module `{raised.name}` here. You can import: {offered}."
    if raised.type == "NameError" and raised.name:
        if raised.name == "np" or raised.name in MODULES:
            line = "numpy as np" if raised.name == "np" else raised.name
            return f"Python does not know `{raised.name}` yet. Put `import {line}` at the top."
        if raised.name in np.__all__ and not guess:
            guess = f" Did you mean `np.{raised.name}`?"
        fix = guess or " Check the spelling, and that it is set before this line."
        return f"Python does not know the name `{raised.name}`.{fix}"
    if raised.type == "AttributeError" and raised.name:
        if raised.message.startswith("'list' object") and hasattr(np.ndarray, raised.name):
            return f"Arrays have `{raised.name}`, but this is a list. Convert it: `np.array(…)`."
        return f"The value before the dot has nothing called `{raised.name}`.{guess}"
    if raised.type == "TypeError" and not raised.frames:
        return "Your function does not take the arguments it was given. Check its `def` line."
    for kind, pattern, advice in _ADVICE:
        if kind in raised.kinds and (found := re.search(pattern, raised.message)):
            return found.expand(advice)
    return f"Your code stopped with the error `{raised.type}`."


def _traceback(raised: Raised, code: str) -> str:
    """Format a traceback. Its lines are quoted from the code, since the child is not trusted."""
    lines = re.split(r"\r\n?|\n", printable(code))
    shown = []
    for number, function in dict.fromkeys(raised.frames):
        if not 1 <= number <= len(lines):
            continue
        line = lines[number - 1]
        shown.append(f"Line {number}" + ("" if function == "<module>" else f", in {function}"))
        shown.append(f"    {line.strip()[:200]}")
        column = raised.column - 1 - (len(line) - len(line.lstrip()))
        if 0 <= column < 200:
            shown.append(" " * (4 + column) + "^")
    return "\n".join([*shown, raised.summary]).rstrip()
