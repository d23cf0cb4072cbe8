"""Who runs next. Each waiting or running job holds its caller's thread, so all are counted."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from app.sandbox.backend import Capacity
from app.sandbox.runs import AUTHOR, Owner, SandboxError

MOST_SLOTS, MOST_WAITING, MOST_LONG_RUNS = 16, 320, 32
# A web server needs more threads than this, so that pages are served whatever learners run.
MOST_RUNS = MOST_SLOTS + MOST_WAITING + MOST_LONG_RUNS
# One runs; a double click or a second tab waits behind it.
MOST_PER_LEARNER = 3
LONGEST_WAIT_SECONDS = 60
LULL_SECONDS, RUSH_SECONDS = 0.25, 4

BUSY = "The server is too busy to run your code just now. Try again in a moment."
STILL_RUNNING = "Your earlier code is still running. Try again when it has finished."


@dataclass(eq=False)
class Turn:
    owner: Owner
    long: bool = False
    """Whether it holds, or waits for, a place for a long run."""
    admitted: float = 0.0
    decided: threading.Event = field(default_factory=threading.Event)


class Scheduler:
    """A few slots for quick runs, more places for long runs, and a bounded queue for both."""

    def __init__(self, capacity: Capacity) -> None:
        self.capacity = capacity
        self._lock = threading.Lock()
        self._waiting: list[Turn] = []
        self._quick: set[Turn] = set()
        self._long: set[Turn] = set()
        self._favoured: Turn | None = None
        self._last_admitted = 0.0

    @contextmanager
    def turn(self, owner: Owner) -> Iterator[Turn]:
        """Wait for a slot, and give back whatever the run holds when it ends."""
        turn = Turn(owner)
        try:
            self.wait(turn)
            yield turn
        finally:
            with self._lock:
                self._leave(turn)
                self._admit()

    def wait(self, turn: Turn) -> None:
        """Give up what the turn holds, and queue for the kind of place that it needs."""
        with self._lock:
            self._leave(turn)
            self._admit()
            turn.decided.clear()
            self._join(turn)
            self._admit()
        turn.decided.wait(None if turn.owner == AUTHOR else LONGEST_WAIT_SECONDS)
        if turn not in self._places(turn):
            raise SandboxError(BUSY)

    def make_long(self, turn: Turn) -> bool:
        """Swap the turn's slot for a long run's place. If none is free, it must stop and `wait`."""
        with self._lock:
            turn.long = True
            if not self._has_room(turn):
                return False
            self._quick.remove(turn)
            self._long.add(turn)
            self._admit()
            return True

    @property
    def long_runs(self) -> int:
        return len(self._long)

    def favour(self, turn: Turn) -> bool:
        """Let one long run at a time have normal priority. A rush of quick ones may pass first."""
        with self._lock:
            now = time.monotonic()
            rush = now - self._last_admitted < LULL_SECONDS and now - turn.admitted < RUSH_SECONDS
            if self._favoured is None and not rush:
                self._favoured = turn
            return self._favoured is turn

    def _join(self, turn: Turn) -> None:
        owner = turn.owner
        if owner != AUTHOR:
            present = (*self._waiting, *self._quick, *self._long)
            if sum(other.owner.key == owner.key for other in present) >= MOST_PER_LEARNER:
                raise SandboxError(STILL_RUNNING)
            if len(self._waiting) >= self.capacity.waiting:
                self._turn_one_away(turn)
        self._waiting.append(turn)
        if owner.signed_in:
            self._waiting.sort(key=lambda other: not other.owner.signed_in)

    def _turn_one_away(self, newcomer: Turn) -> None:
        """In a full queue, anonymous learners lose their places first, then long runs do."""
        last = max(
            [newcomer, *reversed(self._waiting)], key=lambda t: (not t.owner.signed_in, t.long)
        )
        if last is newcomer:
            raise SandboxError(BUSY)
        self._waiting.remove(last)
        last.decided.set()

    def _places(self, turn: Turn) -> set[Turn]:
        return self._long if turn.long else self._quick

    def _has_room(self, turn: Turn) -> bool:
        if not turn.long:
            return len(self._quick) < self.capacity.slots
        # Anyone can be many anonymous learners, so they cannot take every place.
        room = self.capacity.long_runs * (1 if turn.owner.signed_in else 0.75)
        return len(self._long) < room or turn.owner == AUTHOR

    def _admit(self) -> None:
        running = {turn.owner.key for turn in self._quick | self._long}
        for turn in list(self._waiting):
            if self._has_room(turn) and (turn.owner.key not in running or turn.owner == AUTHOR):
                self._waiting.remove(turn)
                self._places(turn).add(turn)
                running.add(turn.owner.key)
                self._last_admitted = turn.admitted = time.monotonic()
                turn.decided.set()

    def _leave(self, turn: Turn) -> None:
        if turn in self._waiting:
            self._waiting.remove(turn)
        self._quick.discard(turn)
        self._long.discard(turn)
        if self._favoured is turn:
            self._favoured = None
