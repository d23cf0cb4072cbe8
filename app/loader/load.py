"""Reads a lesson and checks it."""

import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from app.blocks.base import Block
from app.blocks.registry import read_block
from app.content.computed import Formula
from app.content.context import LessonContext, within
from app.content.errors import LessonError, Located
from app.content.model import ID_PATTERN, Problem, Where
from app.expressions.evaluate import evaluate
from app.expressions.limits import BudgetExceededError, work_budget
from app.loader.document import Document
from app.loader.folders import FILE_NAME, lesson_id
from app.loader.follow_on import without_follow_on_errors
from app.loader.lesson import Lesson, LessonFile
from app.loader.messages import ID_RULE, explain, problem_from
from app.loader.source import LessonSource, read_yaml
from app.loader.yaml import read_document
from app.sandbox import Sandbox
from app.tables.table import read_columns

MAX_NUMBERS = 50_000_000
MAX_VALUES = 1000


def load_lesson(path: Path, sandbox: Sandbox | None = None) -> Lesson:
    """Raise `LessonError` with all that is wrong. Given a sandbox, run the lesson's code too."""
    file = path / FILE_NAME if path.is_dir() else path
    return load_source(LessonSource(file, read_yaml(file)), sandbox)


def load_source(source: LessonSource, sandbox: Sandbox | None = None) -> Lesson:
    """Like `load_lesson`, but the lesson's folder is used only for what the source lacks."""
    document = read_document(source)
    try:
        with work_budget(MAX_NUMBERS):
            return _build(source, document, sandbox)
    except BudgetExceededError as error:
        message = (
            f"By this point the expressions have worked on over {MAX_NUMBERS:,} numbers in all. "
            "Use smaller arrays."
        )
        where = next(_places_of(error.args, document.data), ())
        raise _lesson_error(document, [Problem(where, message)]) from None


def _places_of(parts: tuple[Any, ...], data: dict[str, Any]) -> Iterator[Where]:
    """Find where these blocks or named values are written, comparing them by identity."""
    values = data.get("values")
    named = [(("values", k), v) for k, v in values.items()] if isinstance(values, dict) else []
    for where, written in [*named, *_blocks(data, object)]:
        if any(written is part for part in parts):
            yield where


def _build(source: LessonSource, document: Document, sandbox: Sandbox | None) -> Lesson:
    data, name = document.data, lesson_id(document.path)
    if not isinstance(data, dict):
        raise LessonError([document.at(0, 0, "A lesson starts with “title:” and “sections:”.")])

    values: dict[str, Any] = {}
    section_ids = {str(section.get("id")) for _, section in _sections(data)}
    context = LessonContext(
        folder=source.path.parent,
        sections=section_ids,
        values=values,
        has_guide="guide" in data,
        files=dict(source.files),
        links=set(source.links),
    )
    problems = [*_read_data(data, context, values), *_compute_values(data, values)]
    problems += _repeated_ids(document, _sections(data), "section")
    problems += _repeated_ids(document, _blocks(data), "block")
    if not re.match(ID_PATTERN, name):
        problems.append(Problem((), f"Rename the folder “{name}”, the lesson's id. {ID_RULE}"))

    with within(context):
        try:
            written = LessonFile.model_validate(data)
        except ValidationError as error:
            if sandbox:
                problems += _run_code(_valid_blocks(data), sandbox)
            raise _lesson_error(document, problems, explain(error, document)) from None

    digest = hashlib.sha256(document.text.encode())
    for content in context.files.values():
        digest.update(content)
    lesson = Lesson(
        id=name,
        version=digest.hexdigest()[:16],
        title=written.title,
        summary=written.summary,
        order=written.order,
        guide=written.guide,
        sections=written.sections,
        images=context.images,
        document=document,
        source=replace(source, files=context.files, links=frozenset(context.links)),
    )
    if sandbox:
        problems += _run_code(_blocks_of(lesson), sandbox)
    if problems or document.errors:
        raise _lesson_error(document, problems)
    return lesson


def _lesson_error(
    document: Document, problems: list[Problem], more: Iterable[tuple[Where, Located]] = ()
) -> LessonError:
    found = [(problem.where, document.locate(problem)) for problem in problems]
    return LessonError(without_follow_on_errors(document, [*found, *more]))


def code_errors(lesson: Lesson, sandbox: Sandbox) -> Iterator[Located]:
    """Run the lesson's code. It is lazy, so a caller that stops early saves the later runs."""
    return map(lesson.document.locate, _run_code(_blocks_of(lesson), sandbox))


def _blocks_of(lesson: Lesson) -> Iterator[tuple[Where, Block]]:
    for i, section in enumerate(lesson.sections):
        for j, block in enumerate(section.blocks):
            yield ("sections", i, "blocks", j), block


def _run_code(blocks: Iterable[tuple[Where, Block]], sandbox: Sandbox) -> Iterator[Problem]:
    for where, block in blocks:
        for problem in block.check(sandbox):
            yield replace(problem, where=(*where, *problem.where))


def _valid_blocks(data: dict[str, Any]) -> Iterator[tuple[Where, Block]]:
    """The blocks that can be read, in a lesson where others cannot."""
    for where, written in _blocks(data):
        with suppress(ValueError):
            yield where, read_block(written)


def _items(parent: dict[str, Any], key: str, kind: type = dict) -> list[tuple[int, Any]]:
    """List the items of this type under a key. The model reports any that have another type."""
    if not isinstance(items := parent.get(key), list):
        return []
    return [(position, item) for position, item in enumerate(items) if isinstance(item, kind)]


def _sections(data: dict[str, Any]) -> list[tuple[Where, dict[str, Any]]]:
    return [(("sections", i), section) for i, section in _items(data, "sections")]


def _blocks(data: dict[str, Any], kind: type = dict) -> list[tuple[Where, Any]]:
    return [
        ((*where, "blocks", j), block)
        for where, section in _sections(data)
        for j, block in _items(section, "blocks", kind)
    ]


def _repeated_ids(
    document: Document, parts: list[tuple[Where, dict[str, Any]]], noun: str
) -> Iterator[Problem]:
    first: dict[str, Where] = {}
    for where, part in parts:
        if isinstance(id := part.get("id"), str) and first.setdefault(id, where) != where:
            line = document.locate(Problem((*first[id], "id"), "")).line
            yield Problem((*where, "id"), f"The {noun} on line {line} is “{id}” too. Rename one.")


def _read_data(
    data: dict[str, Any], context: LessonContext, values: dict[str, Any]
) -> Iterator[Problem]:
    for position, name in _items(data, "data", str):
        try:
            for column, items in read_columns(context.read(name)).items():
                column = re.sub(r"\W+", "_", column)
                if column in values:
                    raise ValueError(f"Two data columns are called “{column}”. Rename one.")
                values[column] = items
        except ValueError as error:
            yield Problem(("data", position), str(error))


def _compute_values(data: dict[str, Any], values: dict[str, Any]) -> Iterator[Problem]:
    written = data.get("values")
    written = written if isinstance(written, dict) else {}
    if len(written) > MAX_VALUES:
        message = f"A lesson may name at most {MAX_VALUES:,} values. Gather them into arrays."
        yield Problem(("values",), message)
        return
    for name, source in written.items():
        try:
            formula = Formula.read(source)
        except ValueError:
            continue  # The model reports it.
        try:
            if name in values:
                raise ValueError(f"A data column is called “{name}” too. Rename one.")
            values[name] = evaluate(formula.program, values, zlib.crc32(name.encode()))
        except ValueError as error:
            yield problem_from(("values", name), error)
        except BudgetExceededError:
            raise BudgetExceededError(source) from None
