"""The contract between a block and the rest of Eighty.

A block takes saved state and an action, and returns a view and what to record. It knows nothing
of HTTP or the database.
"""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeVar

from app.content.model import Id, Model, Problem
from app.sandbox import Owner, Sandbox

Json = Mapping[str, Any]
View = Mapping[str, Any]
"""The variables of a block's template, which also gets `block` and `frame`."""


@dataclass(frozen=True)
class Fields:
    """Form fields as the learner sent them, with line ends as `\\n`."""

    values: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def get(self, name: str, default: str = "") -> str:
        return found[-1] if (found := self.values.get(name)) else default

    def all(self, name: str) -> Sequence[str]:
        return self.values.get(name, ())

    def position(self, name: str, count: int) -> int | None:
        """The field as a whole number from 1 to `count`, if it is one."""
        text = self.get(name)
        number = int(text) if text.isdecimal() and len(text) < 10 else 0
        return number if 1 <= number <= count else None

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the text. An empty field counts as an absent one, as an unticked box is."""
        filled = {name: list(texts) for name, texts in sorted(self.values.items()) if any(texts)}
        return hashlib.sha256(json.dumps(filled).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class EarlierDraft:
    """A draft that another one replaced. The learner can see it and restore it."""

    fields: Fields
    kept: float


@dataclass(frozen=True)
class Attempt:
    """One graded answer."""

    answer: str
    """As the learner gave it: typed text, code, or the ids of the options picked."""
    correct: bool
    label: str = ""
    """A short, stable name shared by the same wrong answers. Reports group by it."""
    details: Json = field(default_factory=dict)
    """Whatever the block needs to show the feedback again and to regrade."""


@dataclass(frozen=True)
class Saved:
    """What the database holds for one learner and one block."""

    draft: Fields = field(default_factory=Fields)
    """The `draft_fields` as the learner last typed them. During `act`, as they were just posted."""
    state: Json = field(default_factory=dict)
    """Whatever else the block keeps, such as how many hints are open."""
    attempts: int = 0
    passed: bool = False
    """Whether any attempt was correct."""
    last: Attempt | None = None
    stamp: str = ""
    """Identifies the write that saved the draft, so that an out-of-date tab can be detected."""
    earlier: Sequence[EarlierDraft] = ()
    """Newest first."""


@dataclass(frozen=True)
class BlockContext:
    """Who is looking at a block, and what the block may use."""

    seed: int
    """Stable for one learner and one block."""
    sandbox: Sandbox
    owner: Owner
    show_keys: bool = False
    """True only in an author's preview."""


@dataclass(frozen=True)
class Action:
    name: str
    fields: Fields = field(default_factory=Fields)
    files: Mapping[str, bytes] = field(default_factory=dict)
    size: int = 0
    """An upper bound on the size of the request, in bytes."""


@dataclass(frozen=True)
class Reply:
    """The result of an action: what to show, and what to save."""

    view: View | None = None
    """What to show in this response only. With None, the block shows its newly saved state."""
    state: Json | None = None
    """Replaces the saved state."""
    draft: Fields | None = None
    """Replaces the draft that was just posted."""
    reset: bool = False
    """Put the author's text back, and keep what was typed as an earlier draft."""
    attempt: Attempt | None = None

    @property
    def is_one_off(self) -> bool:
        """Whether this only shows a result, such as a run's output, and changes no saved state."""
        return self.view is not None and self.state is None and not self.reset


class Block(Model):
    """A piece of a section. Unless it is `Interactive`, it is rendered once per lesson version."""

    type: str
    """The kind of block."""

    def check(self, sandbox: Sandbox) -> Iterable[Problem]:
        """Run the author's code and report what is wrong. Other checks belong in validators."""
        return ()


class Interactive(Block):
    """A block that responds to the learner's actions."""

    id: Id
    """Names the block in learners' records. Unique in the lesson; keep it when you edit."""

    actions: ClassVar[tuple[str, ...]]
    """What `act` accepts. The first is the default, but a graded block has none."""
    safe_actions: ClassVar[tuple[str, ...]] = ()
    """The actions that record nothing and run no code, and so may come as a GET."""
    draft_fields: ClassVar[tuple[str, ...]] = ()
    """The form fields to keep as the learner's draft."""
    max_request_bytes: ClassVar[int] = 1_000_000

    @property
    def starts_alike(self) -> bool:
        """Whether all learners see the same until they act. If so, it is rendered only once."""
        return False

    def draft_names(self) -> Sequence[str]:
        """The names of the draft's fields. Override this if they depend on the lesson."""
        return self.draft_fields

    def authors_text(self, saved: Saved, context: BlockContext) -> Fields:
        """What the draft's fields hold until the learner changes them. It is never stored."""
        return Fields()

    def describe_draft(self, draft: Fields) -> Fields:
        """The draft as a learner reads it, with words in place of any codes."""
        return draft

    @abstractmethod
    def view(self, saved: Saved, context: BlockContext) -> View:
        """Show the block. Never runs code."""

    @abstractmethod
    def act(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        """Handle one of `actions`. If this raises `SandboxError`, the page shows its message."""


class Graded(Interactive):
    """A block whose attempts count towards a score."""

    kind: ClassVar[Literal["question", "challenge"]]

    @property
    @abstractmethod
    def heading(self) -> str:
        """One plain line that names the block in summaries and reports."""

    @property
    @abstractmethod
    def version(self) -> str:
        """A hash of everything that decides a verdict or a label. Rewording does not change it."""

    @abstractmethod
    def regrade(self, attempt: Attempt, sandbox: Sandbox) -> Attempt | None:
        """Grade an old attempt with the current key. Return None if it no longer fits the block."""

    def describe_answer(self, attempt: Attempt) -> str:
        """The answer, as an instructor reads it."""
        return attempt.answer

    def describe_label(self, label: str) -> str:
        """A wrong answer's label, as an instructor reads it."""
        return label

    def describe_help(self, state: Json) -> str:
        """The help that the learner has opened, as an instructor reads it."""
        return ""


REGISTERED: set[type[Block]] = set()
B = TypeVar("B", bound=Block)


def register(block_type: type[B]) -> type[B]:
    """Make a block type available to lessons, under the default of its `type` field."""
    if not isinstance(block_type.model_fields["type"].default, str):
        raise TypeError(f'{block_type.__name__} needs a field such as type: Literal["x"] = "x"')
    REGISTERED.add(block_type)
    return block_type
