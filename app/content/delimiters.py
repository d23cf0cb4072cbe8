"""Finds the maths and the computed values in a text, and tells maths from money.

As in Jupyter, they are taken out before Markdown reads the text, and a placeholder stands for each.
So a | in a formula ends no table cell, and a line of one that starts with + begins no list.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from app.content.computed import MARK
from app.content.errors import TextError

# Unicode sets these two characters aside for a program's internal use.
OPEN, CLOSE = "\ufdd0", "\ufdd1"
PLACEHOLDER = re.compile(rf"{OPEN}(\d+){CLOSE}")

_SAME_PARAGRAPH = r"\n(?![ \t>]*\n)"
_START = re.compile(r"[$`\\]|\{=|https?://")
_ORDINARY = re.compile(
    rf"(`++)(?:[^\n]|{_SAME_PARAGRAPH})*?(?<!`)\1(?!`)|`+"  # Code.
    r"|https?://[^\s<>()\]|{]*|\\.|.",  # An address, or a character that may be escaped.
    re.DOTALL,
)
_TEXT_COMMAND = r"\\(?:text[a-z]*|[a-z]*box|tag)\s*\{(?:[^{}]|\{[^{}]*\})*+\}"  # May hold a $.
_DOLLARS = re.compile(rf"\$((?:{_TEXT_COMMAND}|\\.|[^$`\\\n]|{_SAME_PARAGRAPH})++)\$", re.DOTALL)
_DOUBLE_DOLLARS = re.compile(
    rf"\$\$(?!\$)(?P<latex>(?:{_TEXT_COMMAND}|\\.|[^$\\])++)\$\$"
    r"(?: *\((?P<number>\d[\w.]*)\)(?= *$))?",
    re.DOTALL | re.MULTILINE,
)
_TWO_WORDS = re.compile(r"[^\W\d]{2}[,.:;]?\s+[^\W\d]{2}")
_WORD_OR_CELL = re.compile(r"(?<!\S)(?:[^\W\d]{3,}|or|to|in|vs|\|)\s")
_WORD = re.compile(r"(?<!\w)(?:[^\W\d]{3,}|or|to|in|vs)\b")
_NEW_ITEM_OR_ROW = re.compile(r"\n[ \t>]*(?:[-+*] |\d+[.)] |#+ |\|)")
_ENVIRONMENT = re.compile(r"\\(begin|end)\s*\{[a-zA-Z]+\*?\}")
_OTHER_FORMS: dict[re.Pattern[str], Literal["inline", "display", "value"]] = {
    MARK: "value",
    re.compile(r"\$`([^`]+)`\$"): "inline",  # GitHub's.
    re.compile(r"\\\\\((.{1,4000}?)\\\\\)", re.DOTALL): "inline",  # Jupyter's.
    re.compile(r"\\\\\[(.{1,4000}?)\\\\\]", re.DOTALL): "display",
}
_NEAR_MISSES = {
    re.compile(pattern, re.DOTALL | re.MULTILINE): advice
    for pattern, advice in {
        r"\\\(.{1,400}?\\\)|^\\\[.{1,4000}?\\\]$|\\\[[^\]\\^]{0,400}[\\^][^\]]{0,400}\\\]": (
            "Write maths between dollar signs: $x$, or $$x$$ on its own."
        ),
        r"\{= [^}\n]*": "This “{=” is never closed. End the value with “}”, as in {= mean(x) }.",
        r"\{=[^}\n]*": "A value is written {= x }, with a space after the =.",
        r"\$\$[^\n]{0,30}": r"This $$ has no partner. Add one, or write \$ for a dollar sign.",
        _ENVIRONMENT.pattern: r"Each \begin{...} needs its \end{...}. Add the missing one.",
    }.items()
}
_UNCLOSED = re.compile(
    r"""
    (?<![a-zA-Z])\$(?:
        (?![kKmMB]n?(?:[).,]|$)|[bm]n\b)  # Not a unit.
        (?!\(?(?:[A-Z]{2}|[a-zA-Z]{2}\w)\w*+(?!\(|\ ?[\\^=]))  # Not a name, as in $US or $my_file.
        [-(\[|]?[a-zA-Zα-ωΑ-Ω]
        | [-+(\[|{\d., ]*(?:\\[a-zA-Z]|\^|_[\w{])
        | \d+[ac-jlnqrt-z]\b  # Not $5k or $100s.
    )[^\n]{0,30}
    """,
    re.VERBOSE | re.MULTILINE,
)
_UNOPENED = re.compile(r"(?:\\[a-zA-Z]+|\w[_^]\w|\})\)?\Z")


@dataclass(frozen=True)
class Piece:
    """A formula or a computed value that was taken out of a text."""

    kind: Literal["inline", "display", "value"]
    content: str
    source: str
    """The piece as the author wrote it, with its delimiters."""


def extract(text: str, code: Sequence[range] = ()) -> tuple[str, list[Piece]]:
    """Return the text with placeholders, and what they stand for. `code` has the parts to skip."""
    text = re.sub(f"[{OPEN}{CLOSE}]", "\ufffd", text)
    if not text.strip("$ \n"):  # A price band, such as $$$.
        return text, []
    blocks = iter(code)
    block = next(blocks, None)
    kept: list[str] = []
    pieces: list[Piece] = []
    position = end_of_kept = 0
    while found := _START.search(text, position):
        at = found.start()
        if block and block.start <= at:
            # What looked like the start of a code block may lie inside the last formula.
            position = block.stop if block.start >= end_of_kept else position
            block = next(blocks, None)
        elif piece := _piece_at(text, at):
            kept += [text[end_of_kept:at], f"{OPEN}{len(pieces)}{CLOSE}"]
            pieces.append(replace(piece, content=_without_quote_marks(piece.content, text, at)))
            position = end_of_kept = at + len(piece.source)
        else:
            _refuse_near_miss(text, at)
            position = skipped.end() if (skipped := _ORDINARY.match(text, at)) else len(text)
    return "".join([*kept, text[end_of_kept:]]), pieces


def restore(text: str, pieces: Sequence[Piece]) -> str:
    return PLACEHOLDER.sub(lambda found: pieces[int(found[1])].source, text)


def _piece_at(text: str, at: int) -> Piece | None:
    for pattern, kind in _OTHER_FORMS.items():
        if found := pattern.match(text, at):
            return Piece(kind, found[1], found[0])
    if found := _DOUBLE_DOLLARS.match(text, at):
        tag = rf" \tag{{{found['number']}}}" if found["number"] else ""
        return Piece("display", found["latex"] + tag, found[0])
    if (found := _DOLLARS.match(text, at)) and _is_maths(found):
        return Piece("inline", found[1], found[0])
    if (found := _ENVIRONMENT.match(text, at)) and found[1] == "begin":
        depth = 0
        for edge in _ENVIRONMENT.finditer(text, at):
            depth += 1 if edge[1] == "begin" else -1
            if not depth:
                return Piece("display", text[at : edge.end()], text[at : edge.end()])
    return None


def _is_maths(found: re.Match[str]) -> bool:
    """Whether two dollar signs enclose a formula, rather than belonging to two prices."""
    latex = MARK.sub("0", found[1])  # A computed value may be a price too.
    inside = latex.strip()
    before = found.string[max(0, found.start() - 2) : found.start()]
    after = found.string[found.end() : found.end() + 3].replace("{= ", "0")
    is_spaced = latex != inside
    starts_as_price = re.match(r"[-+.]?\d", inside)
    if inside == r"\$":  # How notebooks often write a dollar sign.
        return True
    if not inside or re.match(r"[),;/].|\.[^\d.]", latex):  # ($) and ($), or $/kg and $/lb
        return False
    if starts_as_price and after[:1].isdigit():  # $5-$10
        return False
    if latex[-1].isspace() and re.match(r"[-(\[|{.]?[\w\\]", after):  # $5 if $x$
        return False
    if (is_spaced or starts_as_price) and _NEW_ITEM_OR_ROW.search(latex):
        return False
    if re.search(r"\\[a-zA-Z]|\^|_[{\\]|(?<![a-zA-Z]{2})_", latex):  # Commands and scripts.
        return True
    if inside[-1].isdigit() and re.search(r"\d\s?\Z" if is_spaced else r"\d\Z", before):  # 5$-10$
        return False
    if not is_spaced:  # $5 (in US$), or df$age and df$height
        is_prose = _TWO_WORDS.search(latex) and _WORD.search(latex)
        return not (is_prose and (starts_as_price or before[-1:].isalpha()))
    if _TWO_WORDS.search(latex):
        return False
    if starts_as_price:  # $ 5 + $ 6, or $5 and 6 $
        return not re.search(r"[^\W\d]{2}|[-+,|]\Z", inside) and not re.match(r" \d", after)
    return bool(re.search(r"[=<>+]", latex)) or not _WORD_OR_CELL.search(latex)


def _without_quote_marks(latex: str, text: str, at: int) -> str:
    """In a block quote, each further line of a formula starts with the quote's own marks."""
    if "\n" not in latex:
        return latex
    line = text[text.rfind("\n", 0, at) + 1 : at]
    depth = line.removesuffix(line.lstrip(" \t>")).count(">")
    return re.sub(rf"\n(?:[ \t]*>){{0,{depth}}}", "\n", latex)


def _refuse_near_miss(text: str, at: int) -> None:
    """Refuse mistyped maths or a mistyped value, which would otherwise show as raw text."""
    for pattern, advice in _NEAR_MISSES.items():
        if found := pattern.match(text, at):
            raise TextError(advice, found[0], _line(text, at))
    if text[at] == "$" and (
        found := _UNCLOSED.match(text, at) or _UNOPENED.search(text, max(0, at - 30), at)
    ):
        advice = r"Add the missing $, or write \$ for a dollar sign."
        raise TextError(
            f"The $ at “{found[0]}” has no partner. {advice}", found[0], _line(text, at)
        )


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1
