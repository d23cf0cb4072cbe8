"""A lesson's file as plain data, with the position of every part."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from app.content.errors import Located
from app.content.model import Problem, Where


class Span(NamedTuple):
    """Where a value is written. Lines and columns count from 0."""

    line: int
    column: int
    end_line: int
    end_column: int
    style: str
    """`plain`, `empty`, `list` or `mapping`, or else the character that opens it: ' " | > [ { *."""


@dataclass
class Document:
    path: Path
    text: str
    data: Any = None
    errors: list[Located] = field(default_factory=list)
    """The errors that did not stop the YAML from being read."""
    misread: set[Where] = field(default_factory=set)
    """The values that those errors affect. Any further error in one of them is left out."""
    values: dict[Where, Span] = field(default_factory=dict)
    """The position of every value, in the order of the file."""
    keys: dict[Where, tuple[int, int]] = field(default_factory=dict)
    """The line and column of every key."""

    def __post_init__(self) -> None:
        self.lines = self.text.split("\n")

    def line(self, number: int) -> str:
        return self.lines[number] if number < len(self.lines) else ""

    def indent(self, number: int) -> int:
        return len(self.line(number)) - len(self.line(number).lstrip(" "))

    def at(self, line: int, column: int, message: str) -> Located:
        if line >= len(self.lines) - 1 and not self.line(line).strip():  # The end of the file.
            line = self.text.rstrip().count("\n")
            column = len(self.lines[line])
        return Located(self.path, line + 1, column + 1, message, self.lines[line])

    def at_offset(self, offset: int, message: str) -> Located:
        *lines, last = self.text[:offset].split("\n")
        return self.at(len(lines), len(last), message)

    def note(self, where: Where, error: Located) -> None:
        """Record an error that made YAML misread the value at this place."""
        self.errors.append(error)
        self.misread.add(where)

    def nearest(self, where: Where) -> Where:
        """Return this place if the file has it, or else the nearest one that encloses it."""
        while where and where not in self.values:
            where = where[:-1]
        return where

    def locate(self, problem: Problem) -> Located:
        """Point at the problem's field, or inside it if the problem gives a line or a quote."""
        span = self.values.get(self.nearest(problem.where), Span(0, 0, 0, 0, "empty"))
        line, column = span.line, span.column
        if problem.line and span.style == "|":  # In other styles, YAML joins the lines.
            line = min(line + problem.line, span.end_line)
            column = self.indent(line)
        if quote := problem.quote.strip().partition("\n")[0]:
            for number in range(line, span.end_line + 1):
                if (found := self.line(number).find(quote, column if number == line else 0)) >= 0:
                    return self.at(number, found, problem.message)
        return self.at(line, column, problem.message)


def enclosing(where: Where) -> list[Where]:
    """This place and those around it, from the inside out."""
    return [where[:length] for length in range(len(where), -1, -1)]
