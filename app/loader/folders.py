"""Where lessons are on disk, and whether they have changed."""

import os
import re
from contextlib import suppress
from pathlib import Path

from app.content.errors import LessonError, Located

FILE_NAME = "lesson.yaml"
_NEAR_NAME = re.compile(r"lessons?\.ya?ml(\.txt|\.ya?ml)?", re.IGNORECASE)

Signature = frozenset[tuple[str, int, int, int]]


def lesson_files(path: Path) -> list[Path]:
    """The lesson at this path, or the lessons in the folders below it.

    A lesson whose file has nearly the right name is listed too, so that reading it says so.
    """
    if not path.is_dir():
        return [path]
    if own := _file_in(path):
        return [own]
    return [file for name in _names_in(path) if (file := _file_in(path / name))]


def is_misnamed(file: Path) -> bool:
    """Whether this is a lesson's file, such as lesson.yml, that a server would not find."""
    return file.name != FILE_NAME and _file_in(file.parent) == file


def _file_in(folder: Path) -> Path | None:
    if not (near := [name for name in _names_in(folder) if _NEAR_NAME.fullmatch(name)]):
        return None
    # Where case does not matter, as on Windows, Lesson.yaml opens under the right name.
    return folder / (FILE_NAME if os.path.lexists(folder / FILE_NAME) else near[0])


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(path.name for path in folder.iterdir())
    except OSError:
        return []


def default_folder(served: Path) -> Path:
    """The current folder if it holds lessons, or else the folder that a server would offer."""
    return Path() if lesson_files(Path()) else served


def find_lesson(name_or_path: str | Path, lessons: Path) -> Path:
    """The file of a lesson given by its path, or by its name in a folder of lessons."""
    files = lesson_files(lessons)
    given = Path(name_or_path)
    named = [file for file in files if lesson_id(file) == str(name_or_path)]
    for candidate in (given, _file_in(given), *named):
        if candidate and candidate.is_file():
            return candidate
    known = ", ".join(map(lesson_id, files)) or "none"
    message = f"There is no such lesson. Give its folder, or one of these names: {known}."
    raise LessonError([Located(given, 1, 1, message)])


def lesson_id(file: Path) -> str:
    return file.absolute().parent.name if file.parent.name != ".." else file.resolve().parent.name


def signature(folder: Path) -> Signature:
    """List each file's path, times and size, so that any save gives a different result."""
    found = set()
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            with suppress(OSError):
                status = path.stat()
                found.add((str(path), status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    return frozenset(found)
