"""What the two kinds of question with options share."""

import json
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, model_validator

from app.blocks.base import Attempt, BlockContext, Fields, Saved, View
from app.blocks.question import Question, UnreadableError, rejudged, shuffled, token
from app.content.model import Problem, Shorthand, Text, refuse
from app.content.prose import Line, Prose
from app.sandbox import Sandbox
from app.words import suggest


class Option(Shorthand):
    text: Line
    """What the learner reads."""
    id: Text | None = None
    """Its name in `answer` and in records. By default, the text is used."""
    feedback: Prose | None = None
    """What to tell a learner who picks it."""

    short = "text"

    @cached_property
    def name(self) -> str:
        return self.id or self.text.source.strip()

    @cached_property
    def token(self) -> str:
        return token(self.name)


class OptionsQuestion(Question):
    options: Annotated[tuple[Option, ...], Field(min_length=2, max_length=50)]
    """What there is to pick from."""
    shuffle: bool = False
    """Whether each learner gets the options in an order of their own."""

    @property
    @abstractmethod
    def right(self) -> frozenset[str]:
        """The names of the right options."""

    @cached_property
    def by_name(self) -> dict[str, Option]:
        return {option.name: option for option in self.options}

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        names = Counter(option.name for option in self.options)
        texts = Counter(option.text.html for option in self.options)
        problems = [
            Problem(("options", i), "Two options have the same text or id. Change one.")
            for i, option in enumerate(self.options)
            if names[option.name] > 1 or texts[option.text.html] > 1
        ][1:]
        for name in sorted(self.right - names.keys()):
            advice = suggest(name, names, f"Use one of: {', '.join(names)}.")
            problems.append(Problem(("answer",), f"No option is called “{name}”. {advice}"))
        refuse(problems)
        return self

    @property
    def starts_alike(self) -> bool:
        return not self.shuffle

    @property
    def key(self) -> object:
        return sorted(self.by_name), sorted(self.right)

    def judge(self, fields: Fields, saved: Saved, context: BlockContext) -> Attempt:
        tokens = set(fields.all("answer"))
        picked = [option.name for option in self.options if option.token in tokens]
        if not tokens:
            raise UnreadableError("Pick an answer first.")
        if len(picked) != len(tokens):
            raise UnreadableError("The options have changed since this page opened. Pick again.")
        return self._judge(picked)

    def regrade(self, attempt: Attempt, sandbox: Sandbox) -> Attempt | None:
        picked = attempt.details.get("picked")
        if not picked or not self.by_name.keys() >= set(picked):
            return None
        return rejudged(attempt, self._judge(picked))

    def pose(self, saved: Saved, context: BlockContext, shown: Attempt | None) -> View:
        names = shown.details.get("picked", ()) if shown else ()
        return {
            "options": shuffled(self.options, context.seed) if self.shuffle else self.options,
            "picked": [option for option in self.options if option.name in names],
        }

    def describe_answer(self, attempt: Attempt) -> str:
        return self._describe(attempt.details.get("picked", [attempt.answer]))

    def describe_draft(self, draft: Fields) -> Fields:
        texts = {option.token: option.text.text for option in self.options}
        removed = "(an option that was removed)"
        return Fields({"answer": [texts.get(picked, removed) for picked in draft.all("answer")]})

    def describe_label(self, label: str) -> str:
        return self._describe(label.split("\n"))

    def _describe(self, names: Sequence[str]) -> str:
        return "; ".join(self.by_name[n].text.text if n in self.by_name else n for n in names)

    def _judge(self, picked: list[str]) -> Attempt:
        answer, label = json.dumps(picked, ensure_ascii=False), "\n".join(sorted(picked))
        return Attempt(answer, set(picked) == self.right, label, {"picked": picked})
