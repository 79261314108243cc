"""The calls that are answered at once, and what jobs share with them."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from asynccrawl.api import formats
from asynccrawl.api.requests import Map, ScrapeOptions
from asynccrawl.crawler import Crawler
from asynccrawl.errors import HttpError, SourceError
from asynccrawl.inspection.pages import known_pages
from asynccrawl.sources.website.reading import WebPage

_WRITING_SECONDS = 60.0
_LOOK_SECONDS = 0.5
_MOST_SEARCHED = 100_000


@dataclass(frozen=True)
class Scraper:
    crawler: Crawler
    public_only: bool

    async def scrape(self, url: str, options: ScrapeOptions) -> bytes:
        """Return a document's JSON. Raises NodeError if the site gave no answer that could be read."""
        try:
            page = await self.crawler.fetch(url, options.page(url, public_only=self.public_only))
        except HttpError as error:
            return formats.write_error(url, error.status, error.detail, _wanted(options))
        return await self.write(page, options, url)

    async def write(self, page: WebPage, options: ScrapeOptions, asked: str | None = None) -> bytes:
        fields = page.packed, page.body if options.needs_body else b"", page.content_type, page.status
        return await self.crawler.runner.run(formats.write, *fields, asked, _wanted(options), deadline=_WRITING_SECONDS)

    async def refuse_private(self, url: str) -> None:
        if self.public_only:
            await self.crawler.network.refuse_private(url)

    async def map(self, request: Map) -> tuple[list[str], str | None]:
        """Return a site's URLs, and a warning if there may be more. It ends as soon as enough are known."""
        website = request.website(public_only=self.public_only)
        await self.refuse_private(website.url)
        words = re.findall(r"\w+", request.search.casefold())
        enough = _MOST_SEARCHED if words else request.limit
        async with self.crawler.beside() as crawler:
            async with crawler.crawl(website, extract=False, max_time=0.9 * request.timeout / 1000) as run:
                while run.report.status == "incomplete":
                    with suppress(TimeoutError):
                        await asyncio.wait_for(run.wait(), _LOOK_SECONDS)
                        break
                    might_do = sum(each.done + each.queued for each in run.progress) >= enough
                    if might_do and len(await crawler.store.read(known_pages, website, enough)) == enough:
                        break
            found = await crawler.store.read(known_pages, website, enough)
        if run.report.status == "failed" and not found:
            raise SourceError(run.report.error)
        is_cut_short = run.report.status != "complete" and len(found) < enough
        warning = (run.report.error or "the time was up before every page was seen") if is_cut_short else None
        return (_matching(found, words) if words else found)[: request.limit], warning


def _wanted(options: ScrapeOptions) -> formats.Wanted:
    return formats.Wanted(options.format_names, options.warnings, options.content)


def _matching(found: list[str], words: list[str]) -> list[str]:
    """The URLs that hold any of the words, and first those that hold most."""
    scores = {url: sum(map(unquote(url).casefold().__contains__, words)) for url in found}
    return sorted(filter(scores.__getitem__, found), key=lambda url: -scores[url])
