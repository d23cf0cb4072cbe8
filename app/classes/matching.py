"""Finds which rows of a roster are people already in the class.

A wrong match gives one learner another's grades, so every unclear row is left to the instructor.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from app.classes.roster import Details, name_words

_MAX_COMPARED = 10
"""The most people compared for one value. A whole class may share a placeholder email."""

_Key = tuple[str, object]
_Owner = TypeVar("_Owner")


@dataclass(frozen=True)
class Doubt:
    candidates: list[str]
    """The people that the row could be, likeliest first."""
    shared_with: list[str]
    """People whom the row resembles, but who are clearly in another row."""
    lines: list[int]
    """Other rows that it resembles."""


def match_rows(
    rows: Mapping[int, Details], known: Mapping[str, Details]
) -> dict[int, str | Doubt | None]:
    """For each line: the id of the person that it clearly is, a doubt, or None if they are new."""
    row_keys = {line: _keys(row) for line, row in rows.items()}
    known_keys = {person: _keys(details) for person, details in known.items()}
    lines_with, people_with = _index(row_keys), _index(known_keys)
    ranked, clear = {}, {}
    for line, keys in row_keys.items():
        similar = {person for key in keys for person in people_with[key]}
        scores = {p: _score(rows[line], known[p], keys & known_keys[p]) for p in sorted(similar)}
        ranked[line] = sorted(scores, key=lambda person: -scores[person])
        best, second, *_ = *sorted(scores.values(), reverse=True), 0, 0
        if best > max(second, 0):
            gained = _identifying(keys) - known_keys[ranked[line][0]]
            if not any(people_with[key] or len(lines_with[key]) > 1 for key in gained):
                clear[line] = ranked[line][0]
    claims = Counter(clear.values())
    found: dict[int, str | Doubt | None] = {}
    for line, keys in row_keys.items():
        if line in clear and claims[clear[line]] == 1:
            found[line] = clear[line]
            continue
        # If this row has an identifier, ignore people of the same name who have their own row.
        decisive = _identifying(keys) or keys
        doubt = Doubt(
            [person for person in ranked[line] if claims[person] != 1],
            [p for p in ranked[line] if claims[p] == 1 and decisive & known_keys[p]],
            sorted({other for key in decisive for other in lines_with[key]} - {line}),
        )
        found[line] = doubt if doubt.candidates or doubt.shared_with or doubt.lines else None
    return found


def identifiers(details: Details) -> dict[str, str]:
    """The identifiers that are not empty, by field, normalised for comparison."""
    found = {
        "email": details.email.casefold(),
        "student_id": re.sub(r"^0+(?=.)", "", details.student_id.casefold()),  # Excel drops zeros.
        "username": details.username.casefold(),
    }
    return {name: value for name, value in found.items() if value}


def _score(row: Details, person: Details, shared: set[_Key]) -> int:
    """The number of values that agree, minus the number that disagree."""
    if row == person:
        return len(shared)
    ours, theirs = identifiers(row), identifiers(person)
    if ours and theirs and not _identifying(shared):
        # Only the name is shared. That is enough if one's username is the part before the @
        # in the other's email.
        pairs = (ours, theirs), (theirs, ours)
        if not any(b.get("email", "").startswith(f"{a.get('username')}@") for a, b in pairs):
            return 0
    one, other = name_words(row.name), name_words(person.name)
    names_differ = row.is_named and person.is_named and not (one <= other or other <= one)
    return len(shared) - names_differ - sum(ours[n] != theirs.get(n, ours[n]) for n in ours)


def _keys(details: Details) -> set[_Key]:
    """An email and a username share one kind, since many platforms sign people in by email."""
    keys: set[_Key] = {
        ("id" if name == "student_id" else "account", value)
        for name, value in identifiers(details).items()
    }
    if details.is_named or not keys:
        keys.add(("name", name_words(details.name)))
    return keys


def _identifying(keys: set[_Key]) -> set[_Key]:
    return {key for key in keys if key[0] != "name"}


def _index(keys: Mapping[_Owner, set[_Key]]) -> dict[_Key, list[_Owner]]:
    owners: dict[_Key, list[_Owner]] = defaultdict(list)
    for owner, owned in keys.items():
        for key in owned:
            if len(owners[key]) < _MAX_COMPARED:
                owners[key].append(owner)
    return owners
