"""Decides how many workers to run, starts them, and replaces any that dies.

One Python process can use only one core, so on Linux several workers share the port. Each has a
complete app, and they share nothing but the database. A single worker needs no supervisor, and runs
in the command's own process.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from app.blocks.registry import block_types
from app.sandbox import Sandbox
from app.settings import Settings, SettingsError
from app.web.server.worker import bound_socket, catching_stop_signals, open_app, run

DEFAULT_WORKERS = 2
"""Enough for hundreds of active learners. More would only take memory from most servers."""
RETRY_SECONDS = 5
"""How long to wait before trying again, when the replacement for a worker could not start."""
OPEN_FILES = 10_240
"""Each browser keeps a connection open, and systems start a process with room for 256 or 1,024."""

_NOT_NEEDED = 3
"""The exit code of an optional worker that has left."""

log = logging.getLogger(__name__)


def serve(settings: Settings, preview_token: str = "") -> None:
    """Print the address, and answer requests until interrupted. May raise `SettingsError`."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    count = 1 if preview_token else worker_count(settings)
    with bound_socket(settings):
        pass  # Workers share their port, and would share it with another server just as readily.
    _allow_many_connections()
    greet = partial(print, _greeting(settings, preview_token), flush=True)
    with suppress(KeyboardInterrupt):
        if count > 1:
            _supervise(settings, count, greet)
        else:
            with open_app(settings, preview_token) as app:
                run(app, settings, greet)


def worker_count(settings: Settings) -> int:
    if sys.platform == "linux":
        # A second wasm sandbox would take hundreds of megabytes more.
        cores = 1 if settings.sandbox == "wasm" else len(os.sched_getaffinity(0))
        return settings.workers or min(cores, DEFAULT_WORKERS)
    if settings.workers not in (None, 1):
        raise SettingsError("EIGHTY_WORKERS needs Linux, which shares a port among processes.")
    return 1


def _supervise(settings: Settings, count: int, on_ready: Callable[[], None]) -> None:
    block_types()  # Plug-ins are loaded once for all workers, and a broken one is reported once.
    gc.freeze()  # Garbage collection would write to memory that the workers can otherwise share.
    workers: list[_Worker] = []
    try:
        with catching_stop_signals() as caught:
            for number in range(count):
                is_optional = number > 0 and settings.workers is None
                workers.append(_Worker(settings, is_optional, caught))
            while not caught and not all(worker.has_started() for worker in workers):
                time.sleep(0.01)
            if not caught:
                on_ready()
            while not caught:
                for worker in workers:
                    worker.keep_running()
                time.sleep(0.1)
    finally:
        for worker in workers:
            worker.process.terminate()
        for worker in workers:
            worker.process.join()


class _Worker:
    """The supervisor's handle on one worker, and on each process that replaces it.

    An optional worker is one that only the default asked for. It leaves, and is not replaced, if
    the sandbox turns out to be wasm.
    """

    def __init__(self, settings: Settings, is_optional: bool, stop_signals: list[int]) -> None:
        self._settings = settings
        self._is_optional = is_optional
        self._stop_signals = stop_signals
        self._retry_at: float | None = None
        self._start()

    def has_started(self) -> bool:
        """Whether the worker's start is over. Raises `SettingsError` if it failed."""
        if self._report.closed:
            return True
        if not self._report.poll():
            return False
        with self._report:
            try:
                failure = self._report.recv()
            except EOFError:
                failure = "A worker ended while it was starting."
        if failure and not self._stop_signals:
            raise SettingsError(failure)
        return True

    def keep_running(self) -> None:
        """Replace the process if it has died. This never blocks, and is called again and again."""
        if self._retry_at is None:
            try:
                if self.has_started() and self._has_died():
                    code = self.process.exitcode
                    log.error("A worker ended with exit code %s, and is being replaced.", code)
                    self._retry_at = 0
            except SettingsError as error:
                log.error("A new worker could not start, and will be tried again: %s", error)
                self._retry_at = time.monotonic() + RETRY_SECONDS
        elif time.monotonic() >= self._retry_at:
            self._retry_at = None
            self._start()

    def _has_died(self) -> bool:
        return self.process.exitcode not in (None, _NOT_NEEDED) and not self._stop_signals

    def _start(self) -> None:
        context = multiprocessing.get_context("fork")  # The supervisor has no other threads.
        self._report, theirs = context.Pipe(duplex=False)
        with theirs:
            self.process = context.Process(target=self._work, args=[theirs])
            self.process.start()

    def _work(self, report: Connection) -> None:
        """The new process. It sends one report: None, or the reason why it cannot start."""
        # Until the port is open there is nothing to finish, so SIGTERM may end the process at once.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if self._stop_signals:
            return
        threading.Thread(target=_exit_with_supervisor, daemon=True).start()
        try:
            with open_app(self._settings) as app:
                if self._is_optional and _uses_wasm(app.extensions["services"].sandbox):
                    report.send(None)
                    sys.exit(_NOT_NEEDED)
                run(app, self._settings, lambda: report.send(None), shares_port=True)
        except SettingsError as error:
            report.send(str(error))


def _exit_with_supervisor() -> None:
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os._exit(1)


def _uses_wasm(sandbox: Sandbox) -> bool:
    """The native sandbox is tried first, and it starts or fails within a moment."""
    while (sandbox.status.state, sandbox.status.backend) == ("preparing", "native"):
        time.sleep(0.01)
    return sandbox.status.backend == "wasm"


def _allow_many_connections() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < OPEN_FILES:
            most = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _greeting(settings: Settings, preview_token: str) -> str:
    query = f"?token={preview_token}" if preview_token else ""
    behind = f" (listening on {settings.local_address})" if settings.url else ""
    return f"Eighty is at {settings.address}/{query}{behind}\nPress Ctrl+C to stop."
