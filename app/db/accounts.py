"""Creates and erases accounts, which own all links, sessions and work."""

from sqlalchemy import Connection

from app.db.schema import accounts
from app.db.upsert import upsert


def ensure_account(connection: Connection, account_id: str) -> None:
    upsert(connection, accounts, {"id": account_id})


def erase_accounts(connection: Connection, *account_ids: str) -> None:
    """The foreign keys cascade, so this also deletes everything that the accounts own."""
    connection.execute(accounts.delete().where(accounts.c.id.in_(account_ids)))
