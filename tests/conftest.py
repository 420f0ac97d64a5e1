import pytest

from .servers import server


@pytest.fixture(scope="session")
def server_url():
    """One real server process with the default settings. Tests share it, so use sessions of your own."""
    with server() as running:
        yield running.url


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A browser takes seconds for each test, so all of its tests count as long."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.long)
