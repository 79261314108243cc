import sqlite3
from contextlib import closing

from asynccrawl.inspection.external import external
from asynccrawl.store import changes, sources
from asynccrawl.store.status import overdue, recent_runs, status
from tests.support.sites import Reply, hub, page

DAY = 86_400


def alter(trial, change):
    with closing(sqlite3.connect(trial.db)) as db, db:
        change(db)


def age(trial, seconds):
    script = f"""UPDATE runs SET started = started - {seconds}, updated = updated - {seconds};
        UPDATE changes SET at = at - {seconds}; UPDATE cursors SET updated = updated - {seconds}"""
    alter(trial, lambda db: db.executescript(script))


async def test_counts_failures_and_runs(trial, serve, ask):
    site = serve(hub(3) | {"/p2": page("/p1", "/broken")})
    await trial.crawl(site)
    (source,) = ask(status).sources
    assert (source.documents, source.stale, source.failed) == (3, 0, 1)

    site.routes |= {"/p0": Reply(status=403), "/p2": page("mended")}
    await trial.crawl(site)
    (source,) = ask(status).sources
    assert (source.documents, source.stale) == (4, 1)
    assert [(each.detail, each.example) for each in source.failures] == [("HTTP 403", site.url + "/p0")]
    assert [(run.status, run.report.added) for run in source.runs] == [("complete", 1), ("complete", 3)]


async def test_a_run_without_an_end_is_running_only_while_it_holds_the_lock(trial, serve, ask):
    await trial.crawl(serve(hub(0)), name="kb")
    alter(trial, lambda db: db.execute("UPDATE runs SET status = NULL"))
    assert ask(status).sources[0].runs[0].status == "killed"
    with sources.locked(trial.db, "kb"):
        assert ask(status).sources[0].running


async def test_a_run_that_ends_during_a_read_was_not_killed(trial, serve, ask):
    await trial.crawl(serve(hub(0)), name="kb")
    alter(trial, lambda db: db.execute("UPDATE runs SET status = NULL"))
    with closing(sqlite3.connect(trial.db)) as reading:
        reading.execute("BEGIN")
        source = sources.named(reading, "kb")
        alter(trial, lambda db: db.execute("UPDATE runs SET status = 'complete'"))
        assert recent_runs(reading, source, 1)[0].status == "running"
    assert ask(status).sources[0].runs[0].status == "complete"


async def test_only_a_whole_run_makes_a_source_fresh(trial, serve, ask):
    site = serve(hub(3))
    await trial.crawl(site, name="kb")
    assert not overdue(ask(status), DAY)
    age(trial, 2 * DAY)
    for controls in ({"only": "/p0"}, {"max_pages": 1}, {"discovered": True}):
        await trial.crawl(site, name="kb", **controls)
        assert [each.name for each in overdue(ask(status), DAY)] == ["kb"]


async def test_a_sink_is_late_by_its_oldest_missed_change(trial, serve, ask):
    site = serve(hub(0))
    await trial.crawl(site)
    for consumer in ("sink:index", "app"):
        alter(trial, lambda db, consumer=consumer: changes.save_cursor(db, consumer, changes.latest(db)))

    async def late_after_a_change(name, sinks=()):
        age(trial, 2 * DAY)
        site.routes["/"] = page(name)
        await trial.crawl(site)
        return [each.name for each in overdue(ask(status, sinks), DAY)]

    assert await late_after_a_change("first") == []
    assert await late_after_a_change("which hides the first") == ["index"]
    assert await late_after_a_change("third", ["never_pushed"]) == ["never_pushed"]
    assert [(each.name, each.behind) for each in ask(status).consumers] == [("app", 1)]


async def test_external_domains(trial, serve, ask):
    links = ["https://a.invalid/1", "http://www.a.invalid/2", "https://notx.com/", "https://m.facebook.com/x"]
    site = serve({"/": page("home", *links, "mailto:a@a.invalid", "tel:123")})
    await trial.crawl(site)
    assert [(each.domain, each.urls) for each in ask(external)] == [("a.invalid", 2), ("notx.com", 1)]
    assert len(ask(external, social=True)) == 3
    site.routes["/"] = page("home", links[0])
    await trial.crawl(site)
    assert [(each.domain, each.urls) for each in ask(external)] == [("a.invalid", 1)]
