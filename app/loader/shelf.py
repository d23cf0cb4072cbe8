"""Lessons that passed the full check, kept on disk so that the next start need not wait for it."""

import hashlib
import json
import logging
import os
import pickle
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import app
from app.files import cache_folder
from app.loader.folders import Signature, signature
from app.loader.lesson import Lesson

log = logging.getLogger("eighty")


class Shelf:
    """Only a cache: whatever cannot be read or written here is done without.

    Each lesson has a file. Its first line names the lesson's own file and the code that read it,
    and the rest is a pickle, so the folder must be the server's alone.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & 0o077):
            raise PermissionError(f"{folder} is not this user's alone.")
        self._folder = folder
        packages = sorted(one.name for path in sys.path for one in Path(path).glob("*.dist-info"))
        self._code = _digest(sys.version, packages, sorted(signature(Path(app.__file__).parent)))

    def take(self, file: Path) -> tuple[Lesson, Signature] | None:
        """The last version of this file that passed, and how its folder stood then."""
        try:
            with self._place(file).open("rb") as kept:
                if kept.readline() != self._label(file):
                    return None
                found: tuple[Lesson, Signature] = pickle.load(kept)
                return found
        except Exception as error:  # A damaged pickle may raise anything.
            log.debug("%s is not on the shelf: %r", file, error)
            return None

    def put(self, lesson: Lesson, files: Signature) -> None:
        file = lesson.document.path
        try:
            content = self._label(file) + pickle.dumps((lesson, files), pickle.HIGHEST_PROTOCOL)
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                Path(scratch, "new").write_bytes(content)
                Path(scratch, "new").replace(self._place(file))
        except Exception as error:
            log.debug("%s could not be shelved: %r", file, error)

    def remove(self, lesson: Lesson) -> None:
        with suppress(OSError):
            self._place(lesson.document.path).unlink()

    def tidy(self) -> None:
        """A lesson's copy, with its answer keys, goes when its file has gone."""
        for place in self._folder.glob("*.pickle"):
            with suppress(OSError, ValueError, TypeError):
                with place.open("rb") as kept:
                    source, _ = json.loads(kept.readline())
                if not Path(source).exists():
                    place.unlink()

    def _place(self, file: Path) -> Path:
        return self._folder / f"{_digest(file.absolute())}.pickle"

    def _label(self, file: Path) -> bytes:
        return f"{json.dumps([os.fspath(file.absolute()), self._code])}\n".encode()


def open_shelf() -> Shelf | None:
    """The shelf in the user's cache, if they have a home and a private folder can be had there."""
    try:
        return Shelf(cache_folder() / "lessons")
    except (OSError, RuntimeError) as error:
        log.debug("Doing without a shelf: %r", error)
        return None


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
