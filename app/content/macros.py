"""The field that holds a lesson's own LaTeX commands."""

import re
from typing import Annotated, Any

from pydantic import WithJsonSchema

from app.content.context import lesson_context
from app.content.errors import TextError
from app.content.maths import define
from app.content.model import Problem, Where, read_by, refuse

MAX_LENGTH = 20_000


def _read_macros(written: Any) -> tuple[str, ...]:
    """Check the definitions, and make them known to all the maths that is read afterwards."""
    if not isinstance(written, str | dict):
        raise ValueError(r"Write each macro on its own line, such as R: '\mathbb{R}'.")
    if len(str(written)) > MAX_LENGTH:
        raise ValueError(f"The macros may be at most {MAX_LENGTH:,} characters. Remove some.")
    context, problems = lesson_context(), []
    for name, latex in written.items() if isinstance(written, dict) else [(None, written)]:
        where: Where = () if name is None else (name,)
        try:
            define(latex if name is None else _definition(name, latex), context)
        except TextError as error:
            problems.append(Problem(where, str(error), error.quote))
        except ValueError as error:
            problems.append(Problem(where, f"In the macros: {error}"))
    refuse(problems)
    return tuple(context.macros)


def _definition(name: str, latex: Any) -> str:
    if not (found := re.fullmatch(r"\\?([a-zA-Z]+|\d)", name)):
        raise ValueError(f"“{name}” cannot be a command's name. Use letters only.")
    if not isinstance(latex, str):
        raise ValueError(f"“{name}” must stand for LaTeX. Put it in 'single quotes'.")
    count = max(map(int, re.findall(r"(?<!\\)#([1-9])", latex)), default=0)
    return rf"\newcommand{{\{found[1]}}}[{count}]{{{latex}}}"


_SCHEMA = {"type": ["object", "string"], "additionalProperties": {"type": ["string", "number"]}}
Macros = Annotated[tuple[str, ...], read_by(_read_macros), WithJsonSchema(_SCHEMA)]
