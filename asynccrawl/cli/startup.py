"""Opening a crawler for a command, whose start-up is a large part of a small job."""

import os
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
    db: Path | None, size: int | None, needed: str | None, cluster: str | None = None, *, is_alone: bool
) -> AsyncIterator["Crawler"]:
    """While this process imports, workers import the `needed` module. They take turns, so that two cores are enough.

    `is_alone` says that no code of the user's will run in this process.
    """
    workers = Workers(size)

    async def start_one() -> None:
        if needed and not cluster:
            await workers.start(needed)

    try:
        await start_one()
        if is_alone and not cluster:
            _import_aiohttp_without_certificates()
        import aiohttp  # noqa: F401 - it takes as long as a worker's start

        await start_one()
        from asynccrawl.crawler import Crawler

        async with Crawler(db, runner=workers, cluster=cluster) as crawler:
            yield crawler
    finally:
        await workers.close()


def _import_aiohttp_without_certificates() -> None:
    """Half of its import reads the system's twice, for default TLS contexts that our requests never use."""
    given = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        import aiohttp  # noqa: F401
    finally:
        if given is None:
            del os.environ["SSL_CERT_FILE"]
        else:
            os.environ["SSL_CERT_FILE"] = given
