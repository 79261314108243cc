"""Wrote the files in this folder, run by the release of format 1: `python -m tests.store.format1.make`.

The tests use its site, sources and model again, to refresh what it stored.
"""

import asyncio
import gzip
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import asynccrawl
from tests.support.sites import Site, page

HERE = Path(__file__).parent
FILES = ("crawl.db", "crawl.db-search")
NOTES = {"rota": "The door code is 471108.", "draft": "The safe code is 471109."}


def routes():
    pages = {f"/{name}": page(name, etag=True) for name in ("pump", "valve", "old", "private")}
    return pages | {"/": page("home", *pages, "/pump-copy"), "/pump-copy": pages["/pump"]}


async def redact(document):
    hidden = [each.replace(text="The door code is [redacted].") for each in document.paragraphs]
    return None if document.title == "draft" else document.replace(paragraphs=hidden)


async def discover(parent, cursor):
    staff = asynccrawl.Permissions.only(["staff"])
    return asynccrawl.Listing([asynccrawl.Node(name, name=name, version="1", permissions=staff) for name in NOTES])


async def extract(node):
    return NOTES[node.id]


async def embed(texts):
    return [[sum(crc32(word.encode()) % 32 == at for word in text.split()) + 0.1 for at in range(32)] for text in texts]


def sources(url):
    notes = asynccrawl.CustomSource("notes", discover=discover, extract=extract, transforms=[redact])
    return asynccrawl.Website(url, name="site"), notes


async def main(folder):
    site = Site(routes())
    async with asynccrawl.Crawler(folder / "crawl.db") as crawler:
        for _ in range(2):
            async with crawler.crawl(*sources(site.url)) as run:
                await run.wait()
            site.routes.pop("/old", None)
            await crawler.exclude("site", ["/private"])
        changes = [change.to_dict() async for change in crawler.changes("feed")]
        await crawler.train(asynccrawl.Embedding("bag", function=embed))
    site.close()
    (HERE / "changes.json").write_text(json.dumps(changes, indent=1) + "\n")
    for name in FILES:
        (HERE / f"{name}.gz").write_bytes(gzip.compress((folder / name).read_bytes(), mtime=0))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
