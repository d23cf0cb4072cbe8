"""What importing a roster would do to a class, and what it does once the instructor decides."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

from app.classes.matching import Doubt, identifiers, match_rows
from app.classes.roster import EMAIL, LABELS, Details, Person, RosterError

NEW, SKIP, SAME = "new", "skip", "same"


class ClassChangedError(RosterError):
    def __init__(self) -> None:
        super().__init__("The class has changed since that preview. Check this new one.")


@dataclass(frozen=True)
class Match:
    person: Person
    changes: dict[str, str]
    """The new value of each field that the row would change."""


@dataclass(frozen=True)
class DoubtfulRow:
    details: Details
    candidates: list[Match]
    shared_with: list[Person]
    lines: list[int]


@dataclass(frozen=True)
class Decisions:
    rows: Mapping[int, str] = field(default_factory=dict)
    """By line: `NEW`, `SKIP`, or the id of a candidate."""
    other_doubts: str = ""
    """`NEW`, `SKIP` or `SAME`, for each doubtful row that has no decision of its own."""
    keep: Collection[str] = ()
    """Changes not to make, each as `<line>:<field>`."""
    drop: Collection[str] = ()
    drop_all: bool = False
    restore: Collection[str] = ()


@dataclass(frozen=True)
class ImportPlan:
    added: dict[int, Details]
    matched: dict[int, Match]
    doubtful: dict[int, DoubtfulRow]
    missing: list[Person]
    """The people in the class who match no row."""

    def resolve(self, decisions: Decisions) -> tuple[dict[int, Details], list[Person]]:
        """The people to add, and the new state of those who change. May raise `RosterError`."""
        if lines := [line for line in self.doubtful if not self.decision(line, decisions)]:
            more = f" and {len(lines) - 1:,} more" * (len(lines) > 1)
            raise RosterError(f"Decide what to do with row {lines[0]}{more}.")
        added = {line: row for line, row in self.added.items() if decisions.rows.get(line) != SKIP}
        matched, taken = dict(self.matched), dict[str, int]()
        for line, row in self.doubtful.items():
            decision = self.decision(line, decisions)
            if decision == NEW:
                added[line] = row.details
            elif decision != SKIP:
                [matched[line]] = (each for each in row.candidates if each.person.id == decision)
                if taken.setdefault(decision, line) != line:
                    name = matched[line].person.details.name
                    raise RosterError(f"Rows {taken[decision]} and {line} cannot both be {name}.")
        changed = []
        for line, match in matched.items():
            person = match.person
            new = {n: v for n, v in match.changes.items() if f"{line}:{n}" not in decisions.keep}
            dropped = person.dropped and person.id not in decisions.restore
            if new or dropped != person.dropped:
                details = replace(person.details, **new)
                changed.append(replace(person, details=details, dropped=dropped))
        leavers = (p for p in self.missing if decisions.drop_all or p.id in decisions.drop)
        return added, [*changed, *(replace(person, dropped=True) for person in leavers)]

    def decision(self, line: int, decisions: Decisions) -> str:
        """The decision for a doubtful row, or an empty string if it has no valid one."""
        candidates = [match.person.id for match in self.doubtful[line].candidates]
        decision = decisions.rows.get(line, decisions.other_doubts)
        if decision == SAME and len(candidates) == 1:
            return candidates[0]
        return decision if decision in (NEW, SKIP, *candidates) else ""


def plan_import(rows: Mapping[int, Details], members: Sequence[Person]) -> ImportPlan:
    """`members` includes those who have dropped, so that they are not added again."""
    people, listed = {person.id: person for person in members}, set()
    added, matched, doubtful = {}, {}, {}
    for line, found in match_rows(rows, {p.id: p.details for p in members}).items():
        row = rows[line]
        if found is None:
            added[line] = _with_email(row)
        elif isinstance(found, Doubt):
            candidates = [_match(people[id], row) for id in found.candidates]
            shared_with = [people[id] for id in found.shared_with]
            doubtful[line] = DoubtfulRow(_with_email(row), candidates, shared_with, found.lines)
            listed.update(found.candidates)
        else:
            matched[line] = _match(people[found], row)
            listed.add(found)
    missing = [person for person in members if not (person.dropped or person.id in listed)]
    return ImportPlan(added, matched, doubtful, missing)


def class_digest(members: Iterable[Person]) -> str:
    """A hash of everything that a plan depends on. Signing in does not change it."""
    return digest(sorted((person.id, person.dropped, person.details) for person in members))


def digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()


def refuse_shared(old: Details, new: Details, classmates: Iterable[Details]) -> None:
    """Raise `RosterError` if an edit gives someone an identifier that a classmate has."""
    gained = identifiers(new).items() - identifiers(old).items()
    for other in classmates:
        for name, _ in gained & identifiers(other).items():
            label = "student ID" if name == "student_id" else name
            raise RosterError(f"{other.name} already has that {label}.")


def _match(person: Person, row: Details) -> Match:
    """An empty cell changes nothing, and nor does another way of writing the same value."""
    old = person.details
    row = row if old.email else _with_email(row)
    if row == old:
        return Match(person, {})
    before, after = identifiers(old), identifiers(row)
    if row.is_named:
        before["name"], after["name"] = _first_name_first(old.name), _first_name_first(row.name)
    differing = (name for name in LABELS if name in after and after[name] != before.get(name))
    return Match(person, {name: getattr(row, name) for name in differing})


def _with_email(row: Details) -> Details:
    """Canvas's gradebook has no column for emails, but its logins often are emails."""
    is_email = not row.email and EMAIL.fullmatch(row.username)
    return replace(row, email=row.username) if is_email else row


def _first_name_first(name: str) -> str:
    last, _, first = name.partition(", ")
    return f"{first} {last}".strip()
