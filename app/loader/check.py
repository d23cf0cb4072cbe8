"""Runs the full check, for `eighty check` and for a server."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from app.content.errors import LessonError, Located
from app.loader.folders import default_folder, find_lesson, lesson_files
from app.loader.lesson import Lesson
from app.loader.load import code_errors, load_lesson
from app.plugins import PluginError
from app.sandbox import Sandbox, SandboxError

MAX_CODE_ERRORS = 10
"""Each error may have cost a run up to its time limit, while other lessons wait."""

log = logging.getLogger("eighty")


def check_lessons(
    paths: Sequence[Path], lessons: Path, sandbox: Sandbox
) -> Iterator[tuple[str, bool]]:
    """Yield each lesson's report, and whether the lesson failed."""
    for path in paths or [default_folder(lessons)]:
        try:
            files = lesson_files(path) or [path]
        except OSError as error:
            yield str(Located(path, 1, 1, f"It cannot be read: {error.strerror}.")), True
            continue
        for file in files:
            try:
                lesson = load_lesson(file := find_lesson(file, lessons), sandbox)
            except LessonError as error:
                yield str(error), True
            else:
                yield f"{file}: ok ({', '.join(lesson.contents)})", False


def check_code(lesson: Lesson, sandbox: Sandbox) -> None:
    """Run a lesson's code for a server, and raise `LessonError` with its first few errors."""
    errors = list(islice(code_errors(lesson, sandbox), MAX_CODE_ERRORS))
    if len(errors) == MAX_CODE_ERRORS:
        message = f"The check stopped after {len(errors)} errors. “eighty check” lists them all."
        last = max(errors)
        errors.append(replace(last, column=last.column + 1, message=message))  # It sorts last.
    if errors:
        raise LessonError(errors)


@contextmanager
def reporting_bugs(file: Path) -> Iterator[None]:
    """A bug in Eighty that one lesson runs into must not take down the other lessons."""
    try:
        yield
    except (LessonError, PluginError, SandboxError):
        raise
    except Exception as error:
        log.exception("%s could not be checked.", file)
        message = f"Eighty failed on this lesson, with {error!r}. This is a bug: please report it."
        raise LessonError([Located(file, 1, 1, message)]) from error
