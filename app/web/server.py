"""Runs the app on Granian, in this process and in as many more as the settings ask for."""

import atexit
import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server import MTServer

from app.sandbox import MOST_RUNS, Sandbox
from app.settings import Settings, SettingsError
from app.web.turns import TakingTurns

if TYPE_CHECKING:
    from flask import Flask

    from app.course.library import Library
    from app.web.services import Services

THREADS = MOST_RUNS + 32
"""Started as needed. A run of code holds one while it waits, and some must be left for pages."""
OPEN_FILES = 10_240
"""Each browser keeps a connection open, and systems start a process with room for 256 or 1,024."""


class _OneProcess(MTServer):
    """Granian's threaded server, which it offers only to free-threaded Python.

    That is because several threaded workers would gain nothing under the GIL, and this has one.
    With no supervising process, imports are paid for once and nothing can outlive a kill.
    """

    def _check_gil(self) -> None:
        pass


def serve(settings: Settings, preview_token: str = "") -> None:
    """Print the address, and answer requests until interrupted. May raise `SettingsError`."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    address = _free_address(settings)
    _allow_many_connections()
    workers = [_start_worker(settings, address, preview_token) for _ in range(settings.workers - 1)]
    status = 1
    try:
        _answer(settings, address, preview_token, announce=True)
        status = 0
    finally:
        for worker in workers:
            worker.terminate()
            worker.join()
        # Granian's threads abort the process if they wake while the interpreter is torn down.
        atexit.register(os._exit, status)


def _start_worker(settings: Settings, address: str, preview_token: str) -> BaseProcess:
    if sys.platform != "linux":
        raise SettingsError("EIGHTY_WORKERS needs Linux, which shares a port among processes.")

    def end_with(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    def work() -> None:
        parent = multiprocessing.parent_process()
        threading.Thread(target=end_with, args=(parent,), daemon=True).start()
        with suppress(SettingsError, KeyboardInterrupt):  # The parent meets these too, and says so.
            _answer(settings, address, preview_token, announce=False)

    worker = multiprocessing.get_context("fork").Process(target=work)  # No thread has started yet.
    worker.start()
    return worker


def _answer(settings: Settings, address: str, preview_token: str, announce: bool) -> None:
    # What is loaded at the start stays for good. Searching it for garbage would slow the start,
    # and later pause every request in flight.
    gc.disable()
    app = _load_app(settings, preview_token)
    services: Services = app.extensions["services"]
    server = _OneProcess(
        "eighty",
        address=address,
        port=settings.port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        blocking_threads=THREADS,
        backlog=4096,
        log_level=LogLevels.error,
    )
    failures: list[Exception] = []

    def finish_starting() -> None:
        """What a first visit to the catalogue can do without."""
        try:
            services.open_records()
        except Exception as error:
            failures.append(error)
            server.signal_handler_interrupt()  # type: ignore[no-untyped-call]
            return
        services.sandbox.start()
        gc.freeze()
        gc.enable()
        if announce:
            _announce(settings, preview_token)
        _freeze_lessons(services.library)

    server.on_startup(threading.Thread(target=finish_starting, daemon=True).start)
    if sys.platform != "win32":  # Granian would take a closed terminal as a call to reload.
        hang_up = signal.getsignal(signal.SIGHUP)
        server.on_startup(lambda: signal.signal(signal.SIGHUP, hang_up))
    try:
        server.serve(target_loader=lambda: TakingTurns(app), wrap_loader=False)
    finally:
        services.close()
    if failures:
        raise failures[0]


def _load_app(settings: Settings, preview_token: str) -> "Flask":
    # Lessons' arrays are small, and numpy's helper threads would only spin beside the requests.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from app.course.shelf import open_shelf
    from app.web.factory import create_app

    sandbox = Sandbox(settings.sandbox, start=False)
    return create_app(settings, preview_token, sandbox, None if preview_token else open_shelf())


def _freeze_lessons(library: "Library") -> None:
    """The first refresh loads much that stays: the YAML reader, Markdown and the answer keys."""
    library.refreshed.wait()
    gc.collect()
    gc.freeze()


def _allow_many_connections() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < OPEN_FILES:
            most = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _free_address(settings: Settings) -> str:
    """The host as a number. Granian would share a busy port in silence, so try it first."""
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        with socket.socket(family) as probe:
            if os.name == "posix":  # Do not wait for the last server's connections to expire.
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((settings.host, settings.port))
            return str(probe.getsockname()[0])
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {settings.host} port {settings.port} ({error.strerror}); "
            "choose another with --port or --host."
        ) from None


def _announce(settings: Settings, preview_token: str) -> None:
    """Print the address once it answers, so that a script may connect as soon as it reads it."""
    while True:
        try:
            socket.create_connection(
                (urlsplit(settings.local_address).hostname, settings.port)
            ).close()
            break
        except OSError:
            time.sleep(0.01)
    query = f"?token={preview_token}" if preview_token else ""
    behind = f" (listening on {settings.local_address})" if settings.url else ""
    print(f"Eighty is at {settings.address}/{query}{behind}\nPress Ctrl+C to stop.", flush=True)
