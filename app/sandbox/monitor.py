"""Monitors one run: reads its reply, enforces its limits and lowers its priority."""

import contextlib
import json
import logging
import time
from collections.abc import Mapping
from typing import Any

from app.sandbox.backend import TICK_SECONDS, Backend, Child, ChildLostError, Usage
from app.sandbox.reader import MessageReader
from app.sandbox.runs import Limits, Outcome, Owner, SandboxError
from app.sandbox.scheduler import BUSY, Scheduler, Ticket

# A job starts again if its process is killed. It also does so, at most once each, to wait for a
# long slot and to regain its priority.
MAX_TRIES = 6
# If a run lasts this many times its limit in real time, the machine is overloaded.
WALL_CLOCK_FACTOR = 30
# Demoted runs are starved if, for this long, they get less than this share of one processor.
STARVED_SECONDS, STARVED_SHARE = 0.5, 0.25

LOST = "The sandbox was interrupted before your code could finish. Try again."
STOPPING = "The server is stopping. Try again when it is back."

log = logging.getLogger(__name__)


class _NoLongSlotError(Exception):
    """The run has become long, and every slot for a long run is taken."""


class RunClock:
    """Counts the time that a run spends computing or sleeping, but not waiting for a processor."""

    def __init__(self) -> None:
        self.started = self.read_at = time.monotonic()
        self.own_seconds = 0.0
        self._cpu_seconds = 0.0
        self._window: tuple[float, float] | None = None

    def advance(self, usage: Usage) -> None:
        now = time.monotonic()
        computed = max(0.0, usage.cpu_seconds - self._cpu_seconds)
        # If this thread was held up, the child may have spent the time waiting for a processor.
        slept = min(now - self.read_at, 6 * TICK_SECONDS) if usage.asleep else 0.0
        self.own_seconds += max(computed, slept)
        self._cpu_seconds += computed
        self.read_at = now

    def starved(self, sharing: int) -> bool:
        """Whether the run got too little CPU time, given how many long runs share the processors.

        It is measured over successive periods. The first begins at the first call, which is made
        when the run is demoted.
        """
        since, own_then = self._window = self._window or (self.read_at, self.own_seconds)
        elapsed = self.read_at - since
        if elapsed < STARVED_SECONDS:
            return False
        self._window = (self.read_at, self.own_seconds)
        return (self.own_seconds - own_then) * sharing < STARVED_SHARE * elapsed


def run_job(
    job: Mapping[str, Any], owner: Owner, limits: Limits, backend: Backend, scheduler: Scheduler
) -> Outcome:
    """Run the job to its end. It has no side effects, so it is restarted if interrupted."""
    job_json = json.dumps(dict(job), separators=(",", ":")).encode()
    with scheduler.reserve(owner) as ticket:
        for _ in range(MAX_TRIES):
            try:
                with contextlib.closing(backend.take()) as child:
                    child.start(job_json, limits)
                    if outcome := _watch(child, limits, scheduler, ticket):
                        return outcome
            except ChildLostError:
                if backend.closed:
                    raise SandboxError(STOPPING) from None
                log.warning("A sandbox process was ended from outside.")
            except _NoLongSlotError:
                scheduler.wait(ticket)
    raise SandboxError(LOST)


def _watch(child: Child, limits: Limits, scheduler: Scheduler, ticket: Ticket) -> Outcome | None:
    """Return the outcome, or None if the job should start again at normal priority."""
    reader, clock, demoted = MessageReader(limits.reply_bytes), RunClock(), False
    while True:
        data = child.read()
        if data is not None and (outcome := reader.add(data)):
            return outcome
        if time.monotonic() - clock.read_at < TICK_SECONDS:
            continue
        usage = child.usage()
        clock.advance(usage)
        if usage.over_memory:
            return reader.outcome("memory")
        if clock.own_seconds >= limits.seconds * scheduler.capacity.slowdown:
            return reader.outcome("time")
        if clock.read_at - clock.started > WALL_CLOCK_FACTOR * max(limits.seconds, 2):
            raise SandboxError(BUSY)
        if clock.own_seconds < scheduler.capacity.quick_seconds:
            continue
        if not ticket.long and not scheduler.make_long(ticket):
            raise _NoLongSlotError
        if not demoted and not scheduler.keeps_priority(ticket):
            child.demote()
            demoted = True
        # Other programs can keep a demoted run off the processors for ever, and only root could
        # raise its priority again. So the job starts again in a new child.
        if demoted and clock.starved(scheduler.long_runs) and scheduler.grant_priority(ticket):
            return None
