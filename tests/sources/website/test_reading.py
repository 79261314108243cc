import asyncio
from itertools import pairwise

import pytest

from asynccrawl import Crawler, HttpError, NodeError, Reason, Website
from asynccrawl.net import network
from asynccrawl.sources.website import reading
from tests.support.sites import Reply, hub, page, redirect, text


@pytest.fixture
async def crawler():
    async with Crawler(workers=1) as crawler:
        yield crawler


async def test_fetch_gives_the_answer_beside_the_document(serve, crawler):
    site = serve({"/old": redirect("/new"), "/new": page("new")})
    fetched = await crawler.fetch(site.url + "/old")
    assert (fetched.status, fetched.content_type) == (200, "text/html; charset=utf-8")
    assert (fetched.body.decode(), fetched.document.url) == (page("new").body, site.url + "/new")
    with pytest.raises(HttpError) as raised:
        await crawler.fetch(site.url + "/missing")
    assert raised.value.status == 404


async def test_reads_share_robots_and_a_connection_but_no_cookie(serve, crawler):
    ports = set()

    def answer(request):
        ports.add(request.transport.get_extra_info("peername")[1])
        return page("a", headers={"Set-Cookie": "session=1"})

    site = serve({"/": answer})
    for _ in range(3):
        await crawler.read(site.url)
    assert site.requested() == ["/robots.txt", "/", "/", "/"]
    assert len(ports) == 1
    assert not any("Cookie" in hit.headers for hit in site.log)


async def test_a_warm_connection_does_not_get_past_public_only(serve, crawler):
    site = serve(hub(0))
    await crawler.read(site.url)
    with pytest.raises(NodeError) as raised:
        await crawler.read(site.url, Website(site.url, public_only=True))
    assert raised.value.reason is Reason.PRIVATE_ADDRESS


async def test_a_failed_or_old_robots_file_is_asked_for_again(serve, crawler, monkeypatch):
    site = serve(hub(0) | {"/robots.txt": Reply(status=500)})
    settings = Website(site.url, retries=0)
    monkeypatch.setattr(reading, "_WARM_SECONDS", 0.2)
    with pytest.raises(NodeError, match="robots"):
        await crawler.read(site.url, settings)
    del site.routes["/robots.txt"]
    await crawler.read(site.url, settings)
    await asyncio.sleep(0.5)
    site.routes["/robots.txt"] = text("User-agent: *\nDisallow: /")
    with pytest.raises(NodeError, match="forbids"):
        await crawler.read(site.url, settings)


async def test_crawl_delay_holds_across_reads_and_crawlers_beside(serve, crawler):
    site = serve(hub(4) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.2")})
    async with crawler.beside() as other:
        await asyncio.gather(*(each.read(f"{site.url}/p{n}") for n, each in enumerate([crawler, other] * 2)))
    times = [hit.at for hit in site.log if hit.path != "/robots.txt"]
    assert min(after - before for before, after in pairwise(times)) > 0.1


async def test_only_so_many_origins_and_hosts_are_remembered(serve, monkeypatch):
    monkeypatch.setattr(reading, "_WARM_ORIGINS", 2)
    monkeypatch.setattr(network, "_HOSTS_KEPT", 3)
    sites = [serve(hub(0)) for _ in range(12)]
    async with Crawler(workers=1) as crawler:
        assert len(await asyncio.gather(*(crawler.read(site.url) for site in sites[:3]))) == 3
        for site in sites:
            await crawler.read(site.url)
        assert len(crawler.network.sockets.idle) <= 2
        assert len(crawler.network._hosts) <= 7


async def test_a_filter_excludes_urls_but_the_start_still_gives_its_links(serve, crawler):
    site = serve(hub(3))
    async with crawler.crawl(Website(site.url, url_filter=lambda url: url.endswith("1"))) as run:
        assert [document.url async for document in run] == [site.url + "/p1"]
    assert not {"/p0", "/p2"} & set(site.requested())


async def test_a_crawl_delay_is_forgotten_without_another_read(serve, crawler, monkeypatch):
    monkeypatch.setattr(reading, "_WARM_SECONDS", 0.05)
    site = serve(hub(0) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.2")})
    await crawler.read(site.url)
    await asyncio.sleep(0.3)
    limiter, host = crawler.network.throttles(site.url)
    assert limiter.gap(host) == 0


async def test_a_pause_that_is_too_long_to_wait_holds_back_later_reads(serve, crawler):
    site = serve(hub(1) | {"/": Reply(status=429, headers={"Retry-After": "120"})})
    for path in ("/", "/p0"):
        with pytest.raises(NodeError, match="asked for a pause"):
            await crawler.read(site.url + path, Website(site.url, max_retry_after=60))
    assert site.requested() == ["/robots.txt", "/"]
