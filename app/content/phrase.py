"""Titles and labels: text that is not Markdown, but may hold maths and computed values."""

from typing import Annotated

from markupsafe import Markup, escape
from pydantic import AfterValidator

from app.content.computed import fill
from app.content.context import lesson_context
from app.content.delimiters import PLACEHOLDER, extract
from app.content.linear import linear
from app.content.maths import render_latex
from app.content.model import Text


class TextWithMaths(str):
    """Plain text that is safe in an attribute, a spreadsheet or a log, with its typeset `html`."""

    html: Markup


def typeset(text: str) -> Markup:
    """Escape any text as HTML, keeping a phrase's maths. Templates have this as a filter."""
    return text.html if isinstance(text, TextWithMaths) else escape(text)


def join(*parts: str) -> str:
    """Join texts. Unlike an f-string, this keeps their maths."""
    if not any(isinstance(part, TextWithMaths) for part in parts):
        return "".join(parts)
    return _with_maths("".join(parts), Markup().join(map(typeset, parts)))


def read_phrase(source: str) -> str:
    text, pieces = extract(source)
    parts = []
    for position, part in enumerate(PLACEHOLDER.split(text)):
        if position % 2 == 0:
            parts.append(part.replace(r"\$", "$"))
        elif (piece := pieces[int(part)]).kind == "value":
            parts.append(fill(piece.content, lesson_context().values))
        else:
            html = render_latex(piece.content, lesson_context())
            parts.append(_with_maths(linear(html, small_scripts=True), html))
    return join(*parts)


def _with_maths(plain: str, html: Markup) -> TextWithMaths:
    text = TextWithMaths(plain)
    text.html = html
    return text


Phrase = Annotated[Text, AfterValidator(read_phrase)]
