"""Reads YAML so that scalars stay as typed, and says where YAML would lose or garble text."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from app.content.errors import LessonError, Located
from app.content.model import Where
from app.content.values import Quoted
from app.course.document import Document
from app.course.folders import FILE_NAME, is_misnamed
from app.files import NotTextError, decode

MAX_BYTES = 1_000_000
MAX_DEPTH = 30
MAX_PARTS = 50_000
"""Keys, values, lists and mappings, counting an alias as all that it stands for."""

_QUOTE = "Put the text in 'single quotes', or write it on the next lines after a |."
_SYNTAX = {
    "mapping values are not allowed": "YAML takes “: ” for the end of a key, or this line is "
    f"indented too far. {_QUOTE}",
    "unknown escape character": f"In double quotes, YAML gives \\ a meaning of its own. {_QUOTE}",
    "expected escape sequence": f"In double quotes, YAML gives \\ a meaning of its own. {_QUOTE}",
    "cannot start any token": f"YAML does not let a value start with this character. {_QUOTE}",
    "could not find expected ':'": "A key needs “: ” after it. Add it, or indent this line.",
    "expected <block end>": "This does not line up with what is above it. Mend the indentation; "
    "or, if this is text that holds “: ” or starts with a quote or a bracket, write it after a |.",
}
# What YAML would turn into a control character. \n is left alone unless it starts a LaTeX word.
_ESCAPE = re.compile(
    r"\\\\|(\\(?:[abefrvLNP0_][a-zA-Z]*|t[a-zA-Z]+|n(?:u|e|eq|eg|ot|otin|abla|i|mid|ewline)\b))"
)
_SHORT_COMMENT = re.compile(r" #| +#\S")
_NUMBER = re.compile(r"[-+.\d]+(e[-+]?\d+)?|true|false")


def read_document(path: Path) -> Document:
    try:
        if is_misnamed(path):
            raise NotTextError(f"Rename this file to {FILE_NAME}. Eighty serves only that name.")
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise NotTextError(f"A lesson may be at most {MAX_BYTES:,} bytes. Split it in two.")
        document = Document(path, re.sub(r"\r\n?", "\n", decode(content)))
    except (OSError, NotTextError) as error:
        message = f"It cannot be read: {error.strerror}." if isinstance(error, OSError) else error
        raise LessonError([Located(path, 1, 1, str(message))]) from None
    try:
        _Builder(document).build()
    except MarkedYAMLError as error:
        raise LessonError([*document.errors, _syntax_error(document, error)]) from None
    except ReaderError as error:
        before = document.text[: error.position].split("\n")
        message = f"The invisible character U+{error.character:04X} is not allowed. Delete it."
        raise LessonError([document.at(len(before) - 1, len(before[-1]), message)]) from None
    return document


def _syntax_error(document: Document, error: MarkedYAMLError) -> Located:
    problem, mark = str(error.problem), error.problem_mark
    line = document.at(mark.line, 0, "").source
    before = line[: mark.column]
    if "'\\t'" in problem or re.match(r" *\t", line):
        return document.at(mark.line, mark.column, "YAML does not allow a tab here. Use spaces.")
    if "quoted scalar" in str(error.context) and "escape" not in problem:
        mark, message = error.context_mark, "This quote is never closed. Add the closing quote."
    elif "flow" in str(error.context) and error.context_mark:
        mark, message = error.context_mark, f"This bracket is never closed, or is text. {_QUOTE}"
    elif "<block end>" in problem and re.search(r": +[{\[*'\"`]", before):
        message = f"YAML takes “: ” for the end of a key, and what follows for its value. {_QUOTE}"
    else:
        if "expected ':'" in problem:
            mark = error.context_mark
        known = (advice for cause, advice in _SYNTAX.items() if cause in problem)
        message = next(known, f"This is not valid YAML: {problem}. {_QUOTE}")
    return document.at(mark.line, mark.column, message)


class _Builder:
    """Builds the data from the parser's events, so that limits hold before any work is done."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.events: Iterator[Any] = YAML(typ="base", pure=True).parse(document.text)
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.unused: dict[str, Any] = {}
        self.parts = self.characters = 0

    def build(self) -> None:
        for event in self.events:
            if isinstance(event, events.NodeEvent):
                if () in self.document.values:
                    raise self.stop(event, "A lesson is one YAML document. Remove the “---”.")
                self.document.data = self.value(event, ())
        for name, event in self.unused.items():
            self.note(event, f"YAML drops “&{name}”, taking it for an anchor. {_QUOTE}")

    def note(self, event: Any, message: str) -> None:
        mark = event.start_mark
        self.document.errors.append(self.document.at(mark.line, mark.column, message))

    def stop(self, event: Any, message: str) -> LessonError:
        self.note(event, message)
        return LessonError(self.document.errors)

    def spend(self, event: Any, parts: int, characters: int) -> None:
        self.parts += parts
        self.characters += characters
        if self.parts > MAX_PARTS or self.characters > MAX_BYTES:
            raise self.stop(
                event,
                f"With its aliases written out, the lesson passes {MAX_PARTS:,} parts or "
                f"{MAX_BYTES:,} characters. Use fewer aliases, or split it.",
            )

    def value(self, event: Any, where: Where) -> Any:
        if len(where) > MAX_DEPTH:
            raise self.stop(event, f"This is nested more than {MAX_DEPTH} deep. Flatten it.")
        start = event.start_mark
        self.document.values[where] = (start.line, start.column, event.end_mark.line)
        if isinstance(event, events.AliasEvent):
            return self.alias(event)
        if event.tag:
            self.note(event, f"YAML drops a word that starts with “!”. {_QUOTE}")
        parts, characters = self.parts, self.characters
        self.spend(event, 1, 0)
        value: Any
        if isinstance(event, events.ScalarEvent):
            value = self.scalar(event)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self.value(item, (*where, i)) for i, item in enumerate(self.children())]
        else:
            value = self.mapping(where)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.parts - parts, self.characters - characters)
            self.unused[event.anchor] = event
        return value

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), events.CollectionEndEvent):
            yield event

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise self.stop(event, f"YAML takes a leading * for an alias. {_QUOTE}")
        value, parts, characters = self.anchors[event.anchor]
        self.unused.pop(event.anchor, None)
        self.spend(event, parts, characters)
        return value

    def mapping(self, where: Where) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self.children():
            if not isinstance(event, events.ScalarEvent):
                raise self.stop(event, f"YAML reads these brackets as a key. {_QUOTE}")
            key, place = event.value, (*where, event.value)
            if key in mapping:
                first = self.document.keys[place][0] + 1
                self.note(event, f"“{key}” is already given on line {first}. Keep one of the two.")
            self.document.keys[place] = (event.start_mark.line, event.start_mark.column)
            self.spend(event, 1, len(key))
            mapping[key] = self.value(next(self.events), place)
        return mapping

    def scalar(self, event: Any) -> str:
        text, start, end = self.document.text, event.start_mark.index, event.end_mark.index
        self.spend(event, 0, len(event.value))
        if re.search(r"[\ud800-\udfff]", event.value):
            raise self.stop(event, r"This \u code is half a character. Type the character itself.")
        if event.style == '"':
            if escape := next(filter(None, _ESCAPE.findall(text, start, end)), None):
                self.note(event, f"In double quotes, YAML garbles {escape}. {_QUOTE}")
        elif (
            not event.style
            and _SHORT_COMMENT.match(text, end)
            and not _NUMBER.fullmatch(event.value)
        ):
            self.note(
                event,
                f"YAML cuts this at “ #”, leaving “{event.value[-40:]}”. {_QUOTE} "
                "If a comment is meant, put two spaces before the # and one after.",
            )
        return Quoted(event.value) if event.style in ("'", '"') else str(event.value)
