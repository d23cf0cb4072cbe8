"""A lesson's file as plain data, with the position of every part."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.content.errors import Located
from app.content.model import Problem, Where


@dataclass
class Document:
    path: Path
    text: str
    data: Any = None
    errors: list[Located] = field(default_factory=list)
    """Faults that did not stop the reading."""
    values: dict[Where, tuple[int, int, int]] = field(default_factory=dict)
    """The line and column where each value starts, and the line where it ends, from 0."""
    keys: dict[Where, tuple[int, int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.lines = self.text.split("\n")

    def at(self, line: int, column: int, message: str) -> Located:
        source = self.lines[line] if line < len(self.lines) else ""
        return Located(self.path, line + 1, column + 1, message, source)

    def locate(self, problem: Problem, key: bool = False) -> Located:
        """Point at the problem's field, or at the nearest thing around it that was written."""
        where = problem.where
        if key and where in self.keys:
            return self.at(*self.keys[where], problem.message)
        while where and where not in self.values:
            where = where[:-1]
        first, column, last = self.values.get(where, (0, 0, 0))
        if quote := problem.quote.strip().partition("\n")[0]:
            for line in range(first, min(last + 1, len(self.lines))):
                if (found := self.lines[line].find(quote)) >= 0:
                    return self.at(line, found, problem.message)
        return self.at(first, column, problem.message)
