"""Lets request threads run one after another, except while one is slow."""

import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

TURN_SECONDS = 0.001


class TakingTurns:
    """Each request waits for the one before it to finish, but for no longer than a turn.

    Threads that run together compete for the GIL, which changes hands at every call to SQLite. A
    thread can then lose it while holding the write lock, and delay every worker. A request that
    outlasts its turn is probably waiting for the sandbox or the disk, so the next one goes ahead.
    """

    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self._queue = threading.Lock()
        self._latest = threading.Lock()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with (running := threading.Lock()):
            with self._queue:
                self._latest.acquire(timeout=TURN_SECONDS)
                self._latest = running
            return self._app(environ, start_response)
