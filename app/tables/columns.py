"""Read a few columns of a large table into arrays, without holding its rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from app.tables.cells import SPACES, to_numbers
from app.tables.errors import TableError
from app.tables.layout import Sheet
from app.tables.rows import RowBatch, trimmed
from app.words import quoted

MAX_ROWS = 5_000_000
MAX_LABELS = 10_000


@dataclass(frozen=True)
class LabelColumn:
    """A column of text with few different values."""

    names: list[str]
    """The different values, trimmed."""
    ids: NDArray[np.int32]
    """For each row, the index of its value in `names`."""


@dataclass(frozen=True)
class Columns:
    """The arrays have one entry for each row that is neither blank nor overlong."""

    lines: NDArray[np.int32]
    numbers: NDArray[np.float64]
    """NaN where the cell holds no number."""
    missing: NDArray[np.bool_]
    """Whether that is because the value is missing, rather than other text."""
    labels: list[LabelColumn]
    overlong: list[int]
    """The lines of the rows that have more values than there are columns."""


def scan(sheet: Sheet, numeric: int, labelled: Sequence[int], *, percent: bool = False) -> Columns:
    """Read one column as numbers and some as labels. With `percent`, a bare 80 means 80%."""
    lines, numbers, missing, overlong, total = [], [], [], list[int](), 0
    known: list[dict[str, int]] = [defaultdict(count().__next__) for _ in labelled]
    ids: list[list[NDArray[np.int32]]] = [[] for _ in labelled]
    width = len(sheet.names)
    for batch in sheet.batches():
        batch = _regular(batch, sheet, numeric, overlong)
        if (total := total + len(batch.lines)) + len(overlong) > MAX_ROWS:
            raise TableError(f"The table has over {MAX_ROWS:,} rows. Keep a random sample of them.")
        values, absent = to_numbers(batch.cells[numeric::width], percent=percent)
        lines.append(_line_numbers(batch.lines))
        numbers.append(values)
        missing.append(absent)
        for column, seen, parts in zip(labelled, known, ids, strict=True):
            parts.append(np.fromiter(map(seen.__getitem__, batch.cells[column::width]), np.int32))
            if len(seen) > MAX_LABELS:
                raise TableError(
                    f"The column {quoted(sheet.names[column])} has over {MAX_LABELS:,} different "
                    "values. Choose one that has only a few."
                )
    if not total and not overlong:
        raise TableError("The table has a header but no rows.")
    labels = [_labels(seen, np.concatenate(parts)) for seen, parts in zip(known, ids, strict=True)]
    return Columns(
        np.concatenate(lines), np.concatenate(numbers), np.concatenate(missing), labels, overlong
    )


def _regular(batch: RowBatch, sheet: Sheet, usually_filled: int, overlong: list[int]) -> RowBatch:
    """Give rows the header's width, drop blank ones, and move overlong ones to `overlong`."""
    width = len(sheet.names)
    is_even = batch.widths == [width] * len(batch.widths)
    if is_even and all(map(str.strip, batch.cells[usually_filled::width])):
        return batch
    lines, rows = [], []
    for line, row in batch.rows():
        if "".join(row[width:]).strip(SPACES):
            overlong.append(line)
        elif "".join(row).strip(SPACES):
            lines.append(line)
            rows.append(row[:width] + [""] * (width - len(row)))
    return RowBatch.of(lines, rows)


def _line_numbers(lines: Sequence[int]) -> NDArray[np.int32]:
    if isinstance(lines, range):  # numpy would convert it one item at a time.
        return np.arange(lines.start, lines.stop, dtype=np.int32)
    return np.array(lines, np.int32)


def _labels(written: dict[str, int], ids: NDArray[np.int32]) -> LabelColumn:
    """Merge the values that differ only in the spaces around them."""
    names: dict[str, int] = {}
    merged = [names.setdefault(name, len(names)) for name in trimmed(written)]
    return LabelColumn(list(names), np.array(merged, np.int32)[ids])
