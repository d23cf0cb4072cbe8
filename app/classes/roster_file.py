"""Reads a roster as a spreadsheet or a learning platform exports it."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice

from app.classes.roster import EMAIL, MAX_CELL, MAX_PEOPLE, Details, RosterError
from app.classes.roster_columns import PARTS, TOP_ROWS, find_headings, guess_columns
from app.tables.errors import TableError, WhichWorksheetError
from app.tables.layout import Row, Sheet, open_sheet

MAX_ROWS = 5 * MAX_PEOPLE
"""A platform may list someone once for each of their groups."""

_SHEETS_TRIED = 3
_NAME_AND_EMAIL = re.compile(r'"?(.*?)"?\s*<(\S+@\S+)>')
# Rows that Canvas, Google Classroom and hand-made sheets put among the people.
_NOT_PEOPLE = re.compile(
    r"points( possible)?|date|student, test|test student|((class )?average|(grand )?totals?):?",
    re.IGNORECASE,
)
_NOTE = re.compile(r"[\d:#*]|(\S+ ){5}")
_BLANKS = ("-", "–", "n/a", "#n/a")
_TOO_MANY = f"A class holds up to {MAX_PEOPLE:,} people. Split this file."


@dataclass(frozen=True)
class ReadOptions:
    """How the instructor says that a file is to be read. What they leave open is guessed."""

    encoding: str | None = None
    worksheet: str | None = None
    heading_line: int | None = None
    """0 if the file has no headings."""
    columns: Mapping[str, int | None] = field(default_factory=dict)
    """The index of the column for some of `PARTS`, or None to use no column."""


@dataclass(frozen=True)
class Layout:
    """How a file was read, and what else the instructor could choose."""

    encoding: str | None
    worksheet: str | None
    worksheets: list[str]
    """Empty unless there is a choice."""
    top_rows: dict[int, Row]
    heading_line: int
    guessed_heading_line: int
    headings: Row
    examples: Row
    """A value from each column."""
    columns: dict[str, int]
    guessed_columns: dict[str, int]

    @property
    def unused_headings(self) -> list[str]:
        return [
            text for i, text in enumerate(self.headings) if text and i not in self.columns.values()
        ]


@dataclass(frozen=True)
class Roster:
    layout: Layout
    people: dict[int, Details] = field(default_factory=dict)
    """By the line of the file."""
    skipped: dict[int, str] = field(default_factory=dict)
    """Lines that hold something other than a learner, or repeat one."""
    problems: list[str] = field(default_factory=list)
    """What must be fixed, in the file or in the layout, before anyone is imported."""

    @property
    def accented_names(self) -> list[str]:
        """The names that show whether the encoding is right."""
        return [person.name for person in self.people.values() if not person.name.isascii()]


def read_roster(data: bytes, options: ReadOptions | None = None) -> Roster:
    """Raises `RosterError` only if no choice of columns would help."""
    options = options or ReadOptions()
    try:
        sheet = _open(data, options)
        rows = dict(islice(sheet.rows(), MAX_ROWS + 1))
    except TableError as error:
        raise RosterError(str(error)) from None
    if len(rows) > MAX_ROWS:
        raise RosterError(_TOO_MANY)
    roster = Roster(_layout(rows, sheet, options))
    _read_people(roster, rows, sheet.separator)
    return roster


def _open(data: bytes, options: ReadOptions) -> Sheet:
    # Read from the first row, because in a table of text only the words can identify the headings.
    try:
        return open_sheet(data, options.encoding, options.worksheet).from_top()
    except WhichWorksheetError as several:
        names = several.names
    # A sheet of notes may come first, so prefer one with headings.
    for name in names[:_SHEETS_TRIED]:
        sheet = open_sheet(data, worksheet=name).from_top()
        if find_headings(dict(islice(sheet.rows(), TOP_ROWS))):
            return sheet
    return open_sheet(data, worksheet=names[0]).from_top()


def _layout(rows: dict[int, Row], sheet: Sheet, options: ReadOptions) -> Layout:
    top_rows = dict(islice(rows.items(), TOP_ROWS))
    line = guessed_line = find_headings(top_rows)
    if options.heading_line is not None and options.heading_line in (0, *top_rows):
        line = options.heading_line
    headings = rows[line] if line else ("",) * max(map(len, top_rows.values()))
    below = [row for number, row in rows.items() if number > line and row != headings]
    # Rows such as "Points Possible" would hide what a column usually holds.
    below = [row for row in below if not _NOT_PEOPLE.fullmatch(row[0])]
    guessed = guess_columns(headings, below)
    chosen = {**guessed, **options.columns}
    return Layout(
        encoding=sheet.encoding,
        worksheet=sheet.worksheet,
        worksheets=list(sheet.worksheets) if len(sheet.worksheets) > 1 else [],
        top_rows=top_rows,
        heading_line=line,
        guessed_heading_line=guessed_line,
        headings=headings,
        examples=tuple(
            next((row[i] for row in below[:TOP_ROWS] if i < len(row) and row[i]), "")
            for i in range(len(headings))
        ),
        columns={part: i for part, i in chosen.items() if i is not None and i < len(headings)},
        guessed_columns=guessed,
    )


def _read_people(roster: Roster, rows: dict[int, Row], separator: str) -> None:
    layout, first_lines = roster.layout, dict[Details, int]()
    width = len(layout.headings)
    for line, row in rows.items():
        if line == layout.heading_line or row == layout.headings:
            continue
        details = _details({part: row[i] for part, i in layout.columns.items() if i < len(row)})
        is_note = len(row) == 1 < width and _NOTE.search(row[0][:MAX_CELL]) and not details.email
        if line < layout.heading_line or is_note or not _is_person(details):
            roster.skipped[line] = ", ".join(filter(None, row))[:80]
        elif any(row[width:]):
            roster.problems.append(
                f"Row {line} has more values than there are headings. "
                f"Put double quotes around any value that holds {separator!r}."
            )
        elif details != Details(details.name) and first_lines.setdefault(details, line) != line:
            roster.skipped[line] = f"{details.name} again, as in row {first_lines[details]}"
        else:
            try:
                details.check()
                roster.people[line] = details
            except RosterError as error:
                roster.problems.append(f"Row {line}: {error}")
    if len(roster.people) > MAX_PEOPLE:
        raise RosterError(_TOO_MANY)
    if not (roster.people or roster.problems):
        roster.problems.append(
            "Nobody was found. Choose the column that holds names, emails or usernames."
            if any(layout.examples)
            else "There is nobody below the headings in this file."
        )


def _details(cells: dict[str, str]) -> Details:
    first, last, name, email, student_id, username = (_clean(cells.get(p, "")) for p in PARTS)
    name = name or f"{first} {last}".strip()
    email = email.removeprefix("mailto:")
    if both := _NAME_AND_EMAIL.fullmatch((email or name)[: 2 * MAX_CELL]):
        name, email = name if email and name else both[1], both[2]
    elif not email and EMAIL.fullmatch(name):
        email = name
    # Brightspace puts # before an ID, and pandas adds .0 to the IDs in a column that has a gap.
    student_id, username = student_id.removeprefix("#"), username.removeprefix("#")
    student_id = re.sub(r"^(\d+)\.0$", r"\1", student_id)
    return Details(name or email or username or student_id, email, student_id, username)


def _clean(cell: str) -> str:
    if cell.lower() in _BLANKS:
        return ""
    # Spreadsheets keep leading zeros with ="007" or '007; our own exports guard formulas with '.
    cell = re.sub(r'^="(.*)"$|^\'(?=[\d=+@-])|[\u200b\ufeff]', r"\1", cell)
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _is_person(details: Details) -> bool:
    is_name = any(map(str.isalnum, details.name)) and not _NOT_PEOPLE.fullmatch(details.name)
    return is_name or bool(details.email)
