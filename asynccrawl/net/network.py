"""What all the sources of one crawler share."""

from collections import defaultdict
from time import monotonic

from aiohttp import ThreadedResolver
from aiohttp.abc import AbstractResolver

from asynccrawl.errors import NodeError
from asynccrawl.net import urls
from asynccrawl.net.guard import Guard, PrivateAddress
from asynccrawl.net.sockets import Sockets
from asynccrawl.net.throttle import Host, RateLimiter

_HOSTS_KEPT = 2048


class Network:
    def __init__(self, resolver: AbstractResolver | None = None) -> None:
        self.resolver = resolver or ThreadedResolver()
        self.sockets = Sockets()
        self._limiters: defaultdict[str, RateLimiter] = defaultdict(RateLimiter)
        self._hosts: defaultdict[str, Host] = defaultdict(lambda: Host(self.sockets))
        self._room = _HOSTS_KEPT

    def throttles(self, url: str) -> tuple[RateLimiter, Host]:
        if len(self._hosts) > self._room:
            self._forget_idle()
        host = urls.host(url)
        return self._limiters[urls.site(host)], self._hosts[host.removeprefix("www.")]

    async def refuse_private(self, url: str) -> None:
        """Raise PrivateAddress now, for a caller who would otherwise learn of it later. Each request is checked too."""
        try:
            await Guard(self.resolver, public_only=True).check(urls.hostname(url))
        except PrivateAddress:
            raise
        except (NodeError, UnicodeError):
            pass  # the request itself says why the name does not resolve

    def _forget_idle(self) -> None:
        """A server meets new hosts without end. One that is idle, and asked for no pause, starts afresh."""
        now = monotonic()
        for name in [name for name, host in self._hosts.items() if not host.ceilings and host.paused_until < now]:
            del self._hosts[name]
        for name in [name for name, limiter in self._limiters.items() if not limiter.demands]:
            del self._limiters[name]
        self._room = max(_HOSTS_KEPT, 2 * len(self._hosts))
