"""Requests to a website: robots.txt first, conditional where possible, and every redirect checked."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import msgspec

from asynccrawl.errors import HttpError, NodeError, SourceError
from asynccrawl.model import Reason
from asynccrawl.net import urls
from asynccrawl.net.client import Client
from asynccrawl.net.response import Response
from asynccrawl.net.transport import Request
from asynccrawl.sources.website import impostors, robots
from asynccrawl.sources.website.browser.renderer import Renderer
from asynccrawl.sources.website.browser.rendering import Rendering
from asynccrawl.sources.website.robots import Rules
from asynccrawl.sources.website.settings import Website
from asynccrawl.store.visits import Visit

T = TypeVar("T")
_ACCEPT = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
_HELD_RESPONSES = 8


class Once:
    """Does each piece of work once, for all who wait for it, and remembers how it went."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}

    async def get(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        if (task := self._tasks.get(key)) is None:
            task = self._tasks[key] = asyncio.ensure_future(work())
        try:
            result: T = task.result() if task.done() else await asyncio.shield(task)
        except NodeError as error:
            raise NodeError(error.reason, error.detail) from None  # a new one, or its traceback would grow for ever
        return result

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)


@dataclass(frozen=True, slots=True)
class Ending:
    """Where a chain of redirects ends: at an answer, or at a URL that may not be requested."""

    url: str
    response: Response | None
    refusal: Visit | None
    permanent: bool
    """Whether every hop was."""


class Fetcher:
    def __init__(self, settings: Website, http: Client) -> None:
        self.once = Once()
        self._settings = settings
        self._http = http
        self._held: OrderedDict[str, Response] = OrderedDict()
        self.renderer = Renderer(settings.browser, http)
        self._has_credentials = settings.has_credentials
        self._session = None
        if settings.login:
            from asynccrawl.sources.website.login.session import Session

            self._session = Session(settings.login, settings.url, http, self.renderer)

    async def open(self) -> None:
        """Sign in, if the source does and robots.txt lets it start. Raises SourceError."""
        try:
            if self._session and not await self.forbidden(self._settings.url):
                await self._session.open()
        except NodeError as error:
            raise SourceError(error.detail) from None

    async def close(self) -> None:
        await self.once.close()
        await self.renderer.close()

    async def rules(self, url: str) -> Rules:
        """Raises NodeError if robots.txt cannot be had, since then nothing on its host may be fetched."""
        origin = urls.origin(url)
        return await self.once.get(("robots", origin), lambda: self._fetch_rules(origin))

    async def forbidden(self, url: str) -> Visit | None:
        if self._settings.ignore_robots or (await self.rules(url)).allows(url):
            return None
        return Visit.refusal(Reason.ROBOTS, "robots.txt forbids it", gone=True).replace(children=())

    async def get(self, url: str, version: str | None = None, *, sitemap: bool = False) -> Response:
        """Make one hop, conditionally if there is a version."""
        if held := self._held.pop(url.partition("#")[0], None):
            return held if held.url == url else replace(held, url=url)
        request = Request(url, headers=conditions(url, version))
        if not sitemap:
            return await self.send(request)
        send = partial(self._http.send, replace(request, max_bytes=self._settings.max_sitemap_bytes), vouches=False)
        # Most sites have no /sitemap.xml, and that is no reason to sign in again.
        return await (self._session.fetch(send) if self._session and self._session.can_check else send())

    async def send(self, request: Request) -> Response:
        if self._session:
            return await self._session.fetch(lambda: self._http.send(request))
        response = await self._http.send(request)
        if self._has_credentials:
            from asynccrawl.sources.website.login import signs

            if response.ok and signs.is_form(response):
                raise NodeError(Reason.LOGIN, "a login form stands in for the page")
        return response

    async def render(self, url: str, shell: Response) -> Rendering:
        """Run the scripts of a page that was just fetched."""
        if self._settings.render == "never":
            raise NodeError(Reason.NEEDS_BROWSER, "scripts make the content, and render is never")
        unused = [shell]

        async def attempt() -> Rendering:
            # After signing in again, the old shell may hold the old session's tokens.
            page = unused.pop() if unused else await self._http.send(Request(url, headers=_ACCEPT))
            if not page.ok:
                return Rendering(url, page.status, page.headers, page.body)
            return await self.renderer.render(url, page)

        return await (self._session.fetch(attempt) if self._session else attempt())

    def hold(self, response: Response) -> None:
        """Keep the answer that a redirect led to, for the visit to its own node."""
        self._held[response.url.partition("#")[0]] = response
        if len(self._held) > _HELD_RESPONSES:
            self._held.popitem(last=False)

    async def follow(
        self,
        response: Response,
        refuse: Callable[[str], Visit | None],
        version_of: Callable[[str], Awaitable[str | None]],
        *,
        sitemap: bool = False,
    ) -> Ending:
        """Follow redirects. A URL may come round again, as it does when a site first sets a cookie."""
        permanent = True
        for hops in range(self._settings.max_redirects + 1):
            if not (url := response.location):
                return Ending(response.url, response, None, permanent)
            if hops == self._settings.max_redirects:
                break
            permanent &= response.permanent
            if refusal := refuse(url) or await self.forbidden(url):
                return Ending(url, None, refusal, permanent)
            response = await self.get(url, await version_of(url), sitemap=sitemap)
        raise self.too_many_redirects()

    def too_many_redirects(self) -> NodeError:
        return NodeError(Reason.REDIRECT_LOOP, f"a loop, or more than {self._settings.max_redirects} redirects")

    async def _fetch_rules(self, origin: str) -> Rules:
        request = Request(origin + "/robots.txt", max_bytes=robots.MAX_BYTES, truncate=True)
        try:
            response = await self._http.follow(request, vouches=False)
            if response.status == 429 or response.status >= 500:
                response.raise_for_status()
        except NodeError as error:
            if error.reason is Reason.REDIRECT_LOOP or self._settings.ignore_robots:
                return Rules()
            raise NodeError(error.reason, f"cannot read {origin}/robots.txt: {error.detail}") from None
        rules = Rules.parse(response.body) if response.ok else Rules(is_certain=response.status in (404, 410))
        if not self._settings.ignore_robots:
            self._http.slow_down(origin, rules.crawl_delay)
        return rules


def version_of(response: Response) -> str | None:
    """What a later request needs in order to be conditional. It holds for this URL only."""
    validators = response.headers.get("ETag"), response.headers.get("Last-Modified")
    usable = [each if each and each.isascii() and each.isprintable() else None for each in validators]
    # A date has no finer grain than a second, so one this fresh could hide a second edit.
    if usable[1] == response.headers.get("Date"):
        usable[1] = None
    return msgspec.json.encode([response.url, *usable]).decode() if any(usable) else None


def unsuccessful(response: Response) -> Visit:
    is_missing = response.status in (404, 410)  # such a page may carry a vendor's script like any other
    if impostors.is_challenge(response.headers, b"" if is_missing else response.body):
        return Visit.failure(Reason.CHALLENGE, f"a bot challenge stands in for the page (HTTP {response.status})")
    failure = Visit.failure(Reason.HTTP_ERROR, HttpError(response.status).detail)
    return failure.replace(gone=True, children=(), read=True) if is_missing else failure


def conditions(url: str, version: str | None) -> dict[str, str]:
    if version:
        valid_for, etag, modified, *_ = msgspec.json.decode(version)
        if valid_for == url:
            return (
                _ACCEPT
                | ({"If-None-Match": etag} if etag else {})
                | ({"If-Modified-Since": modified} if modified else {})
            )
    return _ACCEPT
