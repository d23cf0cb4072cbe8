"""Request bodies. A view runs only once the whole body has arrived, on any WSGI server."""

import io
import logging
import shutil
import tempfile
import threading
from contextlib import suppress
from typing import IO, Any
from wsgiref.types import WSGIEnvironment

from flask import Flask, Request, request
from werkzeug.exceptions import (
    BadRequest,
    ClientDisconnected,
    HTTPException,
    RequestEntityTooLarge,
    ServiceUnavailable,
)
from werkzeug.formparser import FormDataParser
from werkzeug.wsgi import get_content_length, get_input_stream

from app.settings import reserved_bytes

MAX_MEGABYTES = 100
MAX_BYTES = (MAX_MEGABYTES + 1) * 1_000_000
"""The largest upload and the form around it. Each route also has a lower limit of its own."""
IN_MEMORY_BYTES = 1_000_000
"""A larger body waits in a temporary file."""
SMALL_BYTES = 128_000
"""A body up to this size always has room, so that uploads cannot keep answers out."""
TOTAL_BYTES = 500_000_000
"""The limit for all the larger bodies that one process holds at once."""

CUT_OFF = "The request was cut off on its way here, so nothing was done. Send it again."
TOO_LARGE = f"The server takes at most {MAX_MEGABYTES} MB at once. Send less."
NO_ROOM = "The server has no room for this upload just now. Try again in a moment."
NO_FOLDER = (
    "The server cannot write to its temporary folder, so it cannot take an upload of this size. "
    "Tell your instructor."
)
UNREADABLE = "The form arrived damaged, so nothing was done. Send it again."

_KEY = "eighty.body"

log = logging.getLogger(__name__)


class Body:
    """Collects one request's body, or the reason why it cannot be used."""

    _total = 0
    _total_lock = threading.Lock()

    def __init__(self, environ: WSGIEnvironment) -> None:
        self.refusal: HTTPException | None = None
        self._environ = environ
        self._declared_size = get_content_length(environ)
        self._file: IO[bytes] = io.BytesIO()
        self._size = self._counted = 0
        environ[_KEY] = self
        if (self._declared_size or 0) > MAX_BYTES:
            self.refusal = RequestEntityTooLarge(TOO_LARGE)

    def add(self, piece: bytes) -> None:
        self._size += len(piece)
        try:
            if self._size > SMALL_BYTES:
                self._make_room()
            self._file.write(piece)
            self._file.flush()
        except HTTPException as refusal:
            self.refusal = refusal
        except OSError as error:
            self.refusal = _no_folder(error)

    def finish(self) -> None:
        """Put what has arrived in the place of the request's stream."""
        if self.refusal is None and self._size < (self._declared_size or 0):
            self.refusal = BadRequest(CUT_OFF)
        if self.refusal:
            self.close()
            self._file, self._size = io.BytesIO(), 0
        self._file.seek(0)
        # Werkzeug refuses a body that is too long only if it has a length. Otherwise it truncates.
        self._environ.pop("HTTP_TRANSFER_ENCODING", None)
        self._environ.update({"wsgi.input": self._file, "CONTENT_LENGTH": str(self._size)})

    def close(self) -> None:
        with suppress(OSError):  # Closing retries a write that a full disk has refused.
            self._file.close()
        self._count(0)

    def _make_room(self) -> None:
        if self._size > MAX_BYTES:
            raise RequestEntityTooLarge(TOO_LARGE)
        if (total := self._count(self._size)) > TOTAL_BYTES:
            raise ServiceUnavailable(NO_ROOM, retry_after=5)
        if self._size <= IN_MEMORY_BYTES:
            return
        # The database may be on the same disk, and parsing the form will make a second copy.
        disk = shutil.disk_usage(tempfile.gettempdir())
        if disk.free - total < reserved_bytes(disk.total):
            raise ServiceUnavailable(NO_ROOM, retry_after=5)
        if isinstance(held := self._file, io.BytesIO):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            self._file.write(held.getvalue())

    def _count(self, size: int) -> int:
        """Count this body at its new size, and return the total for the process."""
        with Body._total_lock:
            Body._total += size - self._counted
            self._counted = size
            return Body._total


class _FormParser(FormDataParser):
    """Refuses a damaged form, which Werkzeug would pass on as an empty one."""

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        self.silent = False
        try:
            return super().parse(*args, **kwargs)
        except ValueError:
            raise BadRequest(UNREADABLE) from None
        except OSError as error:
            raise _no_folder(error) from None


class _Request(Request):
    form_data_parser_class = _FormParser


def install(app: Flask) -> None:
    app.request_class = _Request

    @app.before_request
    def require_whole_body() -> None:
        # Eighty's own server has collected the body already, without holding a thread.
        body: Body = request.environ.get(_KEY) or _collect(request.environ)
        if body.refusal:
            raise body.refusal

    @app.teardown_request
    def release_body(_: BaseException | None) -> None:
        if body := request.environ.pop(_KEY, None):
            body.close()


def _collect(environ: WSGIEnvironment) -> Body:
    body = Body(environ)
    try:
        if "CONTENT_LENGTH" in environ or "wsgi.input_terminated" in environ:
            stream = get_input_stream(environ)
            while not body.refusal and (piece := stream.read(65536)):
                body.add(piece)
    except (ClientDisconnected, OSError):
        body.refusal = BadRequest(CUT_OFF)
    body.finish()
    return body


def _no_folder(error: OSError) -> HTTPException:
    log.error("An upload could not be kept in the temporary folder: %s", error)
    return ServiceUnavailable(NO_FOLDER)
