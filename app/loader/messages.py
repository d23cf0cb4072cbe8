"""Rewrites pydantic's validation errors in an author's words, each with its fix."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from app.content.errors import Located
from app.content.model import ID_PATTERN, TEXT_EXPECTED, Problem, Where
from app.loader.document import Document, enclosing
from app.loader.fields import fields_at, misspelt_key
from app.loader.syntax import QUOTE_IT, find_typo
from app.words import quoted

ID_RULE = "Use up to 64 lower-case letters, digits, - and _, starting with a letter or a digit."

_LIST = "A list is expected here. Start each item on its own line with “- ”."
_KEYS = "Keys are expected here, each on its own line as “key: value”."
_MESSAGES = {
    "tuple_type": _LIST,
    "list_type": _LIST,
    "dict_type": _KEYS,
    "model_type": _KEYS,
    "mapping_type": _KEYS,
    "bool_parsing": "“{input}” is neither true nor false. Write one of the two.",
    "int_parsing": "“{input}” is not a whole number. Write one, such as 10.",
    "float_parsing": "“{input}” is not a number. Write one, such as 0.5 or 1e-3.",
    "literal_error": "“{input}” is not allowed here. Use {expected}.",
    "too_short": "This needs at least {min_length}. Add more items.",
    "too_long": "This takes at most {max_length}. Remove some items.",
}


def explain(error: ValidationError, document: Document) -> Iterator[tuple[Where, Located]]:
    """Yield each error with the place that it is about."""
    details = error.errors(include_url=False)
    keys = _UnknownKeys(document, details)
    yield from keys.errors.items()
    # Pydantic calls a list too short when its items fail; their own errors say it better.
    inner = {d["loc"][:length] for d in details for length in range(len(d["loc"]))}
    for detail in details:
        kind, where = detail["type"], detail["loc"]
        if kind == "extra_forbidden" or (kind == "too_short" and where in inner):
            continue
        if where in keys.meant or (kind == "missing" and _note_overindented(document, where)):
            continue
        yield where, _locate(detail, document)


def problem_from(where: Where, error: Exception) -> Problem:
    """A `TextError` or an `ExpressionError` says where in a longer text it is."""
    return Problem(where, str(error), getattr(error, "quote", ""), getattr(error, "line", 0))


def _note_overindented(document: Document, missing: Where) -> bool:
    """If a missing key is there but indented too far, record an error on the value around it."""
    parent, key = missing[:-1], missing[-1]
    if not (span := document.values.get(parent)) or span.style != "mapping":
        return False
    for sibling in fields_at(document.data, parent):
        value = document.values.get(where := (*parent, sibling))
        if not value or value.style not in ("|", ">", "mapping") or fields_at(document.data, where):
            continue
        for line in range(value.line, value.end_line + 1):
            if document.indent(line) > span.column and re.match(f" *{key}:", document.line(line)):
                message = f"“{key}” is inside “{sibling}”. Indent it by {span.column} spaces."
                document.note(where, document.at(line, document.indent(line), message))
                return True
    return False


class _UnknownKeys:
    def __init__(self, document: Document, details: list[ErrorDetails]) -> None:
        self.document = document
        self.meant: set[Where] = set()
        """The keys that were probably meant, which must not be reported as missing too."""
        self._before = {later: earlier for earlier, later in pairwise(document.values)}
        self._missing = {d["loc"] for d in details if d["type"] == "missing"}
        unknown = [d["loc"] for d in details if d["type"] == "extra_forbidden"]
        self._counts = Counter(where[:-1] for where in unknown)
        self.errors = {where: self._explain(where) for where in unknown}

    def _explain(self, where: Where) -> Located:
        document, key = self.document, str(where[-1])
        known = fields_at(document.data, where[:-1])
        missing = [name for name in known if (*where[:-1], name) in self._missing]
        if (parent := self._intended_parent(where)) is not None:
            self.meant.add((*parent, key))
            span = document.values[parent]
            advice = (
                f"If it belongs with the keys that start on line {span.line + 1}, indent it by "
                f"{span.column} spaces."
            )
        elif meant := misspelt_key(document, where):
            self.meant.add((*where[:-1], meant))
            advice = f"Did you mean “{meant}”?"
        elif (above := self._before.get(where)) and self._is_empty_sibling(above, where):
            self.meant.add(above)
            advice = f"If it belongs under “{above[-1]}”, indent it further."
        elif key == "<<":
            advice = "Eighty does not merge keys. Write them out."
        elif len(missing) == self._counts[where[:-1]] == 1:
            self.meant.add((*where[:-1], missing[0]))
            advice = (
                f"Did you mean “{missing[0]}”, which is missing? If this is text that holds “: ”, "
                "put it in 'single quotes'."
            )
        elif " " in key:
            advice = f"If this line is text, indent it like the rest of the text. {QUOTE_IT}"
        else:
            advice = f"The keys here are: {', '.join(known)}."
        message = f"{quoted(key)} is not a known key here. {advice}"
        if where not in document.keys:  # It came through an alias.
            return document.locate(Problem(where, message))
        return document.at(*document.keys[where], message)

    def _is_empty_sibling(self, above: Where, where: Where) -> bool:
        return above[:-1] == where[:-1] and bool(_blank(self.document, above))

    def _intended_parent(self, where: Where) -> Where | None:
        """Find the mapping that lacks this key, and would hold it at another indentation."""
        document, key = self.document, where[-1]
        parents = (
            parent
            for parent in enclosing(self._before.get(where, ()))
            if document.values[parent].style == "mapping"
            and (*parent, key) not in document.keys
            and key in fields_at(document.data, parent)
        )
        return next(parents, None)


def _locate(detail: ErrorDetails, document: Document) -> Located:
    where, context = detail["loc"], detail.get("ctx", {})
    span = document.values.get(written := document.nearest(where))
    if span and detail["type"] != "missing":
        if blank := _blank(document, written):
            return document.at(span.line, span.column, blank)
        # Text in place of keys or a list is often a key with a typing mistake in it.
        wanted = _MESSAGES.get(detail["type"])
        is_suspect = wanted in (_KEYS, _LIST) and span.style == "plain"
        if is_suspect and (error := find_typo(document, span.line, written)):
            return error
        if wanted == _KEYS:
            return document.at(span.line, span.column, _wants_keys(document, written))
    if detail["type"] == "value_error":
        return document.locate(problem_from(where, context["error"]))
    quote, line = context.get("quote", ""), context.get("line", 0)
    return document.locate(Problem(where, _message(detail), quote, line))


def _wants_keys(document: Document, where: Where) -> str:
    style = document.values[where].style
    if style == "[":
        return f"YAML reads [ ] as a list, and none is expected here. {QUOTE_IT}"
    if style == "list":
        return "Keys are expected here, not a list. Remove the dashes."
    known = fields_at(document.data, where)
    return f"{_KEYS} They are: {', '.join(known)}." if known else _KEYS


def _blank(document: Document, where: Where) -> str:
    """Return advice if nothing is written at this place."""
    span, key = document.values[where], where[-1] if where else 0
    rest = document.line(span.line)[span.column :]
    if span.style in ("|", ">"):
        text = document.lines[span.line + 1 : span.end_line + (span.end_column > 0)]
        if any(line.strip() for line in text):
            return ""
        return (
            f"No text is indented below this {span.style}. If the sign is part of the text, put "
            "the text in 'single quotes'."
        )
    if span.style != "empty":
        return ""
    if "#" in rest:
        return f"This is empty, because YAML takes “#” for the start of a comment. {QUOTE_IT}"
    if isinstance(key, int):
        return "This item is empty. Write something after its dash, or remove it."
    field = fields_at(document.data, where[:-1]).get(key)
    or_remove = "" if field and field.is_required() else ", or remove the key"
    return f"{quoted(key)} is empty. Write its value after the colon or indented below{or_remove}."


def _message(detail: ErrorDetails) -> str:
    kind, context, given = detail["type"], detail.get("ctx", {}), str(detail["input"])[:60]
    if kind == "missing":
        return f"“{detail['loc'][-1]}” is missing. Add it here."
    if kind == "string_type":
        return TEXT_EXPECTED
    if kind == "problem":
        return str(context["message"])
    if context.get("pattern") == ID_PATTERN:
        return f"“{given}” cannot be an id. {ID_RULE}"
    if kind == "string_pattern_mismatch":
        return f"“{given}” cannot be a name. Use only letters, digits and _, as in Python."
    if kind in _MESSAGES:
        return _MESSAGES[kind].format(**context, input=given)
    return f"“{given}” does not fit here. {detail['msg'].replace('Input should', 'It should')}."
