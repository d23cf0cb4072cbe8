"""Keep earlier drafts, dropped people, what each grade sheet counts and what visitors store."""

import hashlib
import json

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, Text, text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("people", Column("dropped", Integer, nullable=False, server_default="0"))
    op.add_column("server", Column("visitor_bytes", BigInteger))
    op.create_table(
        "visitors",
        *_keys("id"),
        Column("bytes", BigInteger, nullable=False),
        Column("updated", Double, nullable=False),
    )
    op.create_index("visitors_by_age", "visitors", ["updated"])
    op.create_table("outlines", *_keys("lesson"), Column("sections", Text, nullable=False))
    op.drop_index("attempts_by_learner", "attempts")
    columns = ["learner", "lesson", "item", "correct", "label", "made", "id", "version"]
    op.create_index("attempts_by_learner", "attempts", columns)
    _add_sheet_items()
    _add_earlier_drafts()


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
    """The code that Reset took away was a field of the draft, `replaced`."""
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
