import pytest

from tests.browser.helpers import TEST_LESSONS
from tests.support import running_server


@pytest.fixture(scope="session")
def tour():
    """One server of these tests' own lesson. Each browser context is a new learner."""
    with running_server(TEST_LESSONS) as server:
        yield server
