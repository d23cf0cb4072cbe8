"""Sign-in links and the sessions that they begin. Only the digests of their tokens are stored."""

import math
import secrets
import time
from hashlib import blake2b

from sqlalchemy import Connection, Executable, Select, Table, bindparam, func, select

from app.db.accounts import ensure_account
from app.db.database import Database
from app.db.models import DAY, SESSION_SECONDS, Account, LinkKind
from app.db.schema import classes, links, people, sessions

INSTRUCTOR = "instructor"
"""The id of the account that all instructors share. No learner's id looks like this."""

INSTRUCTOR_LINK_SECONDS = DAY
REPEAT_SECONDS = 60
"""How long the browser that used up an instructor's link may send it again (a double click)."""


def _account_query(tokens: Table) -> Executable:
    return (
        select(tokens.c.account, tokens.c.kind, people.c.name, classes.c.name.label("class_name"))
        .outerjoin(people, people.c.id == tokens.c.account)
        .outerjoin(classes, classes.c.id == people.c.class_id)
        .where(tokens.c.digest == bindparam("digest"), tokens.c.expires > bindparam("now"))
        .where(func.coalesce(people.c.dropped, 0) == 0)
    )


# Nearly every request looks up a session, so these are built once.
_LINK_ACCOUNT, _SESSION_ACCOUNT = _account_query(links), _account_query(sessions)


class Access:
    def __init__(self, database: Database, secret: str) -> None:
        self._database = database
        self._key = secret.encode()

    def digest(self, token: str) -> str:
        """What is stored in place of a token. A visitor's id is the digest of their cookie."""
        return blake2b(token.encode(errors="replace"), key=self._key, digest_size=16).hexdigest()

    def link_account(self, link: str) -> Account | None:
        with self._database.reading() as connection:
            return self._find(connection, _LINK_ACCOUNT, link)

    def session_account(self, token: str) -> Account | None:
        with self._database.reading() as connection:
            return self._find(connection, _SESSION_ACCOUNT, token)

    def just_signed_in(self, token: str) -> Account | None:
        """The instructors' account, if `token` began one of its sessions a moment ago."""
        nearly_whole = SESSION_SECONDS["instructor"] - REPEAT_SECONDS
        with self._database.reading() as connection:
            account = self._find(connection, _SESSION_ACCOUNT, token, lasting=nearly_whole)
        return account if account and account.kind == "instructor" else None

    def instructor_link(self) -> str:
        with self._database.transaction(INSTRUCTOR) as connection:
            ensure_account(connection, INSTRUCTOR)
            expires = time.time() + INSTRUCTOR_LINK_SECONDS
            return self._add_links(connection, [INSTRUCTOR], "instructor", expires)[0]

    def class_links(self, learners: list[str]) -> list[str]:
        """A new link for each learner. Old ones stay, so a second download breaks nothing."""
        with self._database.transaction(*learners) as connection:
            return self._add_links(connection, learners, "class")

    def device_link(self, learner: str, keep: str) -> str:
        """Replace the learner's private link, and end its sessions except the one for `keep`."""
        with self._database.transaction(learner) as connection:
            ensure_account(connection, learner)
            self._end_device_link(connection, learner, keep)
            return self._add_links(connection, [learner], "device")[0]

    def has_device_link(self, learner: str) -> bool:
        return bool(self._database.rows(_device_tokens(links, learner)))

    def other_devices(self, learner: str, own: str) -> int:
        """How many sessions, other than `own`, began with the learner's private link."""
        query = _device_tokens(sessions, learner).where(sessions.c.digest != self.digest(own))
        return len(self._database.rows(query))

    def revoke_device_link(self, learner: str, keep: str) -> None:
        with self._database.transaction(learner) as connection:
            self._end_device_link(connection, learner, keep)

    def revoke(self, *account_ids: str) -> None:
        """End every link and session of these learners, or of `INSTRUCTOR`."""
        with self._database.transaction(*account_ids) as connection:
            revoke(connection, *account_ids)

    def sign_in(self, account: Account, link: str, token: str) -> bool:
        """Begin a session for `token`. Returns False if the link has stopped working."""
        with self._database.transaction(account.id) as connection:
            if self._find(connection, _SESSION_ACCOUNT, token):  # The same form was sent twice.
                return True
            if self._find(connection, _LINK_ACCOUNT, link) is None:
                return False
            if account.kind == "instructor":
                connection.execute(links.delete().filter_by(digest=self.digest(link)))
            expires = time.time() + SESSION_SECONDS[account.kind]
            row = {"account": account.id, "kind": account.kind, "expires": expires}
            connection.execute(sessions.insert().values(digest=self.digest(token)), row)
            return True

    def sign_out(self, token: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(sessions.delete().filter_by(digest=self.digest(token)))

    def _find(
        self, connection: Connection, query: Executable, token: str, lasting: float = 0
    ) -> Account | None:
        """The token's account, if the token will still work in `lasting` seconds."""
        parameters = {"digest": self.digest(token), "now": time.time() + lasting}
        row = connection.execute(query, parameters).first()
        return Account(row.account, row.kind, row.name or "", row.class_name or "") if row else None

    def _add_links(
        self, connection: Connection, ids: list[str], kind: LinkKind, expires: float = math.inf
    ) -> list[str]:
        """Make a link for each of these accounts."""
        # Links are hexadecimal, because mail programs can cut punctuation off the end.
        made = [secrets.token_hex(16) for _ in ids]
        rows = [
            {"digest": self.digest(link), "account": id, "kind": kind, "expires": expires}
            for link, id in zip(made, ids, strict=True)
        ]
        if rows:
            connection.execute(links.insert(), rows)
        return made

    def _end_device_link(self, connection: Connection, learner: str, keep: str) -> None:
        for table in (links, sessions):
            on_devices = table.delete().filter_by(account=learner, kind="device")
            connection.execute(on_devices.where(table.c.digest != self.digest(keep)))


def revoke(connection: Connection, *account_ids: str) -> None:
    for table in (links, sessions):
        connection.execute(table.delete().where(table.c.account.in_(account_ids)))


def is_linked(connection: Connection, learner: str) -> bool:
    """Whether the learner has a private link, or a session that began with one."""
    return any(connection.scalar(_device_tokens(table, learner)) for table in (links, sessions))


def _device_tokens(tokens: Table, learner: str) -> Select[str]:
    return select(tokens.c.digest).filter_by(account=learner, kind="device")
