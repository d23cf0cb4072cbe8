"""Runs untrusted code and returns data, on a native or a WebAssembly back end."""

from app.sandbox.runs import (
    AUTHOR,
    Limits,
    Outcome,
    Owner,
    SandboxError,
    Status,
    UnsupportedError,
)
from app.sandbox.scheduler import MAX_RUNS
from app.sandbox.service import Sandbox

__all__ = [
    "AUTHOR",
    "MAX_RUNS",
    "Limits",
    "Outcome",
    "Owner",
    "Sandbox",
    "SandboxError",
    "Status",
    "UnsupportedError",
]
