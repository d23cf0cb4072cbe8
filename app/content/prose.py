"""Fields that hold Markdown or LaTeX."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from markupsafe import Markup
from pydantic import WithJsonSchema

from app.content.computed import MARK, fill
from app.content.context import LessonContext, lesson_context
from app.content.markdown import render
from app.content.maths import render_latex
from app.content.model import TEXT_EXPECTED, not_blank, read_by

MAX_LENGTH = 50_000


@dataclass(frozen=True)
class Rendered:
    """A Markdown text with its HTML."""

    source: str
    html: Markup
    text: str
    """The text without markup, for titles, labels and reports."""
    inline: bool
    context: LessonContext = field(compare=False, repr=False)

    def __html__(self) -> Markup:
        return self.html

    @classmethod
    def read(cls, source: Any, inline: bool, context: LessonContext | None = None) -> Self:
        if not isinstance(source, str):
            raise ValueError(TEXT_EXPECTED)
        if len(not_blank(source)) > MAX_LENGTH:
            raise ValueError(f"One text may be at most {MAX_LENGTH:,} characters. Split it.")
        context = context or lesson_context()
        return cls(source, *render(source, inline, context), inline, context)

    def given(self, values: Mapping[str, Any]) -> Self:
        """The same text with other values in its `{= ... }` marks."""
        if not MARK.search(self.source):
            return self
        return self.read(self.source, self.inline, self.context.given(values))

    def check_values(self, values: Mapping[str, Any]) -> None:
        """Raise the errors that `given` would raise, without the cost of rendering the text."""
        for mark in MARK.findall(self.source):
            fill(mark, values)


def _read_maths(latex: Any) -> Markup:
    if not isinstance(latex, str):
        raise ValueError("LaTeX is expected here. Put it in 'single quotes'.")
    without_dollars = re.sub(r"^\$+|(?<!\\)\$+$", "", not_blank(latex).strip())
    return render_latex(without_dollars, lesson_context(), display=True)


_SCHEMA = WithJsonSchema({"type": ["string", "number", "boolean", "null"]})
Prose = Annotated[Rendered, read_by(lambda text: Rendered.read(text, False)), _SCHEMA]
Line = Annotated[Rendered, read_by(lambda text: Rendered.read(text, True)), _SCHEMA]
Maths = Annotated[Markup, read_by(_read_maths), _SCHEMA]
