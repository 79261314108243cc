"""Search the PostgreSQL manual for the entries of its own back-of-book index, whose pages are known.

The first run embeds the manual three times, which takes a while. The vectors are cached.
"""

import argparse
import asyncio
import random
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import fmean, stdev

import trafilatura
from selectolax.lexbor import LexborHTMLParser, LexborNode

from asynccrawl import Crawler, CustomSource, Document, Listing, Node, Paragraph, Source, Website
from asynccrawl.search.index import Index
from asynccrawl.search.settings import DEFAULT_MODEL, Embedding
from benchmarks import measure, nginx, sites

ANSWERS = "bookindex.html"
CHUNK = 1000
MODES = ("keywords", "vectors", "hybrid")

Queries = dict[str, set[str]]


def queries(root: Path) -> Queries:
    """Return each entry with its pages. A subentry is asked together with the entries above it."""
    found = defaultdict(set)
    for top in LexborHTMLParser((root / ANSWERS).read_text()).css(".indexdiv > dl"):
        for query, page in entries(top):
            found[query].add(page)
    return found


def entries(listing: LexborNode, above: str = "") -> Iterator[tuple[str, str]]:
    term = above
    for child in listing.iter():
        if child.tag == "dd":
            yield from entries(child.css_first("dl"), term)
            continue
        own = child.text(deep=False).partition("(see")[0].strip(", \n")
        term = f"{above} {own}".strip()
        for link in child.css("a.indexterm"):
            yield term, link.attrs["href"].partition("#")[0]


def baseline(root: Path, pages: list[Document], titled: bool) -> Source:
    """The same pages as trafilatura's text in chunks of one size. Giving each its page's title makes it stronger."""

    async def discover(parent: Node, cursor: str | None) -> Listing:
        return Listing([Node(file_name(page.url), name=page.title, url=page.url) for page in pages])

    async def extract(node: Node) -> str:
        return node.id

    async def chunk(document: Document) -> Document:
        cached = sites.CACHE / "search" / f"trafilatura-{trafilatura.__version__}" / file_name(document.url)
        if not cached.exists():
            cached.parent.mkdir(exist_ok=True)
            cached.write_text(trafilatura.extract((root / cached.name).read_bytes()) or "")
        text = cached.read_text()
        chunks = (Paragraph(str(at), text[at : at + CHUNK]) for at in range(0, len(text), CHUNK))
        return document.replace(title=titles[document.url] if titled else "", paragraphs=tuple(chunks))

    titles = {page.url: page.title for page in pages}
    return CustomSource("baseline", discover=discover, extract=extract, transforms=[chunk], concurrency=1)


def file_name(url: str) -> str:
    return url.rpartition("/")[2] or "index.html"


@asynccontextmanager
async def indexed(name: str, source: Source, options: argparse.Namespace) -> AsyncIterator[tuple[Crawler, Index]]:
    database = sites.CACHE / "search" / f"{name}.db"
    database.parent.mkdir(parents=True, exist_ok=True)
    for ending in ("", "-wal", "-shm"):  # the index beside it stays, for its vectors
        Path(f"{database}{ending}").unlink(missing_ok=True)
    async with Crawler(database, workers=options.workers) as crawler, Index(crawler.store, crawler.runner) as index:
        async with crawler.crawl(source) as run:
            report = await run.wait()
        if report.status != "complete":
            sys.exit(f"The crawl of {name} ended {report.status}: {report.error}")
        if options.modes != ["keywords"]:
            training = await index.train(Embedding(options.model))
            print(f"{name}: {report.added:,} pages, {training.paragraphs:,} paragraphs", file=sys.stderr, flush=True)
        yield crawler, index


async def score(index: Index, asked: Queries, mode: str) -> tuple[list[float], list[float]]:
    """Return each query's share of its pages among the first ten hits, and the reciprocal rank of the first."""
    recalls, ranks = [], []
    for query, pages in asked.items():
        found = [file_name(hit.url) for hit in await index.search(query, mode=mode)]
        recalls.append(len(pages.intersection(found)) / len(pages))
        ranks.append(next((1 / rank for rank, page in enumerate(found, 1) if page in pages), 0.0))
    return recalls, ranks


def compared(ours: list[float], theirs: list[float]) -> list[str]:
    leads = [one - other for one, other in zip(ours, theirs, strict=True)]
    margin = 1.96 * stdev(leads) / len(leads) ** 0.5
    return [f"{fmean(ours):.3f}", f"{fmean(theirs):.3f}", f"{fmean(leads):+.3f} ± {margin:.3f}"]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=measure.count, help="ask a seeded sample of this many (default: all)")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--alone", action="store_true", help="leave out the baselines, and two thirds of the time")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--workers", type=measure.count)
    options = parser.parse_args()

    root = sites.root("postgres")
    asked = queries(root)
    if options.queries:
        asked = dict(random.Random(0).sample(sorted(asked.items()), min(max(options.queries, 2), len(asked))))
    with nginx.serve(root) as server:
        site = Website(server.url, exclude=[f"{server.origin}/{ANSWERS}"])
        async with indexed("ours", site, options) as (crawler, index):
            pages = [page async for page in crawler.documents()]
            assert ANSWERS not in {file_name(page.url) for page in pages}
            ours = {mode: await score(index, asked, mode) for mode in options.modes}
    if options.alone:
        rows = ([mode, *(f"{fmean(each):.3f}" for each in scores)] for mode, scores in ours.items())
        measure.print_table([f"{len(asked):,} queries", "recall@10", "MRR@10"], rows)
        return
    for name, titled in (("chunks", False), ("titled-chunks", True)):
        async with indexed(name, baseline(root, pages, titled), options) as (_, index):
            theirs = {mode: await score(index, asked, mode) for mode in options.modes}
        measure.print_table(
            [f"{len(asked):,} queries", "recall@10", name, "lead (95%)", "MRR@10", name, "lead (95%)"],
            (
                [mode, *compared(ours[mode][0], theirs[mode][0]), *compared(ours[mode][1], theirs[mode][1])]
                for mode in options.modes
            ),
        )


if __name__ == "__main__":
    asyncio.run(main())
