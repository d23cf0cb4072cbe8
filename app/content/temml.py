"""Runs Temml, a JavaScript library that turns LaTeX into MathML Core, in QuickJS."""

import os
import re
from functools import cache
from pathlib import Path

import quickjs  # type: ignore[import-untyped]

from app.files import STATIC

MAX_MEMORY = 32_000_000
MAX_SECONDS = 10
"""Temml's limit on macro expansions, or the memory limit, normally stops a formula sooner."""

_RUNAWAY = "it grows without end or is nested too deeply. Check for a macro that uses itself."
_ADVICE = {
    r"Unsupported function name: \\(\w+)": r"\\\1 is not a known command. Check its spelling, "
    r"define it under “macros” or, for a function's name, write \\operatorname{\1}.",
    r'Function "(\S+)" is not trusted': r"\1 is not allowed. Remove it.",
    r"No such environment: (\S+)": r"the environment “\1” is not known. Check its spelling.",
    r"end of input in a macro argument|Expected group|^TypeError": r"a command, ^ or _ lacks an "
    r"argument. A fraction, say, is \\frac{a}{b}.",
    r"got '&'": r"& belongs in an environment such as aligned. Write \\& for the sign itself.",
    r"Too many expansions|^InternalError|^RangeError|^null|Failed obtaining": _RUNAWAY,
}


def to_mathml(latex: str, display: bool, preamble: str) -> str:
    """Return MathML that is not yet sanitised, or raise `ValueError` with advice for the author."""
    try:
        return str(_engine(os.getpid())(latex, display, preamble, run_gc=False))
    except quickjs.JSException as error:
        raise ValueError(_explain(str(error).partition("\n")[0])) from None


@cache
def _engine(process_id: int) -> quickjs.Function:
    """Each process needs its own engine, because the engine's thread does not survive a fork."""
    scripts = (STATIC / "vendor/temml/temml.min.js", Path(__file__).with_suffix(".js"))
    code = ";\n".join(script.read_text("utf-8") for script in scripts)
    engine = quickjs.Function("typeset", code, own_executor=True)
    engine.set_memory_limit(MAX_MEMORY)
    engine.set_time_limit(MAX_SECONDS)
    return engine


def _explain(message: str) -> str:
    for pattern, advice in _ADVICE.items():
        if found := re.search(pattern, message):
            return found.expand(advice)
    cause = re.sub(r"^\w*Error: +| at (position \d+|end of input):.*", "", message)
    cause = cause.strip(" .").replace("'EOF'", "the end")
    return f"it cannot be read ({cause})."
