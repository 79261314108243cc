"""Doing one job. Each step is recorded, so the same job goes on from there after a restart."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from asynccrawl.api import ledger
from asynccrawl.api.ledger import Error, Job, Ledger, Result
from asynccrawl.api.requests import SOURCE, Batch, Crawl, ScrapeOptions
from asynccrawl.api.scraper import Scraper
from asynccrawl.cancellation import together
from asynccrawl.crawler import Crawler
from asynccrawl.errors import NodeError, SourceError
from asynccrawl.model import Reason
from asynccrawl.sources.website.reading import WebPage
from asynccrawl.store import archive, changes, lookups, sources
from asynccrawl.store.database import Connection
from asynccrawl.store.records import compress

MOST_BYTES = 2_000_000_000
_BATCH_CONCURRENCY = 32
_COLLECT_SECONDS = 0.25
_ERRORS_SECONDS = 5.0
_CHANGES_AT_ONCE = 32
_WORTH_TELLING = (Reason.ROBOTS, Reason.NOINDEX, Reason.SOFT_404, Reason.PRIVATE_ADDRESS)


@dataclass
class Work:
    job: Job
    scraper: Scraper
    ledger: Ledger
    waiting: int = 0
    """About how many pages are still to come."""
    _stored: int = 0

    async def batch(self, request: Batch) -> None:
        done = await self.ledger.read(ledger.items_done, self.job.id)
        _, self._stored = await self.ledger.read(ledger.size, self.job.id)
        left = ((str(place), url) for place, url in enumerate(request.urls) if str(place) not in done)
        self.waiting = len(request.urls) - len(done)
        unrecorded: list[Result | Error] = []
        recording = asyncio.Lock()

        async def scrape() -> None:
            for item, url in left:
                try:
                    unrecorded.append(Result(item, compress(await self.scraper.scrape(url, request))))
                except NodeError as error:
                    unrecorded.append(Error(item, url, error.reason, error.detail))
                async with recording:  # those that end during a commit share the next
                    if entries := unrecorded.copy():
                        unrecorded.clear()
                        await self._record(entries)
                        self.waiting -= len(entries)

        await together(scrape() for _ in range(min(request.max_concurrency, _BATCH_CONCURRENCY)))

    async def crawl(self, request: Crawl, database: Path) -> None:
        """The crawl writes to a database of its own, and its change log becomes the results."""
        website, options = request.website(public_only=self.scraper.public_only), request.scrape_options
        async with self.scraper.crawler.beside(database) as crawler:
            cursor = await self._collect(crawler, self.job.cursor, options)
            done, self._stored = await self.ledger.read(ledger.size, self.job.id)
            if (budget := request.limit - done) <= 0:
                return
            async with crawler.crawl(website, max_pages=budget) as run:
                ending, errors_due = asyncio.ensure_future(run.wait()), 0.0
                try:
                    is_over = False
                    while not is_over:
                        is_over = bool((await asyncio.wait([ending], timeout=_COLLECT_SECONDS))[0])
                        cursor = await self._collect(crawler, cursor, options)
                        self.waiting = max(0, min(run.progress[0].queued, budget - run.report.added))
                        if not is_over and monotonic() >= errors_due:
                            await self._collect_errors(crawler)
                            errors_due = monotonic() + _ERRORS_SECONDS
                finally:
                    ending.cancel()
                    await self._collect_errors(crawler)
        if (report := ending.result()).status == "failed":
            raise SourceError((report.error or "").partition("; if the site is yours")[0])

    async def _collect_errors(self, crawler: Crawler) -> None:
        await self.ledger.write(ledger.replace_errors, self.job.id, await crawler.store.read(_errors))

    async def _collect(self, crawler: Crawler, cursor: int, options: ScrapeOptions) -> int:
        async def result(change: changes.PackedChange) -> Result:
            if not (packed := change.body):
                return Result(change.id, None)
            if not options.needs_body:
                page = WebPage(packed, b"", None)
            elif kept := await crawler.store.read(archive.load, change.node):
                page = WebPage(packed, kept.content, kept.content_type, kept.status)
            else:  # it has just been withdrawn, as a later change will say
                return Result(change.id, None)
            return Result(change.id, compress(await self.scraper.write(page, options)))

        # Only as far as the log goes now, or a fast crawl would keep this from ever returning.
        latest = await crawler.store.read(changes.latest)
        while cursor < latest and (batch := await crawler.store.read(changes.packed_after, cursor, _CHANGES_AT_ONCE)):
            await self._record(await asyncio.gather(*map(result, batch)), cursor := batch[-1].cursor)
        return cursor

    async def _record(self, entries: Sequence[Result | Error], cursor: int | None = None) -> None:
        await self.ledger.write(ledger.record, self.job.id, entries, cursor)
        self._stored += sum(len(each.body or b"") for each in entries if isinstance(each, Result))
        if self._stored > MOST_BYTES:
            raise SourceError(f"the job was stopped at {MOST_BYTES / 1e9:g} GB of compressed results")


def _errors(db: Connection) -> list[Error]:
    lost = lookups.pages_lost(db, sources.named(db, SOURCE).id, _WORTH_TELLING)
    return [Error(url, url, reason, detail or f"left out: {reason}") for url, reason, detail in lost]
