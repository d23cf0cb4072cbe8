"""Small pieces of messages."""

import difflib
import re
from collections.abc import Collection, Sequence


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def natural_order(text: str) -> list[tuple[int, float, str]]:
    """A key for sorting that puts 2 before 10, also inside text, and ignores letter case."""
    parts = re.findall(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)|([^0-9]+)", text.casefold())
    return [(0, float(number), "") if number else (1, 0, words) for number, words in parts]


def spreadsheet_text(cell: str) -> str:
    """Escape a cell that begins like a formula, which a spreadsheet would run even in quotes."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell


def suggest(word: str, known: Collection[str], otherwise: str) -> str:
    """Name the nearest known word, if one is near."""
    near = difflib.get_close_matches(word, known, n=1)
    return f"Did you mean “{near[0]}”?" if near else otherwise


def shortened(text: str) -> str:
    """Prepare a user's text for a message: short, on one line, and without terminal codes."""
    shown = "".join(c if c.isprintable() else " " for c in text[:40])
    return shown + "…" * (len(text) > 40)


def quoted(text: str) -> str:
    return f"“{shortened(text)}”"


def listed(texts: Sequence[str], most: int = 5) -> str:
    return ", ".join(map(quoted, texts[:most])) + ", …" * (len(texts) > most)
