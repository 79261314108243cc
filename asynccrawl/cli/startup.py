"""Opening a crawler for a command, whose start-up is a large part of a small job."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from asynccrawl.engine.workers import Workers

if TYPE_CHECKING:
    from asynccrawl.crawler import Crawler

PAGES = "asynccrawl.sources.website.parse"
FILES = "asynccrawl.extraction.formats"


@asynccontextmanager
async def open_crawler(
    db: Path | None, size: int | None, needed: str | None, cluster: str | None = None
) -> AsyncIterator["Crawler"]:
    """While this process imports, workers import the `needed` module. They take turns, so that two cores are enough."""
    workers = Workers(size)

    async def start_one() -> None:
        if needed and not cluster:
            await workers.start(needed)

    try:
        await start_one()
        import aiohttp  # noqa: F401 - it takes as long as a worker's start

        await start_one()
        from asynccrawl.crawler import Crawler

        async with Crawler(db, runner=workers, cluster=cluster) as crawler:
            yield crawler
    finally:
        await workers.close()
