"""Fetching a URL of a website: robots.txt first, conditionally where possible, and with every redirect checked."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from time import monotonic
from typing import Any, NamedTuple, Self, TypeVar

import msgspec

from asynccrawl.errors import NodeError, SourceError
from asynccrawl.model import Reason, Value
from asynccrawl.net import urls
from asynccrawl.net.client import Client, Hops
from asynccrawl.net.response import Response, may_pass
from asynccrawl.net.transport import Request
from asynccrawl.sources.website import robots
from asynccrawl.sources.website.browser.renderer import Renderer
from asynccrawl.sources.website.browser.rendering import Rendering
from asynccrawl.sources.website.robots import Rules
from asynccrawl.sources.website.scope import FORBIDDEN, Refusal
from asynccrawl.sources.website.settings import Website

T = TypeVar("T")
FORM_STANDS_IN = "a login form stands in for the page"
_ACCEPT = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
_HELD_RESPONSES = 8
_ROBOTS_SECONDS = 24 * 3600


class RobotsUnavailable(NodeError):
    """Nothing on its host may be fetched."""


class Validators(Value, frozen=True, array_like=True):
    """A node's stored version: what tells the next visit that it has not changed."""

    url: str | None = None
    """Which gave the next two."""
    etag: str | None = None
    modified: str | None = None
    marks: Sequence[str] = ()
    """Of a rendered page: hashes of the requests that failed. Of a recording: what else its text came from."""
    rendered: bool = False
    digest: str | None = None
    """Of the answer, since many servers give no validators, or new ones for the same bytes."""

    @classmethod
    def of(cls, response: Response, digest: str | None = None) -> Self:
        given = response.headers.get("ETag"), response.headers.get("Last-Modified")
        etag, modified = (each if each and each.isascii() and each.isprintable() else None for each in given)
        # A date has no finer grain than a second, so one this fresh could hide a second edit.
        modified = None if modified == response.headers.get("Date") else modified
        return cls(response.url if etag or modified else None, etag, modified, digest=digest)

    @classmethod
    def load(cls, version: str | None) -> Self:
        return msgspec.json.decode(version, type=cls) if version else cls()

    @property
    def are_empty(self) -> bool:
        return not (self.etag or self.modified or self.marks or self.rendered or self.digest)

    def dump(self) -> str | None:
        return None if self.are_empty else msgspec.json.encode(self).decode()

    def headers(self, url: str) -> dict[str, str]:
        conditions = {"If-None-Match": self.etag, "If-Modified-Since": self.modified} if url == self.url else {}
        return {name: value for name, value in conditions.items() if value}


def digest_of(answer: Response) -> str:
    """Of all in an answer that its outcome depends on."""
    labels = answer.headers.get("Content-Type"), answer.file_name, sorted(robots.of_headers(answer.headers))
    hashed = sha256(ascii((answer.url, answer.status, labels)).encode())
    hashed.update(answer.body)
    return hashed.hexdigest()[:32]


class Fetched(NamedTuple):
    url: str
    """Where the redirects ended."""
    answer: Response | Refusal
    redirects: Sequence[Response] = ()


class Once:
    """Does each piece of work once, for all who wait for it, and remembers how it went."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}

    def start(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> "asyncio.Task[T]":
        if (task := self._tasks.get(key)) is None:
            task = self._tasks[key] = asyncio.ensure_future(work())
        return task

    async def get(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        try:
            return task.result() if (task := self.start(key, work)).done() else await asyncio.shield(task)
        except NodeError as error:
            raise error.with_traceback(None) from None  # or its traceback would grow for ever

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)


@dataclass
class Fetcher:
    settings: Website
    http: Client

    def __post_init__(self) -> None:
        self.once = Once()
        self.renderer = Renderer(self.settings.browser, self.http)
        self._held: dict[str, Response] = {}
        self._has_credentials = self.settings.has_credentials
        self._started = monotonic()
        self._session = None
        if self.settings.login:
            from asynccrawl.sources.website.login.session import Session

            self._session = Session(self.settings.login, self.settings.url, self.http, self.renderer)

    async def open(self) -> None:
        """Sign in, if the source does and robots.txt lets it start. Raises SourceError."""
        try:
            if self._session and await self.allows(self.settings.url):
                await self._session.open()
        except NodeError as error:
            raise SourceError(error.detail) from None

    async def close(self) -> None:
        await self.once.close()
        await self.renderer.close()

    async def rules(self, url: str) -> Rules:
        origin, day = urls.origin(url), (monotonic() - self._started) // _ROBOTS_SECONDS
        return await self.once.get(("robots", origin, day), lambda: self._fetch_rules(origin))

    async def allows(self, url: str) -> bool:
        return self.settings.ignore_robots or (await self.rules(url)).allows(url)

    async def fetch(
        self,
        request: Request,
        version: str | None = None,
        check: Callable[[Response], Refusal | None] = lambda redirect: None,
        *,
        is_sitemap: bool = False,
    ) -> Fetched:
        """Follow redirects for as long as `check` and robots.txt let us. A URL may come round again, with a cookie."""
        if not await self.allows(request.url):
            return Fetched(request.url, FORBIDDEN)
        send = partial(self._send, _ACCEPT | dict(request.headers), Validators.load(version), is_sitemap)
        redirects = []
        async for response in Hops(request, send, self.settings.max_redirects):
            if not (target := response.location):
                break
            redirects.append(response)
            if refusal := check(response) or (None if await self.allows(target) else FORBIDDEN):
                return Fetched(target, refusal, redirects)
        return Fetched(response.url, response, redirects)

    def hold(self, response: Response) -> None:
        """Keep the answer that a redirect led to, for the visit to its own node."""
        self._held[response.url.partition("#")[0]] = response
        if len(self._held) > _HELD_RESPONSES:
            del self._held[next(iter(self._held))]

    async def render(self, url: str, shell: Response) -> Rendering:
        """Run the scripts of a page that was just fetched."""
        if self.settings.render == "never":
            raise NodeError(Reason.NEEDS_BROWSER, "scripts make the content, and render is never")
        unused = [shell]

        async def attempt() -> Rendering:
            # After signing in again, the old shell may hold the old session's tokens.
            page = unused.pop() if unused else await self.http.send(Request(url, headers=_ACCEPT))
            return (
                await self.renderer.render(url, page)
                if page.ok
                else Rendering(url, page.status, page.headers, page.body)
            )

        return await (self._session.fetch(attempt) if self._session else attempt())

    async def _send(self, headers: dict[str, str], validators: Validators, is_sitemap: bool, hop: Request) -> Response:
        if self._held and not hop.into and (held := self._held.pop(hop.url.partition("#")[0], None)):
            return held.replace(url=hop.url)
        send = partial(
            self.http.send, hop.replace(headers=headers | validators.headers(hop.url)), probes=not is_sitemap
        )
        # Most sites have no /sitemap.xml, and that is no reason to sign in again.
        if self._session and (self._session.can_check or not is_sitemap):
            return await self._session.fetch(send)
        response = await send()
        if self._has_credentials and not is_sitemap and response.ok:
            from asynccrawl.sources.website.login import signs

            if signs.is_form(response):
                raise NodeError(Reason.LOGIN, FORM_STANDS_IN)
        return response

    async def _fetch_rules(self, origin: str) -> Rules:
        request = Request(origin + "/robots.txt", max_bytes=robots.MAX_BYTES, truncate=True)
        try:
            response = await self.http.follow(request, probes=False)
            if may_pass(response.status):
                response.raise_for_status()
        except NodeError as error:
            if error.reason is Reason.REDIRECT_LOOP or self.settings.ignore_robots:
                return Rules()
            raise RobotsUnavailable(error.reason, f"cannot read {origin}/robots.txt: {error.detail}") from None
        rules = Rules.parse(response.body) if response.ok else Rules(is_certain=response.status in (404, 410))
        if not self.settings.ignore_robots:
            self.http.slow_down(origin, rules.crawl_delay)
        return rules
