"""Fields that hold numpy expressions, and the `{= ... }` marks that put values into text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, WithJsonSchema

from app.content.context import lesson_context
from app.content.errors import TextError
from app.content.model import read_by
from app.expressions.display import LONG, format_number, format_value
from app.expressions.evaluate import evaluate, trace
from app.expressions.limits import ExpressionError
from app.expressions.parse import Program, parse

MARK = re.compile(r"\{= ([^{}]{1,2000})\}")
_FORMAT = re.compile(r"(.*?)\s*:\s*(\.\d[f%]|list|sum)\s*", re.DOTALL)
_SCHEMA = WithJsonSchema({"type": ["string", "number", "boolean", "array"]})


class Quoted(str):
    """Text that was written in quotes in the YAML."""


def _is_word(text: str) -> bool:
    """Whether quoted text is a string, like 'cat', and not an expression, like 'mean(x)'."""
    return re.fullmatch(r"[^\W\d][\w -]*", text) is not None and " - " not in text


def source_of(written: Any) -> str:
    """YAML reads an unquoted `[0.8, 0.8]` as a list. Either way it is an expression."""
    if isinstance(written, list):
        items = (
            repr(i) if isinstance(i, Quoted) and _is_word(i) else source_of(i) for i in written
        )
        return f"[{', '.join(items)}]"
    if not isinstance(written, str):
        raise ValueError("Write a numpy expression here. If it holds “: ”, put it in quotes.")
    return written


@dataclass(frozen=True)
class Formula:
    """An expression to compute later, on values that may differ from learner to learner."""

    source: str
    program: Program

    @classmethod
    def read(cls, written: Any) -> Self:
        source = source_of(written)
        return cls(source, parse(source))


@dataclass(frozen=True, eq=False)
class Computed:
    """An expression and its value."""

    source: str
    value: Any

    @classmethod
    def read(cls, written: Any) -> Self:
        formula = Formula.read(written)
        value = evaluate(formula.program, lesson_context().values)
        if isinstance(value, list):
            raise ValueError("The parts of this list differ in shape. Give one array.")
        return cls(formula.source, np.asarray(value))


def _value_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError(f"“{name}” cannot be a name. Use letters, digits and _, as in Python.")
    return name


Expression = Annotated[Formula, read_by(Formula.read), _SCHEMA]
Value = Annotated[Computed, read_by(Computed.read), _SCHEMA]
ValueName = Annotated[str, AfterValidator(_value_name)]


def fill(mark: str, values: Mapping[str, Any]) -> str:
    """Evaluate the inside of one `{= ... }` mark, and format the result as text."""
    source, form = match.groups() if (match := _FORMAT.fullmatch(mark)) else (mark, "")
    try:
        if re.search(r":[^\]'\"]*$", source):
            raise ExpressionError("Give one format: :list, :sum, or the like of :.2f and :.0%.")
        program = parse(source)
        value = evaluate(program, values)
        if isinstance(value, list | str):
            return value if isinstance(value, str) else format_value(value)
        items = np.ravel(value)
        if items.dtype.kind == "f" and not np.isfinite(items).all():
            for stage in trace(program, values).stages:
                if stage.warning:
                    raise ExpressionError(f"In {stage.code}: {stage.warning}")
            if np.isnan(items).any():
                raise ExpressionError("This is NaN. If data is missing, use x[~isnan(x)] for x.")
        if not form:
            return format_value(value)
        if len(items) > 10 * LONG or items.dtype.kind not in "biuf":
            raise ExpressionError(f"“:{form}” needs at most {10 * LONG} numbers.")
        if form == "list":
            return ", ".join(map(format_number, items))
        if form == "sum":
            first, *rest = [format_number(item) for item in items] or [""]
            return " + ".join([first, *(f"({term})" if term[0] == "-" else term for term in rest)])
        return ", ".join(format(float(item), form) for item in items)
    except ExpressionError as error:
        raise TextError(f"In {{= {mark.strip()} }}: {error}", f"{{= {mark}") from None
