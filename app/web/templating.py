"""What templates can call."""

from collections.abc import Callable, Hashable, MutableMapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from flask import Flask
from flask.templating import Environment
from markupsafe import Markup, escape

from app.content.highlight import highlight
from app.content.phrase import typeset
from app.db.models import MAX_EARLIER_DRAFTS
from app.expressions.display import format_number, format_value
from app.web.identity import visitor


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja copies a template's globals at each render, which is slow from its ChainMap."""
        return {**self.globals, **(d or {})}


def install(app: Flask, root: str) -> None:
    app.jinja_environment = _Environment
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(root=root, visitor=visitor, preview=None)
    app.jinja_env.globals["MAX_EARLIER_DRAFTS"] = MAX_EARLIER_DRAFTS
    app.jinja_env.filters.update(
        number=format_number,
        value=format_value,
        highlight=highlight,
        typeset=typeset,
        utc_time=utc_time,
        for_each=for_each,
        remembered=remembered,
    )


def utc_time(seconds: float) -> str:
    """A time as it reads until a script puts it into the reader's own zone."""
    return f"{datetime.fromtimestamp(seconds, UTC):%d %b %Y, %H:%M} UTC"


def for_each(pattern: str, numbers: Sequence[int], texts: Sequence[str]) -> Markup:
    """Fill a template's own markup once for each pair. Escaping all the texts at once is quick."""
    escaped = str(escape("\0".join(texts))).split("\0")
    return Markup("".join(map(pattern.format, numbers, escaped)))


@lru_cache(maxsize=2048, typed=True)
def remembered(macro: Callable[..., Markup], *arguments: Hashable) -> Markup:
    """Call a macro whose output depends on its arguments alone."""
    return macro(*arguments)
