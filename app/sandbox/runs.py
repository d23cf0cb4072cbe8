"""What goes into a run and what comes out of it."""

from dataclasses import dataclass
from typing import Any, Literal

Stop = Literal["time", "memory", "output", "crash"]


class SandboxError(Exception):
    """The code was not run. The message is a sentence for the learner."""


class UnsupportedError(SandboxError):
    """This back end cannot run the code as others would, so trying again will not help."""


@dataclass(frozen=True)
class Owner:
    """Whose run this is. A learner has one run at a time, and signed-in learners go first."""

    key: str
    signed_in: bool = False


# Lesson checks, regrades and commands run as this owner, who may have several runs at once.
AUTHOR = Owner("", signed_in=True)


@dataclass(frozen=True)
class Limits:
    """What one run may use. `seconds` leaves out time spent waiting for a processor."""

    seconds: float = 2.0
    memory_mb: int = 256
    reply_bytes: int = 2_000_000


@dataclass(frozen=True)
class Outcome:
    """The messages that a run sent, as untrusted JSON, and the reason if it was stopped early."""

    messages: list[Any]
    stopped: Stop | None = None

    def values_of(self, key: str) -> list[Any]:
        """Return the value under this key in each message that has one."""
        return [m[key] for m in self.messages if isinstance(m, dict) and key in m]


@dataclass(frozen=True)
class Status:
    """Whether code can run now. `message` says why not, and how to fix it."""

    state: Literal["ready", "preparing", "unavailable"]
    backend: str
    message: str
