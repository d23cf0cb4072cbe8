"""A process that loads numpy once and forks a confined child for each run.

It sees only descriptors and process ids. Jobs go straight to a child, so no child inherits one.
"""

import contextlib
import gc
import os
import resource
import signal
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from app.sandbox import guest
from app.sandbox.native import confine
from app.sandbox.native.protocol import EXIT_STATUS, JOB_HEADER, PID, READY, REQUEST

CONTROL = 0


def main() -> NoReturn:
    # A fork keeps only one thread, and a child may start none.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    # An interrupt from outside must end a child, and not look like an error in its job.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()
    load_filter = confine.build_filter()
    guest.preload()
    # OpenBLAS maps its workspace on first use, which should not come out of a learner's memory.
    numpy = sys.modules["numpy"]
    numpy.linalg.inv(numpy.eye(2))
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    os.environ.clear()
    # A batch process does not preempt the web process, which may still have a response to send.
    with contextlib.suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    # If memory runs out, the kernel should end a run and not the web process.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    confine.confine_fork_server()
    print(READY, file=sys.stderr, flush=True)
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    serve(lambda: run_child(load_filter, mapped))


def serve(child_main: Callable[[], None]) -> NoReturn:
    """Answer the web process's requests until it ends. The children end with this process."""
    control = socket.socket(fileno=CONTROL)
    children: set[int] = set()
    exit_codes: dict[int, int] = {}
    while True:
        request, channels, _, _ = socket.recv_fds(control, REQUEST.size, 1)
        if not request:
            os._exit(0)
        kill, status_of = REQUEST.unpack(request)
        # Only the parent can be sure that a process id has not been reused, so it does the killing.
        if kill in children:
            os.kill(kill, signal.SIGKILL)
            children.remove(kill)
        exit_codes.pop(kill, None)
        reap(children, exit_codes)
        for channel in channels:
            # After an error, the closed channel tells the web process to try again.
            with contextlib.suppress(OSError):
                if status_of:
                    ended = status_of not in children
                    os.write(channel, EXIT_STATUS.pack(ended, exit_codes.get(status_of, 0)))
                else:
                    pid = fork(channel, child_main)
                    children.add(pid)
                    exit_codes.pop(pid, None)
            os.close(channel)


def fork(channel: int, child_main: Callable[[], None]) -> int:
    """Start a child that has `channel` in place of the control socket, and return its id."""
    server = os.getpid()
    if pid := os.fork():
        return pid
    try:
        os.dup2(channel, CONTROL)
        os.close(channel)
        confine.die_with(server)
        child_main()
    finally:
        os._exit(0)


def reap(children: set[int], exit_codes: dict[int, int]) -> None:
    """Collect the children that have ended, and note the exit code of any that ended badly."""
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            pid, status = ended
            if pid in children and status:
                exit_codes[pid] = os.waitstatus_to_exitcode(status)
            children.discard(pid)


def run_child(load_filter: Callable[[], None], mapped: int) -> None:
    """Confine this process and serve one job. `mapped` is the address space already in use."""
    guest.reseed()
    load_filter()
    write(PID.pack(os.getpid()))
    length, memory, seconds = JOB_HEADER.unpack(read(JOB_HEADER.size))
    job_json = read(length)
    confine.lower_limit(resource.RLIMIT_AS, mapped + memory)
    confine.lower_limit(resource.RLIMIT_CPU, seconds)
    gc.enable()
    guest.serve(job_json, write)
    # Exiting would free this process's memory first and so delay the reply. It waits to be killed.
    os.close(CONTROL)
    time.sleep(60)


def read(length: int) -> bytes:
    parts = []
    while length:
        parts.append(part := os.read(CONTROL, length))
        if not part:
            raise EOFError
        length -= len(part)
    return b"".join(parts)


def write(data: bytes) -> None:
    while data:
        data = data[os.write(CONTROL, data) :]
