"""Which of two drafts is the current one, and keeping the other as an earlier draft."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

from app.blocks.base import EarlierDraft, Fields, Saved
from app.db.database import Session
from app.db.models import MAX_EARLIER_DRAFTS, DraftWrite, Written
from app.db.schema import earlier_drafts, work
from app.db.statements import insert_row, matching, update_row

_INSERT_WORK, _UPDATE_WORK = insert_row(work), update_row(work)
_UPDATE_STATE = update_row(work, "state")
_INSERT_EARLIER = insert_row(earlier_drafts)
_DELETE_EARLIER = earlier_drafts.delete().where(
    matching(earlier_drafts, "learner", "lesson", "item", "fingerprint")
)


def with_draft(saved: Saved, write: DraftWrite) -> Written:
    """What is saved after this write. Only a draft that the writer has seen is overwritten."""
    tab, counter = _read_stamp(write.stamp)
    stored_tab, stored_counter = _read_stamp(saved.stamp)
    if write.replaced:
        saved = with_earlier(saved, [EarlierDraft(write.replaced, time.time())])
    if tab == stored_tab and counter < stored_counter:
        return Written(saved)  # It was overtaken on the way by a later write from the same tab.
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
    session: Session, key: Mapping[str, str], before: Saved, after: Saved, typed: float
) -> None:
    """Store what has changed of a block's work. `typed` is the time of its draft."""
    for draft in before.earlier:
        if draft not in after.earlier:
            session.run(_DELETE_EARLIER, **key, fingerprint=draft.fields.fingerprint)
    for draft in after.earlier:
        if draft not in before.earlier:
            columns = {"fingerprint": draft.fields.fingerprint, "draft": _json(draft.fields)}
            session.run(_INSERT_EARLIER, **key, **columns, kept=draft.kept)
    state = json.dumps(dict(after.state))
    # `updated` is the draft's time, so opening a hint does not make an old draft look new.
    if (after.draft, after.stamp) == (before.draft, before.stamp) and (
        after.state == before.state or session.run(_UPDATE_STATE, **key, state=state)
    ):
        return
    row = {"draft": _json(after.draft), "stamp": after.stamp, "state": state}
    if not session.run(_UPDATE_WORK, **key, **row, updated=typed):
        session.run(_INSERT_WORK, **key, **row, updated=typed)


def _json(fields: Fields) -> str:
    values = {name: list(texts) for name, texts in fields.values.items()}
    return json.dumps(values, ensure_ascii=False)


def _read_stamp(stamp: str) -> tuple[str, int]:
    tab, _, counter = stamp.partition(".")
    return tab, int(counter[:18]) if counter.isdecimal() else 0
