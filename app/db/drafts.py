"""Decides which of two drafts is the current one, and keeps the other as an earlier draft."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Connection

from app.blocks.base import EarlierDraft, Fields, Saved
from app.db.models import MAX_EARLIER_DRAFTS, DraftWrite, Written
from app.db.schema import earlier_drafts, work
from app.db.upsert import upsert


def with_draft(saved: Saved, write: DraftWrite) -> Written:
    """What is saved after this write. Only a draft that the writer has seen is overwritten."""
    tab, counter = _read_stamp(write.stamp)
    stored_tab, stored_counter = _read_stamp(saved.stamp)
    if write.replaced:
        saved = with_earlier(saved, [EarlierDraft(write.replaced, time.time())])
    if tab == stored_tab and counter < stored_counter:
        return Written(saved)  # A later write from the same tab has arrived first.
    written = replace(saved, draft=write.fields, stamp=write.stamp)
    unseen = saved.stamp != write.base and tab != stored_tab
    if not (unseen and saved.draft.values) or saved.draft.fingerprint == write.fields.fingerprint:
        return Written(written)
    winner, loser = (saved, written) if write.late else (written, saved)
    return Written(with_earlier(winner, [EarlierDraft(loser.draft, time.time())]), conflict=True)


def with_earlier(saved: Saved, more: Iterable[EarlierDraft]) -> Saved:
    """Add these to the earlier drafts. The same text is kept once, and blank text not at all."""
    oldest_first = sorted([*reversed(saved.earlier), *more], key=lambda draft: draft.kept)
    distinct: dict[str, EarlierDraft] = {}
    for draft in reversed(oldest_first):
        if any(map(any, draft.fields.values.values())):
            distinct.setdefault(draft.fields.fingerprint, draft)
    return replace(saved, earlier=tuple(distinct.values())[:MAX_EARLIER_DRAFTS])


def write_work(
    connection: Connection, key: Mapping[str, str], before: Saved, after: Saved, typed: float
) -> None:
    """Store the changes to a block's drafts and state. `typed` is the time of its current draft."""
    for draft in before.earlier:
        if draft not in after.earlier:
            fingerprint = draft.fields.fingerprint
            connection.execute(earlier_drafts.delete().filter_by(**key, fingerprint=fingerprint))
    for draft in after.earlier:
        if draft not in before.earlier:
            columns = {"fingerprint": draft.fields.fingerprint, "draft": _json(draft.fields)}
            connection.execute(earlier_drafts.insert(), {**key, **columns, "kept": draft.kept})
    has_new_draft = (after.draft, after.stamp) != (before.draft, before.stamp)
    if has_new_draft or after.state != before.state:
        row = {
            **key,
            "draft": _json(after.draft),
            "stamp": after.stamp,
            "state": json.dumps(dict(after.state)),
            "updated": typed,
        }
        # `updated` is the draft's time, so opening a hint must not make an old draft look new.
        upsert(connection, work, row, only=None if has_new_draft else ("state",))


def read_draft(stored: str) -> Fields:
    return Fields(json.loads(stored))


def _json(fields: Fields) -> str:
    return json.dumps(dict(fields.values), ensure_ascii=False)


def _read_stamp(stamp: str) -> tuple[str, int]:
    tab, _, counter = stamp.partition(".")
    return tab, int(counter[:18]) if counter.isdecimal() else 0
