"""Classes, and the people on their rosters."""

import secrets
import time
from collections.abc import Collection, Mapping

from sqlalchemy import exists, func, select

from app.classes.enrolment import ClassChangedError, class_digest, refuse_shared
from app.classes.roster import MAX_PEOPLE, Details, Person, RosterError, fold
from app.db.access import revoke
from app.db.database import Database, Row, Session
from app.db.learners import erase
from app.db.models import Class
from app.db.schema import classes, links, people, sign_ins
from app.db.sheets import erase_sheet
from app.db.statements import insert_row, matching, update_row

_SIZE = (
    select(func.count())
    .where(people.c.class_id == classes.c.id, people.c.dropped == 0)
    .scalar_subquery()
)
_CLASSES = select(classes.c.id, classes.c.name, _SIZE).order_by(classes.c.created.desc())
_CLASS = _CLASSES.where(matching(classes, "id"))
_INSERT_CLASS, _RENAME_CLASS = insert_row(classes), update_row(classes, "name")
_DELETE_CLASS = classes.delete().where(matching(classes, "id"))

_EVERYONE = select(
    people,
    exists().where(links.c.holder == people.c.id, links.c.kind == "class"),
    exists().where(sign_ins.c.holder == people.c.id),
)
_PEOPLE = _EVERYONE.where(matching(people, "class_id"))
_PERSON = _EVERYONE.where(matching(people, "id"))
_INSERT_PERSON = insert_row(people)
_UPDATE_PERSON = update_row(people, "name", "email", "student_id", "username")
_SET_DROPPED = update_row(people, "dropped")
_DELETE_PERSON = people.delete().where(matching(people, "id"))


class Classes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Class]:
        return [Class(*row) for row in self._database.rows(_CLASSES)]

    def get(self, class_id: str) -> Class | None:
        return next((Class(*row) for row in self._database.rows(_CLASS, id=class_id)), None)

    def create(self, name: str, class_id: str = "") -> str:
        """Given the id of a class that exists, this does nothing, so it is safe to repeat."""
        class_id = class_id or secrets.token_hex(6)
        with self._database.writing(class_id) as session:
            if not session.rows(_CLASS, id=class_id):
                session.run(_INSERT_CLASS, id=class_id, name=name, created=time.time())
        return class_id

    def rename(self, class_id: str, name: str) -> None:
        with self._database.writing(class_id) as session:
            session.run(_RENAME_CLASS, id=class_id, name=name)

    def delete(self, class_id: str) -> None:
        """Erase the class, its people and all their work."""
        members = [person.id for person in self.people(class_id, with_dropped=True)]
        with self._database.writing(class_id, *members) as session:
            for person, *_ in session.rows(_PEOPLE, class_id=class_id):
                erase(session, person)
                session.run(_DELETE_PERSON, id=person)
            erase_sheet(session, class_id)
            session.run(_DELETE_CLASS, id=class_id)

    def people(self, class_id: str, *, with_dropped: bool = False) -> list[Person]:
        """In order of name."""
        everyone = _members(self._database, class_id)
        found = (person for person in everyone if with_dropped or not person.dropped)
        return sorted(found, key=lambda person: (fold(person.details.name), person.id))

    def person(self, person_id: str) -> Person | None:
        return next(map(_person, self._database.rows(_PERSON, id=person_id)), None)

    def enrol(
        self,
        class_id: str,
        added: Mapping[int, Details],
        changed: Collection[Person] = (),
        previewed: Collection[Person] = (),
    ) -> None:
        """Add people, given by their line in a roster, and save others: all of them or none.

        Raises `ClassChangedError` unless the class still consists of `previewed`.
        """
        if len(previewed) + len(added) > MAX_PEOPLE:
            raise RosterError(
                f"A class holds up to {MAX_PEOPLE:,} people, counting those who have dropped. "
                "Make another class."
            )
        expected, leavers = class_digest(previewed), [p.id for p in changed if p.dropped]
        with self._database.writing(class_id, *leavers) as session:
            is_erased = not session.rows(_CLASS, id=class_id)
            if is_erased or class_digest(_members(session, class_id)) != expected:
                raise ClassChangedError
            for details in added.values():
                row = vars(details) | {"id": secrets.token_hex(8), "dropped": 0}
                session.run(_INSERT_PERSON, class_id=class_id, **row)
            for person in changed:
                session.run(_UPDATE_PERSON, id=person.id, **vars(person.details))
                _set_dropped(session, person.id, person.dropped)

    def edit(self, person: Person, details: Details) -> None:
        """Raises `RosterError` if a value is not valid, or is a classmate's identifier."""
        details.check()
        with self._database.writing(person.class_id) as session:
            others = (p.details for p in _members(session, person.class_id) if p.id != person.id)
            refuse_shared(person.details, details, others)
            session.run(_UPDATE_PERSON, id=person.id, **vars(details))

    def drop(self, person: Person) -> None:
        """End their links and sign-ins and leave them out of the class. Their work is kept."""
        with self._database.writing(person.class_id, person.id) as session:
            _set_dropped(session, person.id, True)

    def restore(self, person: Person) -> None:
        with self._database.writing(person.class_id) as session:
            _set_dropped(session, person.id, False)

    def remove(self, person: Person) -> None:
        """Take someone off the roster, and erase their work."""
        with self._database.writing(person.class_id, person.id) as session:
            erase(session, person.id)
            session.run(_DELETE_PERSON, id=person.id)


def _members(source: Database | Session, class_id: str) -> list[Person]:
    return [_person(row) for row in source.rows(_PEOPLE, class_id=class_id)]


def _set_dropped(session: Session, person_id: str, dropped: bool) -> None:
    session.run(_SET_DROPPED, id=person_id, dropped=int(dropped))
    if dropped:
        revoke(session, person_id)


def _person(row: Row) -> Person:
    person_id, class_id, *details, dropped, has_link, signed_in = row
    flags = bool(has_link), bool(signed_in), bool(dropped)
    return Person(person_id, class_id, Details(*details), *flags)
