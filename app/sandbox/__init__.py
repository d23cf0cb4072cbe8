"""Runs untrusted code and returns data, on a native or a WebAssembly back end."""

from app.sandbox.scheduler import MOST_RUNS
from app.sandbox.service import Sandbox
from app.sandbox.values import (
    AUTHOR,
    Limits,
    Outcome,
    Owner,
    SandboxError,
    Status,
    UnsupportedError,
)

__all__ = [
    "AUTHOR",
    "MOST_RUNS",
    "Limits",
    "Outcome",
    "Owner",
    "Sandbox",
    "SandboxError",
    "Status",
    "UnsupportedError",
]
