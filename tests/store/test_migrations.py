"""What the release of format 1 stored opens whole."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from asynccrawl import RESTRICTED, Embedding
from asynccrawl.store import migrations
from asynccrawl.store.database import Store
from tests.store.format1 import make
from tests.support.commands import Shell
from tests.support.crawls import contents

CHANGES = json.loads((make.HERE / "changes.json").read_text())
IDS = {each["id"] for each in CHANGES if each["document"]}


@pytest.fixture(autouse=True)
def _old_files(trial):
    for name in make.FILES:
        trial.db.with_name(name).write_bytes(gzip.decompress((make.HERE / f"{name}.gz").read_bytes()))


async def logged(trial):
    changes = [change.to_dict() for change in await trial.changes()]
    for paragraph in (each for change in changes if change["document"] for each in change["document"]["paragraphs"]):
        assert paragraph.pop("spans", None) is None
    return changes


def layout(path):
    with closing(sqlite3.connect(path)) as db:
        tables = "SELECT s.name, c.* FROM sqlite_schema AS s, pragma_table_info(s.name) AS c"
        indexes = "SELECT s.name, c.name FROM sqlite_schema AS s, pragma_index_info(s.name) AS c WHERE type = 'index'"
        return {*db.execute(tables), *db.execute(indexes), *db.execute("PRAGMA user_version")}


async def test_documents_cursors_and_vectors_survive(trial):
    asked = []

    async def embed(texts):
        asked.extend(texts)
        return await make.embed(texts)

    assert await logged(trial) == CHANGES
    async with trial.crawler() as crawler:
        assert [change async for change in crawler.changes("feed")] == []
        await crawler.train(Embedding("bag", function=embed))
        assert not [text for text in asked if "weighed" in text]
        assert (await crawler.search("valve", mode="vectors"))[0].url


async def test_a_refresh_keeps_ids_and_exclusions(trial, serve):
    routes = make.routes()
    del routes["/old"]
    site = serve(routes)
    for source in make.sources(site.url):
        report = await trial.crawl(source)
        assert (report.status, report.added, report.deleted) == ("complete", 0, 0)
    assert {each.id for each in (await trial.documents()).values()} == IDS
    assert "/private" not in site.requested()


async def test_credentials_given_to_the_first_run_restrict_what_it_cannot_read(trial, serve):
    site = serve()
    await trial.crawl(site, name="site", headers={"Authorization": "Bearer a-member"})
    pages = [each for each in (await trial.documents()).values() if each.source == "site"]
    assert {each.permissions for each in pages} == {RESTRICTED}


async def test_what_transforms_had_removed_is_erased(trial):
    assert b"471108" in contents(trial.db)
    await trial.documents()
    assert b"47110" not in contents(trial.db)


async def test_the_result_is_laid_out_like_a_new_file(trial, tmp_path):
    async with Store(trial.db), Store(tmp_path / "new.db"):
        assert layout(trial.db) == layout(tmp_path / "new.db")


@pytest.mark.parametrize("step", range(len(migrations.STEPS)))
async def test_a_step_that_is_cut_short_is_taken_again(trial, monkeypatch, step):
    def cut_short(db, take=migrations.STEPS[step]):
        take(db)
        raise InterruptedError

    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        if migrations.STEPS[step] is migrations.erase_free_pages:
            patch.setattr(migrations, "erase_free_pages", cut_short)
        patch.setattr(migrations, "STEPS", [*migrations.STEPS[:step], cut_short, *migrations.STEPS[step + 1 :]])
        await trial.documents()
    assert (step + 1,) in layout(trial.db)
    assert await logged(trial) == CHANGES


@pytest.mark.parametrize("command", [["export"], ["search", "valve"], ["status"]])
def test_readers_open_an_old_file(tmp_path, command):
    assert (
        "127.0.0.1"
        in Shell(tmp_path).run(*command, "--json" if command != ["export"] else "--include-restricted").stdout
    )
