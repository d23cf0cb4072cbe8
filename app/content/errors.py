"""Errors that point at a place in an author's file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Located:
    """An error with its position. Lines and columns count from 1."""

    file: Path
    line: int
    column: int
    message: str
    source: str = ""
    """The text of that line."""

    def __str__(self) -> str:
        """Return one line, with control characters escaped so that a terminal ignores them."""
        text = f"{self.file}:{self.line}:{self.column}: {' '.join(self.message.split())}"
        return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class LessonError(Exception):
    """Everything that is wrong with one lesson, in the order of the file."""

    def __init__(self, errors: Iterable[Located]) -> None:
        self.errors = tuple(sorted(set(errors)))
        super().__init__("\n".join(map(str, self.errors)))


class TextError(ValueError):
    """An error inside a longer text. `quote`, or `line` counted from 1, finds it in the file."""

    def __init__(self, message: str, quote: str = "", line: int = 0) -> None:
        super().__init__(message)
        self.quote = quote
        self.line = line
