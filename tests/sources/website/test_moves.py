import sqlite3
import time
from contextlib import closing

import pytest

from asynccrawl import Website
from asynccrawl.store import status
from tests.support.resolver import StubResolver
from tests.support.sites import Reply, hub, page, redirect, sitemap


@pytest.fixture
def move(serve):
    def move(old):
        new = serve(dict(old.routes))
        old.routes.clear()
        old.otherwise = lambda request: redirect(new.url + request.raw_path, 301)
        return new

    return move


async def test_rules_and_links_that_name_the_old_host_move_with_the_site(serve, trial, move):
    old = serve(hub(3) | {"/far": page("far")})
    old.routes["/p2"] = page("/p2", old.url + "/far")
    rules = [old.url + "/p0", old.url.removeprefix("http://") + "/p1*"]
    await trial.crawl(old, exclude=rules)
    new = move(old)
    for warnings in (1, 0):
        report = await trial.crawl(old, exclude=rules)
        assert await trial.paths(new) == {"/", "/p2", "/far"}
        assert sum("has moved" in each for each in report.warnings) == warnings


@pytest.mark.parametrize("answer", [page("casino"), Reply(status=404)])
async def test_the_old_host_is_not_asked_again_unless_to_rebuild(serve, trial, move, answer):
    await trial.crawl(old := serve(hub(2)))
    new = move(old)
    await trial.crawl(old)
    old.routes["/"] = answer
    old.log.clear()
    assert (await trial.crawl(old)).status == "complete"
    assert (await trial.paths(new), old.log) == ({"/", "/p0", "/p1"}, [])
    await trial.crawl(old, rebuild=True)
    assert "/" in old.requested()


async def test_an_intranet_may_move_to_another_private_name_unless_that_is_refused(serve, trial):
    trial.resolver, new = StubResolver(), serve(hub(1))
    await trial.crawl(old := (site := serve(hub(1))).url.replace("127.0.0.1", "old.test"))
    site.routes["/"] = redirect(new.url.replace("127.0.0.1", "new.test"), 301)
    for _ in range(2):
        assert (await trial.crawl(old)).status == "complete"
    assert "private" in (await trial.crawl(old, public_only=True)).error


async def test_a_host_that_only_a_folder_has_left_is_another_site(serve, trial, move):
    old = serve({"/docs/a": page("a"), "/docs/b": page("b")})
    old.routes["/docs/"] = page("docs", "/docs/a", "/docs/b", old.url + "/pricing")
    await trial.crawl(old.url + "/docs/", exclude=[rule := old.url + "/docs/b"])
    new = move(old)
    report = await trial.crawl(old.url + "/docs/", exclude=[rule, old.url + "/*"])
    assert (await trial.paths(new), report.failed) == ({"/docs/", "/docs/a"}, 0)
    assert "/pricing" not in new.requested()


async def test_credentials_do_not_go_to_a_domain_that_the_site_has_left(serve, trial, move):
    await trial.crawl(old := serve(hub(1)))
    move(old)
    await trial.crawl(old)
    old.log.clear()
    assert "same --name" in (await trial.crawl(old, bearer="token")).error
    assert not old.log


async def test_a_redirect_that_only_mentions_one_is_no_gate(serve, trial):
    await trial.crawl(site := serve(hub(1)))
    site.routes |= {"/": redirect("/en?redirected=1", 302), "/en?redirected=1": page("home", "/p0")}
    assert (await trial.crawl(site)).status == "complete"


async def test_a_short_link_is_followed_on_every_run(serve, trial):
    short = serve()
    for site in (serve(hub(1)), serve(hub(1))):
        short.routes["/go"] = redirect(site.url, 301)
        await trial.crawl(Website(short.url + "/go"))
        assert await trial.paths(site) == {"/", "/p0"}


async def test_an_exclusion_outlasts_a_new_trailing_slash(serve, trial):
    site = serve({"/": page("home", "/a/", "/b"), "/a/": page("a"), "/b": page("b")})
    await trial.crawl(site, exclude=["/a", "/b/"])
    assert await trial.paths(site) == {"/"}


@pytest.mark.parametrize(
    ("gate", "words"), [("/eu", "Not available in your region."), ("/consent?next={}", "We value your privacy.")]
)
@pytest.mark.parametrize("spared", [[], ["/"]])
async def test_a_gate_in_front_of_the_site_replaces_nothing(serve, trial, gate, words, spared):
    await trial.crawl(site := serve(hub(4)))
    before = await trial.documents()
    site.routes |= {path: redirect(gate.format(path), 302) for path in hub(4) if path not in spared}
    site.routes |= {gate.format(path): Reply(f"<title>Notice</title><p>{words}</p>") for path in hub(4)}
    await trial.crawl(site)
    assert await trial.documents() == before


async def test_a_sitemap_that_has_become_a_page_gives_a_warning(serve, trial):
    site = serve(hub(1))
    site.routes["/sitemap.xml"] = sitemap(site.url + "/p0")
    await trial.crawl(site)
    site.routes["/sitemap.xml"] = page("sorry")
    assert "discovery is incomplete" in (await trial.crawl(site)).warnings[0]


async def test_a_clock_that_was_fast_does_not_keep_a_source_fresh(serve, trial):
    await trial.crawl(site := serve(hub(0)))
    with closing(sqlite3.connect(trial.db)) as db, db:
        db.execute("UPDATE runs SET updated = updated + 1e6")
    await trial.crawl(site)
    async with trial.crawler() as crawler:
        assert (await crawler.store.read(status.status, (), 1)).sources[0].refreshed <= time.time()
