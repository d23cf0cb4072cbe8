"""Keeps a copy of each lesson's last good source on disk, so that it outlives a restart."""

import hashlib
import json
import logging
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from zipfile import BadZipFile, ZipFile, ZipInfo

from app.files import cache_folder
from app.loader.folders import FILE_NAME
from app.loader.lesson import Lesson
from app.loader.source import LessonSource

_INDEX = "index.json"
_DAMAGED = (OSError, EOFError, BadZipFile, KeyError, RuntimeError, TypeError, ValueError)
"""What zipfile and json raise for a file that is missing, cut short or not a copy at all."""

log = logging.getLogger("eighty")


class GoodCopy(NamedTuple):
    source: LessonSource
    order: int
    """The lesson's `order`, so that lessons can be listed before they are read."""


class CopyStore:
    """One zip file for each lesson. It is only a cache, so a failure here stops nothing.

    The copies hold answer keys and are served without a new check, so the folder must be private.
    Several processes may share it, because a file is only ever replaced whole.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & 0o077):
            raise PermissionError(f"Other users can reach {folder}.")
        self._folder = folder

    def load(self, file: Path) -> GoodCopy | None:
        """The last version of this lesson file that passed the full check, if there is one."""
        with suppress(*_DAMAGED), ZipFile(self._archive_of(file)) as archive:
            index = json.loads(archive.read(_INDEX))
            files = {name: archive.read(_member(name)) for name in index["files"]}
            source = LessonSource(file, archive.read(FILE_NAME), files, frozenset(index["links"]))
            return GoodCopy(source, index["order"])
        return None

    def save(self, lesson: Lesson) -> None:
        source = lesson.source
        index = {
            "path": _real_path(source.path),
            "order": lesson.order,
            "files": list(source.files),
            "links": sorted(source.links),
        }
        members = {_INDEX: json.dumps(index).encode(), FILE_NAME: source.yaml}
        members |= {_member(name): content for name, content in source.files.items()}
        try:
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                with (new := Path(scratch, "new")).open("wb") as file:
                    with ZipFile(file, "w") as archive:
                        for name, content in members.items():
                            archive.writestr(ZipInfo(name), content)
                    file.flush()
                    os.fsync(file.fileno())
                new.replace(self._archive_of(source.path))
        except OSError as error:
            log.warning("No copy of lesson %s could be kept for a restart: %s", lesson.id, error)
            self.remove(source.path)  # An older copy must not pass for the last good version.

    def remove(self, file: Path) -> None:
        with suppress(OSError):
            self._archive_of(file).unlink()

    def remove_unused(self) -> None:
        """Keep only the copies of lessons that still exist. Other files may hold answer keys."""
        for path in self._folder.glob("*"):
            with suppress(*_DAMAGED), ZipFile(path) as archive:
                if Path(json.loads(archive.read(_INDEX))["path"]).exists():
                    continue
            with suppress(OSError):  # A folder stays, since another worker is saving a copy in it.
                path.unlink()

    def _archive_of(self, file: Path) -> Path:
        return self._folder / f"{hashlib.sha256(os.fsencode(_real_path(file))).hexdigest()}.zip"


def default_copy_store() -> CopyStore | None:
    """The store in the user's cache folder, or None if no private folder can be made there."""
    try:
        return CopyStore(cache_folder() / "lessons")
    except (OSError, RuntimeError) as error:
        log.warning("No copies of lessons will be kept for a restart: %s", error)
        return None


def _real_path(file: Path) -> str:
    """Links are followed, so that two folders never share a copy through one link's name."""
    return str(Path(os.path.realpath(file.parent), FILE_NAME))


def _member(name: str) -> str:
    return f"files/{quote(name, safe='')}"
