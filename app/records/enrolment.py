"""Decides which rows of a roster are people who are already in the class."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from app.records.roster import Details, RosterError, fold

Key = tuple[str, str]


def match_people(
    rows: Mapping[int, Details], known: Mapping[str, Details]
) -> dict[int, str | None]:
    """For each line, the id of that person or None if they are new. Repeated rows are left out.

    A wrong match would give one learner another's grades, so any doubt is refused.
    """
    rows = _without_repeats(rows)
    index: dict[Key, list[str]] = defaultdict(list)
    for person, details in known.items():
        for key in (*_identifiers(details).items(), _name_key(details)):
            index[key].append(person)
    found = {line: _by_identifier(line, row, known, index) for line, row in rows.items()}
    identified = set(found.values())
    for line, row in rows.items():
        if found[line] is None:
            namesakes = [
                person
                for person in index[_name_key(row)]
                if person not in identified and not _differ(row, known[person])
            ]
            if len(namesakes) > 1:
                raise RosterError(_AMBIGUOUS.format(line=line, name=row.name))
            found[line] = namesakes[0] if namesakes else None
    first_lines: dict[str, int] = {}
    for line, match in found.items():
        if match and first_lines.setdefault(match, line) != line:
            raise RosterError(
                f"Rows {first_lines[match]} and {line} could both be {known[match].name}, who is "
                "already in the class. Add that person's email or ID on their page first."
            )
    for line, row in rows.items():
        if found[line] is None:
            for person in index[_name_key(row)]:
                if person not in first_lines and not (row.student_id and known[person].student_id):
                    raise RosterError(_MISSING_NAMESAKE.format(line=line, name=row.name))
    return found


def updated(old: Details, new: Details) -> Details:
    """The roster's word where it has one. A name is not given up for a stand-in."""
    is_stand_in = new.name in (new.email, new.username, new.student_id)
    same_id = _identifiers(old).get("ID") == _identifiers(new).get("ID")
    return Details(
        old.name if is_stand_in else new.name,
        new.email or old.email,
        old.student_id if same_id else new.student_id or old.student_id,
        new.username or old.username,
    )


def refuse_shared(details: Details, others: Iterable[Details]) -> None:
    own = _identifiers(details).items()
    for other in others:
        for kind, _ in own & _identifiers(other).items():
            raise RosterError(f"{other.name} already has that {kind}.")


_AMBIGUOUS = (
    "Row {line}: more than one person is called {name}. "
    "Add an Email or Student ID column to tell them apart."
)
_MISSING_NAMESAKE = (
    "Row {line}: {name} is already in the class, with another email or username. If they are one "
    "person, change it on their page. If they are two, list both."
)


def _identifiers(details: Details) -> dict[str, str]:
    found = {
        "email": details.email.casefold(),
        "username": details.username.casefold(),
        # A spreadsheet drops leading zeros.
        "ID": re.sub(r"^0+(?=.)", "", details.student_id.casefold()),
    }
    return {kind: value for kind, value in found.items() if value}


def _words(details: Details) -> set[str]:
    return set(fold(details.name).replace(",", " ").split())


def _name_key(details: Details) -> Key:
    return "name", " ".join(sorted(_words(details)))


def _alike(one: Details, other: Details) -> bool:
    """Whether the names allow these to be one person."""
    unnamed = any(d.name in (d.email, d.username, d.student_id) for d in (one, other))
    return unnamed or _words(one) <= _words(other) or _words(other) <= _words(one)


def _differ(one: Details, other: Details) -> bool:
    ours, theirs = _identifiers(one), _identifiers(other)
    return any(ours[kind] != theirs[kind] for kind in ours.keys() & theirs.keys())


def _without_repeats(rows: Mapping[int, Details]) -> dict[int, Details]:
    """A platform lists someone once for each of their groups."""
    kept: dict[int, Details] = {}
    lines: dict[Key, int] = {}
    for line, row in rows.items():
        keys = list(_identifiers(row).items()) or [_name_key(row)]
        shared = next((key for key in keys if key in lines), None)
        if shared is None:
            kept[line] = row
            lines |= dict.fromkeys(keys, line)
        elif shared[0] == "name":
            raise RosterError(_AMBIGUOUS.format(line=line, name=row.name))
        elif _differ(row, first := kept[lines[shared]]) or not _alike(row, first):
            raise RosterError(
                f"Rows {lines[shared]} and {line} have the same {shared[0]}, {shared[1]}, but "
                "differ otherwise. Give each person their own, or remove one row."
            )
    return kept


def _by_identifier(
    line: int, row: Details, known: Mapping[str, Details], index: Mapping[Key, list[str]]
) -> str | None:
    matches = {
        kind: person
        for kind, value in _identifiers(row).items()
        for person in index.get((kind, value), ())
    }
    if len(set(matches.values())) > 1:
        owners = " and ".join(f"the {kind} of {known[one].name}" for kind, one in matches.items())
        raise RosterError(f"Row {line} has {owners}. Mend the row, or the details on their pages.")
    for kind, person in matches.items():
        # A name may change in part. But a column called ID may only number the rows.
        other = known[person]
        if _alike(row, other) or (kind != "ID" and _words(row) & _words(other)):
            return person
        raise RosterError(
            f"Row {line} gives {row.name} the {kind} of {other.name}. "
            "If they are one person, change the name on their page."
        )
    return None
