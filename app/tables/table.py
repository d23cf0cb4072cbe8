"""Read a small table whole, such as the data beside a lesson."""

import re
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.tables.cells import is_missing, to_number
from app.tables.errors import TableError, WhichWorksheetError
from app.tables.layout import open_sheet
from app.tables.rows import Row

_SUMS = ("total", "totals", "grand total", "sum", "average")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")


def read_columns(data: bytes) -> dict[str, NDArray[Any]]:
    """Each column by its heading: floats with NaN for what is missing, or else text."""
    try:
        sheet = open_sheet(data)
    except WhichWorksheetError as error:
        raise TableError(
            f"The workbook has {len(error.names)} sheets with data. Keep only one visible."
        ) from None
    lines, rows, width = [], [], len(sheet.names)
    for line, row in sheet.rows():
        if any(row[width:]):
            raise TableError(
                f"Row {line:,} has {len(row)} values, but the header has {width}. Put double "
                f"quotes around any value that holds {sheet.separator!r}, or remove the extra ones."
            )
        lines.append(line)
        rows.append(row[:width])
    if not rows:
        raise TableError("The table has a header but no rows.")
    if rows[-1][0].lower().rstrip(":") in _SUMS:
        raise TableError(
            f"Row {lines[-1]:,} ({rows[-1][0]}) seems to sum up the others. Remove it."
        )
    for name, times in Counter(sheet.names).items():
        if times > 1:
            raise TableError(f"{times} columns are called {name!r}. Give each its own name.")
    # Beside decimal commas a point may separate thousands, as a comma may anywhere.
    has_commas = any(_DECIMAL_COMMA.fullmatch(cell) for row in rows for cell in row)
    return {
        name: _column(name, cells, lines, ",." if has_commas else ",")
        for name, cells in zip(sheet.names, zip(*rows, strict=True), strict=True)
    }


def _column(name: str, cells: Row, lines: list[int], doubtful_marks: str) -> NDArray[Any]:
    numbers = [to_number(cell) for cell in cells]
    words = [i for i, cell in enumerate(cells) if numbers[i] is None and not is_missing(cell)]
    if len(words) >= sum(number is not None for number in numbers):
        return np.array(cells, dtype=str)
    if words:
        raise TableError(
            f"Row {lines[words[0]]:,} has {cells[words[0]]!r} in the column {name!r}, which "
            "otherwise holds numbers. Write a plain number there, or leave the cell empty."
        )
    for mark in doubtful_marks:
        marked = [i for i, cell in enumerate(cells) if mark in cell]
        if marked and all(_GROUPED.fullmatch(cells[i]) for i in marked):
            cell = cells[marked[0]]
            raise TableError(
                f"Row {lines[marked[0]]:,} has {cell!r} in the column {name!r}. If {mark!r} "
                f"separates thousands, write {cell.replace(mark, '')}; if not, write {cell}0."
            )
    return np.array(numbers, dtype=np.float64)
