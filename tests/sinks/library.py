"""A source whose documents a test edits at will, crawled into a real store and pushed from there."""

import struct
from zlib import crc32

import asynccrawl
from asynccrawl.sinks.delivery import push
from tests.support.crawls import Trial


def sections(*texts):
    """Markdown that gives one paragraph for each text."""
    return "".join(f"# Part {text.split()[0]}\n\n{text}\n\n" for text in texts)


class Library:
    def __init__(self, db, source="wiki"):
        self.source = source
        self.trial = Trial(db)
        self.model = None
        self._nodes = {}
        self._embedded = set()

    def put(self, key, *texts, **node):
        node = {"name": key, "url": f"https://example.com/{key}", "mime_type": "text/markdown"} | node
        self._nodes[key] = asynccrawl.Node(key, **node), sections(*texts or [f"About {key}."])

    def drop(self, key):
        self._nodes.pop(key, None)

    async def crawl(self):
        async def discover(parent, cursor):
            return asynccrawl.Listing([node for node, _ in self._nodes.values()])

        async def extract(node):
            return self._nodes[node.id][1]

        source = asynccrawl.CustomSource(self.source, discover=discover, extract=extract)
        report = await self.trial.crawl(source, allow_mass_delete=True)
        assert (report.status, report.failed) == ("complete", 0), report

    async def push(self, sink, name="out", **options):
        """Crawl, and then push."""
        await self.crawl()
        async with self.trial.crawler() as crawler:
            return await push(crawler.store, name, sink, vectors=self._vectors, **options)

    async def documents(self, restricted=False):
        async with self.trial.crawler() as crawler:
            return {
                each.id: each async for each in crawler.documents() if restricted or not each.permissions.restricted
            }

    async def rows(self, restricted=False):
        """What a sink with a row a paragraph should hold."""
        documents = (await self.documents(restricted)).values()
        return sorted((each.id, at, part.text) for each in documents for at, part in enumerate(each.paragraphs))

    async def train(self, model="tiny", dimensions=3):
        await self.crawl()
        self.model = model, dimensions
        self._embedded = {text for *_, text in await self.rows(restricted=True)}

    def vector(self, text):
        """Exact in 32 bits."""
        name, dimensions = self.model
        return [crc32(f"{name} {text} {axis}".encode()) % 64 / 64 for axis in range(dimensions)]

    async def _vectors(self, documents):
        def packed(text):
            return struct.pack(f"<{self.model[1]}f", *self.vector(text)) if text in self._embedded else None

        return self.model and (*self.model, [[packed(part.text) for part in each.paragraphs] for each in documents])


def counts(report):
    assert report.error is None, report.error
    return report.sent, report.deleted
