"""Stores attempts, and reads them from rows."""

import json
import time
from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, select

from app.blocks.base import Attempt
from app.db.database import AnyRow
from app.db.schema import attempts

ATTEMPT_COLUMNS = attempts.c["answer", "correct", "label", "details"]
MAX_LABEL_BYTES = 2000
"""The label is part of an index, and PostgreSQL limits the size of an index's entries."""

_INSERT = attempts.insert()
_SAME_ATTEMPT = select(attempts.c.id).filter_by(
    learner=bindparam("learner"),
    lesson=bindparam("lesson"),
    item=bindparam("item"),
    token=bindparam("token"),
    answer=bindparam("answer"),
    correct=bindparam("correct"),
)


def add_attempt(
    connection: Connection, key: Mapping[str, str], attempt: Attempt, token: str, version: str
) -> bool:
    """Returns False, and stores nothing, if the attempt has already been sent with this token."""
    row = {
        **key,
        **verdict_columns(attempt, version),
        "made": time.time(),
        "token": token,
        "answer": attempt.answer,
        "correct_then": int(attempt.correct),
    }
    if token and connection.execute(_SAME_ATTEMPT, row).first():
        return False
    connection.execute(_INSERT, row)
    return True


def read_attempt(row: AnyRow) -> Attempt:
    """The attempt in a row that has the `ATTEMPT_COLUMNS`."""
    return Attempt(row.answer, bool(row.correct), row.label, json.loads(row.details))


def verdict_columns(attempt: Attempt, version: str) -> dict[str, object]:
    """The values of the columns that grading decides."""
    return {
        "correct": int(attempt.correct),
        "label": attempt.label.encode(errors="replace")[:MAX_LABEL_BYTES].decode(errors="ignore"),
        "details": json.dumps(dict(attempt.details)),
        "version": version,
    }
