"""Static files, fingerprinted so that browsers keep them, and compression."""

import gzip
import hashlib
import mimetypes
import posixpath
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from flask import Flask, Response, abort, request
from isal import igzip

from app.files import STATIC

BUNDLES = {
    "eighty.css": ["vendor/temml/Temml-Local.css", "css/*.css"],
    "eighty.js": ["vendor/htmx/htmx.min.js", "js/*.js"],
}
# Windows takes these from its registry, where they are often wrong.
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_INDENTS_AND_COMMENTS = re.compile(rb"^ *(//.*\n|/\*.*\*/\n)?", re.MULTILINE)
_FONT_ADDRESS = re.compile(rb"""url\(["']([\w./-]+\.woff2)["']\)""")
_WORTH_COMPRESSING = 2500  # About two packets.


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
def _files() -> dict[str, Path]:
    found = (path for path in STATIC.rglob("*") if path.is_file())
    return {path.relative_to(STATIC).as_posix(): path for path in found}


@cache
def _asset(name: str) -> Asset:
    if name in BUNDLES:
        paths = [path for pattern in BUNDLES[name] for path in sorted(STATIC.glob(pattern))]
        joined = b"\n".join(map(_bundled, paths))
        content = _INDENTS_AND_COMMENTS.sub(b"", joined)
    else:
        content = _files()[name].read_bytes()
    kind = _TYPES.get(Path(name).suffix) or mimetypes.guess_type(name)[0] or "text/plain"
    return Asset(content, kind)


def _bundled(path: Path) -> bytes:
    """A file as part of a bundle, where a style sheet's fonts need their fingerprinted address."""

    def address(found: re.Match[bytes]) -> bytes:
        name = posixpath.normpath(
            f"{path.parent.relative_to(STATIC).as_posix()}/{found[1].decode()}"
        )
        return f'url("{name}?v={_asset(name).fingerprint}")'.encode()

    content = path.read_bytes().replace(b"\r\n", b"\n")
    return _FONT_ADDRESS.sub(address, content) if path.suffix == ".css" else content


def _serve(name: str) -> Response:
    if name not in BUNDLES and name not in _files():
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
        response.set_data(igzip.compress(content, 1, mtime=0))  # Several times as quick as zlib.
        response.headers["Content-Encoding"] = "gzip"
    return response


def _takes_gzip() -> bool:
    return "gzip" in request.environ.get("HTTP_ACCEPT_ENCODING", "")
