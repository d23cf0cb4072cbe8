"""Turn one sheet of an Excel workbook into tab-separated text.

Calamine reads the values. It allocates the whole rectangle of a sheet and copies a shared text
into every cell that uses it, so a few kilobytes can ask it for gigabytes. It does not report
number formats either. One pass over the XML therefore comes first, to measure and to note formats.
"""

import csv
import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.parsers import expat

from python_calamine import CalamineError, CalamineWorkbook, CellError

from app.tables.errors import TableError, WhichWorksheetError

MAX_UNPACKED_MEGABYTES = 100
MAX_CELLS = 2_500_000
_MAX_BYTES = MAX_UNPACKED_MEGABYTES * 1_000_000
_MAX_INDEX_BYTES = 10_000_000
"""For the parts that list sheets and styles, which are parsed whole."""
_MAX_SHEETS = 1000
_BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_STYLES, _TEXTS = "xl/styles.xml", "xl/sharedstrings.xml"
_ID_FORMAT = re.compile(r'(?:[0 -]|\\.|"[^"]*"){2,40}')
"""A number format that pads or punctuates digits, such as `000000` or `000\\-00\\-0000`."""
_TOO_LARGE = (
    f"This workbook is too large: the limits are {MAX_CELLS:,} cells and "
    f"{MAX_UNPACKED_MEGABYTES} MB once unpacked. Save the sheet as CSV and try again."
)
_DAMAGED = "This is not an .xlsx workbook that can be read. Save it as CSV and try again."
_READING_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
    *(ElementTree.ParseError, expat.ExpatError, CalamineError),
    *(LookupError, ValueError, OverflowError),
)


def read_worksheet(data: bytes, name: str | None = None) -> tuple[str, str, list[str]]:
    """The sheet's text with a line for each row, its name, and the names of all that hold data."""
    try:
        parts = _unpack(data)
        paths = _visible_sheets(parts)
        filled = [sheet for sheet, path in paths.items() if _has_values(parts[path])]
        if not filled:
            raise TableError("There is nothing in this file.")
        if name not in filled and (name or len(filled) > 1):
            raise WhichWorksheetError(filled)
        name = name or filled[0]
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
            _rows(parts, name, paths[name])
        )
    except TableError:
        raise
    except _READING_ERRORS:
        raise TableError(_DAMAGED) from None
    return text.getvalue(), name, filled


def _unpack(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [m for m in archive.infolist() if m.filename.endswith((".xml", ".rels"))]
        if sum(member.file_size for member in members) > _MAX_BYTES:
            raise TableError(_TOO_LARGE)
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise TableError(_DAMAGED)
        # Asking for the stated size also bounds a member that lies about it.
        return {_path(m.filename): archive.open(m).read(m.file_size) for m in members}


def _path(name: str) -> str:
    """Some programs write the names of parts in another letter case, or with backslashes."""
    return name.lower().replace("\\", "/")


def _parser() -> expat.XMLParserType:
    def refuse(*_: object) -> None:
        raise TableError(_DAMAGED)

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse  # Entities could expand without bound.
    return parser


def _index(content: bytes) -> ElementTree.Element:
    if len(content) > _MAX_INDEX_BYTES:
        raise TableError(_TOO_LARGE)
    _parser().Parse(content, True)
    return ElementTree.fromstring(content)


def _visible_sheets(parts: dict[str, bytes]) -> dict[str, str]:
    """The path of each sheet, by its name."""
    targets = {link.get("Id"): link.get("Target", "") for link in _index(parts[_LINKS])}
    sheets = _index(parts[_BOOK]).findall("{*}sheets/{*}sheet")
    paths = {}
    for sheet in sheets[:_MAX_SHEETS]:
        [target] = [targets[value] for key, value in sheet.items() if key.endswith("}id")]
        if sheet.get("state", "visible") == "visible":
            paths[sheet.attrib["name"]] = _path(target[1:] if target[0] == "/" else f"xl/{target}")
    if len(sheets) > _MAX_SHEETS or len(set(paths.values())) < len(paths):
        raise TableError(_DAMAGED)
    return paths


def _has_values(sheet: bytes) -> bool:
    return bool(re.search(rb"[<:](v|is)[ >]", sheet))


def _id_formats(parts: dict[str, bytes]) -> dict[str, str]:
    """The formats that change how a whole number reads, by the number of their style."""
    styles = _index(parts.get(_STYLES, b"<none/>"))
    codes = {
        found.get("numFmtId"): code
        for found in styles.iterfind("{*}numFmts/{*}numFmt")
        if _ID_FORMAT.fullmatch(code := found.get("formatCode", "")) and len(code) < 100
    }
    used = (style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(i): codes[number] for i, number in enumerate(used) if number in codes}


def _longest_text(content: bytes) -> int:
    """An upper bound, in bytes, for the length of a shared text."""
    parser, starts = _parser(), [0]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if max(len(starts), int(attributes.get("uniqueCount", 0))) > MAX_CELLS:
            raise TableError(_TOO_LARGE)
        if tag.rpartition(":")[2] == "si":
            starts.append(parser.CurrentByteIndex)

    parser.StartElementHandler = start
    parser.Parse(content, True)
    return max(b - a for a, b in zip(starts, [*starts[1:], len(content)], strict=True))


class _Survey:
    """Checks the size of a sheet, and notes its formats and formulas by row and column from 1."""

    def __init__(self, content: bytes, id_formats: dict[str, str], longest_text: int) -> None:
        self.formats: dict[tuple[int, int], str] = {}
        self.formulas: set[tuple[int, int]] = set()
        self._id_formats, self._longest_text = id_formats, longest_text
        self._open_row = self._row = self._column = 0
        self._height = self._width = self._text_bytes = 0
        self._cell: dict[str, str] = {}
        parser = _parser()
        parser.StartElementHandler = self._start
        parser.Parse(content, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "row":
            self._open_row, self._column = int(attributes.get("r", self._open_row + 1)), 0
        elif tag == "c":
            self._cell, self._row, self._column = attributes, self._open_row, self._column + 1
            if place := attributes.get("r"):
                letters = place.rstrip("0123456789")
                self._row, self._column = int(place[len(letters) :]), 0
                for letter in letters.upper()[:7]:
                    self._column = 26 * self._column + ord(letter) - ord("A") + 1
        elif tag in ("v", "is", "f"):
            self._value(tag)

    def _value(self, tag: str) -> None:
        self._height, self._width = max(self._height, self._row), max(self._width, self._column)
        kind = self._cell.get("t")
        self._text_bytes += self._longest_text * (kind == "s")
        if self._height * self._width > MAX_CELLS or self._text_bytes > 5 * _MAX_BYTES:
            raise TableError(_TOO_LARGE)
        if tag == "f" and kind != "str":
            self.formulas.add((self._row, self._column))
        if code := self._id_formats.get(self._cell.get("s", "0")):
            self.formats[self._row, self._column] = code


def _rows(parts: dict[str, bytes], name: str, path: str) -> Iterator[list[str]]:
    survey = _Survey(parts[path], _id_formats(parts), _longest_text(parts.get(_TEXTS, b"<none/>")))
    # Calamine gets only the parts that were measured.
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for part in parts.keys() & {"_rels/.rels", _BOOK, _LINKS, _STYLES, _TEXTS, path}:
            if part != path and re.search(rb"<([^<>:]+:)?sheetData", parts[part]):
                raise TableError(_DAMAGED)
            archive.writestr(part, parts[part])
    parts.clear()
    packed.seek(0)
    with packed, CalamineWorkbook.from_filelike(packed) as book:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    left = sheet.start[1] + 1 if sheet.start else 1
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for row, cells in enumerate(rows, 1):
        shown = []
        for column, cell in enumerate(cells, left):
            if cell != "":
                survey.formulas.discard((row, column))
            shown.append(_shown(cell, survey.formats.get((row, column))))
        yield shown
    if survey.formulas:
        raise TableError(
            f"Row {min(survey.formulas)[0]:,} has a formula that was never calculated. "
            "Open the workbook in a spreadsheet program, save it, and try again."
        )


def _shown(cell: object, id_format: str | None) -> str:
    """A cell as text. Fractions keep all their digits, however few the sheet displays."""
    match cell:
        case bool():
            return str(cell).upper()
        case int() | float() if abs(cell) >= 1e15:
            return f"{cell:.14E}"  # A spreadsheet keeps 15 digits, so this is no exact ID.
        case int() | float() if cell == round(cell, 0):
            return _padded(int(cell), id_format) if id_format and cell >= 0 else str(int(cell))
        case str():
            return re.sub(r"[\r\n]+", " ", cell)
        case datetime.datetime():
            return cell.isoformat(" ")
        case CellError():
            return cell.value
    return str(cell)


def _padded(number: int, id_format: str) -> str:
    tokens = re.findall(r'\\.|"[^"]*"|.', id_format)
    places = [i for i, token in enumerate(tokens) if token == "0"]
    pieces = [token.removeprefix("\\").strip('"') for token in tokens]
    digits = str(number).zfill(len(places))
    for i in reversed(places):
        pieces[i], digits = (digits, "") if i == places[0] else (digits[-1], digits[:-1])
    return "".join(pieces) + digits
