import logging

import pytest

from asynccrawl.net import secrets
from tests.support.crawls import Trial
from tests.support.sites import Site


@pytest.fixture(autouse=True)
def _forget_secrets():
    """A process hides every secret it has read, so one test's password would blank out words in the next."""
    secrets._revealed.clear()


@pytest.fixture(autouse=True)
def faults():
    """The faults of our own that a crawl logged. They fail the test, unless it clears them."""
    logged, handler = [], logging.Handler(logging.ERROR)
    handler.emit = lambda record: logged.append(record.getMessage())
    logging.getLogger("asynccrawl").addHandler(handler)
    yield logged
    logging.getLogger("asynccrawl").removeHandler(handler)
    assert not logged, logged[0]


@pytest.fixture
def serve():
    """Starts loopback sites: `site = serve({"/": page("home", "/a")})`."""
    sites = []

    def serve(*args, **kwargs):
        sites.append(Site(*args, **kwargs))
        return sites[-1]

    yield serve
    for site in sites:
        site.close()


@pytest.fixture
def trial(tmp_path):
    return Trial(tmp_path / "crawl.db")
