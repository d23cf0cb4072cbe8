"""Both back ends as one fixture: `from tests.sandbox.backends import backend`."""

import atexit
import functools
import sys
import textwrap

import pytest

from app.sandbox import AUTHOR, Limits, Sandbox
from app.sandbox.guest import PROBE

KINDS = ["native", "wasm"] if sys.platform == "linux" else ["wasm"]


@functools.cache
def started(kind):
    """Cached, because pytest makes a fixture anew for each module that imports it."""
    sandbox = Sandbox(kind)
    atexit.register(sandbox.close)
    status = sandbox.wait()
    assert status.state == "ready", status.message
    return sandbox


@pytest.fixture(scope="session", params=KINDS)
def backend(request):
    return started(request.param)


def probe(sandbox, source, owner=AUTHOR, **limits):
    """Run plain Python in a child, without the runner, so that only the confinement can stop it."""
    return sandbox.run({PROBE: textwrap.dedent(source)}, owner, Limits(**limits))
