"""The one way to run untrusted code."""

import logging
import sys
import threading
from collections.abc import Mapping
from typing import Any, Self

from app.sandbox.backend import Backend, StartError
from app.sandbox.monitor import STOPPING, run_job
from app.sandbox.runs import AUTHOR, Limits, Outcome, Owner, SandboxError, Status
from app.sandbox.scheduler import Scheduler
from app.sandbox.self_test import run_self_test

BACKENDS = {
    "auto": ("native", "wasm") if sys.platform == "linux" else ("wasm",),
    "native": ("native",),
    "wasm": ("wasm",),
}
PREPARING, READY = "Python is getting ready.", "Python is ready."
# An early run waits this long for the sandbox, which is enough unless it has files to download.
START_WAIT_SECONDS = 3

log = logging.getLogger(__name__)


class Sandbox:
    """Runs jobs in confined processes. It starts in the background, and is thread-safe."""

    def __init__(self, kind: str = "auto") -> None:
        if kind not in BACKENDS:
            raise ValueError(f"The sandbox must be one of {', '.join(BACKENDS)}, not {kind!r}.")
        self._backend: Backend | None = None
        self._lock = threading.Lock()
        self._closed = False
        self._prepared = threading.Event()
        self.status = Status("preparing", BACKENDS[kind][0], PREPARING)
        threading.Thread(target=self._prepare, args=[BACKENDS[kind]], daemon=True).start()

    def wait(self) -> Status:
        """Wait until the sandbox is ready or unavailable, and return its status."""
        self._prepared.wait()
        return self.status

    def run(self, job: Mapping[str, Any], owner: Owner, limits: Limits = Limits()) -> Outcome:  # noqa: B008
        """Give `job` to the runner in a new child. Raises SandboxError if it could not be run."""
        self._prepared.wait(None if owner == AUTHOR else START_WAIT_SECONDS)
        status = self.status
        if status.state != "ready" or self._backend is None:
            again = " Try again in a moment." if status.state == "preparing" else ""
            raise SandboxError(status.message + again)
        try:
            return run_job(job, owner, limits, self._backend, self._scheduler)
        except (StartError, OSError) as error:
            log.error("The sandbox could not start a run: %s", error)
            raise SandboxError("The sandbox could not start. Try again in a moment.") from error

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.status = Status("unavailable", self.status.backend, STOPPING)
        self._prepared.set()
        if self._backend is not None:
            self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare(self, names: tuple[str, ...]) -> None:
        reasons = []
        for name in names:
            if self._closed:
                return
            self._report(Status("preparing", name, PREPARING))
            try:
                self._start(name)
            except Exception as error:  # Whatever went wrong, the lessons must still be served.
                reasons.append(f"The {name} sandbox cannot start: {error}")
                if self._backend is not None:
                    self._backend.close()
                continue
            self._report(Status("ready", name, " ".join([READY, *reasons])))
            break
        else:
            message = " ".join(["Code cannot run on this server.", *reasons])
            self._report(Status("unavailable", names[-1], message))
        self._prepared.set()

    def _start(self, name: str) -> None:
        backend: Backend
        if name == "wasm":
            from app.sandbox.wasm.pool import WasmBackend

            backend = WasmBackend(lambda message: self._report(Status("preparing", name, message)))
        elif sys.platform == "linux":
            from app.sandbox.native.pool import NativeBackend

            backend = NativeBackend()
        else:
            raise StartError("it needs Linux. Set EIGHTY_SANDBOX=wasm, or leave it unset.")
        with self._lock:
            self._backend = backend
            if self._closed:
                raise StartError("it was closed.")
        self._scheduler = Scheduler(backend.capacity)
        run_self_test(backend, self._scheduler)

    def _report(self, status: Status) -> None:
        with self._lock:
            if self._closed:
                return
            self.status = status
        if status.message not in (PREPARING, READY):
            log.warning(status.message)
