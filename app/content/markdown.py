"""Markdown, with maths, computed values, checked links and no raw HTML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from markupsafe import Markup

from app.content.computed import fill
from app.content.context import LessonContext
from app.content.delimiters import CLOSE, OPEN, PLACEHOLDER, Piece, extract, restore
from app.content.errors import TextError
from app.content.highlight import highlight
from app.content.linear import linear
from app.content.maths import needs_display, render_latex
from app.content.model import Problem, refuse
from app.words import suggest

_FITS_A_PHONE = 20  # An inline formula with more characters than this may have to scroll.
_BEFORE_A_PRODUCT = re.compile(rf"[a-zA-Z\dα-ωΑ-Ω)\]{CLOSE}]")
_PART_OF_A_WORD = re.compile(r"\*\*[^\W\d]+\*\*|\*[^\W\d]+\*[.,:;!?)]*(?!\S)")  # As in suppl*ies*.
_OPENING = re.compile(r"[(\[“‘]{1,2}\Z")
_CLOSING = re.compile(r"[-.,:;!?)\]”’]{1,2}")


def render(source: str, inline: bool, context: LessonContext) -> tuple[Markup, str]:
    """Return the text as HTML and as plain text."""
    markdown = _markdown()
    source = source.strip() if inline else re.sub(r"\r\n?", "\n", source)
    text, pieces = extract(source, () if inline else _code_blocks(source))
    tokens = markdown.parseInline(text) if inline else markdown.parse(text)
    lines = text.split("\n")
    # One placeholder may stand for several of the author's lines.
    numbers = [*accumulate((restore(line, pieces).count("\n") + 1 for line in lines), initial=1)]
    problems = list(_check_tables(tokens, lines, pieces))
    for block in tokens:
        for token in _walk([block]):
            try:
                _resolve(token, pieces, context)
            except TextError as error:
                line = numbers[block.map[0]] if block.map else 1
                problems.append(Problem((), str(error), error.quote, line))
    refuse(problems)
    _label_cells(tokens)
    plain = _plain(tokens)
    for block in tokens:
        _attach_punctuation(block.children or [])
    return Markup(markdown.renderer.render(tokens, markdown.options, {})), plain


@cache
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": False, "typographer": True, "xhtmlOut": False})
    markdown.enable(["table", "strikethrough", "smartquotes"])
    markdown.inline.add_terminator_char(OPEN)
    markdown.inline.ruler.before("escape", "piece", _read_placeholder)
    markdown.inline.ruler.at("emphasis", _read_emphasis)
    return markdown


def _read_placeholder(state: StateInline, silent: bool) -> bool:
    if not (found := PLACEHOLDER.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("piece", "", 0).content = found[1]
    state.pos = found.end()
    return True


def _read_emphasis(state: StateInline, silent: bool) -> bool:
    """As in CommonMark, except that the stars of n*p*q or x**2 + y**2 start no emphasis."""
    start, known = state.pos, len(state.delimiters)
    found = emphasis.tokenize(state, silent)
    follows_operand = start and _BEFORE_A_PRODUCT.match(state.src, start - 1)
    if follows_operand and state.src[start] == "*" and not _PART_OF_A_WORD.match(state.src, start):
        for delimiter in state.delimiters[known:]:
            delimiter.open = False
    return found


def _code_blocks(source: str) -> list[range]:
    """Find the code blocks, because a $ does not start maths inside one."""
    if not re.search(r"```|~~~|    |\t", source):
        return []
    tokens: list[Token] = []
    _markdown().block.parse(source, _markdown(), {}, tokens)
    starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    return [
        range(starts[token.map[0]], starts[token.map[1]])
        for token in tokens
        if token.type in ("fence", "code_block") and token.map
    ]


def _walk(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from _walk(token.children or ())
        yield token


def _plain(tokens: Sequence[Token]) -> str:
    words = (
        token.meta.get("plain", token.content if token.type in ("text", "code_inline") else "")
        + (" " if token.block or token.type == "softbreak" else "")
        for token in _walk(tokens)
    )
    return " ".join("".join(words).split())


def _check_tables(
    tokens: Sequence[Token], lines: Sequence[str], pieces: list[Piece]
) -> Iterator[Problem]:
    """Markdown silently drops the cells past a table's last column, so refuse them."""
    columns = 0
    for token in tokens:
        columns = 0 if token.type == "table_open" else columns + (token.type == "th_open")
        if token.type != "tr_open" or not token.map:
            continue
        row = lines[token.map[0]].lstrip(" \t>").rstrip()
        if columns and any(map(str.strip, re.split(r"(?<!\\)\|", row.removeprefix("|"))[columns:])):
            message = r"This row has more cells than the heading. Write \| for a | inside a cell."
            yield Problem((), message, restore(row, pieces))
        for number in map(int, PLACEHOLDER.findall(row)):
            piece = pieces[number]  # As on GitHub, the \| of P(A\|B) is the table's escape.
            pieces[number] = replace(piece, content=piece.content.replace(r"\|", "|"))


def _resolve(token: Token, pieces: Sequence[Piece], context: LessonContext) -> None:
    """Compute, check or rewrite one token in place."""
    for name, value in token.attrs.items():  # An address or a link's title holds no maths.
        if OPEN in (text := unquote(str(value))):
            token.attrs[name] = restore(text, pieces)
    match token.type:
        case "piece":
            _show(token, pieces[int(token.content)], context)
        case "fence" if token.info.strip() == "math":
            _show(token, Piece("display", token.content, token.content), context)
        case "fence" | "code_block":
            code = highlight(restore(token.content, pieces), token.info.strip() or "text")
            token.type = "html_block"
            token.content = f'<pre class="scroll" tabindex="0"><code>{code}</code></pre>'
        case "code_inline":
            token.content = restore(token.content, pieces)
        case "heading_open" | "heading_close":
            token.tag = max(token.tag, "h2")  # The section's title is the page's one h1.
        case "link_open":
            token.attrs["href"] = _link(str(token.attrs["href"]), context)
        case "image":
            token.children = [Token("text", "", 0, content=_plain(token.children or ()))]
            token.attrs["src"] = _image(unquote(str(token.attrs["src"])), token.content, context)


def _show(token: Token, piece: Piece, context: LessonContext) -> None:
    if piece.kind == "value":
        token.type, token.content = "text", fill(piece.content, context.values)
        return
    display = piece.kind == "display" or needs_display(piece.content)
    html = render_latex(piece.content, context, display)
    token.type, token.content, token.meta["plain"] = "html_inline", html, linear(html)
    if display:
        # Unlike a div, a span is allowed in a sentence, in a label or inside emphasis.
        token.content = f'<span class="formula scroll">{html}</span>'
        token.meta["plain"] = f" {token.meta['plain']} "
        return
    token.meta["inline_maths"] = True
    if len(token.meta["plain"]) > _FITS_A_PHONE:
        token.content = f'<span class="long-formula scroll">{html}</span>'


def _attach_punctuation(tokens: Sequence[Token]) -> None:
    """Browsers would break a line between a formula and the bracket or full stop beside it."""
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        if not token.meta.get("inline_maths"):
            continue
        left = right = ""
        if before and before.type == "text" and (found := _OPENING.search(before.content)):
            before.content, left = before.content[: found.start()], found[0]
        if after and after.type == "text" and (found := _CLOSING.match(after.content)):
            after.content, right = after.content[found.end() :], found[0]
        if left or right:
            token.content = f'<span class="punctuated">{left}{token.content}{right}</span>'


def _link(address: str, context: LessonContext) -> str:
    if urlsplit(address).scheme in ("http", "https", "mailto"):
        return address
    target = unquote(address).removeprefix("#")
    if target in context.sections:
        return target
    other = re.fullmatch(r"\.\./([\w-]+)/?", address)
    if other and context.link_to(other[1]):
        return f"../{other[1]}/"
    otherwise = "Link to a section's id, to ../another-lesson/, or to an https:// address."
    advice = suggest(target, context.sections, otherwise)
    raise TextError(f"The link “{unquote(address)}” leads nowhere. {advice}", f"({target}")


def _image(name: str, description: str, context: LessonContext) -> str:
    if urlsplit(name).scheme or name.startswith("//"):
        raise TextError("Images cannot come from another site. Save it beside the lesson.", name)
    if not description.strip():
        raise TextError(f"Describe the image for screen readers: ![like this]({name}).", name)
    try:
        return context.image(name)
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
