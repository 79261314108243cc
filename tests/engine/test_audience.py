import shutil

import pytest

from asynccrawl import PUBLIC, RESTRICTED, Folder, Permissions, Website
from asynccrawl.engine import finalize
from asynccrawl.errors import StoreError
from tests.support.hierarchies import Tree
from tests.support.sites import Reply, hub

STAFF = Permissions.only(["staff"])


async def readers(trial):
    """As the change log tells them, since that is what search and sinks read."""
    async with trial.crawler() as crawler:
        return {change.document.permissions async for change in crawler.changes_since(0) if change.document}


@pytest.mark.parametrize(
    ("settings", "controls"),
    [({}, {}), ({"depth": 0}, {}), ({}, {"max_pages": 1}), ({}, {"only": "/p1"}), ({}, {"extract": False})],
)
async def test_an_allow_list_binds_the_pages_that_are_not_read(trial, serve, settings, controls):
    site = serve(hub(5))
    await trial.crawl(site)
    site.routes["/p0"] = Reply(status=403)
    source = Website(site.url, allow=["staff"], **settings)
    async with trial.crawler() as crawler, crawler.crawl(source, **controls) as run:
        seen = [each.permissions async for each in run]
    assert (seen, run.report.updated) == ([STAFF] * 6, 6)
    assert await readers(trial) == {STAFF}


@pytest.mark.parametrize("before", [{"public": True}, {"allow": ["staff"]}])
async def test_a_grant_is_taken_back_during_an_outage_and_can_be_given_again(trial, serve, before):
    async def unchanged(document):
        return document

    site = serve(hub(2))
    common = {"bearer": "a-token", "transforms": [unchanged]}
    await trial.crawl(site, **common, **before)
    granted, routes = await readers(trial), dict(site.routes)
    site.routes.update(dict.fromkeys(routes, Reply(status=401)))
    assert (await trial.crawl(site, **common)).status == "failed"
    assert await readers(trial) == {RESTRICTED}
    site.routes.update(routes)
    await trial.crawl(site, **common, **before)
    assert await readers(trial) == granted


async def test_a_source_that_cannot_be_opened_is_narrowed_by_the_first_run_that_lasts(trial, tmp_path, monkeypatch):
    async def cut_short(*_):
        raise StoreError("the disk is full")

    (notes := tmp_path / "notes").mkdir()
    for number in range(201):
        (notes / f"{number}.txt").write_text(f"Note {number}.")
    await trial.crawl(Folder(notes))
    shutil.rmtree(notes)
    with monkeypatch.context() as patch:
        patch.setattr(finalize, "enforce_audience", cut_short)
        await trial.crawl(Folder(notes, allow=["staff"]))
    assert (await trial.crawl(Folder(notes, allow=["staff"]))).updated == 201
    assert await readers(trial) == {STAFF}


async def test_readers_that_the_service_named_are_kept(trial):
    tree = Tree().put("open", permissions=PUBLIC).put("named", permissions=STAFF).put("unknown")
    await trial.crawl(tree.source(bearer="a-token", public=True))
    tree.faults["extract", "named"] = tree.faults["extract", "unknown"] = RuntimeError("down")
    await trial.crawl(tree.source(bearer="a-token"))
    assert await readers(trial) == {PUBLIC, STAFF, RESTRICTED}


async def test_signing_in_restricts_the_public_pages_that_cannot_be_read_again(trial, serve):
    site = serve(hub(3))
    await trial.crawl(site)
    site.routes["/p0"] = Reply(status=403)
    await trial.crawl(site, headers={"Authorization": "Bearer a-member"})
    assert await readers(trial) == {RESTRICTED}
