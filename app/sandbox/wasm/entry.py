"""The Python that runs inside Pyodide, around the same guest as on the native back end."""

import sys
from collections.abc import Callable

from app.sandbox import guest

Serve = Callable[[str, Callable[[str], object]], None]


def prepare() -> None:
    """Done once, before the snapshot."""
    guest.preload()


def wake() -> Serve:
    """Done in each process, before it is given a job."""
    # WebAssembly is compiled as it is first called, which the job should not wait for.
    sys.modules["app.sandbox.child.runner"].warm_up()
    guest.reseed()
    return lambda job, write: guest.serve(job.encode(), lambda line: write(line.decode()))
