"""A table whose numbers come from expressions."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from app.blocks.base import Block, register
from app.content.computed import Value
from app.content.model import Model, Problem, Tone, refuse
from app.content.phrase import Phrase, read_phrase
from app.content.prose import Line

MAX_ROWS = 200


class Column(Model):
    label: Line
    """The column's heading."""
    values: Value
    """An expression that gives a list."""
    tone: Tone = ""
    """The colour of its numbers."""

    _cells: list[Any] = PrivateAttr()

    @model_validator(mode="after")
    def _read_cells(self) -> Self:
        """Text may come from a data file, so a single $ in it is only a dollar sign."""
        self._cells = [
            read_phrase(cell) if isinstance(cell, str) and cell.count("$") > 1 else cell
            for cell in self.values.value.ravel()[:MAX_ROWS].tolist()
        ]
        return self

    @property
    def cells(self) -> list[Any]:
        return self._cells


@register
class TableBlock(Block):
    """Columns of computed values. On a phone each row becomes a card."""

    type: Literal["table"] = "table"
    caption: Line | None = None
    """What the table shows."""
    per: Phrase | None = None
    """What a row is. “Sample” heads the rows Sample 1, Sample 2 and so on."""
    columns: Annotated[tuple[Column, ...], Field(min_length=1)]
    """The columns, all of one length."""

    @model_validator(mode="after")
    def _columns_fit(self) -> Self:
        shapes = [column.values.value.shape for column in self.columns]
        refuse([
            Problem(
                ("columns", i, "values"),
                f"This has the shape {shape}. Give each column a list of the same length, "
                f"at most {MAX_ROWS}.",
            )
            for i, shape in enumerate(shapes)
            if len(shape) != 1 or shape != shapes[0] or shape[0] > MAX_ROWS
        ])  # fmt: skip
        return self

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*(column.cells for column in self.columns), strict=True)
