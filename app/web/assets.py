"""Static files, fingerprinted so that browsers keep them, and compression."""

import gzip
import hashlib
import mimetypes
import posixpath
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import PurePosixPath

from flask import Flask, Response, abort, request

from app.plugins import static_files

BUNDLES = {
    "eighty.css": ["vendor/temml/Temml-Local.css", "css/*.css", "plugins/*/css/*.css"],
    "eighty.js": ["vendor/htmx/htmx.min.js", "js/*.js", "plugins/*/js/*.js"],
}
# Windows takes these from its registry, where they are often wrong.
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_CSS_URL = re.compile(rb"""url\(["']?([\w./-]+)["']?\)""")
_WORTH_COMPRESSING = 2500  # Bytes; a smaller page fits in two packets as it is.
_PAGE_LEVEL = 1  # The quickest level, since a page is compressed at every request.


@dataclass(frozen=True)
class Asset:
    content: bytes
    media_type: str

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:10]

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.content)


def install(app: Flask, root: str) -> None:
    app.jinja_env.globals["asset"] = lambda name: (
        f"{root}/static/{name}?v={_asset(name).fingerprint}"
    )
    app.add_url_rule("/static/<path:name>", "static", _serve)
    app.after_request(_compress_page)


@cache
def _asset(name: str) -> Asset:
    if name in BUNDLES:
        parts = [part for pattern in BUNDLES[name] for part in _matching(pattern)]
        content = b"\n".join(map(_bundled, parts))
    else:
        content = static_files()[name].read_bytes()
    kind = _TYPES.get(PurePosixPath(name).suffix) or mimetypes.guess_type(name)[0] or "text/plain"
    return Asset(content, kind)


def _matching(pattern: str) -> list[str]:
    """The names of the static files that match. The leading slash makes the whole name count."""
    return [name for name in static_files() if PurePosixPath("/", name).match(f"/{pattern}")]


def _bundled(name: str) -> bytes:
    """A file as part of a bundle. A bundle lies in another folder, so relative URLs must change."""

    def fingerprinted(url: re.Match[bytes]) -> bytes:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), url[1].decode()))
        if target not in static_files():
            return url[0]
        return f'url("{target}?v={_asset(target).fingerprint}")'.encode()

    content = static_files()[name].read_bytes()
    return _CSS_URL.sub(fingerprinted, content) if name.endswith(".css") else content


def _serve(name: str) -> Response:
    if name not in BUNDLES and name not in static_files():
        abort(404)
    asset = _asset(name)
    compress = _takes_gzip() and asset.media_type != "font/woff2"  # That is compressed already.
    response = Response(asset.compressed if compress else asset.content, mimetype=asset.media_type)
    if compress:
        response.content_encoding = "gzip"
    current = request.args.get("v") == asset.fingerprint
    response.headers["Cache-Control"] = "max-age=31536000, immutable" if current else "no-cache"
    response.headers["Vary"] = "Accept-Encoding"
    return response


def _compress_page(response: Response) -> Response:
    """Pages are never cached, so they need no Vary header."""
    if (
        _takes_gzip()
        and response.headers.get("Content-Type", "").startswith("text/html")
        and not response.is_streamed
        and len(content := response.get_data()) > _WORTH_COMPRESSING
    ):
        response.set_data(gzip.compress(content, _PAGE_LEVEL, mtime=0))
        response.headers["Content-Encoding"] = "gzip"
    return response


def _takes_gzip() -> bool:
    return "gzip" in request.environ.get("HTTP_ACCEPT_ENCODING", "")
