"""What a regrade covers, and what it does to each learner's point."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class RegradeScope:
    """One class's attempts at one question, and the version of the question to grade them by."""

    class_id: str
    lesson: str
    item: str
    version: str


@dataclass(frozen=True)
class RegradeChange:
    """What a regrade does to one learner."""

    learner: str
    now_right: int
    now_wrong: int
    earned_before: float | None
    """The time of their first right attempt by the stored verdicts, if they have one."""
    earned_after: float | None
    """The time of their first right attempt by the previewed verdicts."""

    @property
    def effect(self) -> Literal["gained", "lost", "earlier", "later", "unchanged"]:
        """Cut-offs are whole minutes, so a point has moved only if it is in another minute."""
        before, after = self.earned_before, self.earned_after
        if before is None:
            return "unchanged" if after is None else "gained"
        if after is None:
            return "lost"
        if before // 60 == after // 60:
            return "unchanged"
        return "earlier" if after < before else "later"


@dataclass(frozen=True)
class RegradePreview:
    outdated: int
    """How many attempts were graded by another version of the question."""
    waiting: int
    """How many of those have no previewed verdict yet."""
    ungradable: int
    """How many of those today's question cannot grade. They keep their verdicts."""
    changes: list[RegradeChange]
