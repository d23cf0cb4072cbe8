"""One process that answers requests: its socket, its app and its stop signals."""

import asyncio
import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from wsgiref.types import WSGIApplication

from flask import Flask

from app.loader.library import Library
from app.sandbox import MAX_RUNS
from app.settings import Settings, SettingsError
from app.web.factory import create_app
from app.web.server.gateway import serving

THREADS = MAX_RUNS + 64
"""Started as needed. A run of code holds one while it waits, and some must be left for pages."""


@contextmanager
def open_app(settings: Settings, preview_token: str = "") -> Iterator[Flask]:
    """The app for this process, whose sandbox, lessons and database are closed afterwards."""
    app = create_app(settings, preview_token=preview_token)
    with closing(app.extensions["services"]) as services:
        threading.Thread(target=_freeze_when_read, args=[services.library], daemon=True).start()
        yield app


def _freeze_when_read(library: Library) -> None:
    """Keep garbage collection out of what stays loaded, or each full one would pause for 40 ms."""
    library.all_read.wait()
    gc.collect()
    gc.freeze()


def run(
    app: WSGIApplication,
    settings: Settings,
    on_ready: Callable[[], None] = lambda: None,
    threads: int = THREADS,
    shares_port: bool = False,
) -> None:
    """Open the port, call `on_ready`, and answer requests until Ctrl+C or SIGTERM."""

    async def answer(listener: socket.socket) -> None:
        async with serving(app, listener, threads):
            with catching_stop_signals() as caught:
                on_ready()
                # Python handles a signal only while its main thread runs, so that must not block.
                while not caught:
                    await asyncio.sleep(0.1)

    with bound_socket(settings, shares_port) as listener:
        asyncio.run(answer(listener))


@contextmanager
def catching_stop_signals() -> Iterator[list[int]]:
    """Yield a list, to which each signal that asks the server to stop is added."""
    caught: list[int] = []
    names = ["SIGINT", "SIGTERM", *(["SIGBREAK"] if sys.platform == "win32" else [])]
    for name in names:
        signal.signal(getattr(signal, name), lambda number, _: caught.append(number))
    yield caught
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl+C ends the server at once.


@contextmanager
def bound_socket(settings: Settings, shares_port: bool = False) -> Iterator[socket.socket]:
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        with socket.socket(family) as listener:
            if os.name == "posix":  # Do not wait for the last server's connections to expire.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if shares_port and sys.platform == "linux":
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            listener.bind((settings.host, settings.port))
            yield listener
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {settings.host} port {settings.port} ({error.strerror}); "
            "choose another with --port or --host."
        ) from None
