"""Keep people who drop a class, and what a class's grade sheet counts."""

from alembic import op
from sqlalchemy import Column, Integer, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("people", Column("dropped", Integer, nullable=False, server_default="0"))
    op.create_table("sheet_items", *_keys("class_id", "lesson", "item"))


def _keys(*names: str) -> list[Column[str]]:
    return [Column(name, Text, primary_key=True) for name in names]
