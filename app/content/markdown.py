"""Markdown, with maths, computed values, checked links and no raw HTML."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from app.content.errors import TextError
from app.content.highlight import highlight
from app.content.maths import linear, mathml
from app.content.model import Problem, refuse
from app.content.surroundings import Surroundings
from app.content.values import MARK, fill
from app.words import suggest


def render(source: str, inline: bool, place: Surroundings) -> tuple[Markup, str]:
    """The text as HTML, and without markup."""
    markdown = _markdown()
    tokens = markdown.parseInline(source.strip()) if inline else markdown.parse(source)
    problems = []
    for token in _walk(tokens):
        try:
            _refuse_near_misses(token)
            _resolve(token, place)
        except TextError as error:
            problems.append(Problem((), str(error), error.quote))
    refuse(problems)
    _label_cells(tokens)
    return Markup(markdown.renderer.render(tokens, markdown.options, {})), _plain(tokens)


def maths(latex: str, values: Mapping[str, Any], block: bool = False) -> Markup:
    """LaTeX, which may hold `{= ... }` marks, as MathML."""

    def number(mark: re.Match[str]) -> str:
        text = fill(mark[1], values).replace("%", r"\%").replace("…", r"\dots")
        return "{" + re.sub(r"(?<=\d)e(-?\d+)", r"\\times 10^{\1}", text) + "}"

    return Markup(mathml(MARK.sub(number, latex), block))


@cache
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": False, "typographer": True, "xhtmlOut": False})
    markdown.enable(["table", "strikethrough", "smartquotes"])
    markdown.use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_labels=False)
    markdown.inline.ruler.before("escape", "value", _read_mark)
    return markdown


def _read_mark(state: StateInline, silent: bool) -> bool:
    if not (match := MARK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("value", "", 0).content = match[1]
    state.pos = match.end()
    return True


def _walk(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _walk(token.children or ())


def _plain(tokens: Sequence[Token]) -> str:
    words = (
        token.meta.get("plain", token.content if token.type in ("text", "code_inline") else "")
        + (" " if token.block or token.type == "softbreak" else "")
        for token in _walk(tokens)
    )
    return " ".join("".join(words).split())


def _refuse_near_misses(token: Token) -> None:
    """What was meant as maths or as a value must not be shown as junk."""
    if token.type != "inline":
        return
    outside_code = re.sub(r"(?<!`)(`++).*?\1", "", token.content, flags=re.DOTALL)
    text = "\0".join(child.content for child in token.children or () if child.type == "text")
    if found := re.search(r"(?<!\\)\\\(.{1,400}?\\\)|^\\\[.+?\\\]$", outside_code, re.DOTALL):
        raise TextError("Write maths between dollar signs: $x$, or $$x$$ on its own.", found[0])
    if found := re.search(r"\$ ?(?!\d)[^$\0]{0,200}?[\\_^][^$\0]{0,200}\$(?!\d)", text):
        raise TextError("Leave no space just inside the dollar signs of maths.", found[0])
    if found := re.search(r"\{=[^}\0]*", text):
        raise TextError("A value is written {= x }, with a space after the =.", found[0])


def _resolve(token: Token, place: Surroundings) -> None:
    """Compute, check or rewrite one token in place."""
    match token.type:
        case "value":
            token.type, token.content = "text", fill(token.content, place.values)
        case "math_inline":
            html = maths(token.content, place.values)
            token.type, token.content, token.meta["plain"] = "html_inline", html, linear(html)
        case "math_block":
            html = maths(token.content, place.values, block=True)
            token.type, token.content = "html_block", f'<div class="scroll">{html}</div>'
            token.meta["plain"] = linear(html)
        case "fence" | "code_block":
            code = highlight(token.content, token.info.strip() or "text")
            token.type = "html_block"
            token.content = f'<pre class="scroll" tabindex="0"><code>{code}</code></pre>'
        case "heading_open" | "heading_close":
            token.tag = max(token.tag, "h2")  # The section's title is the page's one h1.
        case "link_open":
            token.attrs["href"] = _link(str(token.attrs["href"]), place)
        case "image":
            token.attrs["src"] = _image(unquote(str(token.attrs["src"])), token.content, place)


def _link(address: str, place: Surroundings) -> str:
    if urlsplit(address).scheme in ("http", "https", "mailto"):
        return address
    target = unquote(address).removeprefix("#")
    if target in place.sections:
        return target
    other = re.fullmatch(r"\.\./([\w-]+)/?", address)
    if other and place.folder and (place.folder.resolve().parent / other[1]).is_dir():
        return f"../{other[1]}/"
    otherwise = "Link to a section's id, to ../another-lesson/, or to an https:// address."
    advice = suggest(target, place.sections, otherwise)
    raise TextError(f"The link “{unquote(address)}” leads nowhere. {advice}", f"({target}")


def _image(name: str, description: str, place: Surroundings) -> str:
    if urlsplit(name).scheme or name.startswith("//"):
        raise TextError("Images cannot come from another site. Save it beside the lesson.", name)
    if not description.strip():
        raise TextError(f"Describe the image for screen readers: ![like this]({name}).", name)
    try:
        return place.image(name)
    except ValueError as error:
        raise TextError(str(error), name) from None


def _label_cells(tokens: Sequence[Token]) -> None:
    """Give each cell its column's heading, which it shows when a phone turns rows into cards."""
    headings: list[str] = []
    column = 0
    for position, token in enumerate(tokens):
        if token.type == "table_open":
            token.type, token.content = "html_block", '<div class="scroll"><table class="cards">'
            headings = []
        elif token.type == "table_close":
            token.type, token.content = "html_block", "</table></div>"
        elif token.type == "tr_open":
            column = 0
        elif token.type == "th_open":
            headings.append(_plain([tokens[position + 1]]))
        elif token.type == "td_open":
            token.attrs["data-label"] = headings[column]
            column += 1
