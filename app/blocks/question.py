"""What all questions share: read the answer, judge it, and say something useful."""

import hashlib
import random
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, TypeVar

from app.blocks.base import Action, Attempt, BlockContext, Fields, Graded, Reply, Saved, View
from app.content.phrase import Phrase
from app.content.prose import Prose

T = TypeVar("T")


class UnreadableError(ValueError):
    """The answer cannot be judged, so it costs no attempt."""


class Question(Graded):
    prompt: Prose
    """The question."""
    title: Phrase | None = None
    """Names the question in the lesson's summary and in reports. By default, the prompt does."""
    explanation: Prose | None = None
    """Shown after a right answer, and never sent before."""

    kind = "question"
    actions: ClassVar[tuple[str, ...]] = ("check",)
    draft_fields = ("answer",)

    @property
    def heading(self) -> str:
        return self.title or self.prompt.text

    @property
    @abstractmethod
    def key(self) -> object:
        """Everything that decides a verdict or a label, as plain data in a fixed order."""

    @cached_property
    def version(self) -> str:
        """A hash that changes with the key, and not with the wording."""
        return token(repr((self.type, self.key)))

    @abstractmethod
    def judge(self, fields: Fields, saved: Saved, context: BlockContext) -> Attempt:
        """Grade what was posted, or raise `UnreadableError`."""

    @abstractmethod
    def pose(self, saved: Saved, context: BlockContext, shown: Attempt | None) -> View:
        """The template's variables, with the feedback on `shown` if there is one."""

    def view(self, saved: Saved, context: BlockContext) -> View:
        last, given = saved.last, list(saved.draft.all("answer"))
        if last is None:
            return self._view(saved, context, None, "")
        # If a changed key gives another verdict, hide the old one. Its score stays until a regrade.
        current = self.regrade(last, context.sandbox)
        if current is None or current.correct != last.correct:
            return {**self._view(saved, context, None, ""), "outdated": True}
        # A verdict beside an answer that has since been changed would be about the wrong thing.
        shown = current if not given or last.details.get("given") == given else None
        return self._view(saved, context, shown, "")

    def act(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        try:
            attempt = self.judge(action.fields, saved, context)
        except UnreadableError as error:
            return Reply(self._view(saved, context, None, str(error)))
        given = list(action.fields.all("answer"))
        return Reply(attempt=replace(attempt, details={**attempt.details, "given": given}))

    def _view(
        self, saved: Saved, context: BlockContext, shown: Attempt | None, invalid: str
    ) -> View:
        return {
            "prompt": self.prompt,
            "explanation": self.explanation if shown and shown.correct else None,
            "typed": saved.draft,
            "passed": saved.passed,
            "shown": shown,
            "invalid": invalid,
            "outdated": False,
            **self.pose(saved, context, shown),
        }


def rejudged(old: Attempt, new: Attempt) -> Attempt:
    """A new verdict on an old attempt, keeping what the learner gave."""
    return replace(old, correct=new.correct, label=new.label)


def token(name: str) -> str:
    """A hash that identifies an option in a form without revealing its id or position."""
    return hashlib.sha256(name.encode()).hexdigest()[:10]


def shuffled(items: Sequence[T], seed: int) -> list[T]:
    return random.Random(seed).sample(list(items), len(items))
