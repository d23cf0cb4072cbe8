"""Writes a small database in today's format, for every later version to open.

Run `python -m tests.db.formats.make` once for each new format. Never replace an old file.
"""

import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from app.blocks.base import Attempt, Fields
from app.classes.regrading import RegradeScope
from app.classes.roster import Details
from app.db import schema
from app.db.backup import back_up
from app.db.models import DraftWrite
from app.db.store import Records
from app.settings import Settings

LINK = "0123456789abcdef" * 2
SESSION = "a" * 32 + "." + "b" * 27
ANONYMOUS_COOKIE = "c" * 32


def fill(records):
    class_id = records.classes.create("Stats 101")
    records.classes.enrol(class_id, {1: Details("Zoë", "zoe@example.edu", "007", "zoe")})
    [zoe] = records.classes.people(class_id)
    with patch("secrets.token_hex", return_value=LINK):
        records.access.class_links([zoe.id])
    records.access.sign_in(records.access.link_account(LINK), LINK, SESSION)
    for learner in (zoe.id, records.access.digest(ANONYMOUS_COOKIE)):
        for section in ("one", "two"):
            records.save_position(learner, "demo", section)
        draft = DraftWrite(Fields({"answer": ["½"]}), "tab.1", "")
        records.save(learner, "demo", "q", draft=draft, state={"hints": 1})
        reset = replace(draft, replaced=Fields({"answer": ["⅓"]}))
        records.save(learner, "demo", "q", draft=reset)
        for attempt in (Attempt("0.3", False, "gap", {"seed": 7}), Attempt("0.5", True)):
            records.save(learner, "demo", "q", attempt=attempt, token="t", version="v1")
    records.regrades.advance(RegradeScope(class_id, "demo", "q", "v2"), lambda old: old)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data=Path(folder))
        with closing(Records(settings)) as records:
            fill(records)
        back_up(settings, Path(__file__).with_name(f"{schema.REVISION}.sqlite3"))
