"""A numpy computation on values that the learner types, shown stage by stage."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from app.blocks.base import Action, BlockContext, Fields, Interactive, Reply, Saved, View, register
from app.blocks.inputs import Input
from app.content.computed import Expression, Value
from app.content.context import lesson_context
from app.content.model import Model, Problem, refuse
from app.content.phrase import Phrase
from app.content.prose import Line
from app.expressions.display import describe_place
from app.expressions.evaluate import Source, Trace, trace
from app.expressions.limits import ExpressionError
from app.expressions.numbers import NumberError
from app.expressions.parse import Call, parse
from app.words import plural, suggest


class PipelineExample(Model):
    name: Phrase
    """The label of its button."""
    values: Mapping[str, Value]
    """A value for each input, by name."""
    note: Line | None = None
    """What to notice in its result."""


@register
class Pipeline(Interactive):
    """Inputs, a result, and every operation between them."""

    type: Literal["pipeline"] = "pipeline"
    title: Line | None = None
    """What is computed."""
    inputs: Annotated[tuple[Input, ...], Field(min_length=1)]
    """The fields that the learner can edit."""
    compute: Expression
    """The numpy code: named lines, then the result."""
    examples: Annotated[tuple[PipelineExample, ...], Field(min_length=1)]
    """Values to choose from. The first is shown at the start."""
    parts: tuple[Line, ...] = ()
    """A name for each number in the result, in reading order."""
    captions: Mapping[str, Line] = {}
    """Words for a stage, by its code, its name or `result`."""

    actions = ("compute", "show")
    safe_actions = ("show",)
    starts_alike: ClassVar[bool] = True

    _values: Mapping[str, Any] = PrivateAttr(default_factory=lambda: lesson_context().values)

    @model_validator(mode="after")
    def _examples_work(self) -> Self:
        refuse(list(self._naming_problems()))
        refuse(list(self._example_problems()))
        return self

    def draft_names(self) -> Sequence[str]:
        return [given.field for given in self.inputs]

    def view(self, saved: Saved, context: BlockContext) -> View:
        return self._view(saved.draft, self.authors_text(saved, context), 0)

    def act(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        step = action.fields.position("step", 10_000) or 0
        if chosen := action.fields.position("example", len(self.examples)):
            view = self._view(Fields(), self._example_fields[chosen - 1], step)
            return Reply(view, state={"example": self.example_names[chosen - 1]}, reset=True)
        if action.name == "show":
            return Reply(self._view(action.fields, self._example_fields[0], step))
        return Reply(self._view(saved.draft, self.authors_text(saved, context), step))

    def authors_text(self, saved: Saved, context: BlockContext) -> Fields:
        """The example last chosen, as the author now has it."""
        name, names = saved.state.get("example"), self.example_names
        return self._example_fields[names.index(name) if name in names else 0]

    def describe_draft(self, draft: Fields) -> Fields:
        labels = {given.field: given.label for given in self.inputs}
        return Fields({str(labels.get(name, name)): texts for name, texts in draft.values.items()})

    @cached_property
    def example_names(self) -> tuple[str, ...]:
        return tuple(example.name for example in self.examples)

    @cached_property
    def _example_fields(self) -> list[Fields]:
        return [
            Fields({i.field: [i.write(example.values[i.name].value)] for i in self.inputs})
            for example in self.examples
        ]

    @cached_property
    def _example_traces(self) -> list[Trace]:
        return [self._trace(self._read(fields)[0]) for fields in self._example_fields]

    @cached_property
    def _captions(self) -> dict[str, Any]:
        return {_stage_code(code): caption.html for code, caption in self.captions.items()}

    def _view(self, draft: Fields, example: Fields, step: int) -> View:
        typed = Fields({name: [draft.get(name, example.get(name))] for name in example.values})
        view: dict[str, Any] = {"typed": typed, "step": step, "errors": {}, "example": None}
        if typed in self._example_fields:
            position = self._example_fields.index(typed)
            view["example"], traced = self.examples[position], self._example_traces[position]
        else:
            values, view["errors"] = self._read(typed)
            if view["errors"]:
                return view | {"trace": None}
            traced = self._trace(values)
        numbers = list(_leaves(traced.value, len(self.parts) + 1))
        named = zip(self.parts, numbers, strict=True) if len(numbers) == len(self.parts) else ()
        return view | {"trace": traced, "parts": list(named)}

    def _read(self, typed: Fields) -> tuple[dict[str, Any], dict[str, str]]:
        values, errors = {}, {}
        firsts: dict[str, Input] = {}
        for given in self.inputs:
            try:
                values[given.name] = given.read(typed.get(given.field))
            except NumberError as error:
                errors[given.name] = str(error)
                continue
            if given.per and (first := firsts.setdefault(given.per, given)) is not given:
                here, there = len(values[given.name]), len(values[first.name])
                if here != there:
                    errors[given.name] = (
                        f"This has {plural(here, 'value')} but “{first.label}” has {there:,}. "
                        f"The {describe_place(min(here, there), given.per.lower())} "
                        "needs one in each."
                    )
        return values, errors

    def _trace(self, values: Mapping[str, Any]) -> Trace:
        sources = {i.name: Source(i.label, i.tone, i.per or "") for i in self.inputs}
        return trace(self.compute.program, {**self._values, **values}, sources, self._captions)

    def _naming_problems(self) -> Iterator[Problem]:
        names = Counter(given.name for given in self.inputs)
        for i, given in enumerate(self.inputs):
            if names[given.name] > 1:
                yield Problem(("inputs", i, "name"), "Two inputs have this name. Rename one.")
        for i, example in enumerate(self.examples):
            if example.values.keys() != names.keys():
                message = f"Give a value for exactly: {', '.join(names)}."
                yield Problem(("examples", i, "values"), message)

    def _example_problems(self) -> Iterator[Problem]:
        codes = set()
        for i, example in enumerate(self.examples):
            values, errors = self._read(self._example_fields[i])
            for name, error in errors.items():
                yield Problem(("examples", i, "values", name), error)
            if errors:
                return
            traced = self._trace(values)
            if traced.error:
                message = f"On the example “{example.name}”: {traced.error}"
                yield Problem(("compute",), message, line=traced.line)
                return
            found = len(list(_leaves(traced.value, len(self.parts) + 1)))
            if self.parts and found != len(self.parts):
                yield Problem(
                    ("parts",),
                    f"The result of “{example.name}” does not hold {len(self.parts)} numbers. "
                    "Give one name for each number, or remove “parts”.",
                )
            codes |= {part for stage in traced.stages for part in stage.code.split(" = ", 1)}
        for code in self.captions:
            if _stage_code(code) not in codes:
                advice = suggest(code, codes, f"The stages are: {'; '.join(sorted(codes))}.")
                yield Problem(("captions", code), f"No stage computes “{code}”. {advice}")


def _stage_code(written: str) -> str:
    """A caption's key in the form that stages use for their code, so that the two match."""
    try:
        node = parse(written)[-1].node
    except ExpressionError:
        return written
    return node.code if isinstance(node, Call) else written


def _leaves(value: Any, most: int) -> Iterator[Any]:
    """The numbers of a result in reading order, with at most `most` from any one array."""
    if isinstance(value, list):
        for part in value:
            yield from _leaves(part, most)
    elif value is not None:
        yield from np.ravel(value)[:most]
