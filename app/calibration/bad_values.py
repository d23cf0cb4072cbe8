"""Say which rows cannot be audited, and offer only remedies that do not bias the result."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from app.calibration.inputs import Floats
from app.calibration.outcomes import harmless_to_drop
from app.tables.columns import Columns
from app.tables.errors import TableError
from app.tables.layout import Sheet
from app.tables.rows import Row
from app.words import plural, quoted

_EXAMPLES = 3
_CODES = 2
"""Up to this many different values outside 0 to 1 may be missing-value codes, such as 999."""
_TYPOS = 0.02
"""Up to this share of values outside 0 to 1 may be typing errors. More suggest another scale."""

Mask = NDArray[np.bool_]


class BadValuesError(TableError):
    """Some rows hold a value that is not a valid probability or outcome."""

    def __init__(self, sentences: list[str], rows: int, *, may_be_percent: bool) -> None:
        super().__init__(" ".join(sentences))
        self.rows = rows
        """How many the user may choose to leave out. 0 if that would mislead."""
        self.may_be_percent = may_be_percent


def bad_values_error(
    sheet: Sheet,
    used: tuple[int, int],
    columns: Columns,
    bad_p: Mask,
    bad_y: Mask,
    good_outcomes: NDArray[np.int8],
    percent: bool,
) -> BadValuesError:
    """`used` holds the indices of the probability and outcome columns."""
    scale = "percentage from 0 to 100" if percent else "probability from 0 to 1"
    kinds = zip(used, (bad_p, bad_y), (scale, "outcome (such as 0 or 1)"), strict=True)
    sentences = [
        _bad_cells(sheet, i, columns.lines[bad], what) for i, bad, what in kinds if bad.any()
    ]
    if bad_y.any():
        sentences.append("If that is a class of its own, name the positive label instead.")
    if columns.overlong:
        what = f"more values than the {len(sheet.names)} columns"
        sentences.append(_sentence(sheet, columns.overlong, what, lambda row: str(len(row))))
        sentences.append(f"Put double quotes around any value that holds {sheet.separator!r}.")

    # Dropping rows for their probability alone leaves the others' calibration as it was, provided
    # that they are probabilities. An overlong row may be so for a reason tied to its outcome.
    outside = columns.numbers[bad_p & ~np.isnan(columns.numbers)]
    count = len(good_outcomes) + len(outside)
    is_other_scale = _is_a_scale(outside, count) or np.sum(outside > 1) > count / 2
    like_percent = (outside > 1) & (outside <= 100)
    is_small_percent = like_percent.any() and _far_too_high(columns.numbers[~bad_p], good_outcomes)
    may_be_percent = not percent and like_percent.any() and (outside.max() > 2 or is_small_percent)
    may_be_percent = may_be_percent and not _is_a_scale(outside[~like_percent], count)
    if is_other_scale and not may_be_percent:
        sentences.append(
            f"The values run from {np.nanmin(columns.numbers):.4g} to "
            f"{np.nanmax(columns.numbers):.4g}, so this looks like a column of scores. Choose "
            "another, or turn the scores into probabilities first."
        )
    positives = int(good_outcomes.sum())
    negatives = len(good_outcomes) - positives
    is_harmless = len(columns.overlong) <= harmless_to_drop(positives, negatives)
    may_leave_out = len(good_outcomes) and is_harmless and not is_other_scale
    may_leave_out = may_leave_out and not (may_be_percent and is_small_percent)
    rows = int(np.sum(bad_p | bad_y)) + len(columns.overlong) if may_leave_out else 0
    return BadValuesError(sentences, rows, may_be_percent=bool(may_be_percent))


def _far_too_high(p: Floats, outcomes: NDArray[np.int8]) -> bool:
    """Whether the frequency is nearer to a hundredth of the mean, as with a rare event in percent.

    Few of its values are above 1, so their number does not distinguish them from typing errors.
    """
    stated = p[~np.isnan(p)]
    # Three more positives allow for chance when there are few.
    return bool(len(stated) and 10 * (outcomes.sum() + 3) < stated.mean() * len(outcomes))


def _is_a_scale(outside: Floats, count: int) -> bool:
    return len(outside) > _TYPOS * count and len(np.unique(outside)) > _CODES


def _bad_cells(sheet: Sheet, column: int, lines: NDArray[np.int32], what: str) -> str:
    problem = f"a value in {quoted(sheet.names[column])} that is no {what}"
    return _sentence(sheet, lines, problem, lambda row: quoted(row[column]))


def _sentence(
    sheet: Sheet, lines: Sequence[int] | NDArray[np.int32], what: str, show: Callable[[Row], str]
) -> str:
    count, first = len(lines), [int(line) for line in lines[:_EXAMPLES]]
    examples = ", ".join(f"row {line:,} has {show(row)}" for line, row in sheet.rows_at(first))
    more = f", and {count - _EXAMPLES:,} more" if count > _EXAMPLES else ""
    return f"{plural(count, 'row')} {'has' if count == 1 else 'have'} {what}: {examples}{more}."
