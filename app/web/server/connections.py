"""Gives up on clients that have stalled."""

import asyncio
from typing import cast

from aiohttp import StreamReader

STALL_SECONDS = 30
"""How long a client may take over a request's headers, or be silent in a transfer."""
SLOWEST_RATE = 1000
"""Bytes a second. A body that trickles in more slowly counts as stalled."""
LINGER_SECONDS = 5
"""How long a client that has closed its sending side is given to read its answer."""
STOPPING_SECONDS = 1
"""Takes the place of `STALL_SECONDS` once the server is stopping."""


class Connection(asyncio.Protocol):
    """Passes a connection's events on to aiohttp, which times only the headers.

    It adds a deadline whenever the client has more of a body to send or of a response to read.
    """

    def __init__(self, http: asyncio.Protocol, connections: set["Connection"]) -> None:
        self.owes_answer = False
        """Whether the client has sent something since the last response."""
        self._http = http
        self._connections = connections
        self._loop = asyncio.get_running_loop()
        self._stall_seconds: float = STALL_SECONDS
        self._body: StreamReader | None = None
        self._body_deadline = 0.0
        self._body_timer: asyncio.TimerHandle | None = None
        self._write_timer: asyncio.TimerHandle | None = None
        self._client_finished = False

    def watch_body(self, body: StreamReader) -> None:
        """Make reading `body` raise `TimeoutError` if it stalls, or `EOFError` if it is cut off."""
        self._body, self._body_deadline = body, self._loop.time() + self._stall_seconds
        self._check_body()

    def hurry(self) -> None:
        """Shorten the deadlines, because the server is stopping."""
        self._stall_seconds = STOPPING_SECONDS
        if self._body is not None:
            self.watch_body(self._body)
        if self._write_timer:
            self._watch_writing()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(0)  # So that any unsent byte pauses writing.
        self._connections.add(self)
        self._http.connection_made(transport)

    def connection_lost(self, error: Exception | None) -> None:
        self._connections.discard(self)
        _cancel(self._body_timer)
        _cancel(self._write_timer)
        self._http.connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self.owes_answer = True
        earned = self._body_deadline + len(data) / SLOWEST_RATE
        self._body_deadline = min(earned, self._loop.time() + self._stall_seconds)
        self._http.data_received(data)

    def eof_received(self) -> bool:
        """Say whether to stay open. aiohttp would not, even to answer a request that is cut off."""
        self._client_finished = True
        self._check_body()
        if self.owes_answer:
            self._loop.call_later(LINGER_SECONDS, self._transport.abort)
        return self.owes_answer

    def pause_writing(self) -> None:
        self._watch_writing()
        self._http.pause_writing()

    def resume_writing(self) -> None:
        _cancel(self._write_timer)
        self._write_timer = None
        self._http.resume_writing()

    def _watch_writing(self) -> None:
        _cancel(self._write_timer)
        # Closing, unlike aborting, would wait for the client to read the rest.
        self._write_timer = self._loop.call_later(self._stall_seconds, self._transport.abort)

    def _check_body(self) -> None:
        _cancel(self._body_timer)
        if self._body is None or self._body.is_eof():
            self._body = None
        elif self._client_finished:
            self._body.set_exception(EOFError())
        elif self._loop.time() >= self._body_deadline:
            self._body.set_exception(TimeoutError())
        else:
            self._body_timer = self._loop.call_at(self._body_deadline, self._check_body)


def _cancel(timer: asyncio.TimerHandle | None) -> None:
    if timer:
        timer.cancel()
