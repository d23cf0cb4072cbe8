"""Classes, and the people on their rosters."""

import secrets
import time
from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select

from app.classes.enrolment import ClassChangedError, class_digest, refuse_shared
from app.classes.roster import MAX_PEOPLE, Details, Person, RosterError, fold
from app.db.access import revoke
from app.db.accounts import erase_accounts
from app.db.database import Database
from app.db.models import Class
from app.db.schema import accounts, classes, links, people, sessions
from app.db.upsert import upsert

_HEAD_COUNT = select(func.count()).where(people.c.class_id == classes.c.id)
_CLASSES = select(
    *classes.c["id", "name"],
    _HEAD_COUNT.where(people.c.dropped == 0).label("size"),
    _HEAD_COUNT.where(people.c.dropped == 1).label("dropped"),
).order_by(classes.c.created.desc())


class Classes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Class]:
        """Newest first."""
        return [Class(*row) for row in self._database.rows(_CLASSES)]

    def get(self, class_id: str) -> Class | None:
        rows = self._database.rows(_CLASSES.where(classes.c.id == class_id))
        return Class(*rows[0]) if rows else None

    def create(self, name: str, class_id: str = "") -> str:
        """Given the id of a class that exists, this does nothing, so it is safe to repeat."""
        class_id = class_id or secrets.token_hex(6)
        with self._database.transaction(class_id) as connection:
            row = {"id": class_id, "name": name, "created": time.time()}
            upsert(connection, classes, row, only=())
        return class_id

    def rename(self, class_id: str, name: str) -> None:
        with self._database.transaction(class_id) as connection:
            connection.execute(classes.update().filter_by(id=class_id).values(name=name))

    def delete(self, class_id: str) -> None:
        """Erase the class, its people and all their work."""
        members = [person.id for person in self.people(class_id, with_dropped=True)]
        with self._database.transaction(class_id, *members) as connection:
            _erase_people(connection, people.c.class_id == class_id)
            connection.execute(classes.delete().filter_by(id=class_id))

    def people(self, class_id: str, *, with_dropped: bool = False) -> list[Person]:
        """In order of name."""
        with self._database.reading() as connection:
            everyone = _read_people(connection, people.c.class_id == class_id)
        found = (person for person in everyone if with_dropped or not person.dropped)
        return sorted(found, key=lambda person: (fold(person.details.name), person.id))

    def person(self, person_id: str) -> Person | None:
        with self._database.reading() as connection:
            return next(iter(_read_people(connection, people.c.id == person_id)), None)

    def enrol(
        self,
        class_id: str,
        added: Mapping[int, Details],
        changed: Collection[Person] = (),
        previewed: Collection[Person] = (),
    ) -> None:
        """Add people, given by their line in a roster, and update others, in one transaction.

        Raises `ClassChangedError` unless the class still consists of `previewed`.
        """
        if len(previewed) + len(added) > MAX_PEOPLE:
            raise RosterError(
                f"A class holds up to {MAX_PEOPLE:,} people, counting those who have dropped. "
                "Make another class."
            )
        expected, leavers = class_digest(previewed), [p.id for p in changed if p.dropped]
        with self._database.transaction(class_id, *leavers) as connection:
            is_erased = not connection.scalar(select(classes.c.id).filter_by(id=class_id))
            members = _read_people(connection, people.c.class_id == class_id)
            if is_erased or class_digest(members) != expected:
                raise ClassChangedError
            if added:
                rows = [vars(details) | {"id": secrets.token_hex(8)} for details in added.values()]
                connection.execute(accounts.insert(), [{"id": row["id"]} for row in rows])
                connection.execute(people.insert().values(class_id=class_id), rows)
            if changed:
                rows = [vars(p.details) | {"who": p.id, "dropped": int(p.dropped)} for p in changed]
                connection.execute(people.update().filter_by(id=bindparam("who")), rows)
                revoke(connection, *leavers)

    def edit(self, person: Person, details: Details) -> None:
        """Raises `RosterError` if a value is not valid, or is a classmate's identifier."""
        details.check()
        with self._database.transaction(person.class_id) as connection:
            members = _read_people(connection, people.c.class_id == person.class_id)
            classmates = (other.details for other in members if other.id != person.id)
            refuse_shared(person.details, details, classmates)
            connection.execute(people.update().filter_by(id=person.id).values(vars(details)))

    def drop(self, person: Person) -> None:
        """End their links and sessions and leave them out of the class. Their work is kept."""
        with self._database.transaction(person.class_id, person.id) as connection:
            connection.execute(people.update().filter_by(id=person.id).values(dropped=1))
            revoke(connection, person.id)

    def restore(self, person: Person) -> None:
        with self._database.transaction(person.class_id) as connection:
            connection.execute(people.update().filter_by(id=person.id).values(dropped=0))

    def remove(self, person: Person) -> None:
        """Take someone off the roster, and erase their work."""
        with self._database.transaction(person.class_id, person.id) as connection:
            _erase_people(connection, people.c.id == person.id)


def in_class(
    learner: ColumnElement[str], class_id: str, with_dropped: bool = False
) -> ColumnElement[bool]:
    """The condition that a column names someone on the class's roster."""
    members = select(people.c.id).filter_by(class_id=class_id)
    return learner.in_(members if with_dropped else members.filter_by(dropped=0))


def _read_people(connection: Connection, condition: ColumnElement[bool]) -> list[Person]:
    query = select(
        people,
        exists().where(links.c.account == people.c.id, links.c.kind == "class").label("has_link"),
        exists().where(sessions.c.account == people.c.id).label("signed_in"),
    ).where(condition)
    return [
        Person(
            row.id,
            row.class_id,
            Details(row.name, row.email, row.student_id, row.username),
            row.has_link,
            row.signed_in,
            bool(row.dropped),
        )
        for row in connection.execute(query)
    ]


def _erase_people(connection: Connection, condition: ColumnElement[bool]) -> None:
    ids = connection.scalars(select(people.c.id).where(condition)).all()
    connection.execute(people.delete().where(condition))
    erase_accounts(connection, *ids)
