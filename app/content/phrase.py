"""Titles and labels: text that is not Markdown, but may hold maths and computed values."""

from typing import Annotated

from markupsafe import Markup, escape
from pydantic import AfterValidator

from app.content.delimiters import PLACEHOLDER, extract
from app.content.linear import linear
from app.content.model import Text
from app.content.surroundings import surroundings
from app.content.values import fill


class TextWithMaths(str):
    """Plain text, with its maths on one line, so it is safe in an attribute, a sheet or a log."""

    html: Markup


def typeset(text: str) -> Markup:
    """Any text as HTML, with a phrase's maths typeset. Templates have this as a filter."""
    return text.html if isinstance(text, TextWithMaths) else escape(text)


def read_phrase(source: str) -> str:
    text, pieces = extract(source)
    plain, html = "", Markup()
    for position, part in enumerate(PLACEHOLDER.split(text)):
        if position % 2 == 0:
            words = shown = part.replace(r"\$", "$")
        elif (piece := pieces[int(part)]).kind == "value":
            words = shown = fill(piece.content, surroundings().values)
        else:
            from app.content import maths  # A lesson without maths does not load the engine.

            shown = maths.typeset(piece.content, surroundings())
            words = linear(shown, small_scripts=True)
        plain, html = plain + words, html + shown
    if all(piece.kind == "value" for piece in pieces):
        return plain
    phrase = TextWithMaths(plain)
    phrase.html = html
    return phrase


Phrase = Annotated[Text, AfterValidator(read_phrase)]
