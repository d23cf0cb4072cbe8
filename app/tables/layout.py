"""Find how a saved table is laid out: its separator, its header and where its rows begin."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from typing import Self

from app.files import ENCODINGS, NotTextError, decode_as
from app.tables.cells import is_missing, to_number
from app.tables.errors import TableError
from app.tables.rows import Row, RowBatch, read_batches, read_rows, trimmed

__all__ = ["Row", "Sheet", "open_sheet"]

SEPARATORS = "\t;,|"
"""In order of preference: a file of semicolons is often full of decimal commas too."""
HEAD_ROWS = 200
HEAD_CHARACTERS = 500_000
MAX_COLUMNS = 2000
MAX_LINES = 10_000_000
_USUAL_ENCODINGS = ("utf_8", "utf_16", "cp1252", "mac_roman")
_QUOTED_THEN_SPACE = re.compile(r'"[^"]*" ["\w.-]')
"""How a line from R's `write.table` begins."""


@dataclass(frozen=True)
class Sheet:
    """A table whose layout is known and whose rows are still to be read."""

    names: Row
    """One per column. A column without a heading is `Column 1`, `Column 2` and so on."""
    has_header: bool
    separator: str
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
    worksheets: Sequence[str]
    """The names of all the workbook's sheets that could be read."""

    def batches(self) -> Iterator[RowBatch]:
        return read_batches(self._text(), self.separator, self.first_line)

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Each row that is not blank, padded to the header's width, with its line's number."""
        for batch in self.batches():
            for line, cells in batch.rows():
                if any(row := self._padded(cells)):
                    yield line, row

    def rows_at(self, lines: Sequence[int]) -> Iterator[tuple[int, Row]]:
        """The rows that begin on these lines, to quote them in a message."""
        found = (
            (line, self._padded(cells))
            for batch in self.batches()
            if batch.lines[-1] >= min(lines)
            for line, cells in batch.rows()
            if line in lines
        )
        return islice(found, len(lines))

    def first_rows(self) -> list[Row]:
        """For a preview. Unlike `rows`, this accepts a file that was cut off inside a value."""
        lines = islice(self._text(), 5 * HEAD_ROWS)
        rows = (self._padded(row) for _, row in read_rows(lines, self.separator, self.first_line))
        return list(islice(filter(any, rows), HEAD_ROWS))

    def from_top(self) -> Self:
        """Every row from the first line on, unpadded, for a caller that finds its own header."""
        return replace(self, names=(), has_header=False, start=0, first_line=1)

    def with_first_row_as_header(self) -> Self:
        source, cells = next(read_rows(self._text(), self.separator))
        return replace(
            self,
            names=_named(self._padded(cells)),
            has_header=True,
            start=self.start + len("".join(source).encode()),
            first_line=self.first_line + len(source),
        )

    def _padded(self, cells: list[str]) -> Row:
        return trimmed(cells) + ("",) * (len(self.names) - len(cells))

    def _text(self) -> io.TextIOWrapper:
        stream = io.BytesIO(self.content)
        stream.seek(self.start)
        return io.TextIOWrapper(stream, "utf-8", newline="")


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def open_sheet(data: bytes, encoding: str | None = None, worksheet: str | None = None) -> Sheet:
    """Find the layout from the first rows. `encoding` is for text, `worksheet` for workbooks."""
    if is_workbook(data):
        from app.tables.workbook import read_worksheet

        (text, worksheet, worksheets), encoding = read_worksheet(data, worksheet), None
    else:
        (text, encoding), worksheet, worksheets = _decode(data, encoding), None, []
    # Most files are plain UTF-8 already, and need no copy.
    data = data.removeprefix(codecs.BOM_UTF8) if encoding == "utf_8" else text.encode()
    if text.startswith("```"):  # Copied from Markdown. The opening fence is skipped like a title.
        data = (text := text.rstrip().removesuffix("```")).encode()
    if "\0" in text:
        raise TableError("This is not a text file. Save it as CSV in UTF-8 and try again.")
    if text.count("\n" if "\n" in text[:HEAD_CHARACTERS] else "\r") > MAX_LINES:
        raise TableError(f"The file has over {MAX_LINES:,} lines. Keep a sample of them.")
    head = list(islice(io.StringIO(text[:HEAD_CHARACTERS], newline=""), 5 * HEAD_ROWS))
    separator = "\t" if worksheet else _find_separator(head)
    found = list(islice(read_rows(head, separator), HEAD_ROWS))
    if any(len(row) > MAX_COLUMNS for _, row in found):
        raise TableError(f"The table has over {MAX_COLUMNS:,} columns. Keep only those needed.")
    rows = [trimmed(row) for _, row in found]
    if separator == " ":
        # numpy begins its header with "# ", and a line may end in spaces.
        rows = [row[row[:1] == ("#",) : len(row) - (row[-1:] == ("",))] for row in rows]
    like_r = separator == " " or all(line.startswith('"') for line in head[:2])
    headings, first = _find_header(rows, like_r)
    above = [line for source, _ in found[:first] for line in source]
    return Sheet(
        names=_named(headings),
        has_header=any(headings),
        separator=separator,
        content=data,
        start=len("".join(above).encode()),
        first_line=len(above) + 1,
        encoding=encoding,
        worksheet=worksheet,
        worksheets=worksheets,
    )


def _named(headings: Row) -> Row:
    return tuple(name or f"Column {i}" for i, name in enumerate(headings, 1))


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


def _find_separator(head: Sequence[str]) -> str:
    """The separator that cuts the longest run of rows into equally many cells."""
    lines = [line.strip() for line in head[:HEAD_ROWS] if line.strip()]
    if not lines:
        raise TableError("There is nothing in this file.")
    if all(map(_QUOTED_THEN_SPACE.match, lines[:2])):
        return " "
    best, longest = "\t", 0
    for separator in SEPARATORS:
        rows = islice(read_rows(head, separator), HEAD_ROWS)
        widths = [len(row) for _, row in rows if any(trimmed(row))]
        run = max((len(list(g)) for width, g in groupby(widths) if width > 1), default=0)
        cuts_enough = 3 * sum(width > 1 for width in widths) > len(widths)
        if run > longest and (cuts_enough or widths[0] > 1):
            best, longest = separator, run
    if best == "," and len(lines) > 1 and not re.search(r",|^[\d.]+$", lines[0]):
        is_decimal_column = all(to_number(line) is not None for line in lines[1:])
        best = "\t" if is_decimal_column else best
    return " " if not longest and _is_spaced(lines) else best


def _is_spaced(lines: Sequence[str]) -> bool:
    """Whether spaces separate the values, rather than the words of one column of text."""
    rows = [line.split() for line in lines]
    [(width, _)] = Counter(map(len, rows)).most_common(1)

    def is_values(words: list[str]) -> bool:
        numbers = [word for word in words if to_number(word) is not None]
        return len(numbers) == len(words) or (
            len(words) == width and any("." in number for number in numbers)
        )

    return 2 * sum(len(words) > 1 and is_values(words) for words in rows) >= len(rows)


def _find_header(rows: Sequence[Row], like_r: bool) -> tuple[Row, int]:
    """The headings and the index of the next row. Rows above are titles."""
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

    def header_score(index: int) -> tuple[bool, bool, bool, bool]:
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
    index = max(above, key=header_score, default=None)
    if index is None or (numeric and len(used) > 2 and sum(map(bool, rows[index])) < 2):
        return ("",) * width, values_begin
    header = (rows[index][0].removeprefix("# "), *rows[index][1:])
    if len(header) == 1 < width and values_begin < len(rows):
        return ("",) * width, values_begin
    # R leaves out the heading of its row names altogether.
    is_unique = len(set(columns[0])) == len(sample) > 1
    row_names = is_unique and (like_r or all(map(str.isdecimal, columns[0])))
    if len(header) == width - 1 and width - 1 in used and row_names:
        header = ("", *header)
    return header, index + 1
