"""Every test here that runs code runs on each back end, because both must give one verdict.

The wasm back end is much slower. While you work, leave it out with `-k "not wasm"`.
"""

import pytest

from tests.sandbox.backends import KINDS, started


@pytest.fixture(scope="session", params=KINDS)
def sandbox(request):
    return started(request.param)


@pytest.fixture
def sandbox_setting(sandbox, monkeypatch):
    """For commands, which start a sandbox of their own."""
    monkeypatch.setenv("EIGHTY_SANDBOX", sandbox.status.backend)
