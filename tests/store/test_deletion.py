import asyncio
import sqlite3
import struct
from contextlib import closing
from socket import SO_LINGER, SOL_SOCKET

import pytest

from asynccrawl import Folder
from tests.support.sites import Reply, html, hub, page, redirect, sitemap, text

NOINDEX = '<meta name="robots" content="noindex">'


@pytest.mark.parametrize(
    ("routes", "deleted"),
    [
        ({"/p0": Reply(status=404)}, True),
        ({"/p0": Reply(status=410)}, True),
        ({"/p0": page("/p0", head=NOINDEX)}, True),
        ({"/robots.txt": text("User-agent: *\nDisallow: /p0")}, True),
        ({"/": page("home", "/p1")}, True),
        *(({"/p0": Reply(status=status)}, False) for status in (400, 401, 403, 429, 500, 503)),
        ({"/p0": Reply(delay=5)}, False),
        ({"/": Reply(status=404)}, False),
    ],
)
async def test_only_evidence_deletes_and_the_page_can_come_back(serve, trial, routes, deleted):
    site = serve(hub(2, etag=True))
    await trial.crawl(site)
    site.routes |= routes
    report = await trial.crawl(site, timeout=1)
    assert [each.url for each in report.deletions] == [site.url + "/p0"] * deleted
    assert len(await trial.paths()) == 3 - deleted
    site.routes = hub(2, etag=True)
    report = await trial.crawl(site)
    assert (report.added, report.unchanged, report.failed) == (deleted, 3 - deleted, 0)


async def test_a_server_that_is_down_deletes_nothing(serve, trial):
    site = serve(hub(2))
    await trial.crawl(site)
    site.stop()
    for _ in range(2):
        assert (await trial.crawl(site)).status == "failed"
    assert len(await trial.paths()) == 3


async def test_children_of_a_failed_parent_are_checked_directly(serve, trial):
    site = serve({"/": page("home", "/hub"), "/hub": page("hub", "/a", "/b"), "/a": page("a"), "/b": page("b")})
    await trial.crawl(site)
    site.routes |= {"/hub": Reply(delay=5), "/a": page("edited"), "/b": Reply(status=404)}
    report = await trial.crawl(site, timeout=1)
    assert (report.updated, report.deleted) == (1, 1)
    assert await trial.paths(site) == {"/", "/hub", "/a"}


async def test_a_page_that_may_have_moved_under_a_failing_new_one_is_kept(serve, trial):
    site = serve(hub(1))
    await trial.crawl(site)
    site.routes |= {"/": page("home", "/new"), "/new": Reply(status=500)}
    report = await trial.crawl(site)
    assert report.deleted == 0
    assert "/new" in report.warnings[0]
    assert (await trial.crawl(site)).deleted == 0


async def test_a_new_page_that_keeps_failing_shields_no_later_orphan(serve, trial):
    site = serve(hub(2) | {"/": page("home", "/p0", "/p1", "/new"), "/new": Reply(status=500)})
    await trial.crawl(site)
    site.routes["/"] = page("home", "/p0", "/new")
    assert (await trial.crawl(site)).deleted == 1


@pytest.mark.parametrize(
    "narrower", [{"depth": 0}, {"follow_links": False}, {"include": ["/p1"]}, {"max_pages": 1}, {"types": ["pdf"]}]
)
async def test_narrower_settings_delete_nothing_until_pruned(serve, trial, narrower):
    site = serve(hub(2, etag=True) | {"/p0": page("p0", "/leaf"), "/leaf": page("leaf")})
    await trial.crawl(site, name="s")
    await trial.crawl(site, name="s", **narrower)
    assert len(await trial.paths()) == 4
    async with trial.crawler() as crawler:
        pruned = (await crawler.prune("s")).deleted
    assert ("/leaf" in await trial.paths(site)) == ("max_pages" in narrower)
    report = await trial.crawl(site, name="s")
    assert (report.added, len(await trial.paths())) == (pruned, 4)


@pytest.mark.parametrize(("size", "lost", "held"), [(20, 10, False), (20, 11, True), (60, 15, False), (60, 16, True)])
async def test_too_many_deletions_are_held(serve, trial, size, lost, held):
    site = serve(hub(size))
    await trial.crawl(site)
    site.routes |= {f"/p{n}": Reply(status=404) for n in range(lost)}
    report = await trial.crawl(site)
    assert (report.status, report.deleted, len(report.held)) == (("failed", 0, lost) if held else ("complete", lost, 0))
    assert (await trial.crawl(site, allow_mass_delete=True)).deleted == lost * held


async def test_held_documents_are_cleared_when_the_site_recovers(serve, trial):
    site = serve(hub(20, etag=True))
    await trial.crawl(site)
    site.routes = {"/": page("home")}
    assert len((await trial.crawl(site)).held) == 20
    site.routes = hub(20, etag=True)
    report = await trial.crawl(site, allow_mass_delete=True)
    assert (report.unchanged, report.deleted) == (21, 0)


async def test_merging_a_whole_site_into_one_page_is_held_too(serve, trial):
    site = serve(hub(20))
    await trial.crawl(site)
    site.routes |= {f"/p{n}": page("Please accept cookies") for n in range(20)}
    report = await trial.crawl(site)
    assert (report.status, report.deleted, len(await trial.paths())) == ("failed", 0, 21)


async def test_the_users_own_exclusions_are_never_held(serve, trial):
    site = serve({"/": page("home", "/hub"), "/hub": page("hub", *hub(20))})
    site.routes = hub(20) | site.routes
    await trial.crawl(site)
    report = await trial.crawl(site, exclude=["/hub"])
    assert (report.status, report.deleted) == ("complete", 21)
    assert (await trial.crawl(site)).added == 21


async def test_evidence_waits_for_the_end_of_the_sweep(serve, trial):
    site = serve(hub(6))
    await trial.crawl(site)
    del site.routes["/p0"]
    assert (await trial.crawl(site, max_pages=3, concurrency=1)).deleted == 0
    assert (await trial.crawl(site)).deleted == 1


async def test_a_body_without_a_length_that_is_cut_by_a_reset_is_a_failure(serve, trial):
    async def cut_short(request):
        request.transport.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + html("half").encode())
        await asyncio.sleep(0.1)
        request.transport.get_extra_info("socket").setsockopt(SOL_SOCKET, SO_LINGER, struct.pack("ii", 1, 0))
        request.transport.abort()
        await asyncio.sleep(5)

    site = serve({"/": page("home", "/hub"), "/hub": page("hub", "/a"), "/a": page("a")})
    await trial.crawl(site)
    before = await trial.documents()
    site.routes["/hub"] = cut_short
    await trial.crawl(site)
    assert (trial.reason("/hub"), await trial.documents()) == ("network_error", before)


async def test_a_last_check_in_the_future_is_not_trusted_by_a_quick_run(serve, trial):
    site = serve(hub(1))
    await trial.crawl(site)
    with closing(sqlite3.connect(trial.db)) as db, db:
        db.execute("UPDATE nodes SET checked = checked + 1e8")
    site.routes["/p0"] = page("new")
    assert (await trial.crawl(site, quick=True)).updated == 1


def moved(size):
    return {"/": page("home", *(f"/new/p{n}" for n in range(size)))} | {
        f"/new/p{n}": page(f"/p{n}") for n in range(size)
    }


@pytest.mark.parametrize("redirects", [True, False])
async def test_pages_that_have_only_moved_are_not_held(serve, trial, redirects):
    site = serve(hub(20))
    await trial.crawl(site)
    site.routes = moved(20) | {f"/p{n}": redirect(f"/new/p{n}") for n in range(20) if redirects}
    site.routes["/sitemap.xml"] = sitemap(site.url + "/new/unreadable")
    site.routes["/new/unreadable"] = Reply(status=403)
    report = await trial.crawl(site)
    assert (report.status, report.added, report.deleted) == ("complete", 20, 20)
    assert await trial.paths(site) == moved(20).keys()
    assert "duplicate" not in [each.reason for each in report.skips]


async def test_pages_move_while_the_loss_of_others_is_held_and_can_move_back(serve, trial):
    site = serve(hub(20, etag=True))
    await trial.crawl(site)
    site.routes = moved(4)
    assert len((await trial.crawl(site)).held) == 16
    assert await trial.paths(site) == {*moved(4), *(f"/p{n}" for n in range(4, 20))}
    site.routes = hub(20, etag=True)
    assert (await trial.crawl(site)).status == "complete"
    assert await trial.paths(site) == hub(20).keys()


@pytest.mark.parametrize(
    ("reply", "runs_kept"),
    [(redirect("/login", 302), 2), (Reply(status=403), 2), (Reply(status=500), 4)],
)
async def test_an_unlinked_page_that_fails_is_reported_and_stays_unless_it_keeps_refusing(
    serve, trial, reply, runs_kept
):
    site = serve(hub(3))
    await trial.crawl(site)
    site.routes |= hub(2) | {"/p2": reply}
    for run in range(4):
        report = await trial.crawl(site)
        assert ("/p2" in await trial.paths(site), report.failed) == (run < runs_kept, run < runs_kept)


async def test_allowed_deletions_apply_where_missing_pages_are_refused(serve, trial):
    site = serve(hub(20))
    await trial.crawl(site)
    site.routes, site.otherwise = hub(1), Reply(status=403)
    assert len((await trial.crawl(site)).held) == 19
    assert (await trial.crawl(site, allow_mass_delete=True)).deleted == 19


async def test_a_move_of_everything_is_no_reason_to_say_that_nothing_was_found(trial, tmp_path):
    (folder := tmp_path / "files" / "old").mkdir(parents=True)
    (folder / "a.html").write_text(html("a"))
    await trial.crawl(source := Folder(folder.parent))
    folder.rename(folder.with_name("new"))
    report = await trial.crawl(source)
    assert (report.added, report.deleted, report.warnings) == (1, 1, ())
