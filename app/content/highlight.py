"""Syntax highlighting."""

from functools import lru_cache

import pygments
from markupsafe import Markup, escape
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound


@lru_cache(maxsize=512)
def highlight(code: str, language: str = "python") -> Markup:
    """Return the HTML to put inside `<code>`, marked with Pygments' class names."""
    try:
        lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return escape(code)
    marked = pygments.highlight(code, lexer, HtmlFormatter(nowrap=True))
    return Markup(marked if code.endswith("\n") else marked.removesuffix("\n"))
