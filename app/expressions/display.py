"""How values are shown."""

import math
from typing import Any, Literal, TypedDict

import numpy as np

SIGNIFICANT_DIGITS = 4
# An axis longer than LONG shows its first HEAD and last TAIL items.
LONG, HEAD, TAIL = 12, 8, 2
MAX_DEPTH = 3
MAX_TEXT = 200
_NUMBERS = (float, int, np.floating, np.integer, np.bool_)


class Excerpt(TypedDict):
    """A value, formatted and folded to a bounded size, as plain JSON.

    `rows` and `columns` hold the indices shown, with None where some are folded away. An array
    is one row of `cells`; a grid is several. A group holds its items in `parts`.
    """

    kind: Literal["number", "text", "array", "grid", "group"]
    shape: list[int]
    text: str
    rows: list[int | None]
    columns: list[int | None]
    cells: list[list[str]]
    parts: list["Excerpt"]


def format_number(value: Any, digits: int = SIGNIFICANT_DIGITS) -> str:
    """Show a number without floating-point noise, and never round it to exactly 0 or 1."""
    if isinstance(value, (int, np.integer, np.bool_)):
        return str(value)
    number = float(value)
    if 1e-4 <= abs(number) <= 0.999:
        return f"{number:.{digits}g}"
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else str(number)
    if number == 0:
        return "0"
    if not 1e-4 <= abs(number) < 1e15:
        mantissa, exponent = f"{number:.{digits - 1}e}".split("e")
        return f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"
    decimals = max(2, digits - 1 - math.floor(math.log10(abs(number))))
    if 1e-12 < (distance := abs(abs(number) - 1)) < 1e-3:
        decimals = max(decimals, -math.floor(math.log10(distance)))
    return f"{number:.{decimals}f}".rstrip("0").rstrip(".")


def format_fixed(value: float, decimals: int = 3) -> str:
    """Use a fixed number of decimals, so that columns align, but never round to exactly 0 or 1."""
    text = f"{value:.{decimals}f}"
    return format_number(value, 2) if float(text) in (0, 1) and value not in (0, 1) else text


def format_percent(share: float, decimals: int = 2) -> str:
    """Never rounded to 0% or 100% unless it is."""
    rounded, step = round(100 * share, decimals), 10.0**-decimals
    if rounded in (0, 100) and share not in (0, 1):
        return f"over {format_number(100 - step)}%" if rounded else f"under {format_number(step)}%"
    return f"{format_number(rounded)}%"


def ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number:,}{endings.get(number % 10, 'th')}"


def describe_place(index: int, noun: str = "value") -> str:
    """Name a place both as people count and as cells are numbered: `2nd value (index 1)`."""
    return f"{ordinal(index + 1)} {noun} (index {index})"


def shown_indices(length: int) -> list[int | None]:
    """The indices to show along one axis; None marks the fold."""
    if length <= LONG:
        return list(range(length))
    return [*range(HEAD), None, *range(length - TAIL, length)]


def format_value(value: Any, digits: int = SIGNIFICANT_DIGITS, depth: int = 0) -> str:
    """A value on one line, as in `[[0.8, 0.5], 0.34]`, with long axes folded."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, _NUMBERS):
        return format_number(value, digits)
    if not isinstance(value, (np.ndarray, list, tuple)):
        return repr(value)[:MAX_TEXT]
    items = ["…"] if depth >= MAX_DEPTH else [
        "…" if i is None else format_value(value[i], digits, depth + 1)
        for i in shown_indices(len(value))
    ]  # fmt: skip
    return ("({})" if isinstance(value, tuple) else "[{}]").format(", ".join(items))


def excerpt(value: Any, depth: int = 0) -> Excerpt:
    """Prepare any value for the stage view."""
    shown = Excerpt(kind="text", shape=[], text="", rows=[], columns=[], cells=[], parts=[])
    if isinstance(value, np.ndarray):
        shown["shape"] = list(value.shape)
        value = value[()] if value.ndim == 0 else value
    if isinstance(value, np.ndarray) and value.ndim <= 2:
        grid = value if value.ndim == 2 else value[None]
        shown["kind"] = "array" if value.ndim == 1 else "grid"
        shown["rows"], shown["columns"] = map(shown_indices, grid.shape)
        write = format_number if grid.dtype.kind in "biuf" else format_value
        shown["cells"] = [
            ["…" if i is None or j is None else write(grid.item(i, j)) for j in shown["columns"]]
            for i in shown["rows"]
        ]
    elif isinstance(value, (np.ndarray, list, tuple)) and depth < MAX_DEPTH - 1:
        shown["kind"] = "group"
        shown["shape"] = shown["shape"] or [len(value)]
        shown["columns"] = shown_indices(len(value))
        shown["parts"] = [excerpt(value[i], depth + 1) for i in shown["columns"] if i is not None]
    else:
        shown["kind"] = "number" if isinstance(value, _NUMBERS) else "text"
        shown["text"] = format_value(value)
    return shown
