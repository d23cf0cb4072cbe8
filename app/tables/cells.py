"""Reads the numbers and the missing values in a table's cells."""

import re

import numpy as np
from numpy.typing import NDArray

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "nil", "-", "–", "—", "?", ".")
"""The ways to write a missing value, in lower case."""

RESPELLINGS = (
    ("−", "-"),
    ("–", "-"),
    (",", "."),
    (" %", "%"),
    ("\xa0%", "%"),
    ("\u202f%", "%"),
    ("%", "e-2"),
)
"""Applied in order. A percentage becomes an exponent, so that 12.3% is exactly the float 0.123."""

NUMBER = r"^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_NUMBER = re.compile(NUMBER)

SPACES = " \t\r\n\v\f\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
"""Trimmed from both ends of a cell."""


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def to_number(cell: str) -> float | None:
    """Read `0.8`, `.8`, `0,8`, `8e-1` or `80%`. None if the cell is no number."""
    if _NUMBER.match(cell) or _NUMBER.match(cell := _respelled(cell)):
        return float(cell)
    return None


def to_numbers(
    cells: list[str], *, percent: bool = False
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Many cells at once: their numbers, NaN where there is none, and which ones are missing."""
    from fastnumbers import try_array

    numbers, missing = np.empty(len(cells)), np.zeros(len(cells), np.bool_)
    try_array(cells, numbers, on_fail=np.nan)
    if np.isnan(numbers).any():
        # A table holds no NUL, so it can join the cells while they are respelled together.
        try_array(_respelled("\0".join(cells)).split("\0"), numbers, on_fail=np.nan)
    for i in np.flatnonzero(np.isnan(numbers)).tolist():
        cell = cells[i].strip(SPACES)
        missing[i] = is_missing(cell)
        if not missing[i] and (number := to_number(cell)) is not None:
            numbers[i] = number
    if percent:
        numbers /= [1 if "%" in cell else 100 for cell in cells]
    return numbers, missing


def _respelled(text: str) -> str:
    for written, meant in RESPELLINGS:
        text = text.replace(written, meant)
    return text
