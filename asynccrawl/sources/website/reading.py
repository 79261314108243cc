"""Reading single pages, outside any crawl.

Reads of one origin share its connections and its robots.txt for a while. They share no cookies and no browser, since
they may be for different people.
"""

import asyncio
import sys
from collections import OrderedDict
from collections.abc import AsyncIterator, Hashable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from time import monotonic

from asynccrawl.cancellation import to_the_end
from asynccrawl.errors import HttpError, NodeError
from asynccrawl.extraction.template.trimming import Trim
from asynccrawl.model import Document, Reason, Value
from asynccrawl.net import urls
from asynccrawl.net.client import Client, too_many_redirects
from asynccrawl.net.network import Network
from asynccrawl.net.response import Response
from asynccrawl.sources.visitor import Runner
from asynccrawl.sources.website.browser.rendering import Rendering
from asynccrawl.sources.website.classify import classify
from asynccrawl.sources.website.fetch import Fetcher, RobotsUnavailable
from asynccrawl.sources.website.pages import Pages
from asynccrawl.sources.website.parsed import PageOptions
from asynccrawl.sources.website.robots import Rules
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.site import Site
from asynccrawl.store.outcomes import NodeRow
from asynccrawl.store.records import unpack

_WARM_SECONDS = 60.0
_WARM_ORIGINS = 64
_BROWSERS = 4


class WebPage(Value, frozen=True):
    """A document, with the answer that it was extracted from."""

    packed: bytes
    """The document as it is stored, which is also the cheapest form to hand to a worker."""
    body: bytes
    """Of a rendered page, the HTML that its scripts made."""
    content_type: str | None
    status: int = 200

    @property
    def document(self) -> Document:
        return unpack(self.packed)


@dataclass(eq=False)
class _Origin:
    """What reads of one origin share."""

    fetcher: Fetcher
    """It fetches only robots.txt, and its client owns the connections."""
    expires: float
    readers: int = 0

    async def close(self) -> None:
        async with self.fetcher.http:
            await self.fetcher.close()


@dataclass
class _ReadFetcher(Fetcher):
    shared: Fetcher | None
    browsers: asyncio.Semaphore
    _has_browser = False

    async def rules(self, url: str) -> Rules:
        return await (self.shared.rules(url) if self.shared else super().rules(url))

    async def render(self, url: str, shell: Response) -> Rendering:
        if not self._has_browser:
            self._has_browser = await self.browsers.acquire()
        return await super().render(url, shell)

    async def close(self) -> None:
        try:
            await super().close()
        finally:
            if self._has_browser:
                self.browsers.release()


class PageReader:
    def __init__(self, network: Network, runner: Runner) -> None:
        self._network, self._runner = network, runner
        self._warm: OrderedDict[Hashable, _Origin] = OrderedDict()
        self._browsers = asyncio.Semaphore(_BROWSERS)
        self._expiring: asyncio.Task[None] | None = None

    async def read(self, url: str, settings: Website, template: Trim | None = None) -> WebPage:
        """Read one page as a crawl would, wherever it leads, whatever its type and even if it says noindex."""
        if not (settings.ignore_noindex and settings.documents) or settings.types:
            settings = replace(settings, ignore_noindex=True, documents=True, types=())
        async with AsyncExitStack() as resources:
            # With credentials, even robots.txt may depend on who asks.
            shared = (
                None if settings.has_credentials else await resources.enter_async_context(self._lend(url, settings))
            )
            http = await resources.enter_async_context(Client(settings, home=settings.home, network=self._network))
            if shared:
                http.transport.borrow(shared.http.transport)
            http.transport.guard.trust(urls.hostname(url))
            fetcher = _ReadFetcher(settings, http, shared, self._browsers)
            resources.push_async_callback(fetcher.close)
            await fetcher.open()
            return await self._follow(url, settings, fetcher, template)

    async def close(self) -> None:
        if self._expiring:
            self._expiring.cancel()
            await asyncio.wait([self._expiring])
        for key in list(self._warm):
            await self._retire(key)

    async def _follow(self, url: str, settings: Website, fetcher: Fetcher, template: Trim | None) -> WebPage:
        for _ in range(settings.max_redirects + 1):
            site = Site(urls.origin(url), routes=True)
            key, url = site.locate(url)
            options = PageOptions(settings.name, site, settings.extraction, settings.audience, outlines=bool(template))
            pages = Pages(settings, fetcher, self._runner, options, template=lambda node: template or Trim())
            facts = await pages.examine(node := NodeRow(0, key, url), url, None)
            outcome, answer = classify(node, facts, settings), facts.answer
            if isinstance(answer, Response):
                if outcome.record:
                    return WebPage(outcome.record.body, answer.body, answer.headers.get("Content-Type"), answer.status)
                if outcome.reason is Reason.HTTP_ERROR and not answer.ok:
                    raise HttpError(answer.status)
            if outcome.reason is not Reason.REDIRECT:
                raise NodeError(outcome.reason or Reason.UNREADABLE, outcome.detail)
            url = outcome.detail
        raise too_many_redirects(settings.max_redirects)

    @asynccontextmanager
    async def _lend(self, url: str, settings: Website) -> AsyncIterator[Fetcher]:
        # All that decides which addresses may be dialled, by which way, and what robots.txt answers.
        way = settings.public_only, settings.proxy, settings.ca_file, settings.user_agent, settings.ignore_robots
        key = urls.origin(url), urls.origin(settings.home or url), way, settings.timeout, settings.retries
        if not (origin := self._warm.get(key)):
            # It outlives this read, so it must not go on holding the host to this read's pace.
            lasting = replace(settings, throttle=0.0, concurrency=sys.maxsize)
            http = Client(lasting, home=settings.home, network=self._network)
            origin = self._warm[key] = _Origin(Fetcher(lasting, http), monotonic() + _WARM_SECONDS)
            if not self._expiring or self._expiring.done():
                self._expiring = asyncio.create_task(self._expire())
        origin.readers += 1
        try:
            while len(self._warm) > _WARM_ORIGINS:
                await self._retire(next(iter(self._warm)))
            yield origin.fetcher
        except RobotsUnavailable:
            if self._warm.get(key) is origin:  # the next read asks again
                del self._warm[key]
            raise
        finally:
            origin.readers -= 1
            if not origin.readers and self._warm.get(key) is not origin:
                await origin.close()

    async def _expire(self) -> None:
        """Without waiting for another read, since an origin's Crawl-delay also holds back the crawls of its site."""
        while self._warm:
            if (left := self._warm[oldest := next(iter(self._warm))].expires - monotonic()) > 0:
                await asyncio.sleep(left)
            else:
                await to_the_end(self._retire(oldest))

    async def _retire(self, key: Hashable) -> None:
        """An origin that is in use is closed by its last reader."""
        if (origin := self._warm.pop(key, None)) and not origin.readers:
            await origin.close()
