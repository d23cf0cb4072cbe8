"""The values that are passed to the database and returned from it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from app.blocks.base import Attempt, EarlierDraft, Fields, Json, Saved
from app.classes.scoring import score

LinkKind = Literal["class", "device", "instructor"]
"""Who made a link: the instructor, the learner for another device, or the server's operator."""

DAY = 24 * 60 * 60
SESSION_SECONDS: dict[LinkKind, int] = {
    "class": 400 * DAY,
    "device": 400 * DAY,
    "instructor": 30 * DAY,
}

MAX_EARLIER_DRAFTS = 20
"""The limit for each learner and block. Beyond it, the oldest draft is deleted."""

UNKNOWN = ""
"""The id used when a session cannot be looked up. Nothing is read or saved under it."""


class RecordsError(Exception):
    """The database could not be read or written. The message is a sentence for the learner."""


@dataclass(frozen=True)
class Progress:
    """What a lesson's pages need to know about one learner."""

    position: str | None = None
    seen: frozenset[str] = frozenset()
    tried: frozenset[str] = frozenset()
    passed: frozenset[str] = frozenset()
    saved: Mapping[str, Saved] = field(default_factory=dict)

    def including(self, item: str, saved: Saved) -> "Progress":
        """A copy of this progress in which the block has `saved`."""
        return replace(
            self,
            tried=self.tried | {item} if saved.attempts else self.tried,
            passed=self.passed | {item} if saved.passed else self.passed,
            saved={**self.saved, item: saved},
        )


@dataclass(frozen=True)
class DraftWrite:
    fields: Fields
    stamp: str
    """Identifies this write, and orders it among those of its tab, as `<tab>.<counter>`."""
    base: str
    """The stamp of the draft that the form was rendered from."""
    late: bool = False
    """The draft has waited in a browser, so any draft saved meanwhile counts as newer."""
    replaced: Fields | None = None
    """What the form held before a reset or a restore, to keep as an earlier draft."""


@dataclass(frozen=True)
class Written:
    saved: Saved
    conflict: bool = False
    """Another tab has saved a different draft since. One of the two is now an earlier draft."""


@dataclass(frozen=True)
class Account:
    """The owner of a link or a session. The names are empty unless they are on a roster."""

    id: str
    kind: LinkKind
    name: str
    class_name: str


@dataclass(frozen=True)
class Class:
    id: str
    name: str
    size: int
    dropped: int
    """How many people have dropped the class. They are not counted in `size`."""


@dataclass(frozen=True)
class PastAttempt:
    attempt: Attempt
    made: float
    correct_then: bool
    """What the learner was told. A regrade may have changed the verdict since."""


@dataclass(frozen=True)
class ItemHistory:
    draft: Fields = field(default_factory=Fields)
    state: Json = field(default_factory=dict)
    attempts: list[PastAttempt] = field(default_factory=list)
    earlier: list[EarlierDraft] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return any(past.attempt.correct for past in self.attempts)


@dataclass(frozen=True)
class LessonHistory:
    position: str | None
    seen: frozenset[str]
    items: dict[str, ItemHistory]

    def score(self, graded: Collection[str]) -> int:
        return score({item for item, done in self.items.items() if done.passed}, graded)
