"""How attempts become scores. Each question is worth one point, earned by any right attempt."""

from collections.abc import Collection, Set
from dataclasses import dataclass, field

from app.loader.lesson import Lesson


def score(passed: Set[str], graded: Collection[str]) -> int:
    """The points that the `passed` items earn. An item outside `graded` earns nothing."""
    return sum(item in passed for item in graded)


@dataclass
class Standing:
    """One learner's results in one lesson."""

    position: str | None = None
    seen: frozenset[str] = frozenset()
    active: float = 0
    """When they last moved to a section or answered."""
    attempts: dict[str, int] = field(default_factory=dict)
    """The number of attempts at each question that they have tried."""
    first_try: set[str] = field(default_factory=set)
    passed: set[str] = field(default_factory=set)

    def score(self, graded: Collection[str]) -> int:
        return score(self.passed, graded)

    def has_finished(self, lesson: Lesson) -> bool:
        """Whether they have passed every question and seen every section."""
        return self.passed.issuperset(lesson.graded) and all(
            section.id in self.seen for section in lesson.sections
        )
