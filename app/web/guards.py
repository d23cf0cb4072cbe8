"""What every request must pass, and the safety headers that every response gets."""

import ipaddress
import socket
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, abort, request

from app.db.models import RecordsError
from app.settings import Settings
from app.web.identity import current_learner, is_instructor
from app.web.services import services

HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
]

_UNKNOWN_HOST = (
    b"This server does not answer to that name. "
    b"Its operator can set EIGHTY_URL to the address that learners use.\n"
)
_OPEN_PATHS = ("/join", "/me", "/teach", "/static/", "/healthz")


def install(app: Flask, settings: Settings) -> None:
    app.wsgi_app = _Middleware(app.wsgi_app, settings)  # type: ignore[method-assign]
    app.jinja_env.globals["may_see_lessons"] = may_see_lessons

    @app.before_request
    def refuse_cross_site_posts() -> None:
        if request.method not in ("GET", "HEAD") and is_cross_site():
            abort(403, "That form was sent from another site, so nothing was done.")

    if settings.roster_only:
        app.before_request(_require_roster)


def may_see_lessons() -> bool:
    """Whether the lessons are open to this person. It never raises, so error pages can ask."""
    if not services().settings.roster_only or current_learner().signed_in:
        return True
    try:
        return is_instructor()
    except RecordsError:
        return False


class _Middleware:
    """Checks the host, mounts the app at its public address, and adds the headers.

    The address comes from the settings alone, so no X-Forwarded header is ever trusted.
    """

    def __init__(self, app: WSGIApplication, settings: Settings) -> None:
        self._app = app
        self._public = urlsplit(settings.url.rstrip("/"))
        self._on_network = not _is_loopback(settings.host)
        self._names = {"localhost", settings.host.lower(), self._public.hostname or "localhost"}
        if self._on_network:
            self._names.add(socket.gethostname().lower())
        self._is_known = lru_cache(64)(self._check_host)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            # Pages are personal: no cache, and so no back button, may show them to someone else.
            if not any(name == "Cache-Control" for name, _ in headers):
                headers.append(("Cache-Control", "no-store"))
            return start_response(status, headers + HEADERS, *error)

        if not self._is_known(environ.get("HTTP_HOST", "")):
            start("400 Bad Request", [("Content-Type", "text/plain; charset=utf-8")])
            return [_UNKNOWN_HOST]
        if self._public.netloc:
            environ["wsgi.url_scheme"] = self._public.scheme
            environ["HTTP_HOST"] = self._public.netloc
            environ["SCRIPT_NAME"] = prefix = self._public.path
            if f"{environ['PATH_INFO']}/".startswith(f"{prefix}/"):
                environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix)
        return self._app(environ, start)

    def _check_host(self, header: str) -> bool:
        try:
            parts = urlsplit(f"//{header}")
            if parts.netloc != header or "@" in header or parts.port == 0:
                return False
            if parts.hostname in self._names:
                return True
            # Unlike a name, an IP address cannot be pointed at this server by another site.
            return ipaddress.ip_address(parts.hostname or "").is_loopback or self._on_network
        except ValueError:
            return False


def _is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or host.startswith("127.")


def is_cross_site() -> bool:
    """Browsers send Sec-Fetch-Site or Origin with every post, and a page cannot forge either."""
    if site := request.environ.get("HTTP_SEC_FETCH_SITE"):
        return site not in ("same-origin", "none")
    if origin := request.environ.get("HTTP_ORIGIN"):
        return bool(origin.lower() != f"{request.scheme}://{request.host}".lower())
    return False


def _require_roster() -> None:
    if not (request.path.startswith(_OPEN_PATHS) or current_learner().signed_in or is_instructor()):
        abort(403, "These lessons are for a class. Open the personal link from your instructor.")
