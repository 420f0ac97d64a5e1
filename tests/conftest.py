import pytest

from .servers import server


@pytest.fixture(scope="session")
def server_url():
    """One real server process with the default settings. Tests share it, so use sessions of your own."""
    with server() as running:
        yield running.url
