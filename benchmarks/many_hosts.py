"""Spread the same number of pages over ever more hosts, with only 256 open files allowed.

First as a list of URLs, on one host and on many; then as websites, one large and many small, each a source of one run.
A rate is of all requests, robots.txt included, over the whole command.
"""

import argparse
import json
import resource
import sys
import tempfile
from pathlib import Path

from benchmarks import generated, measure
from benchmarks.server import Server

OPEN_FILES = 256


def crawl(pages: int, hosts: int, *, listed: bool) -> tuple[int, measure.Measurement]:
    """Return the number of requests, and what they cost."""
    each = pages // hosts
    with (
        Server(generated.Site(pages if listed else each), hosts=hosts) as server,
        tempfile.TemporaryDirectory() as scratch,
    ):
        targets: list[str | Path] = [host.url for host in server.hosts]
        if listed:  # in the worst order, with no two neighbours on one host
            urls = (server.hosts[number % hosts].origin + generated.path(number) for number in range(each * hosts))
            (file := Path(scratch, "urls.txt")).write_text("\n".join(urls))
            targets = ["--urls", file]
        limited = ["sh", "-c", f'ulimit -n {OPEN_FILES} && exec "$@"', "sh", sys.executable, "-m", "asynccrawl"]
        cost = measure.run([*limited, "crawl", *targets, "--json", "--quiet", "--db", Path(scratch, "crawl.db")])
    if (report := json.loads(cost.stdout))["added"] != each * hosts or report["failed"]:
        sys.exit(f"{report['added']:,} of {each * hosts:,} pages were stored: {report['failures'][:3]}")
    return sum(len(host.arrivals) for host in server.hosts), cost


def compare(pages: int, hosts: int, *, listed: bool) -> list[list[object]]:
    runs = {count: crawl(pages, count, listed=listed) for count in (1, hosts)}
    base_requests, base = runs[1]
    return [
        [
            f"a list on {count:,}" if listed else f"a source on each of {count:,}",
            requests,
            round(requests / cost.wall),
            f"{requests / cost.wall / (base_requests / base.wall):.0%}",
            f"{requests / cost.cpu / (base_requests / base.cpu):.0%}",
            round(cost.megabytes),
        ]
        for count, (requests, cost) in runs.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=measure.count, default=100_000)
    parser.add_argument("--hosts", type=int, default=10_000, help="for the list; 0 leaves it out")
    parser.add_argument("--sources", type=int, default=1000, help="0 leaves them out")
    options = parser.parse_args()
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if max(options.hosts, options.sources) > min(options.pages, most - 2 * OPEN_FILES):
        parser.error(f"each host needs a page, and the server a file for it: `ulimit -Hn` allows {most:,}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    trials = [(options.hosts, True), (options.sources, False)]
    measure.print_table(
        ["hosts", "requests", "a second", "of one host's", "by CPU time", "peak MB"],
        [row for count, listed in trials if count for row in compare(options.pages, count, listed=listed)],
    )


if __name__ == "__main__":
    main()
