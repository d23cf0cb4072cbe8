"""What goes into the records and what comes out. Free of SQL, so quick to import."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from app.blocks.base import Attempt, EarlierDraft, Fields, Json, Saved

Kind = Literal["class", "device", "instructor"]
"""Who made a link: the instructor, the learner for another device, or the server's operator."""

DAY = 24 * 60 * 60
SESSION_SECONDS: dict[Kind, int] = {"class": 400 * DAY, "device": 400 * DAY, "instructor": 30 * DAY}

MAX_EARLIER_DRAFTS = 20
"""For each learner and block. Beyond it, the oldest goes."""

UNKNOWN = ""
"""Stands for a learner whose sign-in could not be looked up. Nothing is read or saved for them."""


class RecordsError(Exception):
    """The database could not be read or written. The message is a sentence for the learner."""


@dataclass(frozen=True)
class Progress:
    """One learner's standing in one lesson."""

    position: str | None = None
    seen: frozenset[str] = frozenset()
    tried: frozenset[str] = frozenset()
    passed: frozenset[str] = frozenset()
    saved: Mapping[str, Saved] = field(default_factory=dict)

    def including(self, item: str, saved: Saved) -> "Progress":
        """This standing once `saved` is on record for the block."""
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
    """`<tab>.<counter>`: names this write, and orders it among those of its tab."""
    base: str
    """The stamp of the draft that the form was rendered from."""
    late: bool = False
    """It has waited in a browser, so a draft saved meanwhile is taken to be the newer."""
    replaced: Fields | None = None
    """What the form held before a reset or a restore, to keep as an earlier draft."""


@dataclass(frozen=True)
class Written:
    saved: Saved
    conflict: bool = False
    """Another tab has saved a different draft since. One of the two is now an earlier draft."""


@dataclass(frozen=True)
class Account:
    """Whose link or sign-in this is. The names are empty unless they are on a roster."""

    id: str
    kind: Kind
    name: str
    class_name: str


@dataclass(frozen=True)
class Class:
    id: str
    name: str
    size: int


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
        return sum(done.passed for item, done in self.items.items() if item in graded)


@dataclass
class Standing:
    """One learner in one lesson."""

    position: str | None = None
    seen: frozenset[str] = frozenset()
    active: float = 0
    """When they last moved or answered."""
    attempts: dict[str, int] = field(default_factory=dict)
    """How many, at each question tried."""
    first_try: set[str] = field(default_factory=set)
    passed: set[str] = field(default_factory=set)

    def score(self, items: Collection[str]) -> int:
        """How many of these they have ever got right."""
        return len(self.passed.intersection(items))


@dataclass(frozen=True)
class Scope:
    """One class's attempts at one question, and the version of the lesson to grade them by."""

    class_id: str
    lesson: str
    item: str
    version: str
