"""What an assistant may do. The docstrings of the tools are what it reads.

Page text can steer an assistant, so nothing that it passes can widen what the user allowed at the start.
"""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from asynccrawl.crawler import Crawler
from asynccrawl.engine.run import Run
from asynccrawl.errors import UsageError
from asynccrawl.inspection.documents import documents_at
from asynccrawl.mcp.pieces import one_line, piece
from asynccrawl.model import Document
from asynccrawl.sources.website.settings import Website
from asynccrawl.store import sources, status

MOST_HITS = 20
MOST_PAGES = 10_000
MOST_CRAWLS = 4
_HIT_CHARACTERS = 2_000
_FETCH_SECONDS = 55  # clients give up after a minute


@dataclass
class Tools:
    crawler: Crawler
    """Lends its workers and throttles."""
    path: Path
    resources: AsyncExitStack
    identities: Sequence[str] = ()
    public_only: bool = True
    _opened: Crawler | None = None
    _opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    _runs: dict[str, tuple[Run, asyncio.Task[object]]] = field(default_factory=dict)
    _fetched: tuple[str, Document] | None = None

    async def search(self, query: str, limit: int = 8, source: str | None = None) -> str:
        """Search the user's crawled sites and documents. Returns the best paragraphs, each with a link to cite.

        `limit` is at most 20. `source` keeps to one of the names from list_sources.
        """
        if source:
            await self._check_visible(source)
        options = {"limit": min(limit, MOST_HITS), "identities": self.identities, "source": source or None}
        hits = await (await self._database()).search(query, **options)
        shown = (
            f"[{number}] {one_line(' > '.join(hit.path))}\nLink: {one_line(hit.link or hit.document_id)}\n"
            + (hit.text if len(hit.text) <= _HIT_CHARACTERS else hit.text[:_HIT_CHARACTERS] + "…")
            for number, hit in enumerate(hits, 1)
        )
        return "\n\n".join(shown) or "Nothing matches. Try other words, or see list_sources."

    async def get_document(self, url: str, part: int = 1) -> str:
        """Read a stored document as Markdown, by its URL or a link from search. A long one comes in numbered parts."""
        found = await (await self._database()).store.read(documents_at, url.strip())
        if not (document := next((each for each in found if each.permissions.admits(self.identities)), None)):
            # The same words for one that is restricted, or they would tell that it exists.
            raise UsageError("no document is stored for that URL: search finds those that are, and fetch reads the web")
        return await asyncio.to_thread(piece, document, part)

    async def list_sources(self) -> str:
        """List the sites and other sources that search covers, with how many documents each has and how fresh it is."""
        visible = await self._visible()
        lines = []
        for each in (await (await self._database()).store.read(status.status, (), 1)).sources:
            if each.name in visible:
                when = each.refreshed and f"refreshed {datetime.fromtimestamp(each.refreshed, UTC):%Y-%m-%d %H:%M} UTC"
                facts = each.type, each.url, f"documents: {visible[each.name]}", when
                lines.append(f"- {each.name} ({', '.join(fact for fact in facts if isinstance(fact, str))})")
        return "\n".join(lines) or "There are no documents yet."

    async def fetch(self, url: str, part: int = 1) -> str:
        """Read a web page, PDF or Office file from the web now, as Markdown. A long one comes in numbered parts."""
        # Later parts must come from the same reading as the first.
        if part == 1 or not (fetched := self._fetched) or fetched[0] != url:
            try:
                async with asyncio.timeout(_FETCH_SECONDS):
                    document = await self.crawler.read(url, Website(url, public_only=self.public_only, retries=1))
            except TimeoutError:
                raise UsageError(f"the page was not read in {_FETCH_SECONDS} s") from None
            fetched = self._fetched = url, document
        return await asyncio.to_thread(piece, fetched[1], part)

    async def crawl(self, url: str, max_pages: int = 1_000) -> str:
        """Start crawling the pages under a URL into the database, for search. Follow it with crawl_status.

        It stops after `max_pages`, at most 10,000. Calling it again goes on from there, or refreshes the pages.
        """
        website = Website(url, subtree=True, public_only=self.public_only)
        if self.public_only:
            await self.crawler.network.refuse_private(website.url)
        crawler = await self._database(create=True)
        # A crawl replaces its source's settings, and without their credentials it could delete documents.
        for each in await crawler.store.read(sources.all_sources):
            if each.name == website.name and each.settings != website.remembered():
                raise UsageError(f"{website.name} has settings of its own: the user refreshes it with asynccrawl crawl")
        if sum(not ending.done() for _, ending in self._runs.values()) >= MOST_CRAWLS:
            raise UsageError(f"{MOST_CRAWLS} crawls are running: wait for one to end")
        run = await crawler.crawl(website, max_pages=min(max_pages, MOST_PAGES)).__aenter__()  # the crawler ends it
        self._runs[website.name] = run, asyncio.create_task(run.wait())
        return f'Started. Call crawl_status with source="{website.name}".'

    async def crawl_status(self, source: str) -> str:
        """Tell how far the latest crawl of a source has got. Its pages can be searched while it runs."""
        if source not in self._runs:
            await self._check_visible(source)
        overview = await (await self._database()).store.read(status.status, (), 1)
        if not (found := next((each for each in overview.sources if each.name == source), None)) or not found.runs:
            return f"{source}: starting"
        count = (await self._visible()).get(source, 0)
        lines = [f"{source}: {found.runs[0].status}; documents: {count}"]
        if source in self._runs:  # of another's crawl, even a count or a cause may tell of restricted pages
            report = found.runs[0].report
            lines[0] += f", waiting: {found.pending}, failed: {found.failed}"
            lines += map(one_line, filter(None, (report.error, *report.warnings[:5])))
            lines += (one_line(f"{each.count} {each.detail}, such as {each.example}") for each in found.failures[:5])
        return "\n".join(lines)

    async def _database(self, *, create: bool = False) -> Crawler:
        """It opens when first needed, so that fetch works without one."""
        async with self._opening:
            if not self._opened:
                self._opened = await self.resources.enter_async_context(self.crawler.beside(self.path, create=create))
            elif self._opened.store.is_replaced and all(ending.done() for _, ending in self._runs.values()):
                await self._opened.store.reopen(create=create)
        return self._opened

    async def _visible(self) -> dict[str, int]:
        return await (await (await self._database()).index()).readable(self.identities)

    async def _check_visible(self, source: str) -> None:
        if source not in await self._visible():
            raise UsageError(f"there is no source named {source!r}: see list_sources")
