"""The files, values and sections that a lesson's fields can refer to while it is being read."""

import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from app.content.images import check_image

MAX_FILE_BYTES = 5_000_000
MAX_IMAGE_BYTES_IN_ALL = 50_000_000
IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class LessonContext:
    folder: Path | None = None
    sections: Collection[str] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    has_guide: bool = False
    images: dict[str, bytes] = field(default_factory=dict)
    """The images that the lesson has mentioned so far. No other file is ever served."""
    files: dict[str, bytes] = field(default_factory=dict)
    """Every data file and image read so far. A saved copy of the lesson fills this beforehand."""
    links: set[str] = field(default_factory=set)
    """The ids of the other lessons that this one links to. It is filled as `files` is."""
    macros: list[str] = field(default_factory=list)
    """The lesson's LaTeX definitions, once its `macros` field has been read."""

    def given(self, values: Mapping[str, Any]) -> "LessonContext":
        return replace(self, values=values)

    def read(self, name: str) -> bytes:
        """The content of a file in the lesson's folder."""
        if name not in self.files:
            self.files[name] = self._read_from_disk(name)
        return self.files[name]

    def link_to(self, lesson_id: str) -> bool:
        """Record a link to another lesson, or return False if there is no such lesson."""
        if self.folder and (self.folder.resolve().parent / lesson_id).is_dir():
            self.links.add(lesson_id)
        return lesson_id in self.links

    def _read_from_disk(self, name: str) -> bytes:
        if self.folder is None:
            raise ValueError(f"“{name}” cannot be read: there is no lesson folder.")
        try:
            path = (self.folder / name).resolve()
            if not path.is_relative_to(self.folder.resolve()):
                raise ValueError(f"“{name}” is outside the lesson's folder. Copy the file into it.")
            if not path.is_file():
                raise ValueError(f"There is no file “{name}” beside the lesson. Check the name.")
            if _is_image(Path(name)) and not _is_image(path):
                raise ValueError(f"“{name}” is a link to something that is not an image.")
            if path.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"“{name}” is over {MAX_FILE_BYTES:,} bytes. Make it smaller.")
            return path.read_bytes()
        except OSError as error:
            raise ValueError(f"“{name}” cannot be read: {error.strerror}.") from None
        except RuntimeError:  # Before Python 3.13, `resolve` raises this for a loop of links.
            raise ValueError(f"“{name}” is a link that leads back to itself.") from None

    def image(self, name: str) -> str:
        """Add an image to the lesson, and return its address relative to a section's page."""
        name = Path(name).as_posix()
        if not _is_image(Path(name)):
            raise ValueError(f"“{name}” is not an image. Use one of {', '.join(IMAGE_TYPES)}.")
        if name not in self.images:
            content = self.read(name)
            if len(content) + sum(map(len, self.images.values())) > MAX_IMAGE_BYTES_IN_ALL:
                raise ValueError(f"The images are over {MAX_IMAGE_BYTES_IN_ALL:,} bytes in all.")
            check_image(name, content)
            self.images[name] = content
        return f"files/{quote(name)}?v={zlib.crc32(self.images[name]):x}"


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_TYPES


_CURRENT: ContextVar[LessonContext] = ContextVar("lesson_context")


def lesson_context() -> LessonContext:
    """The context of the lesson that is being read. Validators get it here, however nested."""
    return _CURRENT.get(LessonContext())


@contextmanager
def within(context: LessonContext) -> Iterator[None]:
    token = _CURRENT.set(context)
    try:
        yield
    finally:
        _CURRENT.reset(token)
