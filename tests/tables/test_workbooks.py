"""Excel workbooks, and text in an encoding that the user chooses."""

import datetime
import io
import random
import zipfile
from contextlib import suppress
from types import SimpleNamespace

import openpyxl
import pytest

from app.tables.errors import TableError, WhichWorksheetError
from app.tables.layout import open_sheet
from app.tables.table import read_columns


def read_table(data, encoding=None, worksheet=None):
    sheet = open_sheet(data, encoding, worksheet)
    found = dict(sheet.rows())
    return SimpleNamespace(
        header=sheet.names,
        rows=list(found.values()),
        lines=list(found),
        encoding=sheet.encoding,
        worksheet=sheet.worksheet,
    )


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def edited(data, changes):
    """The workbook with some of its parts rewritten, each by a function of its old content."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w", 8) as new:
        for name in dict.fromkeys([*old.namelist(), *changes]):
            content = old.read(name) if name in old.namelist() else b""
            new.writestr(name, changes.get(name, bytes)(content))
    return file.getvalue()


SHEET, TEXTS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
SMALL = saved(book_of(["name", "n"], ["Zoë", 1], ["Al", 2]))


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (123456789012, "General", "123456789012"),
        (7.0, "General", "7"),
        ("007", "@", "007"),
        (123, "000000", "000123"),
        (1234567, "0000", "1234567"),
        (12345678, r"000\-00\-0000", "012-34-5678"),
        (42, '"S"0000', "S0042"),
        (1234567890123456789, "0", "1.23456789012346E+18"),
        (0.12345, "0%", "0.12345"),
        (True, "General", "TRUE"),
        ("#N/A", "General", "#N/A"),
        (datetime.date(2024, 2, 1), "dd/mm/yyyy", "2024-02-01"),
        ('two\nlines, "quoted"\tand a tab', "General", 'two lines, "quoted"\tand a tab'),
    ],
)
def test_a_cell_is_read_as_it_shows(value, number_format, expected):
    book = book_of([], [None, "name", "x"], [None, "Zoë", value])
    book.active["C3"].number_format = number_format
    table = read_table(saved(book))
    assert (table.header, table.rows, table.lines) == (("name", "x"), [("Zoë", expected)], [3])
    assert (table.encoding, table.worksheet) == (None, "Sheet")


def test_one_of_several_sheets_is_never_chosen_silently():
    book = book_of(["a", "b"], [1, 2])
    book.create_sheet("Empty")
    hidden = book.create_sheet("Hidden")
    hidden.append(["x"])
    hidden.sheet_state = "hidden"
    assert read_table(saved(book)).rows == [("1", "2")]
    book.create_sheet("Spring").append(["c", "d"])
    for name in (None, "Autumn"):
        with pytest.raises(WhichWorksheetError, match="“Sheet”, “Spring”") as caught:
            read_table(saved(book), worksheet=name)
        assert caught.value.names == ["Sheet", "Spring"]
    assert read_table(saved(book), worksheet="Spring").header == ("c", "d")
    with pytest.raises(TableError, match="Keep only one"):
        read_columns(saved(book))


def test_the_parts_of_a_workbook_may_be_named_as_on_windows():
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(SMALL)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name.replace("/", "\\").replace("xl", "XL"), old.read(name))
    assert read_table(file.getvalue()) == read_table(SMALL)


def test_a_formula_without_a_value_is_not_read_as_empty():
    with pytest.raises(TableError, match="Row 2 has a formula that was never calculated"):
        read_table(saved(book_of(["a", "b"], [1, "=A2+1"])))


def with_rows(rows):
    return lambda xml: xml.replace(b"</sheetData>", rows + b"</sheetData>")


@pytest.mark.parametrize(
    "changes",
    [
        {SHEET: lambda xml: xml + b" " * 100_000_000},
        {SHEET: with_rows(b'<row r="900000"><c r="CA900000"><v>1</v></c></row>')},
        {TEXTS: lambda _: b'<sst uniqueCount="9000000000"/>'},
        {
            TEXTS: lambda _: b"<sst><si><t>" + b"x" * 1_000_000 + b"</t></si></sst>",
            SHEET: with_rows(b'<row><c t="s"><v>0</v></c></row>' * 5000),
        },
    ],
    ids=["unpacked size", "a far cell", "a stated count", "one long text in many cells"],
)
def test_a_small_file_that_would_fill_the_memory_is_refused(changes):
    with pytest.raises(TableError, match="too large"):
        read_table(edited(SMALL, changes))


def test_a_damaged_workbook_is_read_or_refused():
    rng = random.Random(0)

    def damage(content):
        at = rng.randrange(len(content))
        return content[:at] + rng.choice([b"", b"9", b"-", b"Z", b"\xff"]) + content[at + 1 :]

    parts = [SHEET, "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"]
    read = 0
    for _ in range(150):
        for data in (damage(SMALL), edited(SMALL, {rng.choice(parts): damage})):
            with suppress(TableError):
                read += bool(read_table(data).header)
    assert 0 < read < 300


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf_8", "Zoë"),
        ("utf_16", "Zoë"),
        ("cp1252", "Zoë"),
        ("cp1250", "Łukasz Dvořák"),
        ("mac_roman", "José Müller"),
        ("cp932", "山田 太郎"),
    ],
)
def test_text_is_read_in_the_chosen_encoding(encoding, name):
    table = read_table(f"name,n\n{name},1\n".encode(encoding), encoding)
    assert (table.rows, table.encoding) == ([(name, "1")], encoding)


@pytest.mark.parametrize("encoding", ["utf_8", "utf_16", "cp1252", "mac_roman"])
def test_the_encoding_that_was_taken_is_reported(encoding):
    table = read_table("name,n\nFrançois,1\n".encode(encoding))
    assert (table.rows, table.encoding) == ([("François", "1")], encoding)


def test_a_chosen_encoding_that_does_not_fit_is_named():
    with pytest.raises(TableError, match="not in UTF-8"):
        read_table("name\nZoë\n".encode("cp1252"), "utf_8")
