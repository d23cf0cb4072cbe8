"""The web process's side of the wasm back end. It uses only threads and pipes, to suit Windows."""

import contextlib
import io
import os
import queue
import threading
from collections import deque
from collections.abc import Callable

import psutil

from app.files import cache_folder
from app.sandbox.backend import TICK_SECONDS, Capacity, ChildLostError, Usage, ended_from_outside
from app.sandbox.runs import Limits
from app.sandbox.wasm.fetch import OnProgress, fetch_runtime
from app.sandbox.wasm.image import Image, framed, packed

POOL_SIZE = 2
MAX_START_SECONDS = 60
# The JavaScript engine may use this much beyond Python's memory, to compile and to pass messages.
ENGINE_BYTES = 96 << 20
# Windows has no signals. There the exit code has its top bit set after a crash or a Ctrl+C.
WINDOWS_FAULTS, WINDOWS_CTRL_C = 0x8000_0000, 0xC000_013A
# Windows has priority classes, and other systems have nice values.
LOWEST_PRIORITY = getattr(psutil, "IDLE_PRIORITY_CLASS", 19)


def _was_killed(exit_code: int) -> bool:
    """The host exits with 0 whatever its job does, unless the engine itself fails."""
    terminated = 0 < exit_code < WINDOWS_FAULTS or exit_code == WINDOWS_CTRL_C
    return terminated or ended_from_outside(exit_code)


class WasmChild:
    def __init__(self, image: Image, on_close: Callable[["WasmChild"], None]) -> None:
        self._on_close = on_close
        self._process = image.spawn()
        self._stats = psutil.Process(self._process.pid)
        assert self._process.stdin is not None
        self._input = self._process.stdin
        self._ready = threading.Event()
        self._output: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._reply_bytes = self._max_memory = 0
        self._cpu_before = 0.0
        self._killed = False
        self._pump = threading.Thread(target=self._feed_and_drain, args=[image], daemon=True)
        self._pump.start()

    def start(self, job_json: bytes, limits: Limits) -> None:
        if not self._ready.wait(MAX_START_SECONDS) or not self._output.empty():
            raise ChildLostError
        memory = limits.memory_mb << 20
        self._reply_bytes = limits.reply_bytes
        try:
            self._cpu_before = sum(self._stats.cpu_times()[:2])
            self._max_memory = self._stats.memory_info().rss + memory + ENGINE_BYTES
            self._input.write(framed(b"%d" % memory) + framed(job_json))
            self._input.flush()
        except (OSError, ValueError, psutil.Error) as error:
            raise ChildLostError from error

    def read(self) -> bytes | None:
        try:
            data = self._output.get(timeout=TICK_SECONDS)
        except queue.Empty:
            return None
        if not data and (self._killed or _was_killed(self._process.returncode)):
            raise ChildLostError
        return data

    def usage(self) -> Usage:
        """The cap on Python's memory does not cover JavaScript's, so the process is measured."""
        try:
            cpu_seconds = sum(self._stats.cpu_times()[:2]) - self._cpu_before
            over_memory = self._stats.memory_info().rss > self._max_memory
        except psutil.Error:
            return Usage(0, asleep=False)
        return Usage(cpu_seconds, asleep=False, over_memory=over_memory)

    def demote(self) -> None:
        with contextlib.suppress(psutil.Error):
            self._stats.nice(LOWEST_PRIORITY)

    def close(self) -> None:
        self.kill()
        self._on_close(self)

    def kill(self) -> None:
        self._killed = True
        self._process.kill()

    def join(self) -> None:
        self._pump.join()

    def _feed_and_drain(self, image: Image) -> None:
        output = self._process.stdout
        assert isinstance(output, io.BufferedReader)
        with contextlib.suppress(OSError), self._process:
            try:
                self._input.writelines(packed(image.files))
                self._input.flush()
                if output.readline() == b"ready\n":
                    self._ready.set()
                    received = 0
                    while received <= self._reply_bytes and (data := output.read1()):
                        received += len(data)
                        self._output.put(data)
            finally:
                self._process.kill()
                self._process.wait()
                self._output.put(b"")
                self._ready.set()


class WasmBackend:
    def __init__(self, report: OnProgress) -> None:
        # Each process is large and slow to replace, so there are far fewer slots than natively.
        slots = min(os.cpu_count() or 1, 4)
        self.capacity = Capacity(slots, waiting=64, long_runs=4, quick_seconds=0.25, slowdown=4)
        cache = cache_folder() / "wasm"
        self.advice = f"Delete the folder {cache} and start Eighty again."
        self._image = Image(fetch_runtime(cache, report), cache, report)
        self._lock = threading.Lock()
        self.closed = False
        self._busy: set[WasmChild] = set()
        self._idle = deque(self._new_child() for _ in range(POOL_SIZE))

    def take(self) -> WasmChild:
        with self._lock:
            if self.closed:
                raise ChildLostError
            child = self._idle.popleft() if self._idle else self._new_child()
            self._busy.add(child)
            return child

    def close(self) -> None:
        with self._lock:
            self.closed = True
            children = [*self._idle, *self._busy]
        for child in children:
            child.kill()
        for child in children:
            child.join()

    def _new_child(self) -> WasmChild:
        return WasmChild(self._image, on_close=self._replace)

    def _replace(self, child: WasmChild) -> None:
        """Refill the pool. This waits for the end of a run, so that it does not slow the run."""
        with self._lock, contextlib.suppress(OSError):
            self._busy.discard(child)
            if not self.closed and len(self._idle) < POOL_SIZE:
                self._idle.append(self._new_child())
