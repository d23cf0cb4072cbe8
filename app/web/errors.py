"""Error pages that name the cause and keep what was typed."""

from flask import Flask, Response, render_template, request
from werkzeug.exceptions import HTTPException, ServiceUnavailable, default_exceptions

from app.db.models import RecordsError
from app.sandbox import SandboxError
from app.web.guards import is_cross_site
from app.web.learn.forms import typed_texts
from app.web.services import services

_TITLES = {
    400: "That could not be read",
    403: "That is not open to you",
    404: "There is no such page",
    405: "That is not possible here",
    408: "That took too long to arrive",
    409: "This page is out of date",
    410: "That is no longer here",
    413: "That is too large",
    429: "One moment, please",
    500: "Something went wrong on our side",
    503: "The server cannot do that just now",
}
_CAUSES = {
    404: "Nothing is at this address. Check it for a typo, or pick a lesson from the catalogue.",
    405: "This address does not take that kind of request. Open it as a page instead.",
    500: "The fault is in the server, not in what you did. Its log has the details.",
}


def install(app: Flask) -> None:
    for kind in (HTTPException, RecordsError, SandboxError):
        app.register_error_handler(kind, _respond)


def is_htmx() -> bool:
    return "HTTP_HX_REQUEST" in request.environ


def as_http(error: Exception) -> HTTPException:
    return error if isinstance(error, HTTPException) else ServiceUnavailable(str(error))


def _respond(raised: Exception) -> Response:
    error = as_http(raised)
    code, message = error.code or 500, str(error.description)
    if code in default_exceptions and message == default_exceptions[code].description:
        message = _CAUSES.get(code, message)
        if code == 413:
            message = f"This form takes at most {request.max_content_length:,} bytes. Send less."
    headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
    if is_htmx():
        return Response(message, code, headers, mimetype="text/plain")
    # Other forms may hold a sign-in link, and another site must not put its words on our page.
    typed = typed_texts() if request.blueprint == "lessons" and not is_cross_site() else []
    page = render_template(
        "error.html",
        code=code,
        title=_TITLES.get(code, error.name),
        message=message,
        typed=typed,
        lesson=services().library.get((request.view_args or {}).get("lesson_id", "")),
    )
    return Response(page, code, headers)
