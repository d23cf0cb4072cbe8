"""Where templates come from, and what they can call."""

from collections.abc import Callable, Hashable, MutableMapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from flask import Flask
from flask.templating import Environment
from jinja2 import FunctionLoader
from markupsafe import Markup

from app.content.highlight import highlight
from app.content.phrase import typeset
from app.db.models import MAX_EARLIER_DRAFTS
from app.expressions.display import format_number, format_value
from app.plugins import template_files
from app.web.identity import current_learner


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja copies these at each render, and copying its ChainMap took 2% of the CPU time."""
        return {**self.globals, **(d or {})}


def install(app: Flask, root: str) -> None:
    app.jinja_environment = _Environment
    app.jinja_loader = FunctionLoader(_read_template)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(root=root, current_learner=current_learner, preview=None)
    app.jinja_env.globals["MAX_EARLIER_DRAFTS"] = MAX_EARLIER_DRAFTS
    app.jinja_env.filters.update(
        number=format_number,
        value=format_value,
        highlight=highlight,
        typeset=typeset,
        utc_time=utc_time,
        cached=cached,
        tuple=tuple,
    )


def _read_template(name: str) -> tuple[str, str, None] | None:
    """The source and file name of one of Eighty's templates or a plug-in's."""
    path = template_files().get(name)
    return (path.read_text("utf-8"), str(path), None) if path else None


def utc_time(seconds: float) -> str:
    """A time as it reads until a script puts it into the reader's own zone."""
    return f"{datetime.fromtimestamp(seconds, UTC):%d %b %Y, %H:%M} UTC"


@lru_cache(maxsize=2048, typed=True)
def cached(macro: Callable[..., Markup], *arguments: Hashable) -> Markup:
    """Call a macro whose output depends only on its arguments, and cache the result.

    A pipeline is rendered at every keystroke though little of it changes, and for a large class
    that is a noticeable share of the server's work.
    """
    return macro(*arguments)
