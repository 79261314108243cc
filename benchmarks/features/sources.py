"""Crawling and refreshing each kind of source."""

import asyncio
import json
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

import aiohttp
from selectolax.lexbor import LexborHTMLParser
from yarl import URL

import asynccrawl
from asynccrawl import Crawler, CustomSource, Folder, Listing, Node, Sql, Table, UrlList, Website
from benchmarks import generated, measure, nginx, peers, render
from benchmarks.features.inputs import SOURCE, Inputs, Missing, remembering
from benchmarks.features.interfaces import Case, run
from benchmarks.peers.scope import IN_FLIGHT
from tests.support import variants
from tests.support.sites import Site

RENDERED_PAGES = 10
LISTING_SIZE = 100


async def crawl(source: object, pages: int, crawler: Crawler) -> None:
    async with crawler.crawl(source) as running:
        await running.wait()
    assert running.report.added + running.report.unchanged == pages, running.report


async def replay(requests: Iterable[tuple[str, Any]], read: Callable[[bytes], object]) -> None:
    """Make requests, given as URLs and headers, and read each body."""

    async def fetcher() -> None:
        for url, headers in left:
            async with http.get(URL(url, encoded=True), headers=headers) as response:
                if body := await response.read():
                    read(body)

    left = iter(requests)
    async with aiohttp.ClientSession(raise_for_status=True) as http:
        await asyncio.gather(*(fetcher() for _ in range(IN_FLIGHT)))


async def fetch(urls: Iterable[str], headers: dict[str, str] | None = None) -> None:
    def read(body: bytes) -> object:
        tree = LexborHTMLParser(body)
        return tree.text(), [link.attributes["href"] for link in tree.css("a[href]")]

    await replay(((url, headers) for url in urls), read)


def websites(inputs: Inputs, _: ExitStack) -> Iterator[Case]:
    urls, floor = inputs.urls, ("aiohttp and lexbor", partial(fetch, inputs.urls))
    (listed := inputs.folder / "urls.txt").write_text("\n".join(urls))
    yield Case(
        "crawl",
        *floor,
        library=partial(crawl, urls[0], len(urls)),
        command=["crawl", urls[0]],
        api=("crawl", {"url": urls[0], "crawlEntireDomain": True, "limit": len(urls)}),
        console=("add", {"url": urls[0]}),
    )
    yield Case(
        "list of URLs",
        *floor,
        library=partial(crawl, UrlList(urls, name="list"), len(urls)),
        command=["crawl", "--urls", listed],
        api=("batch/scrape", {"urls": urls}) if len(urls) <= 10_000 else None,
    )
    yield Case(
        "discover",
        *floor,
        command=["crawl", urls[0], "--no-extract"],
        api=("map", {"url": inputs.origin + generated.path(0), "limit": len(urls), "timeout": 300_000}),
        console=("add", {"url": urls[0], "action": "discover"}),
    )
    yield Case(
        "refresh",
        "aiohttp, answered 304",
        partial(fetch, urls, {"If-None-Match": "*"}),
        library=partial(crawl, Website(urls[0], name=SOURCE, archive=True), len(urls)),
        command=["crawl"],
        console=("crawl", {"source": SOURCE}),
        database=inputs.database,
    )


def applications(inputs: Inputs, servers: ExitStack) -> Iterator[Case]:
    """Sites whose URLs multiply. A first crawl, which is not timed, shows which pages the floor must fetch."""

    def long_post(seed: str) -> str:
        return " ".join(generated.paragraphs(crc32(seed.encode())) + generated.paragraphs(crc32(seed.encode(), 1)))

    kinds = {
        "shop": variants.shop(variants.products(inputs.pages // 2)),
        "forum": variants.forum(inputs.pages // 20),
        "forum of long posts": variants.forum(inputs.pages // 20, write=long_post),
    }
    for name, respond in kinds.items():
        (site := servers.enter_context(closing(Site()))).otherwise = remembering(respond)
        report = run([measure.ASYNCCRAWL, "crawl", site.url, "--json", "--db", inputs.folder / f"{name}.db"])
        yield Case(
            f"crawl a {name}",
            "aiohttp and lexbor",
            partial(fetch, [site.url + hit.path for hit in site.log if hit.status == 200]),
            library=partial(crawl, site.url, json.loads(report)["added"]),
            command=["crawl", site.url],
            console=("add", {"url": site.url}),
        )


def rendering(inputs: Inputs, servers: ExitStack) -> Iterator[Case]:
    if not (browser := shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        raise Missing("there is no Chromium: run .ci/setup/browser.sh")
    (root := inputs.folder / "scripted").mkdir()
    render.build(root, pages := RENDERED_PAGES * inputs.size)
    url, python = servers.enter_context(nginx.serve(root)).url, peers.python()

    def crawl4ai() -> None:
        texts = run([python, "-m", "benchmarks.peers.with_crawl4ai", url, browser], measure.CHECKOUT)
        assert texts.count(b"# Page ") == pages, texts[-2000:]

    for mode in ("always", "auto"):
        yield Case(
            f"render {mode}",
            "Crawl4AI's browser",
            crawl4ai,
            library=partial(crawl, Website(url, render=mode), pages),
            command=["crawl", url, "--render", mode],
        )


def connectors(inputs: Inputs, _: ExitStack) -> Iterator[Case]:
    texts = ["\n\n".join(generated.paragraphs(number)) for number in range(inputs.pages)]
    (files := inputs.folder / "files").mkdir()
    for number, text in enumerate(texts):
        (files / f"{number}.txt").write_text(text)
    keep(table := inputs.folder / "table.db", texts)
    sql = f'[sources.rows]\ntype = "sql"\ndatabase = "sqlite:///{table}"\ntables = [{{name = "texts", text = "text"}}]'

    async def discover(parent: Node, cursor: str | None) -> Listing:
        start = int(cursor or 0)
        nodes = [Node(str(number), version="1") for number in range(len(texts))[start : start + LISTING_SIZE]]
        return Listing(nodes, str(start + LISTING_SIZE) if start + LISTING_SIZE < len(texts) else None)

    async def extract(node: Node) -> str:
        return texts[int(node.id)]

    def rows() -> list[str]:
        with closing(sqlite3.connect(table)) as db:
            return [text for (text,) in db.execute("SELECT text FROM texts")]

    def case(name: str, source: object, read: object, **others: object) -> Case:
        ours = partial(crawl, source, len(texts))
        return Case(
            name,
            "extract() into a bare table",
            lambda: keep(Path("bare.db"), map(_paragraphs, read())),
            library=ours,
            **others,
        )

    yield case("custom source", CustomSource("memory", discover=discover, extract=extract), lambda: texts)
    yield case("folder source", Folder(files), lambda: map(Path.read_text, files.iterdir()), command=["crawl", files])
    source = Sql(name="rows", database=f"sqlite:///{table}", tables=[Table(name="texts", text="text")])
    yield case("SQL source", source, rows, command=["crawl"], console=("crawl", {"source": "rows"}), config=sql)


def _paragraphs(text: str) -> str:
    return asynccrawl.extract(text, "text/plain").text


def keep(path: Path, texts: Iterable[str]) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT)")
        db.executemany("INSERT INTO texts (text) VALUES (?)", zip(texts))
