"""A question whose answer is an order of steps, or of lines of code."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal, Self

from markupsafe import Markup
from pydantic import Field, model_validator

from app.blocks.base import Action, Attempt, BlockContext, Fields, Reply, Saved, View, register
from app.blocks.question import Question, UnreadableError, rejudged, shuffled, token
from app.content.highlight import highlight
from app.content.model import Text
from app.content.prose import Line, Prose
from app.sandbox import Sandbox

MAX_ITEMS = 30


@register
class Order(Question):
    """Put things in order. Give either `steps` or `code`."""

    type: Literal["order"] = "order"
    steps: Annotated[tuple[Line, ...], Field(max_length=MAX_ITEMS)] = ()
    """The steps, in the right order."""
    code: Text | None = None
    """Python whose lines are in the right order."""
    feedback: Prose | None = None
    """For a wrong order."""

    actions = ("check", "move")

    @model_validator(mode="after")
    def _can_be_shuffled(self) -> Self:
        if bool(self.steps) == bool(self.code):
            raise ValueError("Give either “steps” or “code”, in the right order.")
        if len(set(self.right)) < 2 or len(self.right) > MAX_ITEMS:
            raise ValueError(f"Give from 2 to {MAX_ITEMS} different things to put in order.")
        return self

    @cached_property
    def right(self) -> list[str]:
        if self.code:
            return [line.rstrip() for line in self.code.splitlines() if line.strip()]
        return [step.source.strip() for step in self.steps]

    @property
    def key(self) -> object:
        return self.right

    @cached_property
    def item_html(self) -> dict[str, Markup]:
        """The HTML of each item, by its text."""
        if self.code:
            return {line: Markup("<code>{}</code>").format(highlight(line)) for line in self.right}
        return {item: step.html for item, step in zip(self.right, self.steps, strict=True)}

    def act(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        """`move` swaps an item with the next. It is how the arrows work without JavaScript."""
        if action.name != "move":
            reply = super().act(action, saved, context)
            # Save a checked order as the draft, even if the learner has not moved any item.
            return replace(reply, draft=saved.draft) if reply.attempt else reply
        place = action.fields.position("swap", len(self.right) - 1) or 1
        tokens = [token(item) for item in self._current(saved, context)]
        tokens[place - 1], tokens[place] = tokens[place], tokens[place - 1]
        draft = Fields({"answer": tokens})
        return Reply(self.view(replace(saved, draft=draft), context), draft=draft)

    def authors_text(self, saved: Saved, context: BlockContext) -> Fields:
        return Fields({"answer": [token(item) for item in self._current(Saved(), context)]})

    def judge(self, fields: Fields, saved: Saved, context: BlockContext) -> Attempt:
        if (items := self._read(fields)) is None:
            raise UnreadableError(
                "The items have changed since this page opened. Order them again."
            )
        return self._judge(items)

    def regrade(self, attempt: Attempt, sandbox: Sandbox) -> Attempt | None:
        items = attempt.details.get("order", [])
        fits = sorted(items) == sorted(self.right)
        return rejudged(attempt, self._judge(items)) if fits else None

    def pose(self, saved: Saved, context: BlockContext, shown: Attempt | None) -> View:
        given: Sequence[str] = shown.details.get("order", []) if shown else []
        items = self._current(saved, context)
        return {
            "items": [(token(item), self.item_html[item]) for item in items],
            "in_place": sum(a == b for a, b in zip(given, self.right, strict=False)),
        }

    def describe_draft(self, draft: Fields) -> Fields:
        return Fields({"answer": self._read(draft) or ["(an order of items that have changed)"]})

    def describe_answer(self, attempt: Attempt) -> str:
        return "\n".join(attempt.details.get("order", [attempt.answer]))

    def describe_label(self, label: str) -> str:
        return f"{label} (the right order is 1, 2, 3…)"

    def _read(self, fields: Fields) -> list[str] | None:
        by_token = {token(item): item for item in self.right}
        items = [by_token.get(given, "") for given in fields.all("answer")]
        return items if sorted(items) == sorted(self.right) else None

    def _current(self, saved: Saved, context: BlockContext) -> list[str]:
        if arranged := self._read(saved.draft):
            return arranged
        seed = context.seed
        while (items := shuffled(sorted(self.right), seed)) == self.right:
            seed += 1
        return items

    def _judge(self, items: list[str]) -> Attempt:
        label = ", ".join(str(self.right.index(item) + 1) for item in items)
        answer = json.dumps(items, ensure_ascii=False)
        return Attempt(answer, items == self.right, label, {"order": items})
