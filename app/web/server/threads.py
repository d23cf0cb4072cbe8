"""Runs requests on threads, one after another except while one is slow."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

TURN_SECONDS = 0.01
T = TypeVar("T")


class RequestThreads:
    """Each request waits for the one before it to finish, but for no longer than a turn.

    Threads that run together compete for the GIL, which changes hands at every call to SQLite. A
    thread can then lose it while holding the write lock, and delay every worker. A request that
    outlasts its turn is probably waiting for the sandbox or the disk, so the next one goes ahead.
    Requests wait in the event loop, so a long queue takes no threads.
    """

    def __init__(self, count: int) -> None:
        self._pool = ThreadPoolExecutor(count, "request")
        self._turn = asyncio.Lock()

    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        async with self._turn:
            result = asyncio.get_running_loop().run_in_executor(self._pool, function, *arguments)
            await asyncio.wait([result], timeout=TURN_SECONDS)
        return await result

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
