"""The functions that `host.mjs` calls inside Pyodide."""

from collections.abc import Callable

from app.sandbox import guest

Serve = Callable[[str, Callable[[str], object]], None]


def prepare() -> None:
    """Load everything. This is called once, before the snapshot is made."""
    guest.preload()


def wake() -> Serve:
    """Get a restored process ready, and return the function that serves its job."""
    from app.sandbox.child import runner  # It must not be imported before `prepare` has run.

    # WebAssembly is compiled as it is first called, which the job should not wait for.
    runner.warm_up(rounds=1)
    guest.reseed()
    return lambda job, write: guest.serve(job.encode(), lambda line: write(line.decode()))
