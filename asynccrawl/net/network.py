"""What all the sources of one crawler share."""

from collections import defaultdict

from aiohttp import ThreadedResolver
from aiohttp.abc import AbstractResolver

from asynccrawl.net import urls
from asynccrawl.net.sockets import Sockets
from asynccrawl.net.throttle import Host, RateLimiter


class Network:
    def __init__(self, resolver: AbstractResolver | None = None) -> None:
        self.resolver = resolver or ThreadedResolver()
        self.sockets = Sockets()
        self._limiters: defaultdict[str, RateLimiter] = defaultdict(RateLimiter)
        self._hosts: defaultdict[str, Host] = defaultdict(Host)

    def throttles(self, url: str) -> tuple[RateLimiter, Host]:
        host = urls.host(url)
        return self._limiters[urls.site(host)], self._hosts[host.removeprefix("www.")]
