"""Split delimited text into rows. Every table, large or small, is read here."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Self, TextIO

from app.tables.cells import SPACES
from app.tables.errors import TableError

MAX_ROW_CHARACTERS = 1_000_000
_BATCH_CHARACTERS = 32_000
"""Small batches stay in the processor's cache, and give the garbage collector little to do."""

Row = tuple[str, ...]


@dataclass(frozen=True)
class RowBatch:
    """Some consecutive rows as they were written: untrimmed, of any width, and perhaps blank."""

    lines: Sequence[int]
    """The number of the line on which each row begins."""
    cells: list[str]
    """Row after row, so that a column is a slice."""
    widths: list[int]

    @classmethod
    def of(cls, lines: Sequence[int], rows: list[list[str]]) -> Self:
        return cls(lines, list(chain.from_iterable(rows)), list(map(len, rows)))

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for line, width, end in zip(self.lines, self.widths, accumulate(self.widths), strict=True):
            yield line, self.cells[end - width : end]


def trimmed(cells: Iterable[str]) -> Row:
    return tuple([cell.strip(SPACES) for cell in cells])


def read_batches(stream: TextIO, separator: str, line: int) -> Iterator[RowBatch]:
    """All the rows. A stray quote is refused, because it would swallow the rows after it."""
    while text := stream.read(_BATCH_CHARACTERS) + stream.readline(MAX_ROW_CHARACTERS + 1):
        batch, line = _split(text, separator, line) or _parse(text, stream, separator, line)
        yield batch


def _split(text: str, separator: str, line: int) -> tuple[RowBatch, int] | None:
    """Equally wide rows without quotes need no parser, and splitting them is twice as quick."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if '"' in text or "\r" in text or separator == " " or len(text) > csv.field_size_limit():
        return None
    count = text.count("\n")
    # The last cell of each row keeps its line end, which shows whether the rows are even.
    cells = text.replace("\n", "\n" + separator).split(separator)
    if cells.pop() or not count:
        return None
    width, over = divmod(len(cells), count)
    if over or "".join(cells[width - 1 :: width]).count("\n") != count:
        return None
    return RowBatch(range(line, line + count), cells, [width] * count), line + count


def _parse(text: str, stream: TextIO, separator: str, line: int) -> tuple[RowBatch, int]:
    """The rows that begin in `text`, and the next line's number. `stream` has what follows it."""
    lines = io.StringIO(text, newline="").readlines()
    end = line + len(lines)
    rows = _well_formed(lines, separator) if len(text) <= MAX_ROW_CHARACTERS else []
    if len(rows) == len(lines):
        return RowBatch.of(range(line, end), rows), end
    # Some row has an odd quote or several lines.
    starts, rows = [], []
    for source, row in read_rows(chain(lines, stream), separator, line):
        if len(source) > 1 and not _well_formed(source, separator):
            raise _unclosed(line)
        starts.append(line)
        rows.append(row)
        if (line := line + len(source)) >= end:
            break
    return RowBatch.of(starts, rows), line


def read_rows(
    lines: Iterable[str], separator: str, line: int = 1
) -> Iterator[tuple[list[str], list[str]]]:
    """One row at a time, as the lines that it came from and its cells. Odd quotes are allowed."""
    source: list[str] = []
    size = 0

    def measured() -> Iterator[str]:
        nonlocal size
        for text in lines:
            if (size := size + len(text)) > MAX_ROW_CHARACTERS:
                raise TableError(
                    f"Row {line:,} is over {MAX_ROW_CHARACTERS:,} characters long. "
                    "Put each case on a line of its own."
                )
            source.append(text)
            yield text

    try:
        for row in csv.reader(measured(), delimiter=separator, skipinitialspace=True):
            yield source, row
            line, source, size = line + len(source), [], 0
    except csv.Error:
        raise _unclosed(line) from None


def _well_formed(lines: list[str], separator: str) -> list[list[str]]:
    """The rows, or none if a quote is out of place."""
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return []


def _unclosed(line: int) -> TableError:
    return TableError(
        f"Row {line:,} has a value that never ends. Look there for an unclosed double quote."
    )
