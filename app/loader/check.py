"""Runs the full check on many lessons, for `eighty check`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from app.content.errors import LessonError, Located
from app.loader.folders import default_folder, find_lesson, lesson_files
from app.loader.load import load_lesson
from app.sandbox import Sandbox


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
