"""Turn the chosen columns of a table into probabilities and outcomes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.calibration import limits
from app.calibration.bad_values import bad_values_error
from app.calibration.inputs import Floats
from app.calibration.outcomes import canonical, read_coding
from app.tables.columns import LabelColumn, scan
from app.tables.errors import TableError
from app.tables.layout import Sheet, open_sheet
from app.words import listed, natural_order, quoted

FLOAT_NOISE = 1e-6
"""Arithmetic, even in float32, leaves a probability no further than this outside 0 to 1."""
_MISSING, _BAD = -1, -2


@dataclass(frozen=True)
class SampleOptions:
    """How to read a table of predictions. Columns are given by their index."""

    probability: int
    outcome: int
    positive: str = ""
    group: int | None = None
    leave_out: bool = False
    """Whether to go on without the rows that hold bad values."""
    percent: bool = False
    """Whether the probabilities run from 0 to 100."""


@dataclass(frozen=True)
class Sample:
    p: Floats
    y: Floats
    skipped: int
    """Rows with a missing value."""
    left_out: int
    """Rows with a bad value."""
    groups: dict[str, NDArray[np.intp]]
    """The rows of each group."""
    notes: list[str]
    """How the file was read, in sentences."""


def open_predictions(data: bytes, worksheet: str | None = None) -> Sheet:
    """Open a table. A first row of `0,1` is taken as pandas' header, not as a prediction."""
    if len(data) > limits.MAX_BYTES:
        raise TableError(limits.TOO_LARGE)
    sheet = open_sheet(data, worksheet=worksheet)
    if not sheet.has_header and any(map(_counts_up, sheet.first_rows()[:1])):
        return sheet.with_first_row_as_header()
    return sheet


def _counts_up(row: tuple[str, ...]) -> bool:
    """pandas heads unnamed columns 0, 1, 2 and so on, and gives its index no heading."""
    cells = row[row[0] in ("", "Column 1") :]
    return len(cells) > 1 and cells == tuple(map(str, range(len(cells))))


def read_sample(sheet: Sheet, choice: SampleOptions) -> Sample:
    if choice.probability == choice.outcome:
        raise TableError("The probability and the outcome must be two different columns.")
    labelled = [i for i in (choice.outcome, choice.group) if i is not None]
    columns = scan(sheet, choice.probability, labelled, percent=choice.percent)
    p, outcomes = columns.numbers, columns.labels[0]
    counts = np.bincount(outcomes.ids[~np.isnan(p)], minlength=len(outcomes.names)).tolist()
    coding = read_coding(dict(zip(outcomes.names, counts, strict=True)), choice.positive)
    codes = [coding.get(label, _BAD) for label in outcomes.names]
    y = np.array([_MISSING if code is None else code for code in codes], np.int8)[outcomes.ids]

    present = ~columns.missing & (y != _MISSING)
    bad_p = present & ~((p >= -FLOAT_NOISE) & (p <= 1 + FLOAT_NOISE))
    bad_y = present & (y == _BAD)
    good = present & ~bad_p & ~bad_y
    left_out = int(np.sum(bad_p | bad_y)) + len(columns.overlong)
    if left_out:
        used = choice.probability, choice.outcome
        error = bad_values_error(sheet, used, columns, bad_p, bad_y, y[good], choice.percent)
        if not (choice.leave_out and error.rows):
            raise error
    _require_outcomes(sheet, choice, y[good], y[~columns.missing])
    return Sample(
        p=np.clip(p[good], 0, 1),
        y=y[good].astype(np.float64),
        skipped=int(np.sum(~present)),
        left_out=left_out,
        groups=_groups(columns.labels[1], good) if choice.group is not None else {},
        notes=_notes(sheet, choice, coding),
    )


def _require_outcomes(
    sheet: Sheet, choice: SampleOptions, used: NDArray[np.int8], forecast: NDArray[np.int8]
) -> None:
    """`forecast` holds the outcome of every row that has a probability."""
    first, second = (quoted(sheet.names[i]) for i in (choice.probability, choice.outcome))
    if not len(forecast):
        raise TableError(f"The column {first} has no values. Choose another.")
    if not len(used):
        raise TableError(
            f"The column {second} has no value wherever {first} has one. Choose another."
        )
    if used.all() and np.any(forecast == _MISSING):
        raise TableError(
            f"The column {second} holds only positive outcomes and gaps. If a gap means that the "
            "event did not happen, write 0 there. If it means unknown, remove those rows."
        )


def _groups(labels: LabelColumn, good: NDArray[np.bool_]) -> dict[str, NDArray[np.intp]]:
    ids = labels.ids[good]
    used = np.flatnonzero(np.bincount(ids))
    if len(used) > limits.MAX_GROUPS:
        raise TableError(
            f"The group column has {len(used):,} different values, and at most "
            f"{limits.MAX_GROUPS} groups can be compared. Choose another column, or none."
        )
    found = {labels.names[i]: np.flatnonzero(ids == i) for i in used}
    return {name: found[name] for name in sorted(found, key=natural_order)}


def _notes(sheet: Sheet, choice: SampleOptions, coding: dict[str, int | None]) -> list[str]:
    notes = []
    if len(sheet.worksheets) > 1:
        notes.append(f"They come from the sheet {quoted(sheet.worksheet or '')}.")
    if _counts_up(sheet.names):
        notes.append(
            "The first row only numbers the columns, so it was read as the header. If it is a "
            "prediction, put a header above it."
        )
    if choice.percent:
        notes.append("The probabilities were read as percentages.")
    ones, zeros = (
        list({canonical(label): label for label in coding if coding[label] == code}.values())
        for code in (1, 0)
    )
    if ones:
        rest = f", against all the rest ({listed(zeros)})" * (len(zeros) > 1)
        notes.append(f"The outcome {quoted(ones[0])} counts as positive{rest}.")
    return notes
