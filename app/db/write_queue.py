"""The queue in which threads wait to write."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from app.db.models import RecordsError

STUCK_SECONDS = 3
MOST_WHEN_STUCK = 32
"""Each waiting writer holds one of the web server's threads, and pages need the others."""

BUSY = "The server's records are locked or busy, so this was not saved. Try again in a moment."


class WriteQueue:
    """Lets `size` threads write at once. Any number may wait, as long as the queue moves."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._present = 0
        self._moved_at = 0.0
        self._changed = threading.Condition(threading.Lock())

    @contextmanager
    def turn(self, seconds: float) -> Iterator[float]:
        """Wait for a turn and yield the seconds that are left, or raise `RecordsError`."""
        deadline = time.monotonic() + seconds
        self._enter(deadline)
        try:
            yield max(0, deadline - time.monotonic())
        finally:
            with self._changed:
                self._free += 1
                self._present -= 1
                self._changed.notify()

    def note_progress(self) -> None:
        """Record that a writer has got the database's lock, so the queue is not stuck."""
        self._moved_at = time.monotonic()

    def _enter(self, deadline: float) -> None:
        with self._changed:
            if not self._present:
                self.note_progress()
            self._present += 1
            while not self._free:
                now = time.monotonic()
                stuck = now - self._moved_at > STUCK_SECONDS
                if now >= deadline or (stuck and self._present > MOST_WHEN_STUCK):
                    self._present -= 1
                    raise RecordsError(BUSY)
                self._changed.wait(min(STUCK_SECONDS, deadline - now))
            self._free -= 1
