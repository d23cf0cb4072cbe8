"""Runs the app, in this process and in as many more as the settings ask for."""

import asyncio
import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.process import BaseProcess
from wsgiref.types import WSGIApplication

from app.loader.copies import default_copy_store
from app.loader.library import Library
from app.sandbox import MAX_RUNS
from app.settings import Settings, SettingsError
from app.web.factory import create_app
from app.web.gateway import serving
from app.web.turns import TakingTurns

THREADS = MAX_RUNS + 64
"""Started as needed. A run of code holds one while it waits, and some must be left for pages."""
OPEN_FILES = 10_240
"""Each browser keeps a connection open, and systems start a process with room for 256 or 1,024."""


def serve(settings: Settings, preview_token: str = "") -> None:
    """Print the address, and answer requests until interrupted. May raise `SettingsError`."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    with _bound(settings, shared=False):
        pass  # Workers share their port, and would share it with another server just as readily.
    _allow_many_connections()
    workers = [_start_worker(settings, preview_token) for _ in range(settings.workers - 1)]
    try:
        _work(settings, preview_token, _greeting(settings, preview_token))
    finally:
        for worker in workers:
            worker.terminate()
            worker.join()


def run(
    app: WSGIApplication, settings: Settings, greeting: str = "", threads: int = THREADS
) -> None:
    """Open the port and print the greeting. Return after Ctrl+C or SIGTERM."""

    async def answer(listener: socket.socket) -> None:
        async with serving(app, listener, threads):
            with _catching_stop_signals() as caught:
                if greeting:
                    print(greeting, flush=True)
                # Python handles a signal only while its main thread runs, so that must not block.
                while not caught:
                    await asyncio.sleep(0.1)

    with _bound(settings, shared=settings.workers > 1) as listener:
        asyncio.run(answer(listener))


def _work(settings: Settings, preview_token: str, greeting: str = "") -> None:
    with suppress(KeyboardInterrupt):
        app = create_app(
            settings, preview_token, copies=None if preview_token else default_copy_store()
        )
        with closing(app.extensions["services"]) as services:
            threading.Thread(target=_freeze, args=[services.library], daemon=True).start()
            run(TakingTurns(app), settings, greeting)


def _start_worker(settings: Settings, preview_token: str) -> BaseProcess:
    if sys.platform != "linux":
        raise SettingsError("EIGHTY_WORKERS needs Linux, which shares a port among processes.")

    def end_with(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    def work() -> None:
        parent = multiprocessing.parent_process()
        threading.Thread(target=end_with, args=(parent,), daemon=True).start()
        with suppress(SettingsError):  # The parent meets it too, and says so.
            _work(settings, preview_token)

    gc.freeze()  # A search for garbage would write to memory that the processes can share.
    worker = multiprocessing.get_context("fork").Process(target=work)  # No thread has started yet.
    worker.start()
    return worker


def _freeze(library: Library) -> None:
    """What is loaded at the start stays. Searching it for garbage would pause every request."""
    library.all_read.wait()
    gc.collect()
    gc.freeze()


@contextmanager
def _catching_stop_signals() -> Iterator[list[int]]:
    """Gives a list, to which each signal that asks the server to stop is added."""
    caught: list[int] = []
    names = ["SIGINT", "SIGTERM", *(["SIGBREAK"] if sys.platform == "win32" else [])]
    for name in names:
        signal.signal(getattr(signal, name), lambda number, _: caught.append(number))
    yield caught
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl+C ends the server at once.


@contextmanager
def _bound(settings: Settings, shared: bool) -> Iterator[socket.socket]:
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        with socket.socket(family) as listener:
            if os.name == "posix":  # Do not wait for the last server's connections to expire.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if shared and sys.platform == "linux":
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            listener.bind((settings.host, settings.port))
            yield listener
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {settings.host} port {settings.port} ({error.strerror}); "
            "choose another with --port or --host."
        ) from None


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
