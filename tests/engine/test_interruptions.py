import asyncio

import anyio

import asynccrawl
from tests.support.sites import Reply, hub, page


async def test_cancelling_through_anyio_ends_the_run_cleanly(serve, trial):
    site, before = serve(hub(40)), asyncio.all_tasks()
    with anyio.CancelScope() as scope:
        async with asynccrawl.crawl(site.url, db=trial.db, workers=1) as run:
            async for _ in run:
                scope.cancel()
    assert asyncio.all_tasks() == before
    assert (await trial.crawl(site)).status == "complete"


async def test_a_filter_that_raises_fails_the_run_and_deletes_nothing(serve, trial):
    site = serve(hub(2))
    await trial.crawl(site)
    report = await trial.crawl(site, url_filter=lambda url: 1 / 0)
    assert (report.status, report.deleted) == ("failed", 0)
    assert "url_filter raised ZeroDivisionError" in report.error


async def test_other_headers_read_every_page_again_even_in_a_resumed_crawl(serve, trial):
    def answer(request):
        if "If-None-Match" in request.headers:
            return Reply(status=304)
        language = request.headers.get("Accept-Language", "en")
        return page(f"{request.path} {language}", "/a", "/b", "/c", headers={"ETag": '"1"'})

    site = serve(dict.fromkeys(("/", "/a", "/b", "/c"), answer))
    await trial.crawl(site, max_pages=2)
    await trial.crawl(site, headers={"Accept-Language": "de"})
    assert [each.title[-2:] for each in (await trial.documents()).values()] == ["de"] * 4
