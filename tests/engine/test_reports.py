"""A run says what happened."""

import asyncio

import pytest

from asynccrawl import Extraction, NodeError, Website
from asynccrawl.sources.website import parse, visitor
from tests.support.commands import Shell
from tests.support.sites import Reply, hub, page


@pytest.mark.parametrize(("module", "name"), [(parse, "series_of"), (visitor, "_may_have_changed")])
async def test_a_fault_of_ours_fails_the_run_and_keeps_its_traceback(serve, trial, monkeypatch, faults, module, name):
    real = getattr(module, name)
    monkeypatch.setattr(
        module, name, lambda first, *rest: real(None, *rest) if "/p0" in repr(first) else real(first, *rest)
    )
    report = await trial.crawl(serve(hub(2)), quick=True)
    assert (report.status, report.added, trial.reason("/p0")) == ("failed", 2, "internal_error")
    assert "Traceback" in faults.pop()


async def test_progress_counts_every_fetch_and_says_what_it_waits_for(serve, trial):
    busy = Reply(status=503, headers={"Retry-After": "300"}, delay=0.3)
    site = serve(hub(3) | {"/p0": Reply(status=404), "/p1": page("home"), "/p2": busy})
    async with trial.crawler() as crawler, crawler.crawl(site.url) as run, asyncio.timeout(20):
        while not ((progress := run.progress[0]).waiting and progress.done == 3):
            await asyncio.sleep(0.05)
    assert progress.waiting == "the site answered 503 and asked for 5 minutes"


async def test_a_throttled_crawl_keeps_what_it_fetched(serve, trial):
    site = serve(hub(60))
    report = await trial.crawl(site, throttle=0.1, max_time=1.5)
    assert report.added >= sum(path in site.routes for path in site.requested()) - 2 > 0


async def test_no_documents_are_explained(serve, trial):
    site = serve({"/": page("home", "/a", head="<meta name=robots content=noindex,nofollow>")})
    unfollowed, warning = (await trial.crawl(site)).warnings
    assert "says not to follow its links" in unfollowed
    assert f"1 noindex, such as {site.url}/" in warning
    assert "--ignore-noindex" in warning


async def test_rules_and_selectors_that_match_nothing_are_named_once(serve, trial):
    site = serve({"/": page("home", "/tag/a", "/b", body="<p class=ad>Buy.</p>"), "/tag/a": page("a")})
    source = Website(site.url, exclude=["/tag/", "/b", "/none"], extraction=Extraction(drop=["ad", "nav"]))
    assert set((await trial.crawl(source)).warnings) == {
        "exclude '/tag/' matches nothing; did you mean '/tag/*'?",
        "exclude '/none' matches nothing",
        "the selector 'ad' matches nothing on any page; did you mean '.ad'?",
    }
    assert not (await trial.crawl(source)).warnings


def test_verbose_logs_requests_and_decisions_and_the_summary_counts_guesses(serve, tmp_path):
    site = serve(hub(2) | {"/p1": page("/p0")})
    stderr = Shell(tmp_path).run("crawl", site.url, "-v").stderr
    assert f"GET {site.url}/p0: 200" in stderr
    assert f"{site.url}/p0: stored" in stderr
    assert "1  duplicate" in stderr


async def test_read_refuses_what_a_crawl_would_and_follows_what_it_would(serve, trial):
    site = serve({"/old": Reply('<meta http-equiv=refresh content="0; /new">Redirecting'), "/new": page("new")})
    site.routes["/wall"] = Reply("<title>Just a moment...</title><p>Enable cookies.</p>")
    async with trial.crawler() as crawler:
        assert (await crawler.read(site.url + "/old")).url == site.url + "/new"
        with pytest.raises(NodeError, match="bot challenge"):
            await crawler.read(site.url + "/wall")
