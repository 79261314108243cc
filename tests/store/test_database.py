import random
import sqlite3
from contextlib import closing

import pytest

from asynccrawl import SourceBusy, StoreError, UsageError
from asynccrawl.store.database import Store
from tests.support.hierarchies import Tree
from tests.support.sites import hub, page


def foreign(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE mine (x)")


@pytest.mark.parametrize("make", [foreign, lambda path: path.write_text("my notes " * 100)])
async def test_a_foreign_file_is_refused_and_untouched(trial, make):
    make(trial.db)
    before = trial.db.read_bytes()
    with pytest.raises(UsageError, match="not an asynccrawl database"):
        await trial.documents()
    assert trial.db.read_bytes() == before


async def test_a_newer_format_is_refused(trial):
    await trial.documents()
    with closing(sqlite3.connect(trial.db)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(UsageError, match="newer"):
        await trial.documents()


@pytest.mark.parametrize("name", ["missing/crawl.db", "."])
async def test_an_unwritable_path_is_refused(tmp_path, name):
    with pytest.raises(UsageError, match="cannot use"):
        async with Store(tmp_path / name):
            pass


async def test_a_source_has_one_run_at_a_time_while_readers_and_other_sources_go_on(serve, trial):
    site = serve(hub(1) | {"/p0": page("slow", delay=30)})
    async with trial.crawler() as crawler, crawler.crawl(site.url) as run:
        await anext(run)
        with pytest.raises(SourceBusy):
            await trial.crawl(site)
        assert await trial.paths(site) == {"/"}
        assert (await trial.crawl(serve(hub(1)))).added == 2


async def test_a_full_disk_is_named_and_loses_nothing(serve, trial):
    site = serve(hub(400))
    await trial.crawl(site, max_pages=20)
    async with trial.crawler() as crawler:
        await crawler.store.write(
            lambda db: db.execute("PRAGMA max_page_count = 1").fetchall()
        )  # as large as it is now
        async with crawler.crawl(site.url) as run:
            report = await run.wait()
    assert report.status == "failed"
    assert "the disk is full" in report.error
    kept = len(await trial.paths())
    assert kept == 20 + report.added
    assert (await trial.crawl(site)).added == 401 - kept


async def test_removing_a_source_gives_its_space_back(trial):
    tree = Tree()
    for number in range(100):
        tree.put(str(number), text=random.Random(number).randbytes(15_000).hex(" ", 4))
    await trial.crawl(source := tree.source())
    before = trial.db.stat().st_size
    async with trial.crawler() as crawler:
        await crawler.remove(source.name)
    assert trial.db.stat().st_size < before / 4


async def test_nothing_is_written_to_a_file_that_has_been_deleted(tmp_path):
    async with Store(path := tmp_path / "crawl.db") as store:
        path.unlink()
        with pytest.raises(StoreError, match="deleted, moved or replaced"):
            await store.write(lambda db: db.execute("DELETE FROM runs"))


async def test_a_backup_gets_its_log_back_when_it_is_written_to(tmp_path):
    async with Store(tmp_path / "crawl.db"):
        with closing(sqlite3.connect(tmp_path / "crawl.db")) as db:
            db.execute("VACUUM INTO ?", (str(tmp_path / "backup.db"),))
    async with Store(tmp_path / "backup.db") as store:
        assert await store.read(lambda db: db.execute("PRAGMA journal_mode").fetchone()) == ("delete",)
        assert await store.write(lambda db: db.execute("PRAGMA journal_mode").fetchone()) == ("wal",)
