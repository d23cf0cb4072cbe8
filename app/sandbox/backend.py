"""What the native and wasm back ends have in common."""

import signal
from dataclasses import dataclass
from typing import Protocol

from app.sandbox.runs import Limits

# How often a run that is still going is looked at.
TICK_SECONDS = 0.02
# The signals that a process brings on itself. A job has no way to send any other.
_FAULTS = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGSYS", "SIGTRAP")


class StartError(Exception):
    """A back end cannot work here. The message gives the cause and the fix."""


class ChildLostError(Exception):
    """A child went away through no fault of its job, which can safely be run again."""


def ended_from_outside(exit_code: int) -> bool:
    """Whether a child was killed by someone else, such as an operator or the kernel."""
    return exit_code < 0 and -exit_code not in [getattr(signal, name, 0) for name in _FAULTS]


@dataclass(frozen=True)
class Capacity:
    """How much a back end takes on at once. A run is long once it has used `quick_seconds`."""

    slots: int
    waiting: int
    long_runs: int
    quick_seconds: float
    slowdown: float = 1
    """How many times as long as natively code takes here. Time limits grow by as much."""


@dataclass(frozen=True)
class Usage:
    """A look at a child from outside. `asleep` is waiting by choice, not for us or a processor."""

    cpu_seconds: float
    asleep: bool
    over_memory: bool = False


class Child(Protocol):
    """A confined process that serves one job."""

    def start(self, job_json: bytes, limits: Limits) -> None:
        """Hand over the job."""

    def read(self) -> bytes | None:
        """More of the reply: None after a tick of silence, and empty if the job ended its process.

        Raises ChildLostError if anything else ended the process.
        """

    def usage(self) -> Usage:
        """What the job has used so far."""

    def demote(self) -> None:
        """Drop to the lowest priority, for good."""

    def close(self) -> None:
        """End the process, whatever it is doing."""


class Backend(Protocol):
    capacity: Capacity
    # What to do if its trial run fails.
    advice: str

    def take(self) -> Child:
        """A child that has served no job."""

    def close(self) -> None:
        """End every process."""
