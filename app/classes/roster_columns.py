"""Guesses what a roster's columns hold. The instructor sees the guess and can change it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from app.classes.roster import EMAIL, LABELS, MAX_CELL, fold, name_words
from app.tables.layout import Row

PARTS = {"first": "First name", "last": "Last name"} | LABELS | {"name": "Full name"}
"""What a column can be used as, with its label."""

TOP_ROWS = 20
"""The headings are looked for among this many rows."""

# Headings without case, accents, spaces or punctuation. Each list is in order of preference. In
# Canvas the SIS ID is the institution's own, and is the only ID named alike in every export.
_HEADINGS = {
    "email": "email emailaddress emails emailid mail emailadresse courriel adressedecourriel "
    "correo correoelectronico direcciondecorreo",
    "student_id": "sisuserid studentsisid sisid studentid studentnumber studentno orgdefinedid "
    "idnumber sid matrikelnummer idnummer numerodeid numerodidentification matricula permnumber "
    "rollnumber rollno userid id",
    "username": "username sisloginid loginid login netid githubusername benutzername "
    "nombredeusuario nomdutilisateur",
    "first": "firstname firstnames givenname givennames forename forenames first firstmiddle "
    "vorname prenom voornaam imie",
    "last": "lastname surname familyname last nachname nomdefamille apellido apellidos "
    "cognome sobrenome achternaam nazwisko",
    "name": "fullname studentname learnername lastnamefirstname lastfirst firstnamelastname "
    "firstandlastname nombrecompleto nomcomplet identifier name names student students learner "
    "participant displayname sortablename nom nombre nome naam",
}
_RANKS = {
    key: (part, rank) for part, keys in _HEADINGS.items() for rank, key in enumerate(keys.split())
}
_QUALIFIER = re.compile(
    r"\b(student|learner|user|your|university|college|campus|school|preferred|primary|legal)s?\b"
)
_OTHERS = re.compile(r"parent|guardian|advis|instructor|teacher|tutor", re.IGNORECASE)
_STUDENT_ID = re.compile(r"#?[A-Za-z]{0,3}\d[\d-]*[A-Za-z]?")
_NUMBER = re.compile(r"[\d.,-]+")
_QUALIFIED, _LAST_RESORT = 100, 200
_SAMPLE_ROWS = 200


def find_headings(rows: Mapping[int, Row]) -> int:
    """The line that holds the headings, or 0 if there is none."""
    top = list(rows)[:TOP_ROWS]
    # A title above the headings may use one of the same words, so take the row with the most.
    # A word that fills a column, such as the role "Student", is not a heading.
    uses = Counter(cell for row in {rows[line] for line in top} for cell in set(row))
    counts = {
        line: len({found[0] for c in rows[line] if uses[c] < 3 and (found := _read_heading(c))})
        for line in top
        if "email" not in map(_kind, rows[line])
    }
    if any(counts.values()):
        return max(counts, key=lambda line: (counts[line], sum(map(bool, rows[line]))))
    # In a language that is not listed, the headings are the words above the first email or ID.
    for above, line in pairwise(top):
        if set(map(_kind, rows[above])) != {"name"}:
            break
        if any(a and _kind(b) != "name" for a, b in zip(rows[above], rows[line], strict=False)):
            return above
    return 0


def guess_columns(headings: Row, rows: Sequence[Row]) -> dict[str, int]:
    """The index of the column for each of `PARTS` that seems to have one."""
    rows = rows[:_SAMPLE_ROWS]
    cells = {}
    for index, heading in enumerate(headings):
        filled = [row[index] for row in rows if index < len(row) and row[index]]
        if filled and not _numbers_the_rows(heading, filled):
            cells[index] = filled
    columns = _by_heading(headings, cells)
    has_known_headings = bool(columns)
    for index, filled in cells.items():
        is_personal = 2 * len(set(filled)) > len(filled) and not _OTHERS.search(headings[index])
        [(kind, _)] = Counter(map(_kind, filled)).most_common(1)
        is_wanted = kind == "email" or not has_known_headings
        if is_personal and is_wanted and index not in columns.values():
            columns.setdefault("last" if kind == "name" and kind in columns else kind, index)
    return _with_one_name(columns, rows)


def _by_heading(headings: Row, cells: Mapping[int, list[str]]) -> dict[str, int]:
    ranked = []
    for index, filled in cells.items():
        if found := _read_heading(headings[index]):
            (part, rank), kinds = found, set(map(_kind, filled))
            if part == "name" and kinds in ({"email"}, {"student_id"}):
                # GitHub Classroom's identifier, for one, is whatever the instructor typed there.
                part, rank = kinds.pop(), _LAST_RESORT
            if part != "email" or any(not _NUMBER.fullmatch(cell) for cell in filled):
                ranked.append((rank, index, part))
    return {part: index for _, index, part in sorted(ranked, reverse=True)}


def _with_one_name(columns: dict[str, int], rows: Sequence[Row]) -> dict[str, int]:
    """Beside a column for one half of the name, "Name" may be the other half or the whole."""
    halves = [half for half in ("first", "last") if half in columns]
    if "name" not in columns or not halves:
        return columns
    name, half = columns.pop("name"), columns[halves[0]]
    if len(halves) == 1:
        pairs = [(row[half], row[name]) for row in rows if len(row) > max(half, name)]
        if 2 * sum(name_words(part) < name_words(whole) for part, whole in pairs) > len(pairs):
            del columns[halves[0]]
            columns["name"] = name
        else:
            columns["last" if halves == ["first"] else "first"] = name
    return columns


def _read_heading(cell: str) -> tuple[str, int] | None:
    """The part that a heading names, and its rank among the headings for that part."""
    words = _words(cell)
    for penalty, text in [(0, words), (_QUALIFIED, _QUALIFIER.sub("", words))]:
        if found := _RANKS.get(text.replace(" ", "")):
            return found[0], _LAST_RESORT if words == "id" else found[1] + penalty
    return None


def _words(heading: str) -> str:
    # Brackets with a number in them stay: that is how Canvas marks an assignment.
    text = re.sub(r"\(\D*\)", "", fold(heading[:MAX_CELL])).replace("#", " number")
    return " ".join(re.findall(r"[^\W_]+", text))


def _kind(cell: str) -> str:
    """What a cell looks like, whatever its heading."""
    if EMAIL.fullmatch(cell[:MAX_CELL]):
        return "email"
    return "student_id" if _STUDENT_ID.fullmatch(cell[:MAX_CELL]) else "name"


def _numbers_the_rows(heading: str, cells: list[str]) -> bool:
    """Whether a column only numbers the rows, and so cannot identify anybody."""
    counted = [str(number) for number in range(len(cells) + 1)]
    return _words(heading) in ("", "id") and cells in (counted[:-1], counted[1:])
