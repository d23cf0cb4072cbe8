"""The base of everything that an author writes in YAML."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    GetPydanticSchema,
    ValidationError,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError, core_schema

Where = tuple[str | int, ...]
"""A path of keys and list positions, such as ("options", 2, "text")."""


class Model(BaseModel):
    """Frozen, and strict about unknown keys. Each field's docstring goes into the JSON Schema."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True)
class Problem:
    """Something wrong in a model. The message gives the cause and the fix."""

    where: Where
    message: str
    quote: str = ""
    """A few words of the field's text, by which the exact line is found in a long text."""
    line: int = 0
    """The line of the field's text, from 1, if it is known. The quote is looked for from there."""


def refuse(problems: list[Problem]) -> None:
    """In a model validator, report each problem at its own field."""
    details: list[InitErrorDetails] = []
    for problem in problems:
        context = {"message": problem.message, "quote": problem.quote, "line": problem.line}
        kind = PydanticCustomError("problem", "{message}", context)
        details.append(InitErrorDetails(type=kind, loc=problem.where, input=None))
    if details:
        raise ValidationError.from_exception_data("lesson", details)


def read_by(reader: Callable[[Any], Any]) -> GetPydanticSchema:
    """Like `PlainValidator`, but it builds no serializer, which is slow and never needed here."""
    return GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(reader))


def not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("This is empty. Write some text; if it starts with #, put it in quotes.")
    return text


def as_list(written: Any) -> Any:
    return [written] if isinstance(written, str) else written


ID_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,63}$"
TEXT_EXPECTED = (
    "Text is expected here. If it holds “: ” or starts with [ or {, put it in single quotes, or "
    "write it on the next lines after a |."
)

Id = Annotated[str, Field(pattern=ID_PATTERN)]
Text = Annotated[str, AfterValidator(not_blank)]
Tone = Annotated[
    Literal["", "blue", "orange", "purple", "probability", "outcome"],
    AfterValidator(lambda tone: {"probability": "blue", "outcome": "orange"}.get(tone, tone)),
]
"""A colour that marks one quantity in tables, equations, pipelines and plots. The last two names
are aliases for the first two colours."""
OneOrMore = BeforeValidator(as_list, json_schema_input_type=str | list[str])
"""Lets one item stand for a list of one."""


class Shorthand(Model):
    """A model that may be written as plain text, which then fills the field `short`."""

    short: ClassVar[str]

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, written: Any) -> Any:
        return {cls.short: written} if isinstance(written, str) else written

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        handler.resolve_ref_schema(written := handler(schema))["type"] = ["object", "string"]
        return written
