"""Sign-in links, and the sign-ins made with them. Only digests of either are stored."""

import math
import secrets
import time
from hashlib import blake2b

from sqlalchemy import Select, Table, bindparam, func, select

from app.db.database import Database, Session
from app.db.models import DAY, SESSION_SECONDS, Account, Kind
from app.db.schema import classes, links, people, sign_ins
from app.db.statements import insert_row, matching

INSTRUCTOR = "instructor"
"""Holds every instructor's links and sign-ins. No learner's id looks like this."""

INSTRUCTOR_LINK_SECONDS = DAY
REPEAT_SECONDS = 60
"""How long the browser that used up an instructor's link may send it again (a double click)."""


def _holder_in(table: Table) -> Select[str, str, str, str]:
    return (
        select(table.c.holder, table.c.kind, people.c.name, classes.c.name)
        .outerjoin(people, people.c.id == table.c.holder)
        .outerjoin(classes, classes.c.id == people.c.class_id)
        .where(matching(table, "digest"), table.c.expires > bindparam("now"))
        .where(func.coalesce(people.c.dropped, 0) == 0)
    )


_LINK_HOLDER, _SIGN_IN_HOLDER = _holder_in(links), _holder_in(sign_ins)
_INSERT_LINK, _INSERT_SIGN_IN = insert_row(links), insert_row(sign_ins)
_DELETE_LINK = links.delete().where(matching(links, "digest"))
_DELETE_SIGN_IN = sign_ins.delete().where(matching(sign_ins, "digest"))
_DELETE_ALL = [table.delete().where(matching(table, "holder")) for table in (links, sign_ins)]
_DELETE_OTHERS_OF_KIND = [
    table.delete().where(matching(table, "holder", "kind"), table.c.digest != bindparam("keep"))
    for table in (links, sign_ins)
]
_LINKS_OF_KIND, _SIGN_INS_OF_KIND = (
    select(table.c.digest).where(matching(table, "holder", "kind")) for table in (links, sign_ins)
)


class Access:
    def __init__(self, database: Database, secret: str) -> None:
        self._database = database
        self._key = secret.encode()

    def digest(self, token: str) -> str:
        """What is stored in a token's place. An anonymous learner's id is that of their cookie."""
        return blake2b(token.encode(errors="replace"), key=self._key, digest_size=16).hexdigest()

    def link_account(self, link: str) -> Account | None:
        return self._find(self._database, _LINK_HOLDER, link)

    def session_account(self, token: str) -> Account | None:
        return self._find(self._database, _SIGN_IN_HOLDER, token)

    def just_signed_in(self, token: str) -> Account | None:
        """The instructor, if `token` became their sign-in a moment ago."""
        made_since = SESSION_SECONDS["instructor"] - REPEAT_SECONDS
        holder = self._find(self._database, _SIGN_IN_HOLDER, token, lasting=made_since)
        return holder if holder and holder.kind == "instructor" else None

    def instructor_link(self) -> str:
        with self._database.writing(INSTRUCTOR) as session:
            expires = time.time() + INSTRUCTOR_LINK_SECONDS
            return self._add_link(session, INSTRUCTOR, "instructor", expires)

    def class_links(self, learners: list[str]) -> list[str]:
        """A new link for each learner. Old ones stay, so a second download breaks nothing."""
        with self._database.writing(*learners) as session:
            return [self._add_link(session, learner, "class") for learner in learners]

    def device_link(self, learner: str, keep: str) -> str:
        """A new link in place of the learner's last one. The sign-in `keep` outlives that."""
        with self._database.writing(learner) as session:
            self._end_device_link(session, learner, keep)
            return self._add_link(session, learner, "device")

    def has_device_link(self, learner: str) -> bool:
        return bool(self._database.rows(_LINKS_OF_KIND, holder=learner, kind="device"))

    def other_devices(self, learner: str, own: str) -> int:
        """How many sign-ins, other than `own`, were made with the learner's private link."""
        found = self._database.rows(_SIGN_INS_OF_KIND, holder=learner, kind="device")
        return sum(digest != self.digest(own) for (digest,) in found)

    def revoke_device_link(self, learner: str, keep: str) -> None:
        with self._database.writing(learner) as session:
            self._end_device_link(session, learner, keep)

    def revoke(self, *holders: str) -> None:
        """End every link and sign-in of these learners, or of `INSTRUCTOR`."""
        with self._database.writing(*holders) as session:
            for holder in holders:
                revoke(session, holder)

    def sign_in(self, holder: Account, link: str, token: str) -> bool:
        """Let `token` stand for the link's holder, unless the link has ended meanwhile."""
        with self._database.writing(holder.id) as session:
            if self._find(session, _SIGN_IN_HOLDER, token):  # The same form was sent twice.
                return True
            if self._find(session, _LINK_HOLDER, link) is None:
                return False
            if holder.kind == "instructor":
                session.run(_DELETE_LINK, digest=self.digest(link))
            session.run(
                _INSERT_SIGN_IN,
                digest=self.digest(token),
                holder=holder.id,
                kind=holder.kind,
                expires=time.time() + SESSION_SECONDS[holder.kind],
            )
            return True

    def sign_out(self, token: str) -> None:
        with self._database.writing() as session:
            session.run(_DELETE_SIGN_IN, digest=self.digest(token))

    def _find(
        self,
        source: Database | Session,
        statement: Select[str, str, str, str],
        token: str,
        lasting: float = 0,
    ) -> Account | None:
        """Whose token this is, if it will still work in `lasting` seconds."""
        rows = source.rows(statement, digest=self.digest(token), now=time.time() + lasting)
        for holder, kind, name, class_name in rows:
            return Account(holder, kind, name or "", class_name or "")
        return None

    def _add_link(
        self, session: Session, holder: str, kind: Kind, expires: float = math.inf
    ) -> str:
        link = secrets.token_hex(16)  # No punctuation for a mail program to leave off the end.
        session.run(
            _INSERT_LINK, digest=self.digest(link), holder=holder, kind=kind, expires=expires
        )
        return link

    def _end_device_link(self, session: Session, learner: str, keep: str) -> None:
        for statement in _DELETE_OTHERS_OF_KIND:
            session.run(statement, holder=learner, kind="device", keep=self.digest(keep))


def revoke(session: Session, holder: str) -> None:
    for statement in _DELETE_ALL:
        session.run(statement, holder=holder)


def is_linked(session: Session, holder: str) -> bool:
    """Whether a private link, or a sign-in made with one, leads to this learner."""
    statements = _LINKS_OF_KIND, _SIGN_INS_OF_KIND
    return any(session.rows(statement, holder=holder, kind="device") for statement in statements)
