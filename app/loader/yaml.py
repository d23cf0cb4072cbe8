"""Reads YAML so that scalars stay as typed, within limits, and with the position of each part."""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from app.content.computed import Quoted
from app.content.errors import LessonError, Located
from app.content.model import Where
from app.files import NotTextError, decode
from app.loader.document import Document, Span
from app.loader.fields import CODE_KEYS, known_keys
from app.loader.scalars import Scalar
from app.loader.source import MAX_BYTES, LessonSource
from app.loader.syntax import (
    ENDS_A_KEY,
    LEADING_STAR,
    MISSING_DASH,
    QUOTE_IT,
    UNCLOSED_QUOTE,
    SyntaxDiagnosis,
    needs_a_bar,
    odd_space,
    starts_with_key,
)
from app.words import quoted

MAX_DEPTH = 30
MAX_PARTS = 50_000
"""The most keys, values, lists and mappings. An alias counts as all that it stands for."""

_FAILS_WITHOUT_POSITION = re.compile(r"^%YAML.*|\\U(?!000|0010)[0-9a-fA-F]{8}", re.MULTILINE)
"""The parser gives no position for an unknown YAML version or an invalid character code."""
_COLON = re.compile(r"\s*:")


def read_document(source: LessonSource) -> Document:
    try:
        text = re.sub(r"\r\n?", "\n", decode(source.yaml))
    except NotTextError as error:
        raise LessonError([Located(source.path, 1, 1, str(error))]) from None
    document = Document(source.path, text)
    _Builder(document).build()
    return document


class _Builder:
    """Builds the data from the parser's events, so that limits hold before any work is done."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.events: Iterator[Any] = YAML(typ="base", pure=True).parse(document.text)
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.unused_anchors: dict[str, tuple[Any, Where]] = {}
        self.parts = self.characters = 0
        self.last: Where = ()
        self.block_type = ""

    def build(self) -> None:
        while not isinstance(event := self.next_event(), events.StreamEndEvent):
            if isinstance(event, events.DocumentStartEvent) and self.document.values:
                message = "A lesson is one YAML document. Remove the “---”, or indent it as text."
                raise self.stop(self.at(event, message))
            if isinstance(event, events.NodeEvent):
                self.document.data = self.value(event, ())
        for name, (event, where) in self.unused_anchors.items():
            message = f"YAML drops “&{name}”, taking it for an anchor. {QUOTE_IT}"
            self.document.note(where, self.at(event, message))

    def next_event(self) -> Any:
        document = self.document
        try:
            return next(self.events)
        except MarkedYAMLError as error:
            raise self.stop(SyntaxDiagnosis(document, self.last, error).explain()) from None
        except ReaderError as error:
            message = f"The invisible character U+{error.character:04X} is not allowed. Delete it."
            raise self.stop(document.at_offset(error.position, message)) from None
        except (AssertionError, OverflowError, ValueError):
            if not (found := _FAILS_WITHOUT_POSITION.search(document.text)):
                raise
            message = f"YAML does not know {quoted(found[0])}. Remove it."
            raise self.stop(document.at_offset(found.start(), message)) from None

    def at(self, event: Any, message: str) -> Located:
        return self.document.at(event.start_mark.line, event.start_mark.column, message)

    def stop(self, error: Located) -> LessonError:
        """Gather the errors so far, leaving this one out if it follows from the one just noted."""
        noted = self.document.errors
        follows_on = self.last in self.document.misread and error.line <= noted[-1].line + 1
        return LessonError(noted if follows_on else [*noted, error])

    def count(self, event: Any, parts: int, characters: int) -> None:
        self.parts += parts
        self.characters += characters
        if self.parts > MAX_PARTS or self.characters > MAX_BYTES:
            message = (
                f"With its aliases written out, the lesson passes {MAX_PARTS:,} parts or "
                f"{MAX_BYTES:,} characters. Use fewer aliases, or split it."
            )
            raise self.stop(self.at(event, message))

    def value(self, event: Any, where: Where) -> Any:
        if len(where) > MAX_DEPTH:
            message = f"This is nested more than {MAX_DEPTH} deep. Flatten it."
            raise self.stop(self.at(event, message))
        span = _span(event)
        if span.style == "empty" and where in self.document.keys:
            # The parser places an empty value at whatever comes next, which may be lines away.
            span = Span(*self.document.keys[where], *self.document.keys[where], "empty")
        self.document.values[where], self.last = span, where
        if isinstance(event, events.AliasEvent):
            return self.alias(event)
        if event.tag:
            message = f"YAML drops a word that starts with “!”. {QUOTE_IT}"
            self.document.note(where, self.at(event, message))
        parts, characters = self.parts, self.characters
        self.count(event, 1, 0)
        value: Any
        if isinstance(event, events.ScalarEvent):
            value = self.scalar(event, where)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self.value(item, (*where, i)) for i, item in enumerate(self.children(where))]
        else:
            value = self.mapping(where)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.parts - parts, self.characters - characters)
            self.unused_anchors[event.anchor] = (event, where)
        return value

    def children(self, where: Where) -> Iterator[Any]:
        while not isinstance(event := self.next_event(), events.CollectionEndEvent):
            yield event
        span, end = self.document.values[where], event.end_mark
        self.document.values[where] = span._replace(end_line=end.line, end_column=end.column)
        if span.style in ("[", "{"):
            self.last = where

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise self.stop(self.at(event, LEADING_STAR))
        value, parts, characters = self.anchors[event.anchor]
        self.unused_anchors.pop(event.anchor, None)
        self.count(event, parts, characters)
        return value

    def mapping(self, where: Where) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        outer_type = self.block_type
        for event in self.children(where):
            key = self.key(event, where, mapping)
            self.last = place = (*where, key)
            self.document.keys[place] = (event.start_mark.line, event.start_mark.column)
            mapping[key] = self.value(self.next_event(), place)
            if key == "type":
                self.block_type = str(mapping[key])
        self.block_type = outer_type
        return mapping

    def key(self, event: Any, where: Where, mapping: dict[str, Any]) -> str:
        """Check a key of the mapping at `where`, which holds the keys before it."""
        document, span = self.document, self.document.values[where]
        if not isinstance(event, events.ScalarEvent):
            raise self.stop(self.at(event, f"YAML reads this as a key. {QUOTE_IT}"))
        key = str(self.scalar(event, (*where, event.value)))
        self.count(event, 1, 0)
        if span.style == "{":
            self.key_in_braces(event, where, is_first=not mapping)
        elif error := odd_space(document, event.start_mark.line):
            if error.column <= event.end_mark.column:
                raise self.stop(error)
        elif where[:1] == ("sections",) and where[-1] in CODE_KEYS:
            message = f"This must be Python, but YAML reads it as keys. {needs_a_bar(where[-1])}"
            raise self.stop(document.at(*document.keys[where], message))
        if key in mapping:
            if span.style == "mapping" and where and key in ("type", next(iter(mapping))):
                if where[-1] in known_keys().lists:
                    raise self.stop(document.at(span.line, span.column, MISSING_DASH))
                if isinstance(where[-1], int):
                    advice = "If a new item starts here, begin it with “- ”."
                    raise self.stop(self.repeated(event, where, advice))
            self.document.errors.append(self.repeated(event, where, "Keep one of the two."))
        return key

    def repeated(self, event: Any, where: Where, advice: str) -> Located:
        line = self.document.keys[(*where, event.value)][0] + 1
        return self.at(event, f"{quoted(event.value)} is already given on line {line}. {advice}")

    def key_in_braces(self, event: Any, where: Where, is_first: bool) -> None:
        """Between braces, YAML takes any words without a colon for a key without a value."""
        if _COLON.match(self.document.text, event.end_mark.index):
            return
        span, (name, colon, _) = self.document.values[where], event.value.partition(":")
        if colon and name in known_keys().all:
            error = self.at(event, f"Put a space after the colon: “{name}: ”.")
        elif is_first:
            in_sentence = bool(where) and " " in str(where[-1])
            message = ENDS_A_KEY if in_sentence else f"YAML reads {{ }} as keys. {QUOTE_IT}"
            raise self.stop(self.document.at(span.line, span.column, message))
        else:
            message = "Inside { }, a comma ends a value. Put the text in 'single quotes'."
            error = self.at(event, message)
        if where not in self.document.misread:
            self.document.note(where, error)

    def scalar(self, event: Any, where: Where) -> str:
        document, span = self.document, _span(event)
        self.count(event, 0, len(event.value))
        if re.search(r"[\ud800-\udfff]", event.value):
            message = r"This \u code is half a character. Type the character itself."
            raise self.stop(self.at(event, message))
        if span.style in ("'", '"'):
            margin = document.values[where[:-1]].column
            for line in range(span.line + 1, span.end_line + 1):
                if document.indent(line) <= margin and starts_with_key(document.line(line)):
                    raise self.stop(self.at(event, UNCLOSED_QUOTE))
        typed = document.text[event.start_mark.index : event.end_mark.index]
        is_maths = "macros" in where[:1] or (
            self.block_type == "equation" and where[-1:] not in (("title",), ("note",))
        )
        if error := Scalar(document, where, span, typed, event.value, is_maths).find_mistake():
            self.document.note(where, error)
        return Quoted(event.value) if span.style in ("'", '"') else str(event.value)


def _span(event: Any) -> Span:
    if isinstance(event, events.ScalarEvent):
        style = event.style or ("plain" if event.value else "empty")
    elif isinstance(event, events.SequenceStartEvent):
        style = "[" if event.flow_style else "list"
    elif isinstance(event, events.MappingStartEvent):
        style = "{" if event.flow_style else "mapping"
    else:
        style = "*"
    start, end = event.start_mark, event.end_mark
    return Span(start.line, start.column, end.line, end.column, style)
