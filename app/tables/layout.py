"""Find how a saved table is laid out: its separator, its header and where its rows begin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

from app.files import ENCODINGS, NotTextError, decode_as
from app.tables.cells import SPACES, is_missing, to_number
from app.tables.errors import TableError
from app.tables.workbook import is_workbook, read_worksheet

__all__ = ["HEAD_ROWS", "Row", "Sheet", "TableError", "open_sheet", "records"]

SEPARATORS = "\t;,|"
"""In order of preference: a file of semicolons is often full of decimal commas too."""
HEAD_ROWS = 200
HEAD_CHARACTERS = 500_000
MAX_COLUMNS = 2000
MAX_LINES = 10_000_000
MAX_ROW_CHARACTERS = 1_000_000
_USUAL_ENCODINGS = ("utf_8", "utf_16", "cp1252", "mac_roman")

Row = tuple[str, ...]


@dataclass(frozen=True)
class Sheet:
    """A table whose layout is known and whose rows are still to be read."""

    names: Row
    """One per column. A column without a heading is `Column 1`, `Column 2` and so on."""
    separator: str
    width: int
    """How many cells most rows have."""
    content: bytes = field(repr=False)
    """The whole file, as UTF-8."""
    start: int
    """How many bytes come before the first row of values."""
    first_line: int
    """The number of the line that begins there, counted from 1."""
    encoding: str | None
    """The key of `ENCODINGS` with which the file was read. None for a workbook."""
    worksheet: str | None
    """The name of the sheet that was read, if the file is a workbook."""

    def rows(self, lines: int | None = None) -> Iterator[tuple[int, Row]]:
        """Each row that is not blank, padded to the header's width, with its line's number."""
        for line, row in records(islice(self._lines(), lines), self.separator, self.first_line):
            if any(row):
                yield line, row + ("",) * (len(self.names) - len(row))

    def is_overlong(self, row: Row) -> bool:
        """Such a row cannot be trusted, because its values may have shifted."""
        return any(row[len(self.names) :])

    def check_quotes(self) -> None:
        """Refuse a stray quote, which would swallow the rows after it without a trace."""
        feed = _Feed(self._lines())
        reader = csv.reader(feed, delimiter=self.separator, skipinitialspace=True, strict=True)
        while True:
            before, feed.in_row = reader.line_num, 0
            try:
                next(reader)
            except StopIteration:
                return
            except csv.Error:
                if reader.line_num > before + 1:
                    raise _unclosed(self.first_line + before) from None

    def _lines(self) -> Iterable[str]:
        stream = io.BytesIO(self.content)
        stream.seek(self.start)
        return io.TextIOWrapper(stream, "utf-8", newline="")


@dataclass
class _Feed:
    """Lines for a CSV reader, which would otherwise split a row of any length into cells."""

    lines: Iterable[str]
    in_row: int = 0

    def __iter__(self) -> Iterator[str]:
        for line in self.lines:
            self.in_row += len(line)
            if self.in_row > MAX_ROW_CHARACTERS:
                raise TableError(
                    f"A row is over {MAX_ROW_CHARACTERS:,} characters. Put each case on a line."
                )
            yield line


def open_sheet(data: bytes, encoding: str | None = None, worksheet: str | None = None) -> Sheet:
    """Find the layout from the first rows. `encoding` is for text, `worksheet` for workbooks."""
    if is_workbook(data):
        (text, worksheet), encoding = read_worksheet(data, worksheet), None
    else:
        (text, encoding), worksheet = _decode(data, encoding), None
    del data  # Three copies of a large file would be the peak of an audit's memory.
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise TableError(f"The file has over {MAX_LINES:,} lines. Keep a sample of them.")
    head = _head(text)
    if any("\0" in line for line in head):
        raise TableError("This is not a text file. Save it as CSV in UTF-8 and try again.")
    separator = "\t" if worksheet else _find_separator(head)
    if separator == " ":
        text = _single_spaced(text)
        head = _head(text)
    found = list(islice(records(head, separator), HEAD_ROWS))
    if any(len(row) > MAX_COLUMNS for _, row in found):
        raise TableError(f"The table has over {MAX_COLUMNS:,} columns. Keep only those needed.")
    headings, width, first = _find_header([row for _, row in found])
    above = head[: found[first][0] - 1] if first < len(found) else head
    return Sheet(
        names=tuple(name or f"Column {i}" for i, name in enumerate(headings, 1)),
        separator=separator,
        width=width,
        content=text.encode(),
        start=len("".join(above).encode()),
        first_line=len(above) + 1,
        encoding=encoding,
        worksheet=worksheet,
    )


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise TableError(
            "This is an old .xls workbook, or one with a password. Save it as .xlsx without a "
            "password, or as CSV, and try again."
        )
    if data.startswith((b"\x1f\x8b", b"PAR1")):
        raise TableError("This is a packed file. Save it as CSV and try again.")
    if encoding and encoding not in ENCODINGS:
        raise TableError(f"The encoding must be one of {', '.join(ENCODINGS)}.")
    try:
        return decode_as(data, [encoding] if encoding else _USUAL_ENCODINGS)
    except NotTextError as error:
        if encoding:
            raise TableError(
                f"This file is not in {ENCODINGS[encoding]}. Choose another encoding."
            ) from None
        raise TableError(str(error)) from None


def records(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[tuple[int, Row]]:
    """Each row with the number of the line on which it begins, its cells trimmed."""
    feed, line = _Feed(lines), first_line
    reader = csv.reader(feed, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            feed.in_row = 0
            yield line, tuple([cell.strip(SPACES) for cell in row])
            line = first_line + reader.line_num
    except csv.Error:
        raise _unclosed(line) from None


def _unclosed(line: int) -> TableError:
    return TableError(
        f"Row {line:,} has a value that never ends. Look there for an unclosed double quote."
    )


def _head(text: str) -> list[str]:
    return list(islice(io.StringIO(text[:HEAD_CHARACTERS], newline=""), 5 * HEAD_ROWS))


def _single_spaced(text: str) -> str:
    while "  " in text:
        text = text.replace("  ", " ")
    return text.removeprefix("# ").removeprefix(" ").replace("\n ", "\n")


def _find_separator(head: Sequence[str]) -> str:
    """The one that cuts the longest run of rows into equally many cells."""
    best, longest = "\t", 0
    for separator in SEPARATORS:
        widths = [len(row) for _, row in islice(records(head, separator), HEAD_ROWS) if any(row)]
        run = max((len(list(g)) for width, g in groupby(widths) if width > 1), default=0)
        cuts_enough = 3 * sum(width > 1 for width in widths) > len(widths)
        if run > longest and (cuts_enough or widths[0] > 1):
            best, longest = separator, run
    lines = [line.strip() for line in head[:HEAD_ROWS] if line.strip()]
    if not lines:
        raise TableError("There is nothing in this file.")
    if best == "," and len(lines) > 1 and not re.search(r",|^[\d.]+$", lines[0]):
        is_decimal_column = all(to_number(line) is not None for line in lines[1:])
        best = "\t" if is_decimal_column else best
    spaced = sum(
        len(words := line.split(" ")) > 1 and all(to_number(w) is not None for w in words if w)
        for line in lines
    )
    return " " if not longest and 2 * spaced >= len(lines) else best


def _find_header(rows: Sequence[Row]) -> tuple[Row, int, int]:
    """The headings, the usual width and the index of the next row. Rows above are titles."""
    filled = [row for row in rows if any(row)]
    if not filled:
        raise TableError("There is nothing in this file.")
    # The later rows are the likeliest to be values.
    sample = filled[len(filled) // 2 :]
    widths = Counter(map(len, [row for row in sample if len(row) > 1] or filled))
    [(width, _)] = widths.most_common(1)
    columns = [[row[i] for row in sample if i < len(row) and row[i]] for i in range(width)]
    used = [i for i, cells in enumerate(columns) if 2 * len(cells) > len(sample)]
    numeric = [
        i for i in used if 2 * sum(to_number(c) is not None for c in columns[i]) > len(columns[i])
    ]

    def is_values(row: Row) -> bool:
        cells = [row[i] for i in numeric if i < len(row) and not is_missing(row[i])]
        is_full = 2 * sum(map(bool, row)) > len(used)
        return is_full and bool(cells) and all(to_number(cell) is not None for cell in cells)

    def merit(index: int) -> tuple[bool, bool, bool, bool]:
        row = rows[index]
        return (
            # An index column, which comes first, often has no heading.
            all(i < len(row) and row[i] for i in used if i),
            sum(map(bool, row)) > 1,
            not (row[0].endswith(":") or row[0].startswith("# ")),
            bool(numeric) and all(any(later) for later in rows[index:last]),
        )

    values_begin = next((i for i, row in enumerate(rows) if is_values(row)), len(rows))
    above = [i for i in range(values_begin) if any(rows[i])]
    last = max(above, default=0)
    index = max(above, key=merit, default=None)
    if index is None or (numeric and len(used) > 2 and sum(map(bool, rows[index])) < 2):
        return ("",) * width, width, values_begin
    header = (rows[index][0].removeprefix("# "), *rows[index][1:])
    if len(header) == 1 < width and values_begin < len(rows):
        return ("",) * width, width, values_begin
    # R leaves out the heading of its row names altogether.
    row_names = len(set(columns[0])) == len(sample) > 1 and all(map(str.isdecimal, columns[0]))
    if len(header) == width - 1 and width - 1 in used and row_names:
        header = ("", *header)
    return header, width, index + 1
