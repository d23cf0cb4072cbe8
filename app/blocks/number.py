"""A question whose answer is a number."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ModelWrapValidatorHandler, PrivateAttr, model_validator

from app.blocks.base import Attempt, BlockContext, Fields, Saved, View, register
from app.blocks.question import Question, UnreadableError, rejudged, token
from app.content.computed import MARK, Expression, Formula, ValueName
from app.content.context import lesson_context, within
from app.content.model import Model, Problem, Where, refuse
from app.content.phrase import Phrase, read_phrase
from app.content.prose import Prose, Rendered
from app.expressions.display import format_number, format_value
from app.expressions.evaluate import cancels_out, evaluate
from app.expressions.numbers import NumberError, parse_number
from app.sandbox import Sandbox

MAX_LENGTH = 200
MAX_DRAWN = 1000
TRIAL_DRAWS = 40
"""How many learners' draws a check tries. At least half must give a fair question."""
REDRAWS = 40


class NumberSlip(Model):
    answer: Expression
    """A wrong answer that learners give."""
    feedback: Prose
    """What to tell them."""


class _UnfairError(ValueError):
    """These values give no usable question, for example because a slip equals the answer."""

    def __init__(self, where: Where, message: str) -> None:
        super().__init__(message)
        self.where = where


@dataclass(frozen=True)
class _Key:
    drawn: Mapping[str, Any]
    answer: float
    slips: tuple[float, ...]

    @property
    def fingerprint(self) -> str:
        return token(repr(self.drawn)) if self.drawn else ""


@register
class Number(Question):
    """Type a number. Each learner can get values of their own."""

    type: Literal["number"] = "number"
    answer: Expression
    """The right answer: a number or an expression."""
    tolerance: Annotated[float, Field(ge=0)] = 0
    """How far off an answer may be."""
    unit: Phrase | None = None
    """Shown after the field."""
    slips: tuple[NumberSlip, ...] = ()
    """Known wrong answers, each with its feedback."""
    feedback: Prose | None = None
    """For any other wrong answer."""
    draw: Mapping[ValueName, Expression] = {}
    """Values drawn for each learner, for use in the texts, the answer and the slips."""

    _values: Mapping[str, Any] = PrivateAttr(default_factory=lambda: lesson_context().values)
    _fixed_key: _Key = PrivateAttr()
    """The first fair draw that the check found, or the only one when nothing is drawn."""

    @model_validator(mode="wrap")
    @classmethod
    def _with_a_draw(cls, written: Any, read: ModelWrapValidatorHandler[Self]) -> Self:
        """The texts mention drawn values, so read them with one draw in place."""
        context = lesson_context()
        values = dict(context.values)
        draw = written.get("draw") if isinstance(written, dict) else None
        for name, source in draw.items() if isinstance(draw, dict) else ():
            try:
                values[name] = evaluate(Formula.read(source).program, values)
            except ValueError as error:
                refuse([Problem(("draw", name), str(error))])
        with within(context.given(values)):
            question = read(written)
        for name in ("title", "unit") if draw else ():
            try:
                read_phrase(str(written.get(name, "")))
            except ValueError:
                message = "This is the same for every learner, so it cannot use a drawn value."
                refuse([Problem((name,), message)])
        question._fixed_key = question._check_draws()
        return question

    @cached_property
    def heading(self) -> str:
        """Drawn values differ between learners, so the heading leaves them out."""
        if self.title or not self.draw:
            return super().heading
        return Rendered.read(MARK.sub("…", self.prompt.source), False, self.prompt.context).text

    @property
    def starts_alike(self) -> bool:
        return not self.draw

    @property
    def key(self) -> object:
        formulas = [self.answer.source, *map(_label, self.slips)]
        draw = {name: formula.source for name, formula in self.draw.items()}
        # The numbers follow the lesson's values. Their last digits vary between machines.
        numbers = [f"{n:.12g}" for n in (self._fixed_key.answer, *self._fixed_key.slips)]
        # Another draw may read other parts of a value, so every value that is named counts too.
        named = re.findall(r"\w+", " ".join([*formulas, *draw.values()])) if draw else []
        values = [token(repr(_as_lists(self._values.get(name)))) for name in named]
        return formulas, draw, numbers, values, self.tolerance, self.unit

    def judge(self, fields: Fields, saved: Saved, context: BlockContext) -> Attempt:
        seed = self._seed(saved, context)
        key = self._key_for(seed)
        if fields.get("drawn") != key.fingerprint:
            raise UnreadableError("The numbers in this question have changed. Read it again.")
        attempt = self._judge(fields.get("answer"), key)
        details = {"seed": seed, "drawn": key.drawn} if self.draw else {}
        return replace(attempt, details=details)

    def regrade(self, attempt: Attempt, sandbox: Sandbox) -> Attempt | None:
        drawn = attempt.details.get("drawn", {})
        if drawn.keys() != self.draw.keys():
            return None
        try:
            key = self._key(drawn) if self.draw else self._fixed_key
            return rejudged(attempt, self._judge(attempt.answer, key))
        except (UnreadableError, _UnfairError):
            return None

    def pose(self, saved: Saved, context: BlockContext, shown: Attempt | None) -> View:
        key = self._key_for(self._seed(saved, context))
        # If the author has changed the draw, the last verdict was for different numbers.
        redrawn = shown is not None and shown.details.get("drawn", {}) != key.drawn
        shown = None if redrawn else shown
        texts = {"prompt": self.prompt}
        if shown and shown.correct and self.explanation:
            texts["explanation"] = self.explanation
        elif shown and not shown.correct:
            known = (slip.feedback for slip in self.slips if _label(slip) == shown.label)
            if feedback := next(known, self.feedback):
                texts["feedback"] = feedback
        if self.draw:
            texts = {name: text.given(self._scope(key.drawn)) for name, text in texts.items()}
        answer = key.answer if context.show_keys else None
        view = {"feedback": None, "shown": shown, "drawn": key.fingerprint, "answer": answer}
        return view | texts | ({"outdated": True} if redrawn else {})

    def describe_answer(self, attempt: Attempt) -> str:
        values = attempt.details.get("drawn", {})
        drawn = ", ".join(f"{name} = {format_value(value)}" for name, value in values.items())
        return f"{attempt.answer} (with {drawn})" if drawn else attempt.answer

    def describe_label(self, label: str) -> str:
        for position, slip in enumerate(self.slips):
            if _label(slip) == label:
                fixed = format_number(self._fixed_key.slips[position])
                return f"{slip.answer.source if self.draw else fixed} (known slip)"
        return label

    def _judge(self, typed: str, key: _Key) -> Attempt:
        if len(typed) > MAX_LENGTH:
            raise UnreadableError(f"A number may be at most {MAX_LENGTH} characters long.")
        try:
            value = parse_number(typed, self.unit or "")
        except NumberError as error:
            raise UnreadableError(str(error)) from None
        if _near(value, key.answer, self.tolerance):
            return Attempt(typed, True)
        slips = zip(self.slips, key.slips, strict=True)
        known = (_label(slip) for slip, wrong in slips if _near(value, wrong, self.tolerance))
        # Learners' numbers differ, so their other wrong answers have nothing in common.
        return Attempt(typed, False, next(known, "Other" if self.draw else format_number(value)))

    @staticmethod
    def _seed(saved: Saved, context: BlockContext) -> int:
        """A learner keeps their numbers once they have answered, even after signing in."""
        return int(saved.last.details.get("seed", context.seed) if saved.last else context.seed)

    def _scope(self, drawn: Mapping[str, Any]) -> dict[str, Any]:
        return {**self._values, **{name: np.asarray(value)[()] for name, value in drawn.items()}}

    def _key_for(self, seed: int) -> _Key:
        if self.draw:
            rng = np.random.default_rng(seed)
            for _ in range(REDRAWS):
                with suppress(_UnfairError):
                    return self._drawn_key(rng)
        return self._fixed_key

    def _drawn_key(self, rng: np.random.Generator) -> _Key:
        drawn: dict[str, Any] = {}
        for name, formula in self.draw.items():
            try:
                value = np.asarray(evaluate(formula.program, self._scope(drawn), rng))
                if value.size > MAX_DRAWN:
                    raise ValueError(f"Draw at most {MAX_DRAWN:,} numbers.")
            except ValueError as error:
                raise _UnfairError(("draw", name), str(error)) from None
            drawn[name] = value.tolist()
        texts = [self.prompt, self.explanation, self.feedback, *(s.feedback for s in self.slips)]
        try:
            for text in filter(None, texts if drawn else ()):
                text.check_values(self._scope(drawn))
        except ValueError as error:
            raise _UnfairError(("draw",), str(error)) from None
        return self._key(drawn)

    def _key(self, drawn: Mapping[str, Any]) -> _Key:
        scope = self._scope(drawn)
        answer = _one_number(self.answer, scope, ("answer",))
        if not self.tolerance and not _can_be_typed(answer):
            size = min(0, math.floor(math.log10(abs(answer))) + 1)
            advice = f"Add “tolerance: {5 * 10.0 ** (size - 3):.1g}” or the like."
            message = f"Nobody can type {answer!r} exactly. {advice}"
            raise _UnfairError(("answer",), message)
        slips = []
        for i, slip in enumerate(self.slips):
            slips.append(_one_number(slip.answer, scope, ("slips", i, "answer")))
            if _near(slips[-1], answer, 2 * self.tolerance):
                raise _UnfairError(
                    ("slips", i, "answer"),
                    f"Within the tolerance, this slip ({format_number(slips[-1])}) overlaps the "
                    f"answer ({format_number(answer)}). Change the values or the tolerance.",
                )
        return _Key(drawn, answer, tuple(slips))

    def _check_draws(self) -> _Key:
        trials = TRIAL_DRAWS if self.draw else 1
        fair, errors = [], []
        for seed in range(trials):
            try:
                fair.append(self._drawn_key(np.random.default_rng(seed)))
            except _UnfairError as error:
                errors.append(error)
        if len(errors) > trials / 2:
            refuse([Problem(errors[0].where, str(errors[0]))])
        return fair[0]


def _label(slip: NumberSlip) -> str:
    return f"slip: {slip.answer.source}"


def _as_lists(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_lists, value))
    return np.asarray(value).tolist()


def _near(value: float, target: float, tolerance: float) -> bool:
    """Allows for floating-point error, so that 0.335 is within 0.005 of 0.33."""
    noise = 1e-12 * max(abs(target), tolerance)
    if 5e-7 < abs(target) < 2**53:
        # Subtracting leaves noise of about 1e-16, but a count that is one off is wrong at any size.
        noise = min(max(noise, 1e-15), 1e-3)
    return abs(value - target) <= tolerance + noise


def _can_be_typed(answer: float) -> bool:
    """Whether six decimals give it exactly, with or without an exponent (nine if it is tiny)."""
    forms = (".6f", ".9e" if abs(answer) < 1e-6 else ".6e")
    return any(_near(float(format(answer, form)), answer, 0) for form in forms)


def _one_number(formula: Formula, scope: Mapping[str, Any], where: Where) -> float:
    try:
        value = np.asarray(evaluate(formula.program, scope))
        if value.size != 1 or value.dtype.kind not in "iuf" or not math.isfinite(value.item()):
            raise ValueError("This must come to one finite number. Fix the expression.")
        if 0 < abs(value.item()) < 1e-12 and cancels_out(formula.program, scope):
            return 0.0
    except ValueError as error:
        raise _UnfairError(where, str(error)) from None
    return float(value.item())
