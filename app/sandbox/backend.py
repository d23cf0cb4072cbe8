"""What the native and wasm back ends have in common."""

import signal
from dataclasses import dataclass
from typing import Protocol

from app.sandbox.runs import Limits

# The time and memory of a running job are checked this often.
TICK_SECONDS = 0.02
# A process causes these signals itself when it crashes. A job cannot send any other signal.
_FAULTS = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGSYS", "SIGTRAP")


class StartError(Exception):
    """A back end cannot work here. The message gives the cause and the fix."""


class ChildLostError(Exception):
    """A child ended for a reason other than its job, so the job can safely be run again."""


def ended_from_outside(exit_code: int) -> bool:
    """Whether a child was killed by someone else, such as an operator or the kernel."""
    return exit_code < 0 and -exit_code not in [getattr(signal, name, 0) for name in _FAULTS]


@dataclass(frozen=True)
class Capacity:
    """How many runs a back end accepts at once."""

    slots: int
    """The number of quick runs."""
    waiting: int
    long_runs: int
    quick_seconds: float
    """A run counts as long once it has used this much time."""
    slowdown: float = 1
    """How many times slower than native code this back end is. Time limits are multiplied by it."""


@dataclass(frozen=True)
class Usage:
    """What the operating system reports about a child."""

    cpu_seconds: float
    asleep: bool
    """Whether the job chose to sleep. Waiting for the server or a processor does not count."""
    over_memory: bool = False


class Child(Protocol):
    """A confined process that serves one job."""

    def start(self, job_json: bytes, limits: Limits) -> None:
        """Hand over the job."""

    def read(self) -> bytes | None:
        """Return more of the reply, or None if nothing arrived for a tick.

        Returns no bytes if the job ended its own process, and raises ChildLostError if anything
        else ended it.
        """

    def usage(self) -> Usage:
        """Return what the job has used so far."""

    def demote(self) -> None:
        """Give the process the lowest priority. This cannot be undone."""

    def close(self) -> None:
        """End the process, whatever it is doing."""


class Backend(Protocol):
    """A source of children."""

    capacity: Capacity
    advice: str
    """What the operator should do if the self-test fails."""
    closed: bool

    def take(self) -> Child:
        """Return a child that has not served a job."""

    def close(self) -> None:
        """End every process."""
