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
from app.sandbox.native.protocol import EXIT_STATUS, JOB_HEADER, PID, READY, REQUEST
from app.sandbox.runs import Limits
from app.sandbox.scheduler import MAX_LONG_RUNS, MAX_SLOTS, MAX_WAITING

# A fork server that gives no child in this long is stuck, and is replaced.
STUCK_SECONDS = 10
REPLY_BUFFER_BYTES = 1 << 20

# The fork server's first code. It makes empty packages, so that no `__init__.py` imports any more
# of the application into the sandbox.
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


def _set_read_timeout(channel: socket.socket, seconds: float) -> None:
    """The kernel's own timeout makes a read one system call, where Python's would make two."""
    timeval = struct.pack("ll", 0, int(seconds * 1e6))
    channel.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeval)


def _poll(channel: socket.socket, event: int, seconds: float = 0) -> bool:
    poll = select.poll()
    poll.register(channel, event)
    return bool(poll.poll(seconds * 1000))


class ForkServer:
    """One fork server process, and the channels to its idle children."""

    def __init__(self, pool_size: int) -> None:
        self._pool_size = pool_size
        self._idle: deque[socket.socket] = deque()
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        specs = map(importlib.util.find_spec, ["numpy", "pyseccomp"])
        libraries = [
            Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]
            for spec in specs
            if spec and spec.origin
        ]
        app = Path(__file__).parents[2]
        with theirs:
            # A process group of its own keeps Ctrl+C from reaching it. It gets no session of its
            # own, because Linux shares the processors equally between sessions, and demoted runs
            # would then slow the web process.
            self._process = subprocess.Popen(
                [sys.executable, "-sSP", "-X", "utf8", "-c", _BOOT, app, *libraries],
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
            lines = errors.read().decode(errors="replace").splitlines() or ["Python ended at once."]
        if lines[-1] != READY:
            self.close()
            raise StartError(lines[-1])
        self._fill_pool()

    def alive(self) -> bool:
        """The fork server never writes to this socket, so it is readable only after an exit."""
        with contextlib.suppress(ValueError):
            return not _poll(self._control, select.POLLIN)
        return False

    def has_idle_children(self) -> bool:
        return bool(self._idle)

    def take(self) -> socket.socket:
        try:
            return self._idle.popleft()
        except IndexError:
            return self._request()

    def exit_code(self, pid: int) -> int | None:
        """Ask the fork server for a child's exit code. Returns None if it is still running."""
        with self._request(status_of=pid) as channel:
            channel.settimeout(STUCK_SECONDS)
            try:
                ended, code = EXIT_STATUS.unpack(channel.recv(EXIT_STATUS.size))
            except (OSError, struct.error) as error:
                raise ChildLostError from error
        return int(code) if ended else None

    def release(self, pid: int) -> None:
        """Kill a child. Its replacement is forked only now, so that forking does not slow a run."""
        with contextlib.suppress(ChildLostError, OSError):
            if len(self._idle) >= self._pool_size:
                self._control.send(REQUEST.pack(pid, 0))
            else:
                self._idle.append(self._request(kill=pid))
                self._fill_pool()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self._control.close()
        self.drop_idle_children()

    def drop_idle_children(self) -> None:
        """Close the idle children's channels, which makes them exit."""
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _fill_pool(self) -> None:
        while len(self._idle) < self._pool_size:
            self._idle.append(self._request())

    def _request(self, kill: int = 0, status_of: int = 0) -> socket.socket:
        """Send a request with a new channel, and return our end without waiting for an answer."""
        ours, theirs = socket.socketpair()
        _set_read_timeout(ours, TICK_SECONDS)
        with theirs:
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, REPLY_BUFFER_BYTES)
            try:
                socket.send_fds(self._control, [REQUEST.pack(kill, status_of)], [theirs.fileno()])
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
        cpu_seconds = math.ceil(limits.seconds) + 2
        header = JOB_HEADER.pack(len(job_json), limits.memory_mb << 20, cpu_seconds)
        try:
            self._channel.sendall(header + job_json)
        except ConnectionError as error:
            raise ChildLostError from error
        self._started = True
        # Most runs end within a tick. Waiting for that saves waking this thread for each message.
        _poll(self._channel, select.POLLRDHUP, TICK_SECONDS)

    def read(self) -> bytes | None:
        if (data := self._receive(1 << 18)) != b"":
            return data
        self._hung_up = True
        if (code := self._server.exit_code(self._pid)) is None:
            time.sleep(TICK_SECONDS)  # It is exiting, or has closed its channel and runs on.
            return None
        if ended_from_outside(code):
            raise ChildLostError
        return b""

    def usage(self) -> Usage:
        try:
            process = psutil.Process(self._pid)
            with process.oneshot():
                asleep = process.status() == psutil.STATUS_SLEEPING
                # A child with an unread reply is waiting for us, so that does not count as sleep.
                asleep = asleep and (self._hung_up or not _poll(self._channel, select.POLLIN))
                return Usage(sum(process.cpu_times()[:2]), asleep)
        except psutil.NoSuchProcess:
            return Usage(0, asleep=False)

    def demote(self) -> None:
        # Watching many long runs closely would itself take time from the web process.
        _set_read_timeout(self._channel, 5 * TICK_SECONDS)
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._pid, 19)
            os.sched_setscheduler(self._pid, os.SCHED_IDLE, os.sched_param(0))

    def close(self) -> None:
        self._channel.close()
        # Whatever killed this child may be killing the idle ones too. One that is about to die
        # would still accept a job, and so waste one of the run's tries.
        if not self._started or not self._server.alive():
            self._server.drop_idle_children()
        self._server.release(self._pid)

    def _receive(self, max_bytes: int) -> bytes | None:
        try:
            return self._channel.recv(max_bytes)
        except BlockingIOError:
            return None
        except ConnectionError as error:  # It died with its job unread.
            raise ChildLostError from error


class NativeBackend:
    advice = "Set EIGHTY_SANDBOX=wasm to use the other one."

    def __init__(self) -> None:
        # Each processor gets two slots, because a run also waits for its reply to be read.
        slots = min(2 * len(os.sched_getaffinity(0)), MAX_SLOTS)
        self.capacity = Capacity(slots, MAX_WAITING, MAX_LONG_RUNS, quick_seconds=0.05)
        self._lock = threading.Lock()
        self.closed = False
        self._server = ForkServer(pool_size=slots)

    def take(self) -> NativeChild:
        with self._lock:
            if self.closed:
                raise ChildLostError
            # A dead fork server soon has no idle children, so it need only be checked then.
            if not self._server.has_idle_children() and not self._server.alive():
                self._server.close()
                self._server = ForkServer(pool_size=self.capacity.slots)
            server = self._server
        return NativeChild(server)

    def close(self) -> None:
        with self._lock:
            self.closed = True
            self._server.close()
