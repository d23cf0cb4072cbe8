"""Adds the author's preview to the app: a token, live reloading, source errors and keys."""

import hmac
import zlib
from urllib.parse import quote

from flask import Flask, Response, abort, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.wrappers import Response as BaseResponse

from app.web.errors import is_htmx
from app.web.services import services


def install(app: Flask, token: str) -> None:
    # Browsers share cookies between ports, and two previews may run at once.
    cookie = f"eighty-preview-{zlib.crc32(token.encode()):x}"
    keys_cookie = f"{cookie}-keys"

    def matches(given: str) -> bool:
        return hmac.compare_digest(given.encode(), token.encode())

    def set_cookie(response: BaseResponse, name: str, value: str) -> BaseResponse:
        response.set_cookie(name, value, httponly=True, samesite="Lax")
        return response

    def require_token() -> ResponseReturnValue | None:
        if request.endpoint == "static" or request.path == "/healthz":
            return None
        if request.method == "GET" and matches(request.args.get("token", "")):
            lessons = services().library.ids
            start = f"/lessons/{lessons[0]}/" if len(lessons) == 1 else "/"
            return set_cookie(redirect(start), cookie, token)
        if not matches(request.cookies.get(cookie, "")):
            abort(403, "This is an author's preview. Open the address that its command printed.")
        g.is_author = True
        g.preview_run = cookie
        g.show_keys = request.cookies.get(keys_cookie) == "on"
        return _redirect_from_removed_section()

    def switch_keys() -> ResponseReturnValue:
        back = "/" + quote(request.form.get("back", "").lstrip("/\\ \t\r\n"))
        return set_cookie(redirect(back, 303), keys_cookie, "off" if g.show_keys else "on")

    app.before_request(require_token)
    app.add_url_rule("/_preview/keys", view_func=switch_keys, methods=["POST"])
    app.add_url_rule("/_preview/version", view_func=_version)
    app.jinja_env.globals["preview"] = _panel


def _version() -> Response:
    return Response(_fingerprint(), mimetype="text/plain")


def _fingerprint() -> str:
    """This changes with each save, and with each start, because a start discards the records."""
    library = services().library
    versions = [(lesson.id, lesson.version) for lesson in library.lessons.values()]
    return str(zlib.crc32(repr((g.preview_run, versions, library.errors)).encode()))


def _redirect_from_removed_section() -> ResponseReturnValue | None:
    """Keep the open tab useful when a save takes its section away."""
    route = request.view_args or {}
    lesson = services().library.get(route.get("lesson_id", ""))
    gone = lesson and "section_id" in route and route["section_id"] not in lesson.positions
    if lesson and gone and request.method == "GET" and not is_htmx():
        return redirect(f"/lessons/{lesson.id}/")
    return None


def _panel() -> str:
    if not g.get("is_author"):
        return ""
    errors = services().library.errors
    if lesson_id := (request.view_args or {}).get("lesson_id"):
        errors = {lesson_id: errors[lesson_id]} if lesson_id in errors else {}
    found = [error for group in errors.values() for error in group]
    return render_template("preview.html", errors=found, version=_fingerprint(), back=request.path)
