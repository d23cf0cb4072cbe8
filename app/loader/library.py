"""The lessons that a server offers, kept up to date with their files."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from app.content.errors import LessonError, Located
from app.loader.check import check_code, reporting_bugs
from app.loader.copies import CopyStore, GoodCopy
from app.loader.folders import Signature, lesson_files, lesson_id, signature
from app.loader.lesson import Lesson
from app.loader.load import load_lesson, load_source
from app.sandbox import Sandbox, SandboxError

READS_PER_REFRESH = 3
"""A lesson takes about 0.1 s to read, so this leaves most of each second for learners."""

log = logging.getLogger("eighty")


class _State(Enum):
    """What is known about the version of a lesson that is offered."""

    UNREAD = auto()
    """It passed before this start, and its copy is not read yet. Next: PASSED_EARLIER."""
    PASSED_EARLIER = auto()
    """It passed in another process. Its code is run again, in case Python has changed since."""
    UNCHECKED = auto()
    """It passed every check but that of its code, because the sandbox could not run any."""
    PASSED = auto()
    """It passed the full check in this process."""
    WITHHELD = auto()
    """No version is offered. Any other state ends here if the offered version fails a check."""


@dataclass(frozen=True)
class _Entry:
    """One lesson folder. It is replaced whole, so that a request never sees half of a change."""

    file: Path
    state: _State = _State.WITHHELD
    lesson: Lesson | None = None
    """The version that is offered, unless the state is UNREAD or WITHHELD."""
    copy: GoodCopy | None = None
    """The version that is offered while the state is UNREAD."""
    errors: tuple[Located, ...] = ()
    """Why the latest save is not the version that is offered."""
    signature: Signature | None = None
    """The folder's files when they were last checked. None has them checked at the next refresh."""


class Library:
    """Offers the last version of each lesson that passed the full check.

    A lesson that is new or has changed is checked before the constructor returns. One that is
    identical to its copy is read when it is first needed, so a restart is quick however many
    lessons there are. A background thread looks for changes every `interval` seconds.
    """

    def __init__(
        self, folder: Path, sandbox: Sandbox, interval: float = 1.0, copies: CopyStore | None = None
    ) -> None:
        self.listeners: list[Callable[[], None]] = []
        """Called after every refresh, whether or not anything changed."""
        self.all_read = threading.Event()
        """Set once `lessons` and `errors` have no lesson left to read."""
        self._folder = folder
        self._sandbox = sandbox
        self._copies = copies
        self._entries: dict[str, _Entry] = {}
        self._sandbox_failures: dict[str, str] = {}
        """Why each lesson's last check was cut off, so that a lasting failure is logged once."""
        self._refresh_lock = threading.Lock()
        self._read_lock = threading.Lock()
        self._next_to_read = threading.Lock()
        self._closed = threading.Event()

        files = lesson_files(folder)
        if copies:
            self._restore(copies, files)
        self._check_changes(files)
        self._read_ahead(0)
        self._watcher = threading.Thread(target=self._watch, args=(interval,), daemon=True)
        self._watcher.start()

    def get(self, id: str) -> Lesson | None:
        """The lesson that is offered under this id. No other lesson is read."""
        if (entry := self._entries.get(id)) and entry.state is _State.UNREAD:
            self._read_copy(id)
            entry = self._entries.get(id)
        return entry.lesson if entry else None

    @property
    def ids(self) -> list[str]:
        """The ids of the lessons that are offered, in the catalogue's order. None is read."""
        entries = self._entries.copy().items()
        orders = {id: offered.order for id, e in entries if (offered := e.lesson or e.copy)}
        return sorted(orders, key=lambda id: (orders[id], id))

    def after(self, id: str) -> Lesson | None:
        """The lesson that follows this one in the catalogue."""
        ids = self.ids
        later = ids[ids.index(id) + 1 :] if id in ids else []
        return next(filter(None, map(self.get, later)), None)

    @property
    def lessons(self) -> Mapping[str, Lesson]:
        """Every lesson that is offered, in order. After a start, this first reads the rest."""
        return {id: lesson for id in self.ids if (lesson := self.get(id))}

    @property
    def lessons_read(self) -> list[Lesson]:
        """The lessons read so far. The others have not changed since they last passed."""
        return [entry.lesson for entry in self._entries.copy().values() if entry.lesson]

    @property
    def errors(self) -> Mapping[str, tuple[Located, ...]]:
        """Why the latest save of each lesson is not offered. This too reads the rest."""
        self._read_ahead(len(self._entries))
        return {id: entry.errors for id, entry in self._entries.copy().items() if entry.errors}

    def refresh(self) -> None:
        """Check whatever has changed on disk, then do a little of the work that was put off."""
        with self._refresh_lock:
            self._check_changes(self._find_files())
            self._read_ahead(READS_PER_REFRESH)
            self._check_offered_code()
            if self._copies:
                self._follow_other_workers(self._copies)
        for listener in self.listeners:
            listener()

    def close(self) -> None:
        self._closed.set()
        self._watcher.join(timeout=2)  # It may be in the middle of a slow lesson.

    def _watch(self, interval: float) -> None:
        while not self._closed.wait(interval):
            try:
                self.refresh()
            except Exception:
                log.exception("The lessons could not be reloaded; trying again.")

    # Reading the copies. A request changes an entry only through `_read_copy`.

    def _restore(self, copies: CopyStore, files: Iterable[Path]) -> None:
        copies.remove_unused()
        for file in files:
            if copy := copies.load(file):
                now = signature(file.parent)  # Taken first, so that no later save is missed.
                checked = now if copy.source.matches_disk() else None
                entry = _Entry(file, _State.UNREAD, copy=copy, signature=checked)
                self._entries[lesson_id(file)] = entry

    def _read_ahead(self, most: int) -> None:
        unread = self._ids_in(_State.UNREAD)
        for id in unread[:most]:
            self._read_copy(id)
        if len(unread) <= most:
            self.all_read.set()

    def _read_copy(self, id: str) -> None:
        with self._turn_to_read():
            entry = self._entries.get(id)
            if not entry or not entry.copy:
                return  # Another thread has read it meanwhile.
            try:
                with reporting_bugs(entry.file):
                    lesson = load_source(entry.copy.source)
            except LessonError as error:  # A newer Eighty may refuse what an older one accepted.
                self._withdraw(id, error.errors)
            else:
                self._update(id, _State.PASSED_EARLIER, lesson)

    def _follow_other_workers(self, copies: CopyStore) -> None:
        """Another worker may have caught a good save just before a broken one. Offer the same."""
        for id, entry in self._entries.copy().items():
            # An unchecked version is never copied, so it may be newer than the copy.
            if not entry.errors or entry.state is _State.UNCHECKED:
                continue
            copy = copies.load(entry.file)
            if copy and not (entry.lesson and entry.lesson.source == copy.source):
                with suppress(LessonError), self._turn_to_read(), reporting_bugs(entry.file):
                    self._update(id, _State.PASSED_EARLIER, load_source(copy.source), entry.errors)

    @contextmanager
    def _turn_to_read(self) -> Iterator[None]:
        """One lesson is read at a time, because the parsers set themselves up on first use.

        Python's locks are not fair, so without `_next_to_read` a thread that reads every lesson
        could keep a request for one lesson waiting until the end.
        """
        with self._next_to_read:
            self._read_lock.acquire()
        try:
            yield
        finally:
            self._read_lock.release()

    # Checking the files.

    def _find_files(self) -> list[Path]:
        """List the lessons' files, and forget each lesson whose folder has gone."""
        files = lesson_files(self._folder) if self._folder.exists() else []
        for id in self._entries.keys() - set(map(lesson_id, files)):
            entry = self._entries[id]
            if entry.state is not _State.WITHHELD and entry.file.parent.is_dir():
                files.append(entry.file)  # An editor may save by deleting and then writing.
            else:
                with self._turn_to_read():
                    self._withdraw(id, ())
                    del self._entries[id]
        return files

    def _check_changes(self, files: Sequence[Path]) -> None:
        # A new lesson may be the one that a broken link leads to, so errors are then checked again.
        any_new = any(lesson_id(file) not in self._entries for file in files)
        for file in files:
            id, now = lesson_id(file), signature(file.parent)
            known = self._entries.get(id)
            if known and known.signature == now and not (any_new and known.errors):
                continue
            self.get(id)  # The new version is compared with the one that is offered.
            entry = self._entries.get(id, _Entry(file))
            self._entries[id] = replace(entry, file=file, signature=now)
            self._check_file(id)

    def _check_file(self, id: str) -> None:
        entry = self._entries[id]
        try:
            with self._turn_to_read(), reporting_bugs(entry.file):
                lesson = load_lesson(entry.file)
        except LessonError as error:
            self._update(id, entry.state, entry.lesson, error.errors)
            return
        if entry.lesson and entry.lesson.version == lesson.version:
            self._update(id, entry.state, entry.lesson)
            if self._copies and entry.state is not _State.UNCHECKED:
                self._copies.save(lesson)  # The bytes may still differ, as line ends do.
        elif (sandbox_state := self._wait_for_sandbox()) == "ready":
            self._check_code(lesson)
        elif sandbox_state == "preparing":
            self._postpone(lesson)
        else:  # No code will ever run on this server, so the edit cannot wait for it.
            self._update(id, _State.UNCHECKED, lesson)

    def _wait_for_sandbox(self) -> str:
        """The native sandbox is ready in a moment. The wasm one may need a download first."""
        while (status := self._sandbox.status).state == "preparing":
            if status.backend == "wasm" or self._closed.wait(0.005):
                break
        return status.state

    def _check_offered_code(self) -> None:
        """Run the code of lessons that are offered although this process has not run it."""
        if self._sandbox.status.state != "ready":
            return
        # A second check is not urgent, and one at a time leaves the sandbox free for learners.
        again = self._ids_in(_State.PASSED_EARLIER)[:1] if self.all_read.is_set() else []
        for id in self._ids_in(_State.UNCHECKED) + again:
            if lesson := self._entries[id].lesson:
                self._check_code(lesson)

    def _check_code(self, lesson: Lesson) -> None:
        id, entry = lesson.id, self._entries[lesson.id]
        try:
            with reporting_bugs(entry.file):
                check_code(lesson, self._sandbox)
        except SandboxError as error:  # This says nothing about the lesson.
            if self._sandbox_failures.get(id) != str(error):
                log.warning("Lesson %s could not be checked, and will be again: %s", id, error)
            self._sandbox_failures[id] = str(error)
            self._postpone(lesson)
            return
        except LessonError as error:
            if lesson is entry.lesson or entry.state is _State.UNCHECKED:
                self._withdraw(id, error.errors)
            else:
                self._update(id, entry.state, entry.lesson, error.errors)
        else:
            if self._copies and (lesson is not entry.lesson or entry.state is _State.UNCHECKED):
                self._copies.save(lesson)
            self._update(id, _State.PASSED, lesson)
        self._sandbox_failures.pop(id, None)

    def _postpone(self, lesson: Lesson) -> None:
        """The code cannot be run just now. An edit waits if there is a good version to offer."""
        entry = self._entries[lesson.id]
        if entry.state in (_State.WITHHELD, _State.UNCHECKED):
            self._update(lesson.id, _State.UNCHECKED, lesson)
        elif lesson is not entry.lesson:
            self._entries[lesson.id] = replace(entry, signature=None)

    # The entries.

    def _ids_in(self, state: _State) -> list[str]:
        """Leaves out a lesson whose latest save has errors, so that those stay on show."""
        return [id for id, e in self._entries.copy().items() if e.state is state and not e.errors]

    def _withdraw(self, id: str, errors: tuple[Located, ...]) -> None:
        if self._copies and self._entries[id].state is not _State.UNCHECKED:
            self._copies.remove(self._entries[id].file)
        self._update(id, _State.WITHHELD, None, errors)

    def _update(
        self, id: str, state: _State, lesson: Lesson | None, errors: tuple[Located, ...] = ()
    ) -> None:
        before = self._entries[id]
        self._entries[id] = replace(before, state=state, lesson=lesson, copy=None, errors=errors)
        if errors:
            effect = "learners keep the last good version" if lesson else "it is not offered"
            log.error("Lesson %s has errors, so %s:\n%s", id, effect, LessonError(errors))
        if before.state is not _State.WITHHELD and not lesson:
            log.warning("Lesson %s is no longer offered. Learners' records of it are kept.", id)
        if before.lesson and lesson and (lost := _lost_parts(before.lesson, lesson)):
            log.warning("Lesson %s no longer has: %s.", id, ", ".join(lost))


def _lost_parts(before: Lesson, after: Lesson) -> list[str]:
    """A file that is cut short may still pass the check, so the log says what it has lost."""
    questions = [f"question {id}" for id in before.graded if id not in after.graded]
    return questions + [f"section {id}" for id in before.positions if id not in after.positions]
