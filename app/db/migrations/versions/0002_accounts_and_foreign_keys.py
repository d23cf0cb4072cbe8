"""Add accounts and foreign keys, earlier drafts, dropped people, grade sheets and the quota."""

import hashlib
import json
import time

from alembic import op
from sqlalchemy import BigInteger, Column, Double, ForeignKey, Integer, Text, text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("people", Column("dropped", Integer, nullable=False, server_default="0"))
    op.add_column("server", Column("visitor_bytes", BigInteger))
    op.create_table("outlines", *_keys("lesson"), Column("sections", Text, nullable=False))
    op.drop_index("attempts_by_learner", "attempts")
    _add_sessions()
    _add_accounts()
    _recover_classes()
    _add_sheet_items()
    _add_earlier_drafts()
    _add_foreign_keys()
    _add_visitors()
    _add_previewed_verdicts()
    columns = ["learner", "lesson", "item", "correct", "label", "made", "id", "version"]
    op.create_index("attempts_by_learner", "attempts", columns)


def _add_sessions() -> None:
    """Sessions were called sign-ins, and the account of a link or a session was its holder."""
    op.create_table(
        "sessions",
        *_keys("digest"),
        *_texts("account", "kind"),
        Column("expires", Double, nullable=False),
    )
    op.execute("INSERT INTO sessions SELECT digest, holder, kind, expires FROM sign_ins")
    op.drop_table("sign_ins")
    op.drop_index("links_by_holder", "links")
    op.alter_column("links", "holder", new_column_name="account")
    for table in ("links", "sessions"):
        op.create_index(f"{table}_by_account", table, ["account"])


def _add_accounts() -> None:
    """Every id that owns a row gets an account, whether or not it is on a roster."""
    op.create_table("accounts", *_keys("id"))
    op.execute(
        "INSERT INTO accounts SELECT id FROM people "
        "UNION SELECT account FROM links UNION SELECT account FROM sessions "
        "UNION SELECT learner FROM places UNION SELECT learner FROM work "
        "UNION SELECT learner FROM attempts"
    )


def _recover_classes() -> None:
    """People whose class is missing get a new one, where an instructor can see or erase them."""
    op.get_bind().execute(
        text(
            "INSERT INTO classes (id, name, created) "
            "SELECT DISTINCT class_id, 'Recovered class ' || class_id, :now FROM people "
            "WHERE class_id NOT IN (SELECT id FROM classes)"
        ),
        {"now": time.time()},
    )


def _add_foreign_keys() -> None:
    for table, column, parent, on_delete in [
        ("people", "id", "accounts", None),
        ("people", "class_id", "classes", None),
        ("links", "account", "accounts", "CASCADE"),
        ("sessions", "account", "accounts", "CASCADE"),
        ("places", "learner", "accounts", "CASCADE"),
        ("work", "learner", "accounts", "CASCADE"),
        ("earlier_drafts", "learner", "accounts", "CASCADE"),
        ("attempts", "learner", "accounts", "CASCADE"),
        ("sheet_items", "class_id", "classes", "CASCADE"),
    ]:
        with op.batch_alter_table(table) as batch:
            name = f"{table}_{column}_fkey"
            batch.create_foreign_key(name, parent, [column], ["id"], ondelete=on_delete)


def _add_visitors() -> None:
    key = ForeignKey("accounts.id", name="visitors_id_fkey", deferrable=True, initially="DEFERRED")
    op.create_table(
        "visitors",
        Column("id", Text, key, primary_key=True),
        Column("bytes", BigInteger, nullable=False),
        Column("updated", Double, nullable=False),
    )
    op.create_index("visitors_by_age", "visitors", ["updated"])


def _add_previewed_verdicts() -> None:
    """A previewed verdict whose attempt has been erased could never be shown, so it is left out."""
    key = ForeignKey("attempts.id", name="previewed_verdicts_attempt_fkey", ondelete="CASCADE")
    op.create_table(
        "previewed_verdicts",
        Column("attempt", BigInteger, key, primary_key=True),
        Column("correct", Integer),
        *_texts("label", "version", "details"),
    )
    op.execute(
        "INSERT INTO previewed_verdicts "
        "SELECT r.attempt, r.correct, r.label, r.version, r.details FROM regrades AS r "
        "JOIN attempts ON attempts.id = r.attempt AND attempts.learner = r.learner"
    )
    op.drop_table("regrades")


def _add_sheet_items() -> None:
    """Whatever anyone has answered since a class was made has been on that class's sheet."""
    op.create_table("sheet_items", *_keys("class_id", "lesson", "item"))
    op.execute(
        "INSERT INTO sheet_items (class_id, lesson, item) "
        "SELECT classes.id, tried.lesson, tried.item FROM classes JOIN "
        "(SELECT lesson, item, max(made) AS latest FROM attempts GROUP BY lesson, item) AS tried "
        "ON tried.latest >= classes.created"
    )


def _add_earlier_drafts() -> None:
    """In format 0001, the code that Reset replaced was kept in the draft's `replaced` field."""
    table = op.create_table(
        "earlier_drafts",
        *_keys("learner", "lesson", "item", "fingerprint"),
        Column("draft", Text, nullable=False),
        Column("kept", Double, nullable=False),
    )
    connection = op.get_bind()
    find = text("""SELECT * FROM work WHERE draft LIKE '%"replaced": [%'""")
    update = text(
        "UPDATE work SET draft = :draft "
        "WHERE learner = :learner AND lesson = :lesson AND item = :item"
    )
    for row in connection.execute(find).all():
        key = {"learner": row.learner, "lesson": row.lesson, "item": row.item}
        draft = json.loads(row.draft)
        replaced = draft.pop("replaced")
        connection.execute(update, key | {"draft": json.dumps(draft)})
        if any(replaced):
            earlier = json.dumps({"code": replaced})
            fingerprint = hashlib.sha256(earlier.encode()).hexdigest()[:16]
            values = {"fingerprint": fingerprint, "draft": earlier, "kept": row.updated}
            connection.execute(table.insert(), key | values)


def _keys(*names: str) -> list[Column[str]]:
    return [Column(name, Text, primary_key=True) for name in names]


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text, nullable=False) for name in names]
