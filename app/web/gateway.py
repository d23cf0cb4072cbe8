"""Connects aiohttp's HTTP server to a WSGI app.

All waiting for clients happens in the event loop, with a deadline. A request gets a thread only
once its body has arrived, and gives it back before its response is sent.
"""

import asyncio
import logging
import socket
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, cast
from urllib.parse import unquote
from wsgiref.types import WSGIApplication, WSGIEnvironment

from aiohttp import StreamReader, web
from aiohttp.http import HttpProcessingError
from werkzeug.exceptions import BadRequest, RequestTimeout

from app.web.bodies import CUT_OFF, Body

STALL_SECONDS = 30
"""How long a client may take over a request's headers, or be silent in a transfer."""
SLOWEST_RATE = 1000
"""Bytes a second. A body that trickles in more slowly counts as stalled."""
PIECE_BYTES = 65536
"""A client must read this much of a response within `STALL_SECONDS`."""
STOP_SECONDS = 30
"""How long a stopping server waits for the requests in hand."""
LINGER_SECONDS = 5
"""How long a client that has stopped sending for good is given to read its answer."""
BACKLOG = 4096

STALLED = "The request stopped arriving, so nothing was done. Send it again."

_CLIENT_ERRORS = (ConnectionError, HttpProcessingError, web.RequestPayloadError)

log = logging.getLogger(__name__)
# aiohttp logs a traceback for each malformed request, although it has answered it with a 400.
log.addFilter(lambda line: not (line.exc_info and isinstance(line.exc_info[1], _CLIENT_ERRORS)))


@asynccontextmanager
async def serving(
    app: WSGIApplication, listener: socket.socket, threads: int
) -> AsyncIterator[None]:
    """Answer requests for as long as this is open, and then finish those in hand."""
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(_report)
    pool = ThreadPoolExecutor(threads, "request")
    handler = _Handler(app, pool)
    server = web.Server(
        handler.respond,
        keepalive_timeout=STALL_SECONDS,  # It also runs while the headers are incomplete.
        max_line_size=65536,
        max_field_size=32768,  # Every app on localhost shares one Cookie header.
        auto_decompress=False,
        access_log=None,
        logger=log,
    )
    runner = web.ServerRunner(server, shutdown_timeout=STOP_SECONDS)
    await runner.setup()
    accepting = await loop.create_server(lambda: _Connection(server()), sock=listener)
    listener.listen(BACKLOG)
    try:
        yield
    finally:
        accepting.close()
        handler.stop_waiting_for_clients()
        await runner.cleanup()
        pool.shutdown(wait=False, cancel_futures=True)


class _Handler:
    def __init__(self, app: WSGIApplication, pool: ThreadPoolExecutor) -> None:
        self._app = app
        self._pool = pool
        self._waits: set[asyncio.Timeout] = set()
        self._stopping = False

    @property
    def _patience(self) -> float:
        return 1 if self._stopping else STALL_SECONDS

    async def respond(self, request: web.BaseRequest) -> web.StreamResponse:
        if (transport := request.transport) is None:
            return web.Response(status=400)  # The client has left already.
        environ = _environ(request)
        body = Body(environ)
        try:
            if request.body_exists:
                await self._receive(request, transport, body)
            body.finish()
            loop = asyncio.get_running_loop()
            status, headers, content = await loop.run_in_executor(self._pool, self._call, environ)
        finally:
            body.close()
        response = web.Response(status=status, headers=[*headers, ("Server", "Eighty")])
        if body.refusal:
            response.force_close()
        try:
            await self._send(request, response, content)
        except (TimeoutError, ConnectionError):
            transport.abort()  # Closing would wait for the client to read the rest.
        return response

    def stop_waiting_for_clients(self) -> None:
        self._stopping = True
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(asyncio.get_running_loop().time() + self._patience)

    async def _receive(
        self, request: web.BaseRequest, transport: asyncio.Transport, body: Body
    ) -> None:
        cast(_Connection, transport.get_protocol()).expect(request.content)
        if request.headers.get("Expect", "").lower() == "100-continue" and not body.refusal:
            transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        clock = asyncio.get_running_loop().time
        deadline = clock() + self._patience
        try:
            while not body.refusal and not request.content.at_eof():
                async with self._waiting(deadline - clock()):
                    piece = await request.content.readany()
                body.add(piece)
                deadline = min(deadline + len(piece) / SLOWEST_RATE, clock() + self._patience)
        except TimeoutError:
            body.refusal = RequestTimeout(STALLED)
        except _CLIENT_ERRORS:
            body.refusal = BadRequest(CUT_OFF)

    def _call(self, environ: WSGIEnvironment) -> tuple[int, list[tuple[str, str]], bytes]:
        started: list[Any] = []
        pieces: list[bytes] = []

        def start(status: str, headers: list[tuple[str, str]], *_: Any) -> Callable[[bytes], None]:
            started[:] = int(status[:3]), headers
            return pieces.append

        result = self._app(environ, start)
        try:
            pieces.extend(result)
        finally:
            if hasattr(result, "close"):
                result.close()
        return started[0], started[1], b"".join(pieces)

    async def _send(self, request: web.BaseRequest, response: web.Response, content: bytes) -> None:
        response.headers.setdefault("Content-Length", str(len(content)))
        await response.prepare(request)
        for start in range(0, len(content), PIECE_BYTES):
            async with self._waiting(self._patience):
                await response.write(content[start : start + PIECE_BYTES])
                await request.writer.drain()
        async with self._waiting(self._patience):
            await response.write_eof()

    @asynccontextmanager
    async def _waiting(self, seconds: float) -> AsyncIterator[None]:
        """A timeout that `stop_waiting_for_clients` can bring forward."""
        async with asyncio.timeout(seconds) as wait:
            self._waits.add(wait)
            try:
                yield
            finally:
                self._waits.remove(wait)


class _Connection(asyncio.Protocol):
    """Passes a connection's events to aiohttp, but keeps it open when the client stops sending.

    aiohttp would close it at once, and a client whose request was cut off would get no answer.
    """

    def __init__(self, http: asyncio.Protocol) -> None:
        self._http = http
        self._body: StreamReader | None = None
        self._ended = False

    def expect(self, body: StreamReader | None) -> None:
        self._body = body
        if self._ended and body is not None and not body.is_eof():
            body.set_exception(ConnectionResetError())

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        # With no buffer to hide in, unsent bytes always keep a handler waiting, under its timeout.
        self._transport.set_write_buffer_limits(0)
        self._http.connection_made(transport)

    def eof_received(self) -> bool:
        self._ended = True
        self.expect(self._body)
        asyncio.get_running_loop().call_later(LINGER_SECONDS, self._transport.abort)
        return True

    def data_received(self, data: bytes) -> None:
        self._http.data_received(data)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    def connection_lost(self, error: Exception | None) -> None:
        self._http.connection_lost(error)


def _environ(request: web.BaseRequest) -> WSGIEnvironment:
    """The request as PEP 3333 describes it, in which each character of text stands for a byte."""
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote(_as_latin1(request.rel_url.raw_path), "latin-1"),
        "QUERY_STRING": _as_latin1(request.rel_url.raw_query_string),
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": "HTTP/{}.{}".format(*request.version),
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for raw_name, raw_value in request.raw_headers:
        if b"_" in raw_name:
            continue  # It could pass for the header that has a hyphen there.
        name, value = (
            raw_name.decode("latin-1").upper().replace("-", "_"),
            raw_value.decode("latin-1"),
        )
        key = name if name in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{name}"
        separator = "; " if name == "COOKIE" else ","
        environ[key] = f"{environ[key]}{separator}{value}" if key in environ else value
    return environ


def _as_latin1(text: str) -> str:
    return text.encode(errors="surrogateescape").decode("latin-1")


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Trouble with a socket, such as too many being open, needs one line and no traceback."""
    error = context.get("exception")
    if not isinstance(error, OSError):
        loop.default_exception_handler(context)
    elif not isinstance(error, ConnectionError):
        log.error("A connection failed: %s", error)
