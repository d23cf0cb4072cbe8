"""Connects aiohttp's HTTP server to a WSGI app.

All waiting for clients happens in the event loop, with a deadline. A request gets a thread only
once its body has arrived, and gives it back before its response is sent.
"""

import asyncio
import logging
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from functools import partial
from typing import Any, cast
from urllib.parse import unquote
from wsgiref.types import WSGIApplication, WSGIEnvironment

from aiohttp import web
from aiohttp.http import HttpProcessingError
from werkzeug.exceptions import BadRequest, RequestTimeout

from app.web.bodies import CUT_OFF, Body
from app.web.server.connections import STALL_SECONDS, Connection
from app.web.server.threads import RequestThreads

PIECE_BYTES = 65536
"""A client must read this much of a response at a time, or it counts as stalled."""
STOP_SECONDS = 30
"""How long a stopping server waits for the requests in progress."""
BACKLOG = 4096

STALLED = "The request stopped arriving, so nothing was done. Send it again."

_CLIENT_ERRORS = (ConnectionError, EOFError, HttpProcessingError, web.RequestPayloadError)

log = logging.getLogger(__name__)
# aiohttp logs a traceback for each malformed request, although it has answered it with a 400.
log.addFilter(lambda line: not (line.exc_info and isinstance(line.exc_info[1], _CLIENT_ERRORS)))


@asynccontextmanager
async def serving(
    app: WSGIApplication, listener: socket.socket, threads: int
) -> AsyncIterator[None]:
    """Answer requests for as long as this is open, and then finish those in progress."""
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(_report)
    pool = RequestThreads(threads)
    server = web.Server(
        partial(_respond, app, pool),
        keepalive_timeout=STALL_SECONDS,  # It also runs while the headers are incomplete.
        lingering_time=STALL_SECONDS,  # A browser reads a refusal only after it has sent all.
        max_line_size=65536,
        max_field_size=32768,  # Every app on localhost shares one Cookie header.
        auto_decompress=False,
        access_log=None,
        logger=log,
    )
    runner = web.ServerRunner(server, shutdown_timeout=STOP_SECONDS)
    await runner.setup()
    connections: set[Connection] = set()
    accepting = await loop.create_server(lambda: Connection(server(), connections), sock=listener)
    listener.listen(BACKLOG)
    try:
        yield
    finally:
        accepting.close()
        for connection in connections:
            connection.hurry()
        await runner.cleanup()
        pool.close()


async def _respond(
    app: WSGIApplication, pool: RequestThreads, request: web.BaseRequest
) -> web.StreamResponse:
    if (transport := request.transport) is None:
        return web.Response(status=400)  # The client has gone.
    connection, environ = cast(Connection, transport.get_protocol()), _environ(request)
    with closing(Body(environ)) as body:
        if request.body_exists:
            connection.watch_body(request.content)
            if request.headers.get("Expect", "").lower() == "100-continue" and not body.refusal:
                transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            await _receive(request, body)
        body.finish()
        status, headers, content = await pool.run(_call, app, environ)
    connection.owes_answer = False
    headers.append(("Server", "Eighty"))
    sent = content if len(content) <= PIECE_BYTES else _in_pieces(content)
    response = web.Response(status=status, headers=headers, body=sent)
    if body.refusal:
        response.force_close()
    return response


async def _receive(request: web.BaseRequest, body: Body) -> None:
    try:
        while not body.refusal and (piece := await request.content.readany()):
            body.add(piece)
    except TimeoutError:
        body.refusal = RequestTimeout(STALLED)
    except _CLIENT_ERRORS:
        body.refusal = BadRequest(CUT_OFF)


def _call(
    app: WSGIApplication, environ: WSGIEnvironment
) -> tuple[int, list[tuple[str, str]], bytes]:
    started: list[Any] = []
    pieces: list[bytes] = []

    def start(status: str, headers: list[tuple[str, str]], *_: Any) -> Callable[[bytes], None]:
        started[:] = int(status[:3]), headers
        return pieces.append

    result = app(environ, start)
    try:
        pieces.extend(result)
    finally:
        if hasattr(result, "close"):
            result.close()
    return started[0], started[1], b"".join(pieces)


async def _in_pieces(content: bytes) -> AsyncIterator[bytes]:
    """Each piece has its own deadline, so a slow reader can take a large file."""
    for start in range(0, len(content), PIECE_BYTES):
        yield content[start : start + PIECE_BYTES]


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
        name = raw_name.upper().replace(b"-", b"_").decode("latin-1")
        value = raw_value.decode("latin-1")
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
