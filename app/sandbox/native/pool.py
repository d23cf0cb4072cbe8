"""The web process's side of the native back end."""

import contextlib
import importlib.util
import math
import os
import select
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import deque
from pathlib import Path

import psutil

from app.sandbox.backend import (
    TICK_SECONDS,
    Capacity,
    ChildLostError,
    StartError,
    Usage,
    ended_from_outside,
)
from app.sandbox.native.protocol import JOB_HEADER, ORDER, PID, READY, REPORT
from app.sandbox.runs import Limits
from app.sandbox.scheduler import MAX_LONG_RUNS, MAX_SLOTS, MAX_WAITING

# A fork server that gives no child in this long is stuck, and is replaced.
STUCK_SECONDS = 10
REPLY_BUFFER_BYTES = 1 << 20

# Bare packages, so that no `__init__` brings in more of the application.
_BOOT = """
import sys, types
app, *libraries = sys.argv[1:]
sys.path += libraries
for name in ("app", "app.sandbox"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [app + name[3:].replace(".", "/")]
from app.sandbox.native.forkserver import main
main()
"""


def _set_tick(channel: socket.socket, seconds: float) -> None:
    """The kernel's own timeout makes a read one system call, where Python's would make two."""
    channel.setsockopt(
        socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, int(seconds * 1e6))
    )


def _readable(channel: socket.socket) -> bool:
    poll = select.poll()
    poll.register(channel, select.POLLIN)
    return bool(poll.poll(0))


class ForkServer:
    """One fork server process, and the channels to the children that it has been asked for."""

    def __init__(self, spares: int) -> None:
        self._spares = spares
        self._ready: deque[socket.socket] = deque()
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        specs = map(importlib.util.find_spec, ["numpy", "pyseccomp"])
        libraries = [
            Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]
            for spec in specs
            if spec and spec.origin
        ]
        app = Path(__file__).parents[2]
        with theirs:
            # Its own group keeps Ctrl+C away. Its own session would be scheduled as an equal of
            # the web process, whatever the priority of the runs inside it.
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-sSP",
                    "-X",
                    "utf8",
                    "-c",
                    _BOOT,
                    *map(str, [app, *libraries]),
                ],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                # The order of a set of strings would otherwise change with each fork server.
                env={"PYTHONHASHSEED": "0"},
                cwd="/",
                process_group=0,
            )
        assert self._process.stderr is not None
        with self._process.stderr as errors:
            said = errors.read().decode(errors="replace").splitlines() or ["Python ended at once."]
        if said[-1] != READY:
            self.close()
            raise StartError(said[-1])
        self._order_spares()

    def alive(self) -> bool:
        """It never writes, so its socket is readable only once it has gone."""
        with contextlib.suppress(ValueError):
            return not _readable(self._control)
        return False

    def has_spares(self) -> bool:
        return bool(self._ready)

    def take(self) -> socket.socket:
        try:
            return self._ready.popleft()
        except IndexError:
            return self._order()

    def exit_code(self, pid: int) -> int | None:
        """How a child ended, or None if it has not. Only its parent can know."""
        with self._order(asked=pid) as channel:
            channel.settimeout(STUCK_SECONDS)
            try:
                ended, code = REPORT.unpack(channel.recv(REPORT.size))
            except (OSError, struct.error) as error:
                raise ChildLostError from error
        return int(code) if ended else None

    def release(self, pid: int) -> None:
        """End a child. Its replacement is forked only now, so as not to slow the run itself."""
        with contextlib.suppress(ChildLostError, OSError):
            if len(self._ready) >= self._spares:
                self._control.send(ORDER.pack(pid, 0))
            else:
                self._ready.append(self._order(finished=pid))
                self._order_spares()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self._control.close()
        self.drop_spares()

    def drop_spares(self) -> None:
        """Each ends by itself when its channel closes."""
        with contextlib.suppress(IndexError):
            while True:
                self._ready.pop().close()

    def _order_spares(self) -> None:
        while len(self._ready) < self._spares:
            self._ready.append(self._order())

    def _order(self, finished: int = 0, asked: int = 0) -> socket.socket:
        """Send an order without waiting for it: a job can lie in a child's channel meanwhile."""
        ours, theirs = socket.socketpair()
        _set_tick(ours, TICK_SECONDS)
        with theirs:
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, REPLY_BUFFER_BYTES)
            try:
                socket.send_fds(self._control, [ORDER.pack(finished, asked)], [theirs.fileno()])
            except OSError as error:
                ours.close()
                raise ChildLostError from error
        return ours


class NativeChild:
    def __init__(self, server: ForkServer) -> None:
        self._server = server
        self._channel = server.take()
        self._pid = 0
        self._started = self._hung_up = False

    def start(self, job_json: bytes, limits: Limits) -> None:
        deadline = time.monotonic() + STUCK_SECONDS
        while (greeting := self._receive(PID.size)) is None:
            if time.monotonic() > deadline:
                self._server.kill()
                raise ChildLostError
        if not greeting:
            raise ChildLostError
        (self._pid,) = PID.unpack(greeting)
        # The kernel's limit on processor time is a backstop, should the web process stall.
        header = JOB_HEADER.pack(
            len(job_json), limits.memory_mb << 20, math.ceil(limits.seconds) + 2
        )
        try:
            self._channel.sendall(header + job_json)
        except ConnectionError as error:
            raise ChildLostError from error
        self._started = True
        # A quick run is heard out in one go, which saves waking for each of its messages.
        hang_up = select.poll()
        hang_up.register(self._channel, select.POLLRDHUP)
        hang_up.poll(TICK_SECONDS * 1000)

    def read(self) -> bytes | None:
        if (data := self._receive(1 << 18)) != b"":
            return data
        self._hung_up = True
        if (code := self._server.exit_code(self._pid)) is None:
            time.sleep(TICK_SECONDS)  # It is still exiting, or has hung up and carries on.
            return None
        if ended_from_outside(code):
            raise ChildLostError
        return b""

    def usage(self) -> Usage:
        try:
            process = psutil.Process(self._pid)
            with process.oneshot():
                asleep = process.status() == psutil.STATUS_SLEEPING
                # One whose reply is unread may have finished, or be waiting for room to write.
                asleep = asleep and (self._hung_up or not _readable(self._channel))
                return Usage(sum(process.cpu_times()[:2]), asleep)
        except psutil.NoSuchProcess:
            return Usage(0, asleep=False)

    def demote(self) -> None:
        # Watching many long runs closely would itself take time from the web process.
        _set_tick(self._channel, 5 * TICK_SECONDS)
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._pid, 19)
            os.sched_setscheduler(self._pid, os.SCHED_IDLE, os.sched_param(0))

    def close(self) -> None:
        self._channel.close()
        # Whatever ended this one may have ended those waiting with it. A spare that is only about
        # to die with its server would still take a job, and so use up one of the run's tries.
        if not self._started or not self._server.alive():
            self._server.drop_spares()
        self._server.release(self._pid)

    def _receive(self, most: int) -> bytes | None:
        try:
            return self._channel.recv(most)
        except BlockingIOError:
            return None
        except ConnectionError as error:  # It died with its job unread.
            raise ChildLostError from error


class NativeBackend:
    advice = "Set EIGHTY_SANDBOX=wasm to use the other one."

    def __init__(self) -> None:
        # Two slots to a processor, as a run also waits for the web process to read its reply.
        slots = min(2 * len(os.sched_getaffinity(0)), MAX_SLOTS)
        self.capacity = Capacity(slots, MAX_WAITING, MAX_LONG_RUNS, quick_seconds=0.05)
        self._lock = threading.Lock()
        self._closed = False
        self._server = ForkServer(spares=slots)

    def take(self) -> NativeChild:
        with self._lock:
            if self._closed:
                raise ChildLostError
            # A dead server is soon out of spares, so a healthy one is seldom asked.
            if not self._server.has_spares() and not self._server.alive():
                self._server.close()
                self._server = ForkServer(spares=self.capacity.slots)
            server = self._server
        return NativeChild(server)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._server.close()
