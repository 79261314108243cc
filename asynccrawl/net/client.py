"""The one HTTP client. Every request is throttled, bounded, guarded and retried."""

import asyncio
import logging
import random
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from itertools import count
from time import monotonic
from typing import Any, Self
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from asynccrawl.errors import HttpError, NodeError
from asynccrawl.model import Reason
from asynccrawl.net import urls
from asynccrawl.net.breaker import CircuitBreaker
from asynccrawl.net.network import Network
from asynccrawl.net.response import Response, may_pass
from asynccrawl.net.secrets import redact
from asynccrawl.net.settings import HttpSettings
from asynccrawl.net.throttle import Host, RateLimiter, long_pause
from asynccrawl.net.transport import Request, TlsError, Transport

log = logging.getLogger(__name__)

_TOO_FAST = (429, 503)
_LONGEST_SHARED_PAUSE = 3600.0  # or one answer could close a host to a server until it is restarted
_PROBE_SECONDS = 10.0
_RECENT_HOSTS = 256  # that progress tells of


class _Route(Struct, eq=False):
    origin: str
    limiter: RateLimiter
    host: Host
    breaker: CircuitBreaker


class Hops(Struct):
    """The answers to a request and to its redirects, one by one. Leaving the loop stops before the next hop."""

    request: Request
    send: Callable[[Request], Awaitable[Response]]
    limit: int
    _last: Response | None = None
    _followed: int = 0

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Response:
        if last := self._last:
            if not (target := last.location):
                raise StopAsyncIteration
            if self._followed == self.limit:
                raise too_many_redirects(self.limit)
            self._followed += 1
            self.request = self._redirected(self.request, last.status, target)
        self._last = await self.send(self.request)
        return self._last

    @staticmethod
    def _redirected(request: Request, status: int, target: str) -> Request:
        if status == 303 or (status < 303 and request.method == "POST"):
            request = request.replace(method="GET", body=None)
        headers = request.headers if urls.shares_credentials(request.url, target) else {}
        return request.replace(url=target, headers=headers, keep_gzip=False)


def too_many_redirects(limit: int) -> NodeError:
    return NodeError(Reason.REDIRECT_LOOP, f"a loop, or more than {limit} redirects")


class Client:
    """The HTTP client that a custom source is given. It throttles, retries and sends the source's credentials.

    `home` is the URL that the user gave: credentials go to its origin only, and it alone may be a private address.
    Without one, that is true of each URL passed to `request`.
    """

    def __init__(
        self, settings: HttpSettings | None = None, *, home: str | None = None, network: Network | None = None
    ) -> None:
        self.settings = settings or HttpSettings()
        self._home = home and urls.origin(urls.parse_typed(home))
        self._network = network or Network()
        self._routes: dict[str, _Route] = {}
        self._recent: OrderedDict[_Route, None] = OrderedDict()
        self.transport = Transport(self.settings, self._network, self._home)
        if self._home:
            self.transport.guard.trust(urls.hostname(self._home))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for route in self._routes.values():
            route.limiter.demands.pop(self, None)
            route.host.ceilings.pop(self, None)
        await self.transport.close()

    async def get(
        self, url: str, *, params: Mapping[str, Any] | None = None, headers: Mapping[str, str] | None = None
    ) -> Response:
        """Make a GET request, as `request` does."""
        return await self.request("GET", url, params=params, headers=headers)

    async def request(
        self,
        method: str,
        url: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        json: Any = None,
        form: Mapping[str, str] | None = None,
        body: bytes | None = None,
        max_bytes: int | None = None,
    ) -> Response:
        """Make a request and follow its redirects. Any status is returned; no answer at all raises NodeError."""
        if params:
            url += ("&" if "?" in url else "?") + urlencode(params, doseq=True)
        if not (target := urls.join(url, url)):
            raise NodeError(Reason.NETWORK_ERROR, "not an http or https URL")
        headers = dict(headers or {})
        if json is not None:
            body, headers = msgspec.json.encode(json), {"Content-Type": "application/json"} | headers
        elif form is not None:
            body, headers = urlencode(form).encode(), {"Content-Type": "application/x-www-form-urlencoded"} | headers
        if not self._home:
            self.transport.guard.trust(urls.hostname(target))
        return await self.follow(Request(target, method, headers, body, max_bytes))

    async def follow(self, request: Request, *, probes: bool = True) -> Response:
        """Follow redirects, unless that would take a body, or credentials that have no home, to another origin."""
        hops = Hops(request, lambda hop: self.send(hop, probes=probes), self.settings.max_redirects)
        async for response in hops:
            resends = hops.request.body and (response.status > 303 or hops.request.method != "POST")
            is_private = (resends and response.status != 303) or (self.settings.has_credentials and not self._home)
            if is_private and not urls.shares_credentials(response.url, response.location or response.url):
                break
        return response

    async def send(self, request: Request, *, probes: bool = True, retries: int | None = None) -> Response:
        """Make one hop, with retries.

        `probes` is false for files such as robots.txt, whose failure says nothing about the host's health.
        """
        route = self._route(request.url)
        retries = self.settings.retries if retries is None else retries
        was_refused = False
        for attempt in count():
            await route.breaker.wait()
            response = None
            try:
                response = await self._attempt(route, request)
            except NodeError as error:
                if error.reason not in (Reason.TIMEOUT, Reason.NETWORK_ERROR) or isinstance(error, TlsError):
                    raise
                route.breaker.check()
                trouble = error
                # Each timeout is already a long wait, and half a streamed body cannot be taken back.
                allowed = 0 if request.into else min(retries, 1) if error.reason is Reason.TIMEOUT else retries
            else:
                if not _is_transient(response):
                    if was_refused:
                        route.host.relented()
                    if probes and request.method == "GET" and not request.into:
                        route.breaker.answered(request.url)
                    return response
                trouble = HttpError(response.status)
                was_refused = response.status in _TOO_FAST
                allowed = 2 * retries if was_refused else retries
            # A 500 is one page's bug, and a 429 comes from a host that is very much alive.
            if probes and request.method == "GET" and not (response and response.status in (429, 500)):
                await route.breaker.failed(request.url, trouble, self._answers)
            if attempt >= allowed:
                break
            if response is None or not response.retry_after:
                await asyncio.sleep(min(0.25 * 2**attempt, 30.0) * random.uniform(1, 1.25))
        if response is None:
            raise trouble
        if probes and response.status == 429 and request.method == "GET":
            await route.breaker.failed(request.url, trouble, self._answers)
        return response

    async def turn(self, url: str) -> Host:
        """Wait until a request may start. The caller must `release` the host afterwards."""
        await self._take_turn(route := self._route(url))
        self._network.sockets.release()
        return route.host

    async def _take_turn(self, route: _Route) -> None:
        self._recent[route] = None
        self._recent.move_to_end(route)
        if len(self._recent) > _RECENT_HOSTS:
            self._recent.popitem(last=False)
        await route.host.acquire()
        try:
            route.breaker.check()
            # Last, or the gap could shrink.
            await route.limiter.wait(route.host, self._network.sockets, self.settings.max_retry_after)
        except BaseException as error:
            route.host.release()
            if isinstance(error, NodeError):  # the pause that another source was asked for is too long for this one too
                route.breaker.down = route.breaker.down or error
            raise

    def slow_down(self, url: str, gap: float) -> None:
        """Keep at least this gap to the URL's site from now on."""
        demands = self._route(url).limiter.demands
        demands[self] = max(demands[self], gap)

    @property
    def delay(self) -> float:
        return max((route.limiter.gap(route.host) for route in self._recent), default=0.0)

    @property
    def waiting(self) -> str | None:
        """What requests are being held back for, if anything."""
        for route in self._recent:
            if route.host.paused_until > monotonic():
                return route.host.paused_for
            if route.breaker.is_probing:
                return f"{urls.host(route.origin)} has stopped answering, and is being tried again"
        return None

    def is_throttled(self, url: str) -> bool:
        route = self._routes.get(urls.origin(url))
        return route is not None and route.limiter.gap(route.host) > 0

    def outage(self, url: str) -> str | None:
        """Why the URL's host was given up on, if it was."""
        down = self._route(url).breaker.down
        return down.detail if down else None

    def _route(self, url: str) -> _Route:
        if not (route := self._routes.get(origin := urls.origin(url))):
            breaker = CircuitBreaker(self.settings.patience)
            route = self._routes[origin] = _Route(origin, *self._network.throttles(url), breaker)
            route.limiter.demands.setdefault(self, self.settings.throttle)
            route.host.ceilings[self] = self.settings.concurrency
        return route

    async def _attempt(self, route: _Route, request: Request) -> Response:
        await self._take_turn(route)
        host, started, sent = route.host, monotonic(), route.limiter.sending()
        try:
            response = await self.transport.send(request, sent if route.limiter.gap(host) else None)
        except NodeError as error:
            log.info("%s %s: %s", request.method, redact(request.url), error.detail)
            if error.reason in (Reason.TIMEOUT, Reason.NETWORK_ERROR):
                host.failed(started)
            raise
        else:
            if log.isEnabledFor(logging.INFO):
                log.info("%s %s: %d", request.method, redact(request.url), response.status)
            if not _is_transient(response):
                host.answered(monotonic() - started)
            else:
                if (pause := response.retry_after or 0.0) > self.settings.max_retry_after:
                    route.breaker.down, pause = long_pause(pause), min(pause, _LONGEST_SHARED_PAUSE)
                asked = f"{pause / 60:.0f} minutes" if pause >= 90 else f"{pause:.0f} seconds"
                host.pause(pause, f"the site answered {response.status} and asked for {asked}")
                (host.refused if response.status in _TOO_FAST else host.failed)(started)
            return response
        finally:
            sent()
            self._network.sockets.release()
            host.release()

    async def _answers(self, url: str) -> bool:
        probe = Request(url, max_bytes=64 * 1024, truncate=True, timeout=min(self.settings.timeout, _PROBE_SECONDS))
        try:
            return not _is_transient(await self._attempt(self._route(url), probe))
        except NodeError:
            return False


def _is_transient(response: Response) -> bool:
    return may_pass(response.status) and response.status != 501 and "cf-mitigated" not in response.headers
