"""Finds the typing mistake behind a YAML syntax error, which is often on an earlier line."""

import re
import unicodedata

from ruamel.yaml.error import MarkedYAMLError

from app.content.errors import Located
from app.content.model import Where
from app.loader.document import Document, Span, enclosing
from app.loader.fields import known_keys

QUOTE_IT = "Put the text in 'single quotes', or write it on the next lines after a |."
ENDS_A_KEY = f"YAML takes “: ” for the end of a key. {QUOTE_IT}"
LEADING_STAR = f"YAML takes a leading * for an alias. {QUOTE_IT}"
MISSING_DASH = "This seems to be an item of a list. Start it with “- ”, in line with the others."
UNCLOSED_QUOTE = "This quote is never closed. Add the closing quote."

_START = r" *(?:- +)*"
_ODD_SPACE = re.compile(r"[ -]*(?:\w+: *)?([^\S ]|[\u200b-\u200f\u2060\ufeff])")
_TYPOS = [
    (rf"{_START}(?P<key>\w+)(?P<at>:)\S", "Put a space after the colon: “{key}: ”."),
    (r" *(?P<at>-)(?P<key>\w+):", "Put a space after the dash: “- {key}”."),
    (r" *(?P<at>[–—−•*]) +(?P<key>\w+):", "An item of a list starts with a plain hyphen: “- ”."),
    (
        rf"{_START}(?P<key>\w+)(?P<at> *[=;：]| +(?![ :])|$)",
        "Put a colon after the key: “{key}: ”.",
    ),
]
_ADVICE = {
    "mapping values are not allowed": ENDS_A_KEY,
    "cannot start any token": f"YAML does not let a value start with this character. {QUOTE_IT}",
    "expected ':'": "Write a key as “key: value”, and start an item of a list with “- ”. If this "
    "line continues the text above, indent it further.",
    "while scanning a block scalar": "After a | or a >, the text starts on the next line. If the "
    "sign is part of the text, put the text in 'single quotes'.",
    "while scanning an alias": LEADING_STAR,
}


def needs_a_bar(key: str | int) -> str:
    return f"To keep its lines as you typed them, write “{key}: |” and start on the next line."


def starts_with_key(line: str) -> bool:
    found = re.match(rf"{_START}(\w+):(?: |$)", line)
    return bool(found and found[1] in known_keys().all)


def odd_space(document: Document, line: int) -> Located | None:
    """Find a tab, a no-break space or the like where YAML needs ordinary spaces."""
    if not (found := _ODD_SPACE.match(document.line(line))):
        return None
    name = "tab" if found[1] == "\t" else unicodedata.name(found[1], "control character").lower()
    message = f"There is a {name} (U+{ord(found[1]):04X}) here. Use ordinary spaces instead."
    return document.at(line, found.start(1), message)


def find_typo(document: Document, line: int, where: Where) -> Located | None:
    """Find a mistyped key or dash on a line that is known to have an error near `where`."""
    if space := odd_space(document, line):
        return space
    any_name = "values" in where[-2:] or "draw" in where[-2:]
    for pattern, message in _TYPOS:
        found = re.match(pattern, document.line(line))
        if found and (any_name or found["key"] in known_keys().all):
            return document.at(line, found.start("at"), message.format(key=found["key"]))
    return None


class SyntaxDiagnosis:
    """Each method tests for one mistake, and returns None if that is not what happened."""

    def __init__(self, document: Document, last: Where, error: MarkedYAMLError) -> None:
        """`last` is the last place that was read before the parser gave up."""
        self.document = document
        self.where = last
        self.error = error
        self.problem = f"{error.context or ''} {error.problem}"
        mark = error.context_mark if "expected ':'" in self.problem else error.problem_mark
        self.line: int = mark.line
        self.column: int = mark.column
        self.text = document.line(self.line)
        self.indent = document.indent(self.line)
        self.around = {w: document.values[w] for w in enclosing(last) if w in document.values}
        """The last value, and the lists and mappings that hold it, from the inside out."""
        self.last = next(iter(self.around.values()), Span(0, 0, 0, 0, "empty"))

    def explain(self) -> Located:
        known = (advice for cause, advice in _ADVICE.items() if cause in self.problem)
        return (
            self.odd_line_break()
            or self.code_fence()
            or self.inside_quotes()
            or self.after_quotes()
            or self.mistyped_key()
            or self.missing_bar()
            or self.brackets()
            or self.missing_dash()
            or self.misaligned()
            or self.here(next(known, f"This is not valid YAML: {self.error.problem}. {QUOTE_IT}"))
        )

    def here(self, message: str) -> Located:
        return self.document.at(self.line, self.column, message)

    def odd_line_break(self) -> Located | None:
        """Pasted text may hold these. The parser ends a line there, but editors do not."""
        if not (found := re.search("[\x85\u2028\u2029]", self.text)):
            return None
        message = f"There is an invisible line break (U+{ord(found[0]):04X}) here. Delete it."
        return self.document.at(self.line, found.start(), message)

    def code_fence(self) -> Located | None:
        if not self.text.startswith("```"):
            return None
        return self.here("This ``` is Markdown, not YAML. Remove it, or indent it as text.")

    def inside_quotes(self) -> Located | None:
        if "quoted scalar" not in self.problem:
            return None
        start = self.error.context_mark
        later_lines = self.document.lines[start.line + 1 : self.line + 1]
        if "escape" not in self.problem or any(map(starts_with_key, later_lines)):
            return self.document.at(start.line, start.column, UNCLOSED_QUOTE)
        return self.here(f"In double quotes, YAML gives \\ a meaning of its own. {QUOTE_IT}")

    def after_quotes(self) -> Located | None:
        quote, line, end = self.last.style, self.last.end_line, self.last.end_column
        rest = self.document.line(line)[end:]
        allowed = r" *$| +#| *[:,\]}]" if self.bracket() else r" *$| +#| *:"
        if quote not in ("'", '"') or re.match(allowed, rest):
            return None
        if quote == "'":
            cause = "This apostrophe ends the text in single quotes. Type it twice, as in 'It''s'"
        else:
            cause = "This quote ends the text in double quotes. Put it all in 'single quotes'"
        return self.document.at(line, end - 1, f"{cause}, or write the text after a |.")

    def mistyped_key(self) -> Located | None:
        # YAML reads “type:callout” as text, and only gives up at the key on the next line.
        reaches_here = self.last.style == "plain" and self.last.end_line == self.line
        if reaches_here and (earlier := find_typo(self.document, self.last.line, self.where)):
            return earlier
        if "'\\t'" in self.problem:
            return self.here("YAML does not allow a tab here. Use spaces.")
        return find_typo(self.document, self.line, self.where)

    def missing_bar(self) -> Located | None:
        if starts_with_key(self.text) or self.text.strip() == "|":
            return None
        for where, span in reversed(self.around.items()):
            if where[:1] == ("sections",) and where[-1] in known_keys().texts:
                line, column = self.document.keys[where]
                if line < self.line and column < self.indent and span.style not in ("|", ">"):
                    return self.document.at(line, column, needs_a_bar(where[-1]))
        if self.last.style in ("|", ">") and self.last.line < self.line and not self.has_dash():
            return self.here(
                f"This line is not part of the text that starts after line {self.last.line + 1}. "
                "Indent every line of that text at least as far as its first, and past its key."
            )
        return None

    def bracket(self) -> Span | None:
        return next((span for span in self.around.values() if span.style in ("[", "{")), None)

    def brackets(self) -> Located | None:
        if "flow" in self.problem and (start := self.error.context_mark):
            message = (
                "YAML cannot find the end of these brackets. Close them, and put any text in "
                "them that holds a bracket, a comma or “: ” in 'single quotes'."
            )
            return self.document.at(start.line, start.column, message)
        span = self.bracket()
        if span and span.end_line == self.line and span.end_column <= self.column:
            message = f"YAML ends a value that starts with {span.style} at its closing bracket."
            return self.document.at(span.line, span.column, f"{message} {QUOTE_IT}")
        return None

    def has_dash(self) -> bool:
        return re.match(r" *-( |$)", self.text) is not None

    def missing_dash(self) -> Located | None:
        for where, span in self.around.items():
            in_list = bool(where) and isinstance(where[-1], int)
            if where and where[-1] in known_keys().lists and span.style not in ("list", "["):
                if span.line > self.document.keys[where][0]:
                    return self.document.at(span.line, span.column, MISSING_DASH)
            elif span.line < self.line and span.column == self.indent and not self.has_dash():
                if span.style == "plain":
                    is_item = in_list and starts_with_key(self.text)
                elif span.style == "mapping":
                    is_item = in_list and self.text.lstrip().startswith(tuple("|>{'\""))
                elif span.style == "list":
                    is_item = not self.continues_item(where)
                else:
                    is_item = in_list
                if is_item:
                    return self.document.at(self.line, self.indent, MISSING_DASH)
        return None

    def continues_item(self, list_place: Where) -> bool:
        """Whether the line has a key that the list's last item could still take."""
        item, key = self.where[: len(list_place) + 1], self.text.strip().partition(":")[0]
        return (
            starts_with_key(self.text)
            and item in self.around
            and self.around[item].style == "mapping"
            and (*item, key) not in self.document.keys
        )

    def misaligned(self) -> Located | None:
        continues_text = self.last.style == "plain" and self.last.line < self.line
        too_far = "mapping values" in self.problem and continues_text
        out_of_line = "<block end>" in self.problem or "<document start>" in self.problem
        if not (out_of_line or (too_far and starts_with_key(self.text))):
            return None
        if self.column > self.indent and not too_far:
            return self.here(f"YAML does not expect more text on this line. {QUOTE_IT}")
        style, noun = ("list", "item") if self.has_dash() else ("mapping", "key")
        spans = [span for span in self.around.values() if span.style == style]
        message = "This does not line up with what is above it. Fix the indentation."
        if near := min(spans, key=lambda span: abs(span.column - self.indent), default=None):
            message = (
                f"This {noun} is indented by {self.indent} spaces, but the one on line "
                f"{near.line + 1} by {near.column}. Fix the indentation so that they line up."
            )
        return self.document.at(self.line, self.indent, message)
