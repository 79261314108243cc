"""Trying each source's authentication, and keeping nothing."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from asynccrawl.errors import CrawlError
from asynccrawl.model import Value
from asynccrawl.sources.custom.settings import Connector
from asynccrawl.sources.lists.settings import UrlList
from asynccrawl.sources.settings import Source
from asynccrawl.sources.website.settings import Website

if TYPE_CHECKING:
    from asynccrawl.crawler import Crawler


class Check(Value, frozen=True):
    source: str
    ok: bool
    detail: str


async def check(sources: Sequence[Source]) -> list[Check]:
    """Open each source, and read its start page or the first page of its root."""
    from asynccrawl.crawler import Crawler

    async with Crawler() as crawler:
        return list(await asyncio.gather(*(_check(crawler, source) for source in sources)))


async def _check(crawler: "Crawler", source: Source) -> Check:
    from asynccrawl.net.secrets import presentable

    try:
        if isinstance(source, Connector):
            return Check(source.name, True, await _list_root(crawler, source))
        assert isinstance(source, Website)
        return await _read_start(crawler, source)
    except CrawlError as error:
        return Check(source.name, False, presentable(str(error)))


async def _list_root(crawler: "Crawler", source: Connector) -> str:
    from asynccrawl.net.client import Client
    from asynccrawl.sources.custom.connection import connected

    async with (
        Client(source, home=source.home, network=crawler.network) as http,
        connected(source, http, lambda warning: None) as connection,
    ):
        listing = await connection.discover(connection.root, None)
    return f"its root lists {len(listing.nodes):,}{'' if listing.next_cursor is None else ' and more'}"


async def _read_start(crawler: "Crawler", source: Website) -> Check:
    """A crawl of one page into a temporary database meets robots.txt, redirects and a login just as a real one does."""
    if isinstance(source, UrlList):
        async with crawler.crawl(replace(source, transforms=()), max_pages=1) as run:
            report = await run.wait()
        return Check(source.name, report.status != "failed", report.error or "its list can be read")
    async with crawler.crawl(replace(source, depth=0, sitemaps=False, transforms=()), extract=False) as run:
        report = await run.wait()
    return Check(source.name, report.status != "failed", report.error or "its start page answers")
