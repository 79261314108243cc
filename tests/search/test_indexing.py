import asyncio
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from asynccrawl import Folder, StoreError
from asynccrawl.search import indexing


def delete_database(trial):
    for ending in ("", "-wal", "-shm"):
        trial.db.with_name(trial.db.name + ending).unlink(missing_ok=True)


@pytest.mark.parametrize("worth_rebuilding", [1, 1000])
async def test_the_index_follows_any_series_of_changes(shelf, monkeypatch, worth_rebuilding):
    monkeypatch.setattr(indexing, "_BATCH", 2)
    monkeypatch.setattr(indexing, "_WORTH_REBUILDING", worth_rebuilding)
    rng = random.Random(1)
    for step in range(12):
        for name in rng.sample("abcdefgh", 3):
            if rng.random() < 0.3:
                shelf.documents.pop(name, None)
            else:
                shelf.put(name, *(f"lantern {name} {step} {part}" for part in range(rng.randint(1, 4))))
        await shelf.crawl()
        if rng.random() < 0.7:
            found = [hit.text for hit in await shelf.index.search("lantern", limit=99)]
            assert sorted(found) == sorted(p.text for d in shelf.documents.values() for p in d.paragraphs)


async def test_the_file_shrinks_when_most_documents_go_and_keeps_its_vectors(closed_shelf, model, trial, monkeypatch):
    monkeypatch.setattr(indexing, "_WORTH_REBUILDING", 10)
    shelf, file = closed_shelf, trial.db.with_name("crawl.db-search")
    for number in range(20):
        shelf.put(f"d{number}", f"lantern {number} " * 5000)
    await shelf.crawl()
    async with shelf.open() as index:
        await index.train(model.embedding(max_chars=100_000))
    full = file.stat().st_size
    shelf.documents = {"d7": shelf.documents["d7"]}
    await shelf.crawl()
    async with shelf.open():
        assert await shelf.titles("lantern", mode="vectors", embedding=model.embedding(max_chars=100_000)) == ["d7"]
    assert file.stat().st_size < full / 5


async def test_a_database_made_again_is_indexed_again_and_keeps_its_vectors(closed_shelf, model, trial):
    shelf = closed_shelf
    shelf.put("old", "lantern old")
    shelf.put("same", "lantern same")
    await shelf.crawl()
    async with shelf.open() as index:
        await index.train(model.embedding())
    delete_database(trial)
    del shelf.documents["old"]
    shelf.put("new", "lantern new")
    await shelf.crawl()
    async with shelf.open() as index:
        assert set(await shelf.titles("lantern")) == {"same", "new"}
        assert (await index.trained()).total == 1
        assert (await index.train(model.embedding())).embedded == 1


async def test_a_database_of_other_sources_does_not_inherit_the_model(closed_shelf, model, trial):
    closed_shelf.put("page", "lantern")
    await closed_shelf.crawl()
    async with closed_shelf.open() as index:
        await index.train(model.embedding())
    delete_database(trial)
    (folder := trial.db.with_name("other")).mkdir()
    (folder / "a.txt").write_text("lantern")
    await trial.crawl(Folder(folder))
    async with closed_shelf.open() as index:
        assert await index.trained() is None


async def test_a_restore_is_noticed_after_the_log_has_moved_on(closed_shelf, trial):
    shelf = closed_shelf
    shelf.put("page", "lantern")
    shelf.put("news", "one")
    await shelf.crawl()
    backup, page = trial.db.read_bytes(), shelf.documents.pop("page")
    await shelf.crawl()
    async with shelf.open() as index:
        await index.update()
    delete_database(trial)
    trial.db.write_bytes(backup)
    shelf.documents["page"] = page
    for text in ("two", "three"):
        shelf.put("news", text)
        await shelf.crawl()
    async with shelf.open():
        assert await shelf.titles("lantern") == ["page"]


async def test_an_index_that_is_deleted_while_open_is_made_again(shelf, trial):
    shelf.put("page", "lantern")
    await shelf.crawl()
    assert await shelf.titles("lantern") == ["page"]
    (file := trial.db.with_name(f"{trial.db.name}-search")).unlink()
    assert await shelf.titles("lantern") == ["page"]
    assert file.exists()


@pytest.mark.parametrize("crawled_since", [False, True])
async def test_a_database_restored_from_a_backup_is_noticed(closed_shelf, trial, crawled_since):
    shelf = closed_shelf
    shelf.put("page", "lantern one")
    await shelf.crawl()
    backup = trial.db.read_bytes()
    shelf.put("page", "lantern two")
    await shelf.crawl()
    async with shelf.open() as index:
        await index.update()
    delete_database(trial)
    trial.db.write_bytes(backup)
    if crawled_since:
        shelf.put("page", "lantern three")
        await shelf.crawl()
    async with shelf.open() as index:
        assert [hit.text for hit in await index.search("lantern")] == [f"lantern {'three' if crawled_since else 'one'}"]


async def test_searching_and_crawling_do_not_wait_for_each_other(shelf, trial):
    shelf.put("page", "lantern")
    with closing(sqlite3.connect(f"{trial.db}-search")) as indexing:
        indexing.execute("BEGIN IMMEDIATE")
        await asyncio.wait_for(shelf.crawl(), 30)
    with closing(sqlite3.connect(trial.db)) as crawling:
        crawling.execute("BEGIN IMMEDIATE")
        assert await asyncio.wait_for(shelf.titles("lantern"), 30) == ["page"]


SEARCH = """
import asyncio, sys
from asynccrawl import Crawler
from asynccrawl.search import indexing

async def main():
    async with Crawler(sys.argv[1]) as crawler:
        indexing._BATCH = 100
        input()
        print(len(await crawler.search("lantern", limit=5000)), "numpy" in sys.modules)

asyncio.run(main())
"""


async def test_processes_build_one_index_together_without_numpy(closed_shelf, trial):
    for number in range(450):
        closed_shelf.put(f"d{number}", f"lantern {number}")
    await closed_shelf.crawl()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", SEARCH, trial.db], **pipes) for _ in range(3)]
    for process in processes:
        print(file=process.stdin, flush=True)
    assert [process.communicate(timeout=100)[0] for process in processes] == ["450 False\n"] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs Unix file modes")
async def test_the_index_is_as_private_as_the_database(closed_shelf, trial):
    await closed_shelf.crawl()
    trial.db.chmod(0o600)
    async with closed_shelf.open():
        assert trial.db.with_name("crawl.db-search").stat().st_mode & 0o777 == 0o600


async def test_a_strange_file_in_its_place_is_named_and_left_alone(closed_shelf, trial):
    path = trial.db.with_name("crawl.db-search")
    path.write_text("my notes " * 100)
    with pytest.raises(StoreError, match=r"crawl\.db-search.*delete it"):
        async with closed_shelf.open():
            pass
    assert path.read_text() == "my notes " * 100
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="not a search index of this version"):
        async with closed_shelf.open():
            pass
