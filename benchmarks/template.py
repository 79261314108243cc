"""What knowing a site adds to extraction: each host of a labelled set is crawled with and without its template.

    python -m benchmarks.template FOLDER [--set daniel]     # FOLDER is as for benchmarks.extraction

`python -m benchmarks.template --cost SITE` compares the CPU time of whole crawls of a real site instead.
"""

import argparse
import asyncio
import resource
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean, median
from time import monotonic
from urllib.parse import urlsplit

from aiohttp import web

from asynccrawl import Crawler, UrlList
from benchmarks import measure, nginx, sites
from benchmarks.extraction import corpus

FEWEST_PAGES = 5


async def crawled(hosts, pages):
    """Return the text of each page by its id, without the template and with it."""

    async def answer(request):
        return web.Response(body=pages[request.path[1:]].html, content_type="text/html", charset="utf-8")

    (app := web.Application()).router.add_get("/{id}", answer)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    origin, texts = f"http://127.0.0.1:{runner.addresses[0][1]}/", []
    for template in (False, True):
        options = {"template": template, "render": "never", "ignore_robots": True}
        lists = [UrlList([origin + each for each in ids], name=host, **options) for host, ids in hosts.items()]
        async with Crawler() as crawler:
            async with crawler.crawl(*lists) as run:
                await run.wait()
            texts.append({each.url.removeprefix(origin): each.text async for each in crawler.documents()})
    await runner.cleanup()
    return texts


def score(pages, texts):
    """Precision, recall and F1 of runs of four words."""
    bags = [(Counter(corpus.fours(texts.get(id, ""))), Counter(corpus.fours(page.text))) for id, page in pages.items()]
    counts = [((got & label).total(), got.total(), label.total()) for got, label in bags]
    precision = fmean(both / got for both, got, _ in counts if got)
    recall = fmean(both / label for both, _, label in counts if label)
    return precision, recall, 2 * precision * recall / (precision + recall)


def quality(folder, name):
    pages, hosts = {}, defaultdict(list)
    for number, page in enumerate(corpus.load(folder, [name])):
        pages[str(number)] = page
        hosts[urlsplit(page.url).hostname].append(str(number))
    hosts = {host: ids for host, ids in hosts.items() if host and len(ids) >= FEWEST_PAGES}
    pages = {id: pages[id] for ids in hosts.values() for id in ids}
    print(f"{len(pages)} pages on {len(hosts)} hosts")
    for label, texts in zip(("single pages", "as sites"), asyncio.run(crawled(hosts, pages)), strict=True):
        print("{:<13} precision {:.4f}  recall {:.4f}  F1 {:.4f}".format(label, *score(pages, texts)))


def cost(site, rounds):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime, monotonic()

    times = {"--template": [], "--no-template": []}
    with nginx.serve(sites.root(site)) as server:
        for turn in range(rounds):
            for flag, taken in sorted(times.items(), reverse=bool(turn % 2)):  # so that neither always goes first
                with tempfile.TemporaryDirectory() as scratch:
                    before = spent()
                    measure.run(
                        [measure.ASYNCCRAWL, "crawl", server.url, flag, "--render", "never", "--db", f"{scratch}/db"]
                    )
                    taken.append([after - then for after, then in zip(spent(), before, strict=True)])
    for flag, taken in times.items():
        print("{:<14} CPU {:.2f} s, wall {:.2f} s".format(flag, *map(median, zip(*taken, strict=True))))
    more = median(on / off - 1 for (on, _), (off, _) in zip(*times.values(), strict=True))
    print(f"In the median round, the template takes {more:.1%} more CPU time.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--set", choices=("daniel", "wcxb"), default="daniel")
    parser.add_argument("--cost", choices=sites.SITES)
    parser.add_argument("--rounds", type=measure.count, default=5)
    options = parser.parse_args()
    if options.cost:
        cost(options.cost, options.rounds)
    elif options.folder:
        quality(options.folder, options.set)
    else:
        parser.error("give a FOLDER or --cost")


if __name__ == "__main__":
    main()
