"""Turns learners' standings into the numbers of a lesson's report."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from statistics import median

from app.blocks.base import Graded, Json
from app.classes.scoring import Standing
from app.loader.lesson import Lesson, Section

COMMONEST = 5


@dataclass(frozen=True)
class LessonOverview:
    started: int
    finished: int
    mean_score: float
    """The mean among those who have started."""


@dataclass(frozen=True)
class SectionReach:
    section: Section
    seen: int
    stopped: int
    """How many have not finished the lesson and were last in this section."""


@dataclass(frozen=True)
class QuestionResults:
    block: Graded
    tried: int
    first_try: int
    passed: int
    median_attempts: float
    wrong: list[tuple[str, int]]
    """The commonest wrong answers, each with how many learners gave it."""
    help: list[tuple[str, int]]


def overview(lesson: Lesson, standings: Collection[Standing]) -> LessonOverview:
    total = sum(standing.score(lesson.graded) for standing in standings)
    finished = sum(standing.has_finished(lesson) for standing in standings)
    return LessonOverview(len(standings), finished, total / (len(standings) or 1))


def reach(lesson: Lesson, standings: Collection[Standing]) -> list[SectionReach]:
    seen = Counter(section for standing in standings for section in standing.seen)
    stopped = Counter(each.position for each in standings if not each.has_finished(lesson))
    return [
        SectionReach(section, seen[section.id], stopped[section.id]) for section in lesson.sections
    ]


def results(
    block: Graded,
    standings: Collection[Standing],
    wrong: Counter[str],
    states: list[tuple[Json, int]],
) -> QuestionResults:
    item = block.id
    attempts = [count for standing in standings if (count := standing.attempts.get(item))]
    opened: Counter[str] = Counter()
    for state, learners in states:
        if description := block.describe_help(state):
            opened[description] += learners
    commonest = sorted(wrong.items(), key=lambda pair: (-pair[1], pair[0]))[:COMMONEST]
    return QuestionResults(
        block,
        tried=len(attempts),
        first_try=sum(item in standing.first_try for standing in standings),
        passed=sum(item in standing.passed for standing in standings),
        median_attempts=median(attempts) if attempts else 0,
        wrong=[(block.describe_label(label) or "Something else", n) for label, n in commonest],
        help=opened.most_common(),
    )
