"""Eighty's own HTTP server. The app does not depend on it, and runs on any WSGI server."""

from app.web.server.supervisor import serve
from app.web.server.worker import run

__all__ = ["run", "serve"]
