import asyncio
import time

import pytest

from asynccrawl import Website
from asynccrawl.net import throttle
from asynccrawl.net.client import Client
from asynccrawl.net.network import Network
from asynccrawl.net.settings import HttpSettings
from asynccrawl.net.sockets import Sockets
from tests.support.resolver import StubResolver
from tests.support.sites import Reply, hub, page


async def test_the_gap_holds_across_subdomains():
    network, starts = Network(StubResolver()), []

    async def request(url):
        pace, host = network.throttles(url)
        pace.demands["source"] = 0.03
        await pace.wait(host, network.sockets, longest_pause=0)
        starts.append(time.monotonic())

    await asyncio.gather(*(request(f"https://{name}.example.com/") for name in "abc" * 3))
    assert starts[-1] - starts[0] > 8 * 0.029


@pytest.mark.parametrize("concurrency", [3, 8])
async def test_a_host_starts_low_and_never_gets_more_than_its_share(serve, trial, concurrency):
    active, seen = 0, []

    async def slow(request):
        nonlocal active
        active += 1
        seen.append(active)
        await asyncio.sleep(0.1)
        active -= 1
        return page(request.path)

    site = serve(dict.fromkeys(hub(30), slow) | {"/": hub(30)["/"]})
    async with trial.crawler() as crawler:
        sources = (Website(site.url, name=name, concurrency=concurrency) for name in "ab")
        async with crawler.crawl(*sources) as run:
            assert (await run.wait()).added == 62
    assert 2 < max(seen) <= concurrency


@pytest.mark.parametrize("status", [429, 503])
async def test_a_rate_limit_is_found_without_losing_a_page(serve, trial, status):
    routes, last = hub(40), 0

    def limited(request):
        nonlocal last
        if time.monotonic() - last < 0.08:
            return Reply(status=status)
        last = time.monotonic()
        return routes.get(request.path, Reply(status=404))

    site = serve()
    site.otherwise = limited
    report = await trial.crawl(site, retries=3, patience=20)
    assert (report.status, report.added, report.failed) == ("complete", 41, 0)
    assert sum(hit.status == status for hit in site.log) < 30


@pytest.mark.parametrize(
    "death", [Reply(delay=600), Reply(status=502), Reply(status=429, headers={"Retry-After": "86400"})]
)
async def test_a_dead_host_ends_the_run(serve, trial, death):
    routes = hub(500)
    site = serve()
    site.otherwise = lambda request: death if len(site.log) > 20 else routes.get(request.path, Reply(status=404))
    report = await trial.crawl(site, timeout=1, retries=1, patience=0.5)
    assert (report.status, report.added + report.failed) == ("failed", 501)
    assert len(site.log) < 80


async def test_a_broken_section_is_not_a_dead_host(serve, trial):
    site = serve(hub(40) | {f"/p{n}": Reply(status=502) for n in range(30)})
    report = await trial.crawl(site)
    assert (report.status, report.added, report.failed) == ("complete", 11, 30)


async def test_a_restart_is_waited_out(serve, trial):
    site = serve(hub(60, delay=0.05))
    async with trial.crawler() as crawler, crawler.crawl(site.url) as run:
        await anext(run)
        site.stop()
        await asyncio.sleep(2.5)
        site.start()
        report = await run.wait()
    assert (report.status, report.added) == ("complete", 61)


async def test_pages_that_always_say_503_do_not_slow_the_rest(serve):
    site = serve({"/ok": page("ok")})
    site.otherwise = Reply(status=503)
    async with Client(HttpSettings(retries=0, patience=0)) as http:
        for number in range(12):
            await http.get(f"{site.url}/broken{number}")
            await http.get(f"{site.url}/ok")
        assert http.delay < 0.1


@pytest.mark.parametrize(("idle", "gap"), [(0, 8), (60, 0.5)])
async def test_a_backoff_fades_while_nothing_is_asked(monkeypatch, idle, gap):
    host, now = throttle.Host(Sockets()), time.monotonic()
    monkeypatch.setattr(throttle, "monotonic", lambda: now)
    await host.acquire()
    host.backoff_gap = 8
    host.release()
    now += idle
    await host.acquire()
    assert host.backoff_gap == pytest.approx(gap)


@pytest.mark.parametrize(("gap", "share"), [(0, 6), (0.01, 24)])
async def test_connections_are_shared_by_the_hosts_that_nothing_holds_back(monkeypatch, gap, share):
    monkeypatch.setattr("asynccrawl.net.sockets.connection_limit", lambda: 24)
    sockets = Sockets()
    hosts = [throttle.Host(sockets) for _ in range(4)]
    for host in hosts:
        limiter = throttle.RateLimiter()
        limiter.demands["source"] = gap
        await host.acquire()
        await limiter.wait(host, sockets, 0)
    assert sockets.share == share
    for host in hosts:
        host.release()
    assert sockets.share == 24
