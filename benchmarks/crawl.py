"""Crawl real sites with asynccrawl and its peers in turn, and compare whole processes.

Pages are the distinct HTML pages that nginx sent, and texts are the documents that the crawler gave.
The ratio is a crawler's wall time over asynccrawl's.
"""

import argparse
import json
import os
import socket
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low

import trustme

from benchmarks import measure, nginx, open_web, peers, sites
from benchmarks.measure import ASYNCCRAWL, Measurement

PEERS = {
    "floor": ["benchmarks.peers.floor"],
    "scrapy+resiliparse": ["benchmarks.peers.with_scrapy", "resiliparse"],
    "crawlberg": ["benchmarks.peers.with_crawlberg"],
    "scrapy+trafilatura": ["benchmarks.peers.with_scrapy", "trafilatura"],
    "crawl4ai": ["benchmarks.peers.with_crawl4ai"],
}
CRAWLERS = ["asynccrawl", *PEERS]
# These take many minutes a run, so they are left out unless asked for by name.
OPEN_WEB = ("open-web", "open-web-tls")
SLOW = {(site, crawler) for site in ("jdk", *OPEN_WEB) for crawler in ("scrapy+trafilatura", "crawl4ai")}


@dataclass(frozen=True)
class Crawl:
    cost: Measurement
    pages: set[str]
    texts: int


def crawl(crawler: str, server: nginx.Server, db: Path, flags: list[str]) -> Crawl:
    trust = {"SSL_CERT_FILE": str(db.with_name("ca.pem"))} if server.url.startswith("https") else {}
    if crawler == "asynccrawl":
        cost = measure.run([ASYNCCRAWL, "crawl", server.url, "--db", db, "--json", *flags], env=trust)
        texts = json.loads(cost.stdout)["added"]
    else:
        cost = measure.run([peers.python(), "-m", *PEERS[crawler], server.url], env=trust)
        texts = sum(line.startswith('{"url"') for line in cost.stdout.splitlines())
    return Crawl(replace(cost, stdout=""), server.take_pages(), texts)


def certificate(folder: Path) -> Path:
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return folder / "server.pem"


def compare(site: str, root: Path, crawlers: list[str], repeat: int) -> None:
    sites.warm(root)
    runs: dict[str, list[Crawl]] = defaultdict(list)
    flags = ["--render", "never"] if site in OPEN_WEB else []  # its scripts are on other hosts
    with (
        tempfile.TemporaryDirectory() as scratch,
        nginx.serve(root, certificate(Path(scratch)) if site.endswith("tls") else None) as server,
    ):
        for turn in range(repeat):
            db = Path(scratch, f"{turn}.db")
            # Each turn starts with another crawler, so that none always follows the same one.
            first = turn % len(crawlers)
            for crawler in crawlers[first:] + crawlers[:first]:
                runs[crawler].append(run := crawl(crawler, server, db, flags))
                print(f"{site}, {crawler}: {len(run.pages):,} pages in {run.cost.wall:.1f} s", file=sys.stderr)
        print_costs(site, runs)
        by_scrapy = {url for name in crawlers if name.startswith("scrapy") for run in runs[name] for url in run.pages}
        if by_scrapy and "asynccrawl" in crawlers:
            print_missing(by_scrapy, db)


def print_costs(site: str, runs: dict[str, list[Crawl]]) -> None:
    costs = {crawler: measure.medians([run.cost for run in crawls]) for crawler, crawls in runs.items()}
    pages = {crawler: median_low(len(run.pages) for run in crawls) for crawler, crawls in runs.items()}
    rows = []
    for crawler, cost in costs.items():
        walls = [run.cost.wall for run in runs[crawler]]
        if pages[crawler] < 0.9 * max(pages.values()):
            ratio = "stopped early"
        else:
            ratio = f"{cost.wall / costs['asynccrawl'].wall:.2f}" if "asynccrawl" in costs else ""
        texts = median_low(run.texts for run in runs[crawler])
        times = [f"{cost.wall:.2f}", f"{min(walls):.1f}-{max(walls):.1f}", f"{cost.cpu:.2f}"]
        rows.append([crawler, pages[crawler], texts, *times, round(cost.megabytes), ratio])
    measure.print_table([site, "pages", "texts", "wall s", "range", "CPU s", "peak MB", "ratio"], rows)


def print_missing(urls: set[str], db: Path) -> None:
    """Account for each of Scrapy's pages from asynccrawl's own database."""
    export = measure.run([ASYNCCRAWL, "export", "--db", db]).stdout
    rest = urls - {json.loads(line)["url"] for line in export.split("\n") if line}
    merged, missing = [], []
    for url in sorted(rest):
        answer = measure.run([ASYNCCRAWL, "why", url, "--db", db, "--json"], may_exit=1).stdout
        why = json.loads(answer or "{}")
        line = f"{url}: {why.get('reason') or why.get('state') or 'never seen'} {why.get('detail') or ''}"
        (merged if why.get("reason") == "duplicate" else missing).append(line)
    print(
        f"Of Scrapy's {len(urls):,} pages, asynccrawl has {len(urls) - len(rest):,} as documents,",
        f"merged {len(merged):,} as duplicates and lacks {len(missing):,}.",
    )
    for line in missing:
        print("  lacks", line)
    for line in merged:
        print("  merged", line)
    print(flush=True)


def leave_the_network() -> None:
    """Start again where there is only loopback, since the open web's pages name other hosts."""
    if len(socket.if_nameindex()) > 1:
        command = "sh", "-c", 'PATH=$PATH:/usr/sbin; ip link set lo up && exec "$0" "$@"', *sys.orig_argv
        os.execvpe("unshare", ["unshare", "--net", "--map-root-user", *command], os.environ)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=[*sites.SITES, *OPEN_WEB], default=[*sites.SITES, *OPEN_WEB])
    parser.add_argument(
        "--labelled", type=Path, metavar="FOLDER", help="the labelled pages, for the first open-web run"
    )
    parser.add_argument(
        "--crawlers", nargs="+", choices=CRAWLERS, help="default: all, but the two slowest take only the small sites"
    )
    parser.add_argument("--repeat", type=measure.count, default=3, help="runs to take the median of (default: 3)")
    options = parser.parse_args()
    roots = {site: open_web.root(options.labelled) if site in OPEN_WEB else sites.root(site) for site in options.sites}
    has_peers = options.crawlers != ["asynccrawl"]
    versions = peers.versions("scrapy", "resiliparse", "crawlberg", "trafilatura", "crawl4ai") if has_peers else ""
    leave_the_network()
    print(measure.run([ASYNCCRAWL, "--version"]).stdout.strip(), versions, sep="\n", end="\n\n")
    for site, root in roots.items():
        compare(site, root, options.crawlers or [each for each in CRAWLERS if (site, each) not in SLOW], options.repeat)


if __name__ == "__main__":
    main()
