"""The rows and columns of a grade sheet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from app.classes.roster import LABELS, Person
from app.classes.scoring import Standing
from app.loader.lesson import Lesson


@dataclass(frozen=True)
class ScoreColumn:
    heading: str
    items: frozenset[str]
    standings: Mapping[str, Standing]
    """The standings in the items' lesson, by learner. Someone who has not begun has none."""

    def score(self, person: Person) -> int:
        standing = self.standings.get(person.id)
        return standing.score(self.items) if standing else 0


def lesson_column(lesson: Lesson, standings: Mapping[str, Standing]) -> ScoreColumn:
    heading = f"{lesson.id} (out of {len(lesson.graded)})"
    return ScoreColumn(heading, frozenset(lesson.graded), standings)


def question_columns(lesson: Lesson, standings: Mapping[str, Standing]) -> list[ScoreColumn]:
    return [ScoreColumn(item, frozenset([item]), standings) for item in lesson.graded]


def sheet_rows(
    people: Sequence[Person],
    columns: Sequence[ScoreColumn],
    with_dropped: bool,
    cut_off: datetime | None,
) -> Iterator[list[str | int]]:
    """A row of headings, and then a row for each person."""
    out_of = sum(len(column.items) for column in columns)
    # These come last, and only when asked for, so that every other column keeps its place.
    extras: dict[str, Callable[[Person], str]] = {}
    if with_dropped:
        extras["Dropped"] = lambda person: "yes" if person.dropped else "no"
    if cut_off:
        extras["Cut-off"] = lambda _: cut_off.isoformat(timespec="minutes")
    yield [*LABELS.values(), "Score", "Out of", *(column.heading for column in columns), *extras]
    for person in people:
        scores = [column.score(person) for column in columns]
        last = [cell(person) for cell in extras.values()]
        yield [*vars(person.details).values(), sum(scores), out_of, *scores, *last]
