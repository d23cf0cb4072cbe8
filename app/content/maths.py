"""Turns LaTeX into MathML, using the lesson's computed values and macros."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from app.content import mathml, temml
from app.content.computed import MARK, fill
from app.content.context import LessonContext
from app.content.errors import TextError

MAX_LENGTH = 4000
MAX_MATHML_LENGTH = 200_000

# Jupyter and GitHub do not number these environments, and set them on lines of their own.
_NUMBERED = re.compile(r"(\\(?:begin|end)\s*\{(?:align|alignat|equation|gather|multline))\}")
_DISPLAY_ONLY = re.compile(r"\\begin\s*\{(align|alignat|equation|gather|multline|split|CD)\*?\}")
_EQNARRAY = re.compile(r"\\(begin|end)\s*\{eqnarray\*?\}")
_SIMPLE_TEXT = re.compile(r"\\text[a-z]{0,2}\{[^{}$]*\}")  # Jupyter shows &, _ and # here.
_NEW_COMMAND = re.compile(
    r"\\(?:re)?newcommand\*?\s*(?:\{\s*\\?([a-zA-Z]+|[^a-zA-Z\s])\s*\}|\\([a-zA-Z]+))"
    r"\s*(?:\[(\d)\])?\s*(\[)?"
)
_NEW_OPERATOR = re.compile(
    r"\\DeclareMathOperator(\*?)\s*\{?\s*(\\[a-zA-Z]+)\s*\}?\s*(\{(?:[^{}]|\{[^{}]*\})*\})"
)
# Commands that KaTeX or MathJax has and Temml lacks.
_SYNONYMS = {
    r"\mathbb{C}": "Complex cnums", r"\mathbb{N}": "N natnums", r"\mathbb{R}": "R Reals reals",
    r"\mathbb{Z}": "Z", r"\emptyset": "empty", r"\exists": "exist", r"\in": "isin",
    r"\infty": "infin", r"\pm": "plusmn", r"\cdot": "sdot", r"\bullet": "bull",
    r"\subset": "sub", r"\subseteq": "sube", r"\supseteq": "supe",
    r"\langle": "lang", r"\rangle": "rang", r"\uparrow": "uarr", r"\downarrow": "darr",
    r"\leftarrow": "larr", r"\rightarrow": "rarr", r"\leftrightarrow": "harr lrarr",
    r"\Leftarrow": "lArr Larr", r"\Rightarrow": "rArr Rarr", r"\Leftrightarrow": "hArr Harr",
    r"\clubsuit": "clubs", r"\diamondsuit": "diamonds", r"\heartsuit": "hearts",
    r"\spadesuit": "spades", r"\text{©}": "textcopyright", r"\text{®}": "textregistered",
    r"\text": "mbox", r"\mathstrut": "strut", r"\hspace": "mspace",
}  # fmt: skip
_MISSING_COMMANDS = "".join([
    *(rf"\def\{name}{{{latex}}}" for latex, names in _SYNONYMS.items() for name in names.split()),
    *(
        rf"\def\{name}#1{{\begin{{{name}}}#1\end{{{name}}}}}"
        for name in ("bmatrix", "cases", "pmatrix", "vmatrix")
    ),
    *(
        rf"\def\{colour}#1{{\textcolor{{{colour}}}{{#1}}}}"
        for colour in ("blue", "gray", "green", "orange", "pink", "purple", "red")
    ),
])  # fmt: skip


def render_latex(latex: str, context: LessonContext, display: bool = False) -> Markup:
    """Return sanitised MathML, or raise `TextError`."""
    try:
        if len(latex) > MAX_LENGTH:
            raise ValueError(f"it is over {MAX_LENGTH:,} characters long. Split it.")
        return _render(_prepare(latex, context.values), display, "\n".join(context.macros))
    except TextError:
        raise
    except ValueError as error:
        raise TextError(f"In the maths “{latex.strip()[:50]}”: {error}", latex) from None


def needs_display(latex: str) -> bool:
    """Whether the formula can only be set in display mode, on lines of its own."""
    return bool(_DISPLAY_ONLY.search(latex) or re.search(r"\\tag\b", latex))


def define(definitions: str, context: LessonContext) -> None:
    """Check definitions of macros, and add them to those that the lesson's maths may use."""
    prepared = _prepare(definitions, context.values)
    if not mathml.is_empty(temml.to_mathml(prepared, False, _MISSING_COMMANDS)):
        raise ValueError(r"only definitions belong here, such as \newcommand{\R}{\mathbb{R}}.")
    context.macros.append(prepared)


@lru_cache(maxsize=2048)
def _render(latex: str, display: bool, macros: str) -> Markup:
    markup = temml.to_mathml(latex, display, _MISSING_COMMANDS + macros)
    if len(markup) > MAX_MATHML_LENGTH:
        raise ValueError("it is too large once its macros are written out. Split it.")
    if mathml.is_empty(markup):
        raise ValueError("it shows nothing. If it defines macros, move them to “macros”.")
    return mathml.finish(markup)


def _prepare(latex: str, values: Mapping[str, Any]) -> str:
    """Fill in the values, refuse mistakes that would lose text, and rewrite what Temml lacks."""
    latex = MARK.sub(lambda mark: _value(mark, values), latex)
    latex = latex.replace("’", "'")  # A word processor curls the prime of f'(x).
    _check(latex)
    latex = _SIMPLE_TEXT.sub(
        lambda text: re.sub(r"(?<!\\)([&_]|#(?!\d))", r"\\\g<0>", text[0]), latex
    )
    latex = _NUMBERED.sub(r"\1*}", latex)
    latex = _EQNARRAY.sub(lambda m: rf"\{m[1]}{{darray}}" + "{rcl}" * (m[1] == "begin"), latex)
    latex = _NEW_OPERATOR.sub(r"\\def\2{\\operatorname\1\3}", latex)
    return _NEW_COMMAND.sub(_as_def, latex)


def _check(latex: str) -> None:
    bare = re.sub(r"\\[^a-zA-Z]", "..", latex).strip()
    if "%" in bare and ("\n" not in bare or re.search(r"\d\}* ?%", bare)):
        raise ValueError(r"% starts a comment in LaTeX. Write \% for a per cent sign.")
    bare = re.sub(r"%.*", "", bare)
    if bare.count("{") != bare.count("}"):
        raise ValueError("its { and } do not pair up. Add the missing one.")


def _as_def(command: re.Match[str]) -> str:
    r"""Rewrite \newcommand as \def, which may reuse a name that Temml has and LaTeX lacks."""
    if command[4]:
        raise ValueError("a macro cannot have an optional argument. Define two macros.")
    parameters = "".join(f"#{number + 1}" for number in range(int(command[3] or 0)))
    return rf"\def\{command[1] or command[2]}{parameters}"


def _value(mark: re.Match[str], values: Mapping[str, Any]) -> str:
    """Write a computed value as LaTeX, with a class for `mathml.finish` if it may need brackets."""
    if mark.string.endswith(("_", "^"), 0, mark.start()) and mark[1].strip().isdecimal():
        number = mark[1].strip()
        raise ValueError(f"{mark[0]} would show only {number}. Write {{={number}}}, or {number}.")
    text = fill(mark[1], values).replace("%", r"\%")
    latex = re.sub(r"(?<=\d)e(-?\d+)", r"\\times 10^{\1}", text)
    latex = re.sub(r"\binf\b", r"\\infty ", latex).replace("…", r"\dots ")
    if not re.match(r"-?(\d|inf\b)", text) or "," in text:
        return f"{{{latex}}}"
    kind = "sum" if " + " in text else "negative" if text[0] == "-" else "product"
    if kind == "product" and r"\times" not in latex:
        return f"{{{latex}}}"
    return rf"{{\TextOrMath{{{text}}}{{\class{{value-{kind}}}{{{latex}}}}}}}"
