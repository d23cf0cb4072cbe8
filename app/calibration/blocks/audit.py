"""Audit the learner's own predictions. Nothing of them is kept between requests."""

import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any, ClassVar, Literal

from app.blocks.base import Action, BlockContext, Fields, Interactive, Reply, Saved, View, register
from app.calibration import limits
from app.calibration.bad_values import BadValuesError
from app.calibration.bins import DEFAULT_BINS
from app.calibration.blocks.predictions import MAX_SLIDER_BINS, chosen_bins
from app.calibration.choosing import guess_columns
from app.calibration.figures.findings import present
from app.calibration.outcomes import WhichIsPositiveError
from app.calibration.sample import SampleOptions, open_predictions, read_sample
from app.tables.errors import TableError, WhichWorksheetError
from app.tables.layout import Sheet, is_workbook
from app.words import quoted, shortened

PREVIEW_ROWS, PREVIEW_COLUMNS = 4, 30
RETURNED_BYTES = 500_000
"""Without JavaScript a file input forgets its file, so one this small goes back in the text box."""
CHOICES = (
    *("layout", "worksheet", "probability", "outcome", "group", "positive"),
    *("percent", "leave_out", "bins", "strategy"),
)
LARGE_BYTES = 1_000_000
BUSY = "Several large files are being audited just now. Try again in a moment."

# Large audits run one at a time, which bounds memory. Only a few may wait, since each one
# holds a web thread.
_running, _admitted = threading.Lock(), threading.Semaphore(8)


@register
class AuditBlock(Interactive):
    """Upload or paste predictions, confirm the columns, and read the result."""

    type: Literal["audit"] = "audit"

    actions = ("audit", "read", "leave-out", "percent")
    starts_alike: ClassVar[bool] = True
    # Room for the other fields of the form.
    max_request_bytes = limits.MAX_BYTES + 100_000

    def view(self, saved: Saved, context: BlockContext) -> View:
        return {"limits": limits, "most": MAX_SLIDER_BINS, "pasted": "", "carried": ()}

    def act(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        view = {
            **self.view(saved, context),
            "pasted": action.fields.get("pasted"),
            # If the data cannot be opened, keep the learner's choices for the next try.
            "carried": [(name, action.fields.get(name)[:200]) for name in CHOICES],
        }
        try:
            # A small workbook may be large once unpacked.
            is_large = action.size > LARGE_BYTES or is_workbook(action.files.get("file", b""))
            with _one_at_a_time() if is_large else nullcontext():
                _answer(action, view)
        except TableError as error:
            view["error"] = str(error)
        if action.fields.get("kept"):
            view["pasted"] = ""  # The page's script still has it.
        return Reply(view)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    if not _admitted.acquire(blocking=False):
        raise TableError(BUSY)
    try:
        with _running:
            yield
    finally:
        _admitted.release()


def _answer(action: Action, view: dict[str, Any]) -> None:
    """Fill in the view step by step, so that the earlier steps stay visible after an error."""
    sheet = _open(action, view)
    rows = sheet.first_rows()
    # The learner's choices apply only if the table still has the same columns.
    layout = str(zlib.crc32(repr(sheet.names).encode()))
    fields = action.fields if action.fields.get("layout") == layout else Fields()
    # A file that was just chosen keeps the columns, but must be confirmed again.
    confirmed = fields is action.fields and action.name != "read"
    width, guessed = len(sheet.names), guess_columns(sheet.names, rows)
    picked = [fields.position(name, width) for name in ("probability", "outcome", "group")]
    choice = SampleOptions(
        probability=picked[0] - 1 if picked[0] else guessed[0],
        outcome=picked[1] - 1 if picked[1] else guessed[1],
        positive=fields.get("positive")[:200],
        group=picked[2] - 1 if picked[2] else None,
        leave_out=confirmed and (action.name == "leave-out" or bool(fields.get("leave_out"))),
        percent=confirmed and (action.name == "percent" or bool(fields.get("percent"))),
    )
    count, strategy = chosen_bins(fields, DEFAULT_BINS, "width")
    shown_columns = min(width, PREVIEW_COLUMNS)
    view |= {
        "layout": layout,
        "names": [shortened(name) for name in sheet.names],
        "first_rows": [list(map(shortened, row[:shown_columns])) for row in rows[:PREVIEW_ROWS]],
        "choice": choice,
        "count": count,
        "strategy": strategy,
    }
    if not confirmed:
        return
    try:
        sample = read_sample(sheet, choice)
    except BadValuesError as error:
        view |= {"bad_rows": error.rows, "may_be_percent": error.may_be_percent}
        raise
    except WhichIsPositiveError:
        view["needs_positive"] = True
        raise
    title = " against ".join(quoted(sheet.names[i]) for i in (choice.probability, choice.outcome))
    del sheet  # It holds the whole file.
    view["choice"] = replace(choice, leave_out=bool(sample.left_out))
    view["result"] = present(sample, title, count, strategy)


def _open(action: Action, view: dict[str, Any]) -> Sheet:
    data = action.files.get("file") or action.fields.get("pasted").encode()
    if not data or data.isspace():
        raise TableError("There is no data yet. Choose a file, or paste some columns.")
    worksheet = action.fields.get("worksheet") if action.name != "read" else None
    try:
        sheet = open_predictions(data, worksheet)
    except WhichWorksheetError as error:
        view |= {"worksheets": error.names, "choose_again": not action.fields.get("kept")}
        raise
    if has_several := len(sheet.worksheets) > 1:
        view |= {"worksheets": sheet.worksheets, "worksheet": sheet.worksheet}
    if "file" in action.files and not action.fields.get("kept"):
        # The text of one sheet would not do for choosing another.
        returned = len(sheet.content) <= RETURNED_BYTES and not has_several
        view |= {"pasted": sheet.content.decode() if returned else "", "choose_again": not returned}
    if len(sheet.names) < 2:
        raise TableError(
            "Only one column was found. An audit needs probabilities and outcomes side by side, "
            "separated by commas, semicolons or tabs."
        )
    return sheet
