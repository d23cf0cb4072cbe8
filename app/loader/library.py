"""The lessons that a server offers, kept up with their files."""

import logging
import threading
from collections.abc import Callable, Container, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path

from app.content.errors import LessonError, Located
from app.loader.folders import Signature, lesson_files, lesson_id, signature
from app.loader.lesson import Lesson
from app.loader.shelf import Shelf
from app.sandbox import Sandbox, SandboxError

MAX_CODE_ERRORS = 10
"""Each may have cost a run to its time limit, while other lessons wait."""

log = logging.getLogger("eighty")


class Library:
    """Only a lesson that passes the full check is offered; until then the last good one stays.

    A lesson that is on the shelf and has not changed is offered at once, and checked again at the
    first refresh. Where no code can run, or a new lesson finds the sandbox failing or the wasm one
    still preparing, it is offered on the other checks alone, and its code is checked as soon as it
    can be.
    """

    def __init__(
        self, folder: Path, sandbox: Sandbox, interval: float = 1.0, shelf: Shelf | None = None
    ) -> None:
        self.lessons: Mapping[str, Lesson] = {}
        self.errors: Mapping[str, tuple[Located, ...]] = {}
        """Why the latest save of a lesson is not the one on offer."""
        self.refreshed = threading.Event()
        """Set once the watcher has been round."""
        self.listeners: list[Callable[[], None]] = []
        """Called after every refresh, whether or not anything changed."""
        self._folder = folder
        self._sandbox = sandbox
        self._shelf = shelf
        self._signatures: dict[str, Signature] = {}
        self._good: dict[str, Lesson] = {}
        self._unproved: set[str] = set()
        """On offer, though their code has not run on this server."""
        self._sandbox_failures: dict[str, str] = {}
        """Why each lesson's last check was cut off, so that a lasting failure is logged once."""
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
            files = lesson_files(self._folder) if self._folder.exists() else []
            for name in self._signatures.keys() - set(map(lesson_id, files)):
                # An editor may save by deleting and writing anew; a lesson goes with its folder.
                if (offered := self.lessons.get(name)) and offered.document.path.parent.is_dir():
                    files.append(offered.document.path)
                else:
                    del self._signatures[name]
                    self._forget(name)
                    self._publish(name, None)
            self._take_up_all(files, can_wait=self.lessons)
            if self._sandbox.status.state == "ready":
                for name in self._unproved & self.lessons.keys() - self.errors.keys():
                    self._prove(self.lessons[name])
        for listener in self.listeners:
            listener()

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
        from app.loader.load import code_errors

        try:
            errors = tuple(islice(code_errors(lesson, self._sandbox), MAX_CODE_ERRORS))
        except SandboxError as error:
            self._prove_later(lesson, str(error))
            return
        except Exception as error:
            errors = _own_fault(lesson.document.path, error)
        if len(errors) == MAX_CODE_ERRORS:
            message = (
                f"The check stopped after {len(errors)} errors. “eighty check” lists them all."
            )
            errors += (replace(max(errors), message=message),)
        self._sandbox_failures.pop(lesson.id, None)
        self._unproved.discard(lesson.id)
        if not errors:
            self._good[lesson.id] = lesson
            self._shelve(lesson)
        elif self._good.get(lesson.id, lesson).version == lesson.version:
            self._forget(lesson.id)
        self._publish(lesson.id, self._good.get(lesson.id), errors)

    def _prove_later(self, lesson: Lesson, reason: str) -> None:
        """A failure of the sandbox says nothing about the lesson. Each refresh tries again."""
        if self._sandbox_failures.get(lesson.id) != reason:
            self._sandbox_failures[lesson.id] = reason
            log.warning("Lesson %s could not be checked, and will be again: %s", lesson.id, reason)
        if self._good.get(lesson.id, lesson).version == lesson.version:
            self._unproved.add(lesson.id)
            self._publish(lesson.id, lesson)
        else:
            self._signatures[lesson.id] = frozenset()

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
        if before := self.lessons.get(name):
            _log_losses(before, lesson)
        lessons = [other for other in self.lessons.values() if other.id != name]
        lessons += [lesson] if lesson else []
        self.lessons = {one.id: one for one in sorted(lessons, key=lambda x: (x.order, x.id))}
        self.errors = {id: found for id, found in {**self.errors, name: errors}.items() if found}


def _read(file: Path) -> Lesson | LessonError:
    from app.loader.load import load_lesson  # A start from the shelf does not wait for YAML.

    try:
        return load_lesson(file)
    except LessonError as error:
        return error
    except Exception as error:
        return LessonError(_own_fault(file, error))


def _own_fault(file: Path, error: Exception) -> tuple[Located, ...]:
    """A bug in Eighty that one lesson runs into must not take down the other lessons."""
    log.error("%s could not be checked.", file, exc_info=error)
    message = f"Eighty failed on this lesson, with {error!r}. This is a bug: please report it."
    return (Located(file, 1, 1, message),)


def _log_losses(before: Lesson, after: Lesson | None) -> None:
    """A file that is cut short may still pass the check, so say what learners no longer get."""
    if after is None:
        log.warning("Lesson %s is no longer offered. Learners' records of it are kept.", before.id)
        return
    lost = [f"question {id}" for id in before.graded if id not in after.graded]
    lost += [f"section {id}" for id in before.positions if id not in after.positions]
    if lost:
        log.warning("Lesson %s no longer has: %s.", before.id, ", ".join(lost))
