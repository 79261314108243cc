import pytest

from asynccrawl.net.listening import is_loopback, origin_of


@pytest.mark.parametrize(("host", "shown"), [("0.0.0.0", "127.0.0.1"), ("::", "[::1]"), ("kb.lan", "kb.lan")])
def test_the_printed_address_can_be_opened(host, shown):
    assert origin_of(host, 80) == f"http://{shown}:80"


def test_a_name_that_begins_like_a_loopback_address_is_none():
    hosts = ["localhost", "127.0.0.2", "::1", "127.example.com", "0.0.0.0", "::"]
    assert list(filter(is_loopback, hosts)) == hosts[:3]
