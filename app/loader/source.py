"""Everything that a lesson is read from, held in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from app.content.context import LessonContext
from app.content.errors import LessonError, Located
from app.loader.folders import FILE_NAME, is_misnamed

MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class LessonSource:
    path: Path
    yaml: bytes
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The data files and images, by the names that the lesson gives them."""
    links: frozenset[str] = frozenset()
    """The ids of the other lessons that it links to."""

    def matches_disk(self) -> bool:
        """Whether reading the lesson from its folder now would give this same source."""
        disk = LessonContext(self.path.parent)
        try:
            return (
                read_yaml(self.path) == self.yaml
                and all(disk.read(name) == content for name, content in self.files.items())
                and all(map(disk.link_to, self.links))
            )
        except (LessonError, ValueError):
            return False


def read_yaml(path: Path) -> bytes:
    """The content of a lesson's file. Raises `LessonError` if it cannot be used."""
    try:
        if is_misnamed(path):
            message = f"Rename this file to {FILE_NAME}. Eighty serves only that name."
        elif not path.is_file():
            message = "There is no such file."
        else:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) <= MAX_BYTES:
                return content
            message = f"A lesson may be at most {MAX_BYTES:,} bytes. Split it in two."
    except OSError as error:
        message = f"It cannot be read: {error.strerror}."
    raise LessonError([Located(path, 1, 1, message)])
