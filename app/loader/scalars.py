"""Finds where valid YAML would lose or garble what an author typed."""

import ast
import re
import warnings
from dataclasses import dataclass

from app.blocks.registry import block_types
from app.content.errors import Located
from app.content.model import Where
from app.loader.document import Document, Span
from app.loader.fields import CODE_KEYS
from app.loader.syntax import MISSING_DASH, QUOTE_IT, find_typo, needs_a_bar, starts_with_key

_ESCAPE_OR_DOLLARS = re.compile(r"\\\\|\\[a-zA-Z]+|\\.|\$+")
_ALWAYS_LATEX = re.compile(
    r"\\(?:[abefrvLNP0_][a-zA-Z]*|t[a-zA-Z]+|n(?:u|e|eq|eg|ot|otin|abla|i|mid|ewline))"
)
"""Outside maths, “one\\ntwo” is a line break. These escapes are LaTeX even there."""
_SAFE_IN_MATHS = re.compile(r'\\(?:[\\"nt]|[xuU][0-9a-fA-F]*[a-zA-Z]*)')
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_SHORT_COMMENT = re.compile(r" #| +#\S")
_NUMBER = re.compile(r"[-+.\d]+(e[-+]?\d+)?|true|false")
_BLOCK_START = re.compile(r"^(?:- +)?(?:type: +(\w+)|\|) *$", re.MULTILINE)


@dataclass(frozen=True)
class Scalar:
    """One value or key. Each check returns None if it finds nothing."""

    document: Document
    where: Where
    span: Span
    typed: str
    """The text as it is written in the file."""
    value: str
    """The text as YAML reads it."""
    is_maths: bool
    """Whether it is LaTeX as a whole, without dollar signs."""

    def find_mistake(self) -> Located | None:
        return (
            self.garbled_escape()
            or self.cut_by_comment()
            or self.joined_code()
            or self.joined_items()
            or self.swallowed_block()
        )

    def at(self, offset: int, message: str) -> Located:
        *lines, last = self.typed[:offset].split("\n")
        column = len(last) + (0 if lines else self.span.column)
        return self.document.at(self.span.line + len(lines), column, message)

    @property
    def is_code(self) -> bool:
        return bool(self.where) and self.where[-1] in CODE_KEYS and "values" not in self.where

    def garbled_escape(self) -> Located | None:
        if self.span.style != '"':
            return None
        in_maths = self.is_maths
        last_dollar = -1 if self.is_code or self.is_maths else self.typed.rfind("$")
        for found in _ESCAPE_OR_DOLLARS.finditer(self.typed):
            word = found[0]
            if word[0] == "$":
                in_maths = self.is_maths or (not in_maths and found.end() <= last_dollar)
            elif _ALWAYS_LATEX.fullmatch(word) or (in_maths and not _SAFE_IN_MATHS.fullmatch(word)):
                return self.at(found.start(), f"In double quotes, YAML garbles {word}. {QUOTE_IT}")
        if r"\\begin" in self.typed and (row := re.search(r"(?<!\\)\\\\ ", self.typed)):
            return self.at(row.start(), rf"In double quotes, YAML turns \\ into \. {QUOTE_IT}")
        if odd := _UNPRINTABLE.search(self.value):
            return self.at(0, f"This holds the control character U+{ord(odd[0]):04X}. Remove it.")
        return None

    def cut_by_comment(self) -> Located | None:
        if self.span.style != "plain" or _NUMBER.fullmatch(self.value):
            return None
        if not _SHORT_COMMENT.match(self.document.line(self.span.end_line), self.span.end_column):
            return None
        return self.at(
            len(self.typed) + 1,
            f"YAML cuts this at “ #”, leaving “{self.value[-40:]}”. {QUOTE_IT} "
            "If a comment is meant, put two spaces before the # and one after.",
        )

    def joined_code(self) -> Located | None:
        """Without a |, YAML joins lines. That is harmless only in one long statement."""
        if not self.is_code or self.span.style == "|":
            return None
        if self.span.style == "plain" and starts_with_key(self.document.line(self.span.end_line)):
            return None  # Either there is one line, or the next key is indented too far.
        lines = [line for line in self.typed.split("\n") if line.strip()]
        lines = lines[1:] if self.span.style == ">" else lines
        if len(lines) <= len([line for line in self.value.split("\n") if line.strip()]):
            return None
        if _is_python(self.value) and not any("#" in line for line in lines[:-1]):
            return None
        return self.document.at(*self.document.keys[self.where], needs_a_bar(self.where[-1]))

    def joined_items(self) -> Located | None:
        """An item that is indented too far becomes the end of the one above."""
        is_item = bool(self.where) and isinstance(self.where[-1], int)
        if not is_item or self.span.style != "plain" or self.is_maths or "$" in self.typed:
            return None
        if not (dash := re.search(r"\n *- ", self.typed)):
            return None
        return self.at(
            dash.end() - 2,
            "YAML joins this line to the one above. If it is an item, line its dash up with the "
            "others. If it is part of the text, write the text after a |.",
        )

    def swallowed_block(self) -> Located | None:
        """Find the start of a block that YAML takes for text, and so would show to learners."""
        if self.span.style == "plain" and self.where[-2:-1] == ("blocks",):
            found = re.match(r"type:\W*(\w+)", self.value)
            return find_typo(self.document, self.span.line, self.where) if found else None
        is_verbatim = self.is_code or self.is_maths or self.where[-1:] == ("prints",)
        if self.span.style != "|" or is_verbatim or re.search("```|~~~", self.value):
            return None
        for found in _BLOCK_START.finditer(self.value):
            if not found[1] or found[1] in block_types():
                line = self.span.line + 1 + self.value.count("\n", 0, found.start())
                message = "This block is inside the text above. Indent it like the other blocks."
                message = message if found[0][0] == "-" else MISSING_DASH
                return self.document.at(line, self.document.indent(line), message)
        return None


def _is_python(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code.strip().replace("−", "-"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
