"""The lessons that a server offers, kept up with their files."""

import logging
import threading
from collections.abc import Container, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from app.content.errors import LessonError, Located
from app.course.folders import Signature, lesson_files, lesson_id, signature
from app.course.lesson import Lesson
from app.course.shelf import Shelf
from app.sandbox import Sandbox, SandboxError

log = logging.getLogger("eighty")


class Library:
    """Only a lesson that passes the full check is offered; until then the last good one stays.

    A lesson that is on the shelf and has not changed is offered at once, and checked again at the
    first refresh. Where no code can run, or a new lesson finds the wasm sandbox still preparing,
    it is offered on the other checks alone, and its code is checked as soon as it can be.
    """

    def __init__(
        self, folder: Path, sandbox: Sandbox, interval: float = 1.0, shelf: Shelf | None = None
    ) -> None:
        self.lessons: Mapping[str, Lesson] = {}
        self.errors: Mapping[str, tuple[Located, ...]] = {}
        """Why the latest save of a lesson is not the one on offer."""
        self.refreshed = threading.Event()
        """Set once the watcher has been round."""
        self._folder = folder
        self._sandbox = sandbox
        self._shelf = shelf
        self._signatures: dict[str, Signature] = {}
        self._good: dict[str, Lesson] = {}
        self._unproved: set[str] = set()
        """On offer, though their code has not run on this server."""
        self._lock = threading.Lock()
        self._closed = threading.Event()
        if shelf:
            shelf.tidy()
        self._take_up_all([file for file in lesson_files(folder) if not self._unshelve(file)], ())
        self._watcher = threading.Thread(target=self._watch, args=(interval,), daemon=True)
        self._watcher.start()

    def close(self) -> None:
        self._closed.set()
        self._watcher.join(timeout=2)  # It may be deep in a slow lesson.

    def refresh(self) -> None:
        """Take up whatever has changed on disk."""
        with self._lock:
            files = lesson_files(self._folder)
            for name in self._signatures.keys() - set(map(lesson_id, files)):
                # An editor may save by deleting and writing anew; a lesson goes with its folder.
                if not (self._folder / name).is_dir() and lesson_id(self._folder / "_") != name:
                    del self._signatures[name]
                    self._forget(name)
                    self._publish(name, None)
            self._take_up_all(files, can_wait=self.lessons)
            if self._sandbox.status.state == "ready":
                for name in self._unproved & self.lessons.keys() - self.errors.keys():
                    self._prove(self.lessons[name])

    def _watch(self, interval: float) -> None:
        while not self._closed.wait(interval):
            try:
                self.refresh()
            except Exception:
                log.exception("The lessons could not be reloaded; trying again.")
            self.refreshed.set()

    def _unshelve(self, file: Path) -> bool:
        """Offer the version on the shelf, and say whether it is the latest."""
        if not (found := self._shelf and self._shelf.take(file)):
            return False
        lesson, files = found
        self._good[lesson.id] = lesson
        self._signatures[lesson.id] = frozenset()
        self._unproved.add(lesson.id)
        self._publish(lesson.id, lesson)
        return files == signature(file.parent)

    def _take_up_all(self, files: Iterable[Path], can_wait: Container[str]) -> None:
        changed = {}
        for file in files:
            name, now = lesson_id(file), signature(file.parent)
            if now != self._signatures.get(name):
                changed[name], self._signatures[name] = file, now
                self._sandbox.start()
        patience = [name in can_wait for name in changed]
        # One lesson's code runs in the sandbox while the next lesson is read.
        with ThreadPoolExecutor(1) as prover:
            list(prover.map(self._take_up, changed, map(_read, changed.values()), patience))

    def _take_up(self, name: str, lesson: Lesson | LessonError, patient: bool) -> None:
        offered = self.lessons.get(name)
        if isinstance(lesson, LessonError):
            self._publish(name, offered, lesson.errors)
        elif offered and offered.version == lesson.version and name not in self._unproved:
            self._shelve(lesson)
            self._publish(name, offered)
        elif (state := self._settled_state(patient)) == "ready":
            self._prove(lesson)
        elif state == "preparing" and name in self._good:
            self._signatures[name] = frozenset()  # The next refresh waits for the sandbox.
        else:
            self._unproved.add(name)
            self._publish(name, lesson)

    def _settled_state(self, patient: bool) -> str:
        """The native sandbox is ready in a moment. The wasm one may have a download before it."""
        while (status := self._sandbox.status).state == "preparing":
            if (status.backend == "wasm" and not patient) or self._closed.wait(0.005):
                break
        return status.state

    def _prove(self, lesson: Lesson) -> None:
        from app.course.load import code_errors

        try:
            errors = tuple(code_errors(lesson, self._sandbox))
        except SandboxError as error:
            log.warning("Lesson %s could not be checked yet: %s", lesson.id, error)
            self._signatures[lesson.id] = frozenset()
            return
        self._unproved.discard(lesson.id)
        if not errors:
            self._good[lesson.id] = lesson
            self._shelve(lesson)
        elif self._good.get(lesson.id, lesson).version == lesson.version:
            self._forget(lesson.id)
        self._publish(lesson.id, self._good.get(lesson.id), errors)

    def _shelve(self, lesson: Lesson) -> None:
        if self._shelf:
            self._shelf.put(lesson, self._signatures[lesson.id])

    def _forget(self, name: str) -> None:
        if (lesson := self._good.pop(name, None)) and self._shelf:
            self._shelf.remove(lesson)

    def _publish(self, name: str, lesson: Lesson | None, errors: tuple[Located, ...] = ()) -> None:
        """Replace the mappings whole, so that a request never sees one half changed."""
        if errors:
            effect = "learners keep the last good version" if lesson else "it is not offered"
            log.error("Lesson %s has errors, so %s:\n%s", name, effect, LessonError(errors))
        lessons = [other for other in self.lessons.values() if other.id != name]
        lessons += [lesson] if lesson else []
        self.lessons = {one.id: one for one in sorted(lessons, key=lambda x: (x.order, x.id))}
        self.errors = {id: found for id, found in {**self.errors, name: errors}.items() if found}


def _read(file: Path) -> Lesson | LessonError:
    from app.course.load import load_lesson  # A start from the shelf does not wait for YAML.

    try:
        return load_lesson(file)
    except LessonError as error:
        return error
    except Exception as error:  # A fault of ours in one lesson must not take down the rest.
        log.exception("%s could not be read.", file)
        return LessonError([Located(file, 1, 1, f"It cannot be read: {error!r}")])
