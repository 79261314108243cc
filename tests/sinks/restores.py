"""What every sink that keeps a bookmark must do when it, or the database, goes back in time."""

from tests.sinks.library import counts


async def lose_change(library, sink, change):
    """Push a document, then a change, and restore the database to before that change."""
    library.put("old")
    await library.push(sink)
    backup = library.trial.db.read_bytes()
    change()
    await library.push(sink)
    library.trial.db.write_bytes(backup)


async def check_a_restored_database(library, sink):
    await lose_change(library, sink, lambda: library.put("mistake"))
    library.drop("mistake")
    library.put("new")
    for _ in range(2):
        report = await library.push(sink)
        assert (report.status, report.sent) == ("failed", 0)
        assert "--reset" in report.error
    assert counts(await library.push(sink, reset=True)) == (2, 1)
    assert counts(await library.push(sink)) == (0, 0)


async def check_an_emptied_sink(library, sink, empty):
    library.put("a")
    await library.push(sink)
    await empty()
    assert counts(await library.push(sink)) == (1, 0)
    library.drop("a")
    assert counts(await library.push(sink)) == (0, 1)
    assert counts(await library.push(sink)) == (0, 0)


async def check_a_restore_after_all_was_withdrawn(library, sink):
    await lose_change(library, sink, lambda: library.drop("old"))
    async with library.trial.crawler() as crawler:
        report = await crawler.push("out", sink)
    assert (report.status, report.sent) == ("failed", 0)
