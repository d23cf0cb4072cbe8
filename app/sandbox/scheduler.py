"""Decides which job runs next. Each waiting or running job holds a thread, so all are limited."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from app.sandbox.backend import Capacity
from app.sandbox.runs import AUTHOR, Owner, SandboxError

MAX_SLOTS, MAX_WAITING, MAX_LONG_RUNS = 16, 320, 32
# A web server needs more threads than this, so that pages are served whatever learners run.
MAX_RUNS = MAX_SLOTS + MAX_WAITING + MAX_LONG_RUNS
# A learner has one running job. Those from a double click or a second tab wait behind it.
MAX_PER_LEARNER = 3
MAX_WAIT_SECONDS = 60
# A burst of runs is over once no run has been admitted for this long.
BURST_GAP_SECONDS = 0.25
# A starved long run waits at most this long for a burst to end.
MAX_BURST_SECONDS = 4

BUSY = "The server is too busy to run your code just now. Try again in a moment."
STILL_RUNNING = "Your earlier code is still running. Try again when it has finished."


@dataclass(eq=False)
class Ticket:
    """One run's place in the queue, or its claim on a slot."""

    owner: Owner
    long: bool = False
    """Whether it holds, or waits for, a slot for a long run."""
    admitted_at: float = 0.0
    decided: threading.Event = field(default_factory=threading.Event)
    """Set when the run is admitted, or is evicted from the queue."""


class Scheduler:
    """A few slots for quick runs, more slots for long runs, and a bounded queue for both."""

    def __init__(self, capacity: Capacity) -> None:
        self.capacity = capacity
        self._lock = threading.Lock()
        self._waiting: list[Ticket] = []
        self._quick: set[Ticket] = set()
        self._long: set[Ticket] = set()
        self._prioritised: Ticket | None = None
        self._last_admitted = 0.0

    @contextmanager
    def reserve(self, owner: Owner) -> Iterator[Ticket]:
        """Wait for a slot, and give back whatever the run holds when it ends."""
        ticket = Ticket(owner)
        try:
            self.wait(ticket)
            yield ticket
        finally:
            with self._lock:
                self._leave(ticket)
                self._admit()

    def wait(self, ticket: Ticket) -> None:
        """Release the ticket's slot, if it has one, and queue for the kind that it now needs."""
        with self._lock:
            self._leave(ticket)
            self._admit()
            ticket.decided.clear()
            self._join(ticket)
            self._admit()
        ticket.decided.wait(None if ticket.owner == AUTHOR else MAX_WAIT_SECONDS)
        if ticket not in self._running_set(ticket):
            raise SandboxError(BUSY)

    def make_long(self, ticket: Ticket) -> bool:
        """Move a run to a long slot. If none is free, the run must stop and call `wait`."""
        with self._lock:
            ticket.long = True
            if not self._has_room(ticket):
                return False
            self._quick.remove(ticket)
            self._long.add(ticket)
            self._admit()
            return True

    @property
    def long_runs(self) -> int:
        return len(self._long)

    def keeps_priority(self, ticket: Ticket) -> bool:
        return ticket.owner == AUTHOR or ticket is self._prioritised

    def grant_priority(self, ticket: Ticket) -> bool:
        """Give one long run at a time normal priority, once any burst of quick runs has passed."""
        with self._lock:
            now = time.monotonic()
            in_burst = (
                now - self._last_admitted < BURST_GAP_SECONDS
                and now - ticket.admitted_at < MAX_BURST_SECONDS
            )
            if self._prioritised is None and not in_burst:
                self._prioritised = ticket
            return self._prioritised is ticket

    def _join(self, ticket: Ticket) -> None:
        owner = ticket.owner
        if owner != AUTHOR:
            present = (*self._waiting, *self._quick, *self._long)
            if sum(other.owner.key == owner.key for other in present) >= MAX_PER_LEARNER:
                raise SandboxError(STILL_RUNNING)
            if len(self._waiting) >= self.capacity.waiting:
                self._evict_for(ticket)
        self._waiting.append(ticket)
        if owner.signed_in:
            self._waiting.sort(key=lambda other: not other.owner.signed_in)

    def _evict_for(self, newcomer: Ticket) -> None:
        """In a full queue, anonymous learners lose their places first, then long runs do."""
        last = max(
            [newcomer, *reversed(self._waiting)], key=lambda t: (not t.owner.signed_in, t.long)
        )
        if last is newcomer:
            raise SandboxError(BUSY)
        self._waiting.remove(last)
        last.decided.set()

    def _running_set(self, ticket: Ticket) -> set[Ticket]:
        return self._long if ticket.long else self._quick

    def _has_room(self, ticket: Ticket) -> bool:
        """Whether a slot of the kind that the ticket needs is free."""
        if not ticket.long:
            return len(self._quick) < self.capacity.slots
        # One person can pose as many anonymous learners, so some slots are kept from them.
        room = self.capacity.long_runs * (1 if ticket.owner.signed_in else 0.75)
        return len(self._long) < room or ticket.owner == AUTHOR

    def _admit(self) -> None:
        """Start each waiting run that has a free slot, and whose learner has no run going."""
        running = {ticket.owner.key for ticket in self._quick | self._long}
        for ticket in list(self._waiting):
            may_run = ticket.owner.key not in running or ticket.owner == AUTHOR
            if may_run and self._has_room(ticket):
                self._waiting.remove(ticket)
                self._running_set(ticket).add(ticket)
                running.add(ticket.owner.key)
                self._last_admitted = ticket.admitted_at = time.monotonic()
                ticket.decided.set()

    def _leave(self, ticket: Ticket) -> None:
        if ticket in self._waiting:
            self._waiting.remove(ticket)
        self._quick.discard(ticket)
        self._long.discard(ticket)
        if self._prioritised is ticket:
            self._prioritised = None
