import asyncio

import pytest

from asynccrawl import SourceError, UsageError
from asynccrawl.api import jobs, ledger, work
from asynccrawl.api.paths import PathFilter
from tests.support.sites import Reply, hub, page, redirect, sitemap, text

BATCH = "/v2/batch/scrape"


@pytest.fixture
def site(serve):
    site = serve({"/": page("home", "/docs/", "/blog/a"), "/docs/": page("docs", "/", "a", "a?v=2", "b")})
    site.routes |= {path: page(path) for path in ("/blog/a", "/docs/a", "/docs/a?v=2", "/docs/b/c", "/docs/listed")}
    site.routes |= {"/docs/b": page("b", "/docs/b/c"), "/sitemap.xml": sitemap(site.url + "/docs/listed")}
    return site


async def test_the_scope_of_a_crawl(api, site):
    docs = ["/docs/", "/docs/a", "/docs/a?v=2", "/docs/b", "/docs/b/c", "/docs/listed"]
    assert await api.crawl(site, "/docs/") == await api.crawl(site, "/docs/") == docs
    assert await api.crawl(site, "/docs/", crawlEntireDomain=True) == ["/", "/blog/a", *docs]
    assert await api.crawl(site, "/docs/", sitemap="only") == ["/docs/", "/docs/listed"]
    assert await api.crawl(site, "/docs/", sitemap="skip", maxDiscoveryDepth=1) == docs[:4]
    assert "/docs/a?v=2" not in await api.crawl(site, "/docs/", ignoreQueryParameters=True)
    assert await api.crawl(site, includePaths=["^/docs/", ""], excludePaths=["/a$", "list"]) == [docs[0], *docs[3:5]]
    assert len(await api.crawl(site, limit=3)) == 3


async def test_a_crawls_documents_are_those_of_a_scrape(api, site):
    options = {"formats": ["markdown", "html", "rawHtml", "links"], "excludeTags": ["h1"]}
    status = await api.until(await api.start(url=site.url, limit=1, scrapeOptions=options))
    assert status["data"] == [await api.scrape(site.url + "/", **options)]


async def test_paging(api, serve, monkeypatch):
    monkeypatch.setattr(ledger, "_PAGE_BYTES", 3000)
    job = await api.start(url=serve(hub(20)).url)
    pages = [await api.until(job)]
    while pages[-1]["next"]:
        pages.append(await api.call("GET", pages[-1]["next"]))
    found = [document for each in pages for document in each["data"]]
    assert len(pages) > 3
    assert len({each["metadata"]["url"] for each in found}) == len(found) == 21
    assert (await api.call("GET", job + "?skip=19"))["data"] == found[19:]
    assert (await api.call("GET", job + "?skip=1&limit=2"))["data"] == found[1:3]
    await api.call("GET", job + "?skip=-1", expect=400)
    proxied = await api.call("GET", job, headers={"Host": "crawler:81", "X-Forwarded-Proto": "https"})
    assert proxied["next"].startswith(f"https://crawler:81{job}?skip=")


async def test_errors_and_failure(api, serve):
    site = serve({"/": page("home", "/missing", "/secret"), "/robots.txt": text("User-agent: *\nDisallow: /secret")})
    await api.until(job := await api.start(url=site.url))
    answer = await api.call("GET", job + "/errors")
    assert [(each["url"], each["error"]) for each in answer["errors"]] == [(site.url + "/missing", "HTTP 404")]
    assert answer["robotsBlocked"] == [site.url + "/secret"]
    status = await api.until(await api.start(url=site.url + "/secret", ignoreRobotsTxt=True))
    assert (status["status"], status["error"]) == ("failed", f"robots.txt forbids {site.url}/secret")
    assert "always obeyed" in status["warning"]
    assert "webhook" in await api.refused("/v2/crawl", url=site.url, webhook=site.url)
    assert "screenshot" in await api.refused("/v2/crawl", url=site.url, scrapeOptions={"formats": ["screenshot"]})


async def test_a_batch_gives_each_url_its_own_document(api, serve):
    site = serve({"/a": page("same"), "/b": page("same"), "/c": redirect("/a")})
    (gone := serve()).stop()
    good = [site.url + path for path in ("/a", "/b", "/c", "/missing")]
    answer = await api.call("POST", BATCH, {"urls": [*good, gone.url, "ftp://x"], "formats": ["links"]})
    assert answer["invalidURLs"] == ["ftp://x"]
    status = await api.until(answer["url"])
    codes = {each["metadata"]["sourceURL"]: each["metadata"]["statusCode"] for each in status["data"]}
    assert codes == dict(zip(good, (200, 200, 200, 404), strict=True))
    assert [each["url"] for each in (await api.call("GET", answer["url"] + "/errors"))["errors"]] == [gone.url]
    assert "ftp://x" in await api.refused(BATCH, urls=[*good, "ftp://x"], ignoreInvalidURLs=False)
    assert "10000" in await api.refused(BATCH, urls=good * 2501)


def stalled(serve, path):
    """A site of 11 pages whose last one hangs, and the fields of a job that reads them all."""
    site = serve(hub(10) | {"/p9": Reply(delay=600)})
    return site, {"urls": [site.url + each for each in site.routes]} if path == BATCH else {"url": site.url}


@pytest.mark.parametrize("path", ["/v2/crawl", BATCH])
async def test_cancelling_keeps_what_was_read(api, serve, path, tmp_path):
    job = await api.start(path, **stalled(serve, path)[1])
    await api.until(job, lambda status: status["completed"] == 10)
    for _ in range(2):
        assert (await api.call("DELETE", job))["status"] == "cancelled"
    status = await api.call("GET", job)
    assert (status["status"], len(status["data"])) == ("cancelled", 10)
    assert not list(tmp_path.glob("jobs/crawl-*"))


@pytest.mark.parametrize("path", ["/v2/crawl", BATCH])
async def test_a_job_goes_on_after_a_restart(serving, serve, path):
    site, fields = stalled(serve, path)
    async with serving() as api:
        job = await api.start(path, **fields)
        await api.until(job, lambda status: status["completed"] == 10)
        with pytest.raises(UsageError, match="another server"):
            async with serving():
                pass
    site.routes["/p9"] = page("/p9")
    for _ in range(2):
        async with serving() as api:
            status = await api.until(job)
            await api.call("DELETE", job, expect=409)
        assert (status["status"], len(status["data"])) == ("completed", 11)
    assert site.requested().count("/p3") == 1


async def test_headers_are_not_stored(serving, serve, tmp_path):
    site, fields = stalled(serve, "/v2/crawl")
    async with serving() as api:
        job = await api.start(**fields, scrapeOptions={"headers": {"Cookie": "id=hunter22"}, "formats": ["rawHtml"]})
        await api.until(job, lambda status: status["completed"] == 10)
    assert site.log[-1].headers["Cookie"] == "id=hunter22"
    assert not any(b"hunter22" in each.read_bytes() for each in tmp_path.rglob("*") if each.is_file())
    async with serving() as api:
        assert "does not store" in (await api.until(job))["error"]


async def test_jobs_expire(api, serve, monkeypatch):
    await api.until(job := await api.start(url=serve(hub(1)).url))
    monkeypatch.setattr(ledger.time, "time", lambda now=ledger.time.time: now() + jobs.LIFETIME + 1)
    await api.call("GET", job, expect=404)


async def test_expired_jobs_leave_the_disk(serving, serve, monkeypatch, tmp_path):
    async with serving() as api:
        await api.until(await api.start(url=serve(hub(300)).url))
    before = (tmp_path / "jobs/jobs.db").stat().st_size
    monkeypatch.setattr(ledger.time, "time", lambda now=ledger.time.time: now() + jobs.LIFETIME + 1)
    async with serving():
        await asyncio.sleep(0.1)
    assert (tmp_path / "jobs/jobs.db").stat().st_size < before / 2


async def test_a_repeated_request_starts_one_job_and_the_queue_is_bounded(api, serve, monkeypatch):
    monkeypatch.setattr(jobs, "UNFINISHED", 1)
    fields = stalled(serve, "/v2/crawl")[1]
    calls = (
        api.call("POST", "/v2/crawl", fields, headers={name: "1"}) for name in ("x-idempotency-key", "Idempotency-Key")
    )
    first, second = await asyncio.gather(*calls)
    assert first == second
    await api.refused("/v2/crawl", 429, **fields)
    await api.call("DELETE", first["url"])
    await api.start(**fields)


async def test_a_job_that_grows_too_large_fails(api, serve, monkeypatch):
    monkeypatch.setattr(work, "MOST_BYTES", 100)
    for path in ("/v2/crawl", BATCH):
        assert "was stopped" in (await api.until(await api.start(path, **stalled(serve, path)[1])))["error"]


async def test_a_slow_pattern_fails_its_job(api, serve):
    site = serve({"/": page("home", "/" + "a" * 60 + "!")})
    status = await api.until(await api.start(url=site.url, excludePaths=["(a|aa)+$"]))
    assert (status["status"], "takes too long" in status["error"]) == ("failed", True)


@pytest.mark.parametrize("patterns", [["("], ["*.pdf"], ["a" * 501], ["a"] * 51, ["(a{999}){999}"], ["(?x)a{9 9}"]])
def test_bad_patterns_are_refused(patterns):
    with pytest.raises(UsageError):
        PathFilter(patterns, [])


def test_patterns_that_are_each_a_little_slow_run_out_of_time():
    wanted = PathFilter([], ["(a|aa)+$"] * 50)
    with pytest.raises(SourceError):
        for _ in range(10_000):
            wanted("http://localhost/" + "a" * 16 + "!")


async def test_a_cancelled_crawl_keeps_its_latest_errors(api, serve):
    site, fields = stalled(serve, "/v2/crawl")
    del site.routes["/p0"]
    job = await api.start("/v2/crawl", **fields)
    await api.until(job, lambda status: status["completed"] == 9)
    await api.call("DELETE", job)
    assert [each["url"] for each in (await api.call("GET", f"{job}/errors"))["errors"]] == [site.url + "/p0"]
