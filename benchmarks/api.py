"""Measure `asynccrawl api` on a real site: what a scrape adds to a fetch, its rate beside a crawl's, and its memory."""

import argparse
import asyncio
import json
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

import aiohttp
from selectolax.lexbor import LexborHTMLParser

from benchmarks import measure, nginx, sites

PARTS = ("latency", "rate", "memory")
CALLERS = 64
HEADERS = {"Authorization": "Bearer benchmark"}


@contextmanager
def server() -> Iterator[tuple[int, str]]:
    """Yield its process id and the address of its scrape call."""
    with tempfile.TemporaryDirectory() as scratch:
        flags = "--port", "0", "--key", "benchmark", "--allow-private", "--db", Path(scratch, "crawl.db")
        with measure.serving("api", *flags) as (pid, url):
            yield pid, f"{url}/v2/scrape"


def cost(pid: int) -> tuple[float, float]:
    """CPU seconds so far, and megabytes now, with the workers'."""
    seconds, resident = map(sum, zip(*measure.usage(pid).values(), strict=True))
    return seconds, resident / 1e6


async def scrape(http: aiohttp.ClientSession, api: str, url: str) -> None:
    async with http.post(api, json={"url": url}, headers=HEADERS, raise_for_status=True) as response:
        assert b'"statusCode":200' in await response.read(), url


async def scrape_all(api: str, urls: Iterable[str]) -> None:
    async def caller() -> None:
        for url in left:
            await scrape(http, api, url)

    left = iter(urls)
    async with aiohttp.ClientSession() as http:
        await asyncio.gather(*(caller() for _ in range(CALLERS)))


async def latency(pid: int, api: str, urls: Sequence[str]) -> None:
    fetches, parses, scrapes = [], [], []
    async with aiohttp.ClientSession() as http:
        for url in urls:
            await scrape(http, api, url)
        before = cost(pid)[0]
        for url in islice(cycle(urls), 300):
            started = time.perf_counter()
            async with http.get(url) as response:
                body = await response.read()
            fetches.append(1000 * ((fetched := time.perf_counter()) - started))
            LexborHTMLParser(body)
            parses.append(1000 * ((parsed := time.perf_counter()) - fetched))
            await scrape(http, api, url)
            scrapes.append(1000 * (time.perf_counter() - parsed))
    cpu = 1000 * (cost(pid)[0] - before) / len(scrapes)
    figures = median(fetches), median(scrapes), median(scrapes) - median(fetches), quantiles(scrapes, n=20)[-1], cpu
    header = ["pages of 80 to 120 kB", "fetch ms", "scrape ms", "added ms", "scrape ms, 95%", "CPU ms", "bare parse ms"]
    measure.print_table(header, [[len(urls), *(f"{each:.1f}" for each in (*figures, median(parses)))]])


async def rate(pid: int, api: str, site: nginx.Server, repeat: int) -> None:
    """The callers ask for the pages that the crawl read. Its rate is taken at the server, so start-up is left out."""
    crawls, scrapes = [], []
    for _ in range(repeat):
        site.take_requests()
        with tempfile.TemporaryDirectory() as scratch:
            done = measure.run([measure.ASYNCCRAWL, "crawl", site.url, "--db", Path(scratch, "crawl.db"), "--json"])
        assert json.loads(done.stdout)["status"] == "complete"
        pages = [each for each in site.take_requests() if each.gave_page]
        crawls.append((len(pages) / (pages[-1].time - pages[0].time), 1000 * done.cpu / len(pages)))
        urls = [site.origin + each.path for each in pages]
        await scrape_all(api, urls[: 2 * CALLERS])
        before, started = cost(pid)[0], time.perf_counter()
        await scrape_all(api, urls)
        scrapes.append((len(urls) / (time.perf_counter() - started), 1000 * (cost(pid)[0] - before) / len(urls)))
    rows = {"crawl": crawls, f"{CALLERS} callers": scrapes}
    rows = {name: [median(each) for each in zip(*runs, strict=True)] for name, runs in rows.items()}
    measure.print_table(
        [f"{len(urls):,} pages", "pages a second", "CPU ms a page", "share of the crawl's rate"],
        ([name, round(speed), f"{cpu:.2f}", f"{speed / rows['crawl'][0]:.2f}"] for name, (speed, cpu) in rows.items()),
    )


async def memory(pid: int, api: str, urls: Sequence[str], count: int) -> None:
    distinct = (f"{url}?n={number}" for number, url in enumerate(cycle(urls)))
    rows = []
    for step in range(1, 6):
        peak, work = 0.0, asyncio.ensure_future(scrape_all(api, islice(distinct, count // 5)))
        while not (await asyncio.wait([work], timeout=0.25))[0]:
            peak = max(peak, cost(pid)[1])
        work.result()
        rows.append([step * (count // 5), round(max(peak, cost(pid)[1]))])
    measure.print_table(["scrapes", "peak MB"], rows)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", choices=sites.SITES, default="postgres")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--scrapes", type=measure.count, default=50_000, help="for memory (default: 50000)")
    parser.add_argument("--repeat", type=measure.count, default=3, help="runs to take the median rate of (default: 3)")
    options = parser.parse_args()
    parts, root = options.only or PARTS, sites.root(options.site)
    sites.warm(root)
    with nginx.serve(root) as site, server() as (pid, api):
        files = sorted(each for each in root.rglob("*.html") if each.is_file())
        sizes = {f"{site.origin}/{each.relative_to(root)}": each.stat().st_size for each in files}
        if "latency" in parts:
            await latency(pid, api, [url for url, size in sizes.items() if 80_000 <= size <= 120_000][:50])
        if "rate" in parts:
            await rate(pid, api, site, options.repeat)
        if "memory" in parts:
            await memory(pid, api, list(sizes), options.scrapes)


if __name__ == "__main__":
    asyncio.run(main())
