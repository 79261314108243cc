import gzip
import io
import sqlite3
from contextlib import closing

import pytest
from warcio.archiveiterator import ArchiveIterator

from asynccrawl import Extraction, Secret, UsageError, Website
from asynccrawl.cli.warc import Warc
from asynccrawl.sources.lists.settings import UrlList
from asynccrawl.store.archive import of_document
from tests.support.apps import require_chromium, shell, shows
from tests.support.commands import QuickShell
from tests.support.crawls import contents
from tests.support.sites import Reply, html, hub, page, prose

NOTE = '<p class="note">Ask at the desk.</p>'
WITHOUT_NOTES = Extraction(drop=[".note"])


def noted(**reply):
    return {"/": page("home", "/a", "/b", **reply)} | {path: page(path, body=NOTE, **reply) for path in ("/a", "/b")}


def column(trial, query):
    with closing(sqlite3.connect(trial.db)) as db:
        return [value for (value,) in db.execute(query)]


def archived(trial):
    return set(column(trial, "SELECT key FROM archive LEFT JOIN nodes ON id = node"))


async def body(trial, site, path):
    document = (await trial.documents(site))[path]
    async with trial.crawler() as crawler:
        return await crawler.body(document)


async def test_a_body_is_kept_as_received_and_only_on_request(serve, trial):
    latin = html("café").encode("cp1252")
    packed = Reply(gzip.compress(latin), headers={"Content-Encoding": "gzip"}, content_type="text/html; charset=cp1252")
    site = serve(hub(1, etag=True) | {"/p0": packed})
    await trial.crawl(site)
    assert await body(trial, site, "/p0") is None
    await trial.crawl(site, archive=True)
    assert await body(trial, site, "/p0") == latin
    assert await body(trial, site, "/") == site.routes["/"].body.encode()
    assert (await trial.crawl(site, archive=True, offline=True)).unchanged == 2
    await trial.crawl(site)
    assert not archived(trial)


async def test_offline_gives_what_a_crawl_would_with_no_request(serve, trial):
    site = serve(noted(etag=True))
    await trial.crawl(site, archive=True)
    checked = column(trial, "SELECT checked FROM nodes")
    site.log.clear()
    report = await trial.crawl(site, archive=True, offline=True, extraction=WITHOUT_NOTES)
    assert (report.status, report.updated, report.unchanged, site.log) == ("complete", 2, 1, [])
    assert "desk" not in (await trial.documents(site))["/a"].text
    # Or --quick would miss what has changed since.
    assert column(trial, "SELECT checked FROM nodes") == pytest.approx(checked, abs=0.001)
    assert (await trial.crawl(site, archive=True, rebuild=True, extraction=WITHOUT_NOTES)).unchanged == 3


async def test_new_settings_need_only_conditional_requests(serve, trial):
    site = serve(noted(etag=True))
    await trial.crawl(site, archive=True)
    site.routes["/b"] = page("edited", body=NOTE, etag=True)
    site.log.clear()
    assert (await trial.crawl(site, archive=True, extraction=WITHOUT_NOTES)).updated == 2
    assert {hit.path: hit.status for hit in site.log if hit.path in site.routes} == {"/": 304, "/a": 304, "/b": 200}
    assert not any("desk" in each.text for each in (await trial.documents()).values())
    assert b"edited" in await body(trial, site, "/b")
    site.log.clear()
    await trial.crawl(site, archive=True, extraction=WITHOUT_NOTES, rebuild=True)
    assert 304 not in {hit.status for hit in site.log}


async def test_a_failed_page_keeps_its_body_and_its_failure(serve, trial):
    site = serve(noted())
    await trial.crawl(site, archive=True)
    site.routes["/a"] = Reply("down", 500)
    await trial.crawl(site, archive=True)
    await trial.crawl(site, archive=True, offline=True, extraction=WITHOUT_NOTES)
    assert b"desk" in await body(trial, site, "/a")
    assert "desk" not in (await trial.documents(site))["/a"].text
    assert trial.reason("/a") == "http_error"


async def test_what_other_settings_could_read_is_kept(serve, trial):
    site = serve(hub(1) | {"/p0": Reply('<html lang="de">' + html("seite"))})
    await trial.crawl(site, archive=True, extraction=Extraction(languages=["en"]))
    assert "/p0" not in await trial.paths(site)
    await trial.crawl(site, archive=True, offline=True)
    assert "/p0" in await trial.paths(site)


async def test_what_was_only_discovered_is_extracted_offline(serve, trial):
    site = serve(hub(2))
    await trial.crawl(site, archive=True, extract=False)
    site.stop()
    assert (await trial.crawl(site, archive=True, offline=True)).added == 3


async def test_a_body_goes_with_its_document(serve, trial):
    site = serve(hub(5))
    await trial.crawl(site, archive=True)
    site.routes |= {"/": page("home", "/p0", "/p1", "/p2", "/p3"), "/p0": Reply("gone", 404)}
    site.routes["/p1"] = page("hidden", head='<meta name="robots" content="noindex">')
    await trial.crawl(site, archive=True)
    assert archived(trial) == {"/", "/p2", "/p3"}
    async with trial.crawler() as crawler:
        await crawler.exclude(name := Website(site.url).name, ["/p2"])
        assert archived(trial) == {"/", "/p3"}
        await crawler.remove(name)
    assert not archived(trial)
    assert b"<nav>" not in contents(trial.db)


async def test_no_credential_or_cookie_is_kept(serve, trial):
    token, session = "token-0123456789abcdef", "session-fedcba9876543210"
    headers = {"Set-Cookie": f"sid={session}", "X-Csrf-Token": "csrf-1234"}
    site = serve({"/": page("home", head=f"<script>use('{token}', '{session}')</script>", headers=headers)})
    await trial.crawl(site, archive=True, headers={"X-Key": Secret(token)})
    assert b"use('[secret]', '[secret]')" in await body(trial, site, "/")
    assert not any(each.encode() in contents(trial.db) for each in (token, session, "csrf-1234"))


async def test_a_source_with_transforms_has_no_archive(serve, trial):
    async def redact(document):
        return document.replace(paragraphs=())

    with pytest.raises(UsageError, match="transforms"):
        Website("localhost", archive=True, transforms=[redact])
    site = serve(noted())
    await trial.crawl(site, archive=True)
    await trial.crawl(site, transforms=[redact])
    assert NOTE.encode() not in contents(trial.db)


def test_the_commands(serve, tmp_path):
    cli, site = QuickShell(tmp_path), serve(noted(headers={"Content-Disposition": 'inline; filename="é.html"'}))
    cli.run("crawl", site.url)
    assert "--archive" in cli.refuses("extract", "--offline", "--drop", ".note")
    assert "--archive" in cli.refuses("extract", site.url, "--offline", "--drop", ".note")
    assert "--archive" in cli.refuses("export", "--format", "warc")
    cli.run("crawl", "--archive")
    assert cli.json("extract", "--offline", "--drop", ".note")["updated"] == 2
    assert cli.json("crawl")["updated"] == 0

    def exported(name, *words):
        cli.run("export", "-o", name, *words)
        records = ArchiveIterator(io.BytesIO((tmp_path / name).read_bytes()), check_digests="raise")
        return {
            each.rec_headers["WARC-Target-URI"].removeprefix(site.url): each.content_stream().read().decode()
            for each in records
            if each.rec_type == "response"
        }

    bodies = {path: reply.body for path, reply in site.routes.items()}
    assert exported("site.warc.gz") == exported("site.warc") == bodies
    assert (tmp_path / "site.warc").read_bytes().startswith(b"WARC/1.1")
    cli.run("crawl", "--allow", "staff")
    assert exported("site.warc") == {}
    assert exported("site.warc", "--include-restricted") == bodies


async def test_a_list_has_an_archive_too(serve, trial):
    site = serve(noted())
    await trial.crawl(UrlList([site.url + "/a"], archive=True))
    site.stop()
    assert (await trial.crawl(UrlList(archive=True, extraction=WITHOUT_NOTES), offline=True)).updated == 1


async def test_a_rendered_page_is_kept_both_ways(serve, trial):
    require_chromium()
    site = serve({"/": shell(shows("app") + f"app.lastChild.insertAdjacentHTML('beforeend', '{NOTE}')", etag=True)})
    await trial.crawl(site, archive=True)
    assert b'<div id="app"><nav>' in await body(trial, site, "/")
    site.stop()
    assert (await trial.crawl(site, archive=True, offline=True)).unchanged == 1
    assert (await trial.crawl(site, archive=True, offline=True, extraction=WITHOUT_NOTES)).updated == 1
    document = (await trial.documents(site))["/"]
    assert document.text.endswith(prose("app"))
    async with trial.crawler() as crawler:
        assert await crawler.body(document, rendered=False) == site.routes["/"].body.encode()
        Warc(stream := io.BytesIO(), gzip=False).write(document, await crawler.store.read(of_document, document))
    stream.seek(0)
    assert [each.rec_type for each in ArchiveIterator(stream, check_digests="raise")][1:] == ["response", "conversion"]


async def test_a_canonical_loses_its_ignored_parameters_offline_too(serve, trial):
    copy = page("a", body=NOTE, head='<link rel="canonical" href="/a?ref=1">')
    site = serve({"/": page("home", "/a", "/b"), "/a": page("a"), "/b": copy})
    for offline in (False, True):
        await trial.crawl(site, archive=True, ignore_parameters=["ref"], offline=offline)
        assert await trial.paths(site) == {"/", "/a"}
