"""Where lessons are on disk, and whether they have changed."""

import os
from pathlib import Path

from app.content.errors import LessonError, Located

FILE_NAME = "lesson.yaml"

Signature = frozenset[tuple[str, int, int, int]]


def lesson_files(path: Path) -> list[Path]:
    """The lesson at this path, or the lessons in the folders below it."""
    if not path.is_dir():
        return [path]
    return (
        [path / FILE_NAME] if (path / FILE_NAME).exists() else sorted(path.glob(f"*/{FILE_NAME}"))
    )


def default_folder(served: Path) -> Path:
    """Where an author's command looks when told nothing: here, if there are lessons here."""
    return Path() if lesson_files(Path()) else served


def find_lesson(name_or_path: str | Path, lessons: Path) -> Path:
    """The file of a lesson given by its path, or by its name in a folder of lessons."""
    files = lesson_files(lessons)
    given = Path(name_or_path)
    named = [file for file in files if lesson_id(file) == str(name_or_path)]
    for candidate in (given, given / FILE_NAME, *named):
        if candidate.is_file():
            return candidate
    known = ", ".join(map(lesson_id, files)) or "none"
    message = f"There is no such lesson. Give its folder, or one of these names: {known}."
    raise LessonError([Located(given, 1, 1, message)])


def lesson_id(file: Path) -> str:
    return file.absolute().parent.name if file.parent.name != ".." else file.resolve().parent.name


def signature(folder: Path) -> Signature:
    """What changes when any file in the folder does."""
    found = set()
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        for name in names:
            path = Path(parent, name)
            try:
                status = path.stat()
            except OSError:
                continue
            if not name.startswith("."):
                found.add((str(path), status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    return frozenset(found)
