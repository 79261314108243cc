import errno
import random
import subprocess
import sys
from collections import Counter, defaultdict

import pytest

from asynccrawl import Website
from asynccrawl.engine.frontier import Frontier
from asynccrawl.store import sources
from asynccrawl.store.outcomes import NodeRow
from tests.support import ROOT
from tests.support.resolver import StubResolver
from tests.support.sites import hub, page

PROGRAM = """
import asyncio, resource, sys, asynccrawl
from tests.support.resolver import StubResolver

async def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
    urls = [f"http://host{number}.test:{sys.argv[1]}/" for number in range(200)]
    async with asynccrawl.Crawler(resolver=StubResolver(), workers=1) as crawler:
        for sources in [asynccrawl.UrlList(urls, retries=0)], [asynccrawl.Website(url, retries=0) for url in urls]:
            async with crawler.crawl(*sources) as run:
                report = await run.wait()
            print(report.status, report.added, report.failed)

asyncio.run(main())
"""


def test_more_hosts_and_sources_than_open_files(serve):
    site = serve({"/": lambda request: page(request.host)})
    done = subprocess.run([sys.executable, "-c", PROGRAM, str(site.port)], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.splitlines() == ["complete 200 0"] * 2, done.stderr


async def test_hosts_that_want_more_connections_than_there_are_keep_theirs_open(trial, serve, monkeypatch):
    monkeypatch.setattr("asynccrawl.net.sockets.connection_limit", lambda: 24)
    connections = set()

    def answer(request):
        connections.add(request.transport)
        return page(request.host + request.path, delay=0.02)

    sites = [serve(dict.fromkeys(hub(100), answer) | {"/": hub(100)["/"]}) for _ in range(8)]
    async with trial.crawler() as crawler, crawler.crawl(*(Website(site.url) for site in sites)) as run:
        assert (await run.wait()).added == 808
    assert len(connections) < 200


class Exhausted(StubResolver):
    def __init__(self, times):
        super().__init__()
        self.times = times

    async def resolve(self, *question):
        self.times -= 1
        if self.times >= 0:
            raise OSError(errno.EMFILE, "Too many open files")
        return await super().resolve(*question)


async def test_no_page_is_blamed_for_our_own_want_of_files(trial, serve):
    url = f"http://site.test:{serve(hub(2)).port}/"
    trial.resolver = Exhausted(3)
    assert (await trial.crawl(url)).added == 3
    trial.resolver = Exhausted(10**6)
    report = await trial.crawl(url, timeout=0.1)
    assert (report.status, report.failed, report.deleted) == ("failed", 0, 0) and "ulimit" in report.error


async def test_sources_that_a_run_did_not_reach_go_first_in_the_next(trial, serve, monkeypatch):
    monkeypatch.setattr("asynccrawl.engine.run.open_file_limit", lambda: 8)  # one source at a time
    slow, quick = Website(serve(hub(1, delay=60)).url), Website(serve(hub(1)).url)
    async with trial.crawler() as crawler:
        async with crawler.crawl(slow, quick, max_time=0.2) as run:
            waiting = (await run.wait()).sources[1]
        assert (waiting.source, waiting.status, waiting.added) == (quick.name, "incomplete", 0)
        async with crawler.crawl(slow, quick) as run:
            assert (await anext(run)).source == quick.name


async def test_a_source_that_another_run_takes_meanwhile_fails_alone(trial, serve, monkeypatch):
    monkeypatch.setattr("asynccrawl.engine.run.open_file_limit", lambda: 8)
    sites = [Website(serve(hub(1)).url) for _ in range(3)]
    async with trial.crawler() as crawler, crawler.crawl(*sites) as run:
        with sources.locked(trial.db, sites[1].name):
            report = await run.wait()
    assert [each.status for each in report.sources] == ["complete", "failed", "complete"]


@pytest.mark.parametrize("hosts", [1, 9, 1500])
def test_the_frontier_hands_out_each_node_once_and_within_bounds(hosts):
    rng, frontier = random.Random(hosts), Frontier(lambda queue: 4, lambda url: False)
    store, active, finished, seen = defaultdict(list), [], [], []
    for number in range(3000):
        store[queue := str(rng.randrange(hosts))].append(NodeRow(number, "", None, queue=queue))
    frontier.reopen(Counter({queue: len(nodes) for queue, nodes in store.items()}))
    while frontier.size:
        active += iter(frontier.next, None)
        assert len(active) <= 32 and max(Counter(node.queue for node in active).values(), default=0) <= 4
        if active and not frontier.is_low():
            finished.append(node := active.pop(rng.randrange(len(active))))
            frontier.visited(node)
            continue
        wants = frontier.wants()
        assert wants or finished
        while finished:
            seen.append(node := finished.pop())
            frontier.committed(node)
        for queue, (_, count) in wants.items():
            nodes, store[queue] = store[queue][:count], store[queue][count:]
            frontier.filled(queue, nodes, has_more=len(nodes) == count)
            for node in nodes:
                frontier.add(node)
    assert sorted(node.id for node in seen) == list(range(3000))


@pytest.mark.parametrize(("is_throttled", "second"), [(False, "0"), (True, "8")])
def test_among_many_hosts_a_free_slot_stays_with_its_connection_unless_it_would_sleep(is_throttled, second):
    frontier = Frontier(lambda queue: 1, lambda url: is_throttled)
    for host in range(20):
        nodes = [NodeRow(2 * host + number, "", None, queue=str(host)) for number in range(2)]
        frontier.filled(str(host), nodes, has_more=False)
        for node in nodes:
            frontier.add(node)
    first, *_ = iter(frontier.next, None)
    frontier.visited(first)
    assert frontier.next().queue == second
