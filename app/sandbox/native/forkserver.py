"""A process that loads numpy once and forks a confined child for each run.

It sees only descriptors and process ids. Jobs go straight to a child, so no child inherits one.
"""

import contextlib
import ctypes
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
from app.sandbox.native import confine, pages
from app.sandbox.native.protocol import JOB_HEADER, ORDER, PID, READY, REPORT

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
    copy_pages = pages.rehearse()
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    os.environ.clear()
    # Waking to fork should not push aside the web process, which still has a learner to answer.
    with contextlib.suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    # If memory runs out, the kernel should end a run and not the web process.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    confine.confine_family()
    print(READY, file=sys.stderr, flush=True)
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    serve(lambda: be_child(copy_pages, load_filter, mapped))


def serve(run_child: Callable[[], None]) -> NoReturn:
    """Obey the web process until it goes away, however it goes. The children die with us."""
    control = socket.socket(fileno=CONTROL)
    server = os.getpid()
    # Python's own `fork` also runs each module's handlers, which one thread has no need of.
    fork = ctypes.PyDLL(None).fork
    children: set[int] = set()
    exit_codes: dict[int, int] = {}
    while True:
        order, channels, _, _ = socket.recv_fds(control, ORDER.size, 1)
        if not order:
            os._exit(0)
        finished, asked = ORDER.unpack(order)
        # Only a parent can be sure that an id has not passed to some other process.
        if finished in children:
            os.kill(finished, signal.SIGKILL)
            children.remove(finished)
        exit_codes.pop(finished, None)
        reap(children, exit_codes)
        for channel in channels:
            if asked:
                with contextlib.suppress(OSError):
                    os.write(channel, REPORT.pack(asked not in children, exit_codes.get(asked, 0)))
            elif (pid := fork()) == 0:
                try:
                    os.dup2(channel, CONTROL)
                    os.close(channel)
                    confine.die_with(server)
                    run_child()
                finally:
                    os._exit(0)
            elif pid > 0:  # Otherwise the closed channel tells the web process to ask again.
                children.add(pid)
                exit_codes.pop(pid, None)
            os.close(channel)


def reap(children: set[int], exit_codes: dict[int, int]) -> None:
    """Collect the children that have ended, and note the exit code of any that ended badly."""
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            pid, status = ended
            if pid in children and status:
                exit_codes[pid] = os.waitstatus_to_exitcode(status)
            children.discard(pid)


def be_child(
    copy_pages: Callable[[], object], load_filter: Callable[[], None], mapped: int
) -> None:
    copy_pages()
    guest.reseed()
    load_filter()
    write(PID.pack(os.getpid()))
    length, memory, seconds = JOB_HEADER.unpack(read(JOB_HEADER.size))
    job_json = read(length)
    confine.lower_limit(resource.RLIMIT_AS, mapped + memory)
    confine.lower_limit(resource.RLIMIT_CPU, seconds)
    gc.enable()
    guest.serve(job_json, write)
    # Wait to be ended, since freeing our memory now would hold up the reply.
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
