"""Crawling into a test's own database through the library, and looking at the result."""

import re
import sqlite3
from contextlib import closing, suppress
from dataclasses import fields

import asynccrawl
from asynccrawl.compat import zstd
from asynccrawl.engine.worker import perform
from asynccrawl.sources.settings import Controls
from tests.support.sites import Site

CONTROLS = {each.name for each in fields(Controls)}


def contents(db):
    """Every byte of a database's files, free pages included, and all that can be decompressed from them."""
    found = [data := b"".join(file.read_bytes() for file in db.parent.glob(f"{db.name}*") if file.is_file())]
    for frame in re.finditer(rb"\x28\xb5\x2f\xfd", data):
        with suppress(zstd.ZstdError):
            found.append(zstd.ZstdDecompressor().decompress(data[frame.start() :]))
    return b"".join(found)


class OnTheLoop:
    """Spares each test the start of worker processes, which have tests of their own."""

    async def run(self, function, *args, deadline):
        return perform(function, *args)


class Trial:
    def __init__(self, db):
        self.db = db
        self.resolver = None

    def crawler(self):
        return asynccrawl.Crawler(self.db, runner=OnTheLoop(), resolver=self.resolver)

    async def crawl(self, source, **options):
        """Crawl a Source, a Site or a URL, and return the report. Options are controls, or a Website's settings."""
        controls = {name: options.pop(name) for name in CONTROLS & options.keys()}
        if isinstance(source, Site | str):
            source = asynccrawl.Website(getattr(source, "url", source), **{"retries": 0, "patience": 0} | options)
        async with self.crawler() as crawler, crawler.crawl(source, **controls) as run:
            return await run.wait()

    async def documents(self, site=None):
        """By path on the site, or else by URL or title."""
        async with self.crawler() as crawler:
            found = [document async for document in crawler.documents()]
        return {(each.url or each.title).removeprefix(site.url if site else ""): each for each in found}

    async def paths(self, site=None):
        return set(await self.documents(site))

    async def changes(self, since=0):
        async with self.crawler() as crawler:
            return [change async for change in crawler.changes_since(since)]

    def outcome(self, address):
        """The reason and detail of the node with this key or URL."""
        with closing(sqlite3.connect(self.db)) as db:
            row = db.execute(
                """SELECT iif(duplicate_of AND state = 'crawled', 'duplicate', reason), detail
                   FROM nodes LEFT JOIN documents ON node = nodes.id WHERE key != '' AND ? IN (key, nodes.url)""",
                (address,),
            ).fetchone()
        assert row, f"{address} was never seen"
        return row

    def reason(self, address):
        return self.outcome(address)[0]
