"""A question whose answer is a word or a short phrase."""

import re
import unicodedata
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from app.blocks.base import Attempt, BlockContext, Fields, Saved, View, register
from app.blocks.question import Question, UnreadableError, rejudged
from app.content.model import Model, OneOrMore, Problem, Text, refuse
from app.content.prose import Prose
from app.expressions.characters import plain_characters
from app.sandbox import Sandbox

MAX_LENGTH = 500
_PLAIN_MARKS = str.maketrans("‘’“”−–", "''\"\"--")
_SPACE_OUTSIDE_NUMBERS = re.compile(r"(?<!\d) | (?!\.?\d)")

Spellings = Annotated[tuple[Text, ...], Field(min_length=1), OneOrMore]


class TextSlip(Model):
    answer: Spellings
    """A wrong answer that learners give, or a list of its spellings."""
    feedback: Prose
    """What to tell them."""


@register
class ShortText(Question):
    """Type a few words. Spacing, the kind of quote and a final full stop do not matter."""

    type: Literal["text"] = "text"
    answer: Spellings
    """The right answer, or a list of all that count as right."""
    match_case: bool = False
    """Whether capitals matter."""
    slips: tuple[TextSlip, ...] = ()
    """Known wrong answers, each with its feedback."""
    feedback: Prose | None = None
    """For any other wrong answer."""

    starts_alike: ClassVar[bool] = True

    @model_validator(mode="after")
    def _slips_are_wrong(self) -> Self:
        refuse([
            Problem(("slips", i, "answer"), f"“{spelling}” is a right answer too. Remove one.")
            for i, slip in enumerate(self.slips)
            for spelling in slip.answer
            if self._plain(spelling) in map(self._plain, self.answer)
        ])  # fmt: skip
        return self

    @property
    def key(self) -> object:
        return self.answer, self.match_case, [slip.answer for slip in self.slips]

    def judge(self, fields: Fields, saved: Saved, context: BlockContext) -> Attempt:
        typed = fields.get("answer")
        if not typed.strip():
            raise UnreadableError("Type an answer first.")
        if len(typed) > MAX_LENGTH:
            raise UnreadableError(f"An answer may be at most {MAX_LENGTH} characters long.")
        return self._judge(typed)

    def regrade(self, attempt: Attempt, sandbox: Sandbox) -> Attempt | None:
        return rejudged(attempt, self._judge(attempt.answer))

    def pose(self, saved: Saved, context: BlockContext, shown: Attempt | None) -> View:
        if not shown or shown.correct:
            return {"feedback": None}
        known = self._known(shown.answer)
        return {"feedback": known.feedback if isinstance(known, TextSlip) else self.feedback}

    def _judge(self, typed: str) -> Attempt:
        return Attempt(typed, self._known(typed) is self, self._plain(typed))

    def _known(self, typed: str) -> Self | TextSlip | None:
        """The question itself for a right answer, or else the slip that was made.

        The spacing as typed is tried first, so that “alot” can be a slip where “a lot” is right.
        """
        candidates: tuple[Self | TextSlip, ...] = (self, *self.slips)
        for form in (self._plain, self._unspaced):
            for candidate in candidates:
                if form(typed) in map(form, candidate.answer):
                    return candidate
        return None

    def _unspaced(self, text: str) -> str:
        """Without spaces, except those between two numbers: `[1 2]` is not `[12]`."""
        return _SPACE_OUTSIDE_NUMBERS.sub("", self._plain(plain_characters(text)))

    def _plain(self, text: str) -> str:
        text = " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS).split())
        text = text.removesuffix(".").rstrip() or text
        return text if self.match_case else text.casefold()
