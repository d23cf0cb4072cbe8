"""Stores the lessons' questions and sections whenever they change, since a GET never writes."""

import logging
import threading
from contextlib import suppress

from app.db.models import RecordsError
from app.db.store import Records
from app.loader.changes import SheetItem, graded_items, removed_items
from app.loader.library import Library

_RENAMED = "Section %s of lesson %s is now %s. Learners' progress follows it."
_REMOVED = (
    "Lesson %s no longer offers %s. Grade sheets that count them are on hold "
    "until they are back or an instructor accepts the removal."
)

log = logging.getLogger("eighty")


def track_lessons(library: Library, records: Records) -> None:
    """Record the lessons now, and again whenever they change."""
    tracker = _Tracker(library, records)
    library.listeners.append(tracker.update)
    tracker.update()


class _Tracker:
    def __init__(self, library: Library, records: Records) -> None:
        self._library = library
        self._records = records
        self._lock = threading.Lock()
        self._recorded: object = None
        self._unsaved: set[SheetItem] = set()
        """Items are kept here until they are stored, even if they leave their lesson meanwhile."""
        self._logged: dict[str, list[str]] = {}

    def update(self) -> None:
        # The database logs its own failure, and the next refresh tries again.
        with self._lock, suppress(RecordsError):
            # Asking for every lesson would make a restart wait until all of them are read.
            all_read = self._library.all_read.is_set()
            lessons = self._library.lessons_read
            broken = set(self._library.errors) if all_read else None
            state = [(lesson.id, lesson.version) for lesson in lessons], broken
            if state == self._recorded:
                return
            self._recorded = None
            self._unsaved |= graded_items(lessons)
            self._records.sheets.include(self._unsaved)
            self._unsaved = set()
            if all_read:
                self._log_removals()
            for lesson in lessons:
                for old, new in self._records.outlines.record(lesson).items():
                    log.warning(_RENAMED, old, lesson.id, new)
            self._recorded = state

    def _log_removals(self) -> None:
        counted = set[SheetItem]().union(*self._records.sheets.all().values())
        removed = removed_items(self._library, counted)
        for lesson, items in removed.items():
            if items != self._logged.get(lesson):
                log.warning(_REMOVED, lesson, ", ".join(items))
        self._logged = removed
