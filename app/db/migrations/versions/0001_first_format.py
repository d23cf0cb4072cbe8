"""The first format."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table("server", *_keys("secret"))
    op.create_table("classes", *_keys("id"), *_texts("name"), _time("created"))
    op.create_table(
        "people", *_keys("id"), *_texts("class_id", "name", "email", "student_id", "username")
    )
    op.create_index("people_by_class", "people", ["class_id", "id"])
    for table in ("links", "sign_ins"):
        op.create_table(table, *_keys("digest"), *_texts("holder", "kind"), _time("expires"))
        op.create_index(f"{table}_by_holder", table, ["holder"])
    op.create_table(
        "places", *_keys("learner", "lesson"), *_texts("section", "seen"), _time("updated")
    )
    op.create_table(
        "work",
        *_keys("learner", "lesson", "item"),
        *_texts("draft", "stamp", "state"),
        _time("updated"),
    )
    op.create_table(
        "attempts",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        *_texts("learner", "lesson", "item"),
        _time("made"),
        *_texts("token"),
        Column("correct_then", Integer, nullable=False),
        Column("correct", Integer, nullable=False),
        *_texts("label", "version", "details", "answer"),
    )
    op.create_index(
        "attempts_by_learner",
        "attempts",
        ["learner", "lesson", "item", "correct", "label", "made", "id"],
    )
    op.create_table(
        "regrades",
        *_keys("learner"),
        Column("attempt", BigInteger, primary_key=True, autoincrement=False),
        Column("correct", Integer),
        *_texts("label", "version", "details"),
    )


def _keys(*names: str) -> list[Column[str]]:
    return [Column(name, Text, primary_key=True) for name in names]


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text, nullable=False) for name in names]


def _time(name: str) -> Column[float]:
    return Column(name, Double, nullable=False)
