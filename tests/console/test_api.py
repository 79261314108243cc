import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from asynccrawl import Folder, Website
from asynccrawl.config import Config
from asynccrawl.console import server
from asynccrawl.search.settings import Embedding
from tests.support.commands import Shell
from tests.support.sites import hub, page

pytestmark = pytest.mark.asyncio(loop_scope="session")


def held_site(serve):
    """A site whose /p3 does not answer until `site.held` is false."""
    site = serve(hub(6))
    site.held = True

    async def slow(_):
        while site.held:
            await asyncio.sleep(0.02)
        return page("/p3")

    site.routes["/p3"] = slow
    return site


def documents(count):
    return lambda state: state["sources"] and state["sources"][0]["documents"] >= count


async def test_a_website_is_added_with_its_settings_and_they_can_be_changed(console, serve, trial):
    site = serve({"/": page("home", "/a"), "/a": page("a", "/b"), "/b": page("b")})
    await console.call("add", url=site.url, name="docs", settings={"depth": 1, "sitemaps": False})
    assert (await console.settled())["settings"]["depth"] == 1
    assert await trial.paths(site) == {"/", "/a"}

    await console.call("crawl", source="docs", settings={"depth": None})
    assert (await console.settled())["settings"]["sitemaps"] is False
    assert await trial.paths(site) == {"/", "/a", "/b"}


@pytest.mark.parametrize(
    "settings",
    [
        {"transforms": ["os:getcwd"]},
        {"browser": {"script": "1"}},
        {"bearer": {"env": "HOME"}},
        {"headers": {"Authorization": "x"}},
        {"login": {"session_file": "cookies.txt"}},
        {"ca_file": "ca.pem"},
        {"extraction": {"extractor": "os:getcwd"}},
        {"url": "http://127.0.0.1/"},
        {"public": True},
        {"depth": "2"},
        {"depth": -1},
        {"depth": 10**30},
        {"render": "sometimes"},
        {"include": [{"file": "x"}]},
    ],
)
async def test_only_plain_settings_are_taken(console, serve, trial, settings):
    site = serve(hub(1))
    await trial.crawl(site, name="known")
    site.log.clear()
    await console.refuses("add", url=site.url, settings=settings)
    await console.refuses("crawl", source="known", settings=settings)
    assert not site.log
    assert len((await console.call("state"))["sources"]) == 1


async def test_a_local_path_is_never_a_source(console, tmp_path, monkeypatch):
    (tmp_path / "notes").mkdir()
    monkeypatch.chdir(tmp_path)
    for target in (str(tmp_path / "notes"), "./notes", ".", (tmp_path / "notes").as_uri()):
        assert "not an http" in await console.refuses("add", url=target)
    for target in (str(tmp_path / "notes"), "notes", "."):
        assert "no source named" in await console.refuses("crawl", source=target)
    assert not (await console.call("state"))["sources"]


async def test_a_source_named_like_a_folder_is_still_the_website(console, serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    await console.call("add", url=serve(hub(1)).url, name=str(tmp_path))
    await console.settled()
    await console.call("crawl", source=str(tmp_path))
    source = await console.settled()
    assert (source["type"], source["runs"][0]["report"]["unchanged"]) == ("website", 2)


async def test_a_folder_can_be_crawled_but_not_widened(console, trial, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    for name in ("open.txt", "private.txt"):
        (notes / name).write_text(f"The {name} file.")
    await trial.crawl(Folder(path=notes, name="notes", include=["*open*"]))
    assert "websites only" in await console.refuses("crawl", source="notes", settings={"include": []})
    await console.call("crawl", source="notes")
    assert (await console.settled())["documents"] == 1


async def test_a_source_with_credentials_is_neither_moved_nor_shown(open_console, serve, monkeypatch):
    home, other = serve(hub(1)), serve(hub(1))
    monkeypatch.setenv("WIKI_KEY", "hunter2-hunter2")
    console = await open_console(f'[sources.wiki]\nurl = "{home.url}"\nbearer = {{env = "WIKI_KEY"}}')
    assert (await console.call("state"))["unstarted"] == [{"name": "wiki", "type": "website"}]
    assert "already a source" in await console.refuses("add", url=other.url, name="wiki")
    assert "configuration file" in await console.refuses("crawl", source="wiki", settings={"depth": 0})
    await console.call("crawl", source="wiki")
    shown = json.dumps(await console.settled())
    assert "hunter2" not in shown and "WIKI_KEY" not in shown
    assert "already a source" in await console.refuses("add", url=other.url, name=" wiki ")
    assert home.log[-1].headers["Authorization"] == "Bearer hunter2-hunter2"
    assert not other.log

    assert (await console.call("search", query="home"))["hits"]
    assert not (await console.call("search", query="home", public=True))["hits"]


async def test_pause_and_resume(console, serve):
    site = held_site(serve)
    await console.call("add", url=site.url, name="docs")
    await console.until(documents(6))
    assert "being crawled" in await console.refuses("crawl", source="docs", status=409)
    await console.call("pause", source="docs")
    (source,) = (await console.call("state"))["sources"]
    assert (source["running"], source["runs"][0]["status"], source["pending"]) == (False, "incomplete", 1)

    site.held = False
    await console.call("crawl", source="docs")
    assert (await console.settled())["documents"] == 7
    assert site.requested().count("/p0") == 1


async def test_an_exclusion_during_a_crawl_applies_and_the_crawl_goes_on(console, serve, trial):
    site = held_site(serve)
    await console.call("add", url=site.url, name="docs")
    await console.until(documents(6))
    assert (await console.call("exclude", source="docs", patterns=["/p1"]))["report"]["deleted"] == 1
    assert "no such exclusion" in str(await console.call("restore", source="docs", patterns=["/p2"]))
    assert (await console.call("state"))["sources"][0]["ours"]
    site.held = False
    assert (await console.settled())["runs"][0]["status"] == "complete"
    assert await trial.paths(site) == {"/", "/p0", "/p2", "/p3", "/p4", "/p5"}


async def test_a_rule_of_the_settings_that_is_restored_during_a_crawl_stays_gone(console, serve):
    site = held_site(serve)
    await console.call("add", url=site.url, name="docs", settings={"exclude": ["/p1"]})
    await console.until(documents(5))
    await console.call("restore", source="docs", patterns=["/p1"])
    site.held = False
    source = await console.settled()
    assert (source["exclusions"], source["documents"]) == ([], 7)


async def test_a_preview_changes_nothing_and_waits_for_no_writer(console, serve, trial):
    await trial.crawl(serve(hub(3) | {"/p0": page("p0", "/p0?v=2"), "/p0?v=2": page("second")}), name="docs")
    before = await trial.changes()
    for count, form in (
        (2, {"action": "exclude", "patterns": ["/p0"]}),
        (1, {"action": "crawl", "settings": {"ignore_parameters": ["v"]}}),
        (0, {"action": "crawl", "settings": {"include": ["/p1"], "depth": 0}}),
        (0, {"action": "prune"}),
        (5, {"action": "remove"}),
    ):
        with closing(sqlite3.connect(trial.db)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            found = await asyncio.wait_for(console.call("preview", source="docs", **form), 30)
        assert found["count"] == len(found["listed"]) == count
    assert await trial.changes() == before
    assert not (await console.settled())["exclusions"]


async def test_removing_a_source_ends_its_crawl(console, serve):
    await console.call("add", url=held_site(serve).url, name="docs")
    await console.until(documents(6))
    assert (await console.call("remove", source="docs"))["deleted"] == 6
    assert not (await console.call("state"))["sources"]


async def test_a_crawl_from_the_command_line_shows_up(console, serve, tmp_path):
    site = held_site(serve)
    with Shell(tmp_path).start("crawl", site.url, "--name", "docs") as process:
        try:
            await console.until(documents(6))
            state = await console.until(lambda state: any(pages == 6 for _, pages, _ in state["sources"][0]["samples"]))
            assert (state["sources"][0]["running"], state["sources"][0]["ours"]) == (True, False)
            assert "another program" in await console.refuses("exclude", source="docs", patterns=["/p1"], status=409)
            assert "another program" in await console.refuses("pause", source="docs", status=409)
        finally:
            process.kill()
    source = await console.settled()
    assert (source["runs"][0]["status"], source["exclusions"]) == ("killed", [])


async def test_closing_the_console_pauses_its_crawls_and_leaves_no_task(console, serve, trial):
    watcher, before = console.url, asyncio.all_tasks()
    async with trial.crawler() as crawler, server.serve(crawler, Config()) as console.url:
        await console.call("add", url=held_site(serve).url)
        await console.until(documents(6))
    assert asyncio.all_tasks() == before
    console.url = watcher
    assert (await console.settled())["runs"][0]["status"] == "incomplete"


async def test_the_tree_and_a_page_name_the_rule_that_excludes_them(console, serve, trial):
    paths = ["/a/1", "/a/2", "/b"]
    await trial.crawl(serve({"/": page("home", *paths)} | {path: page(path) for path in paths}), name="docs")
    await console.call("exclude", source="docs", patterns=["/a/*", "/elsewhere"])
    entries = (await console.call("tree", source="docs"))["entries"]
    assert {each["name"]: each["rules"] for each in entries} == {"/": [], "/a/": ["/a/*"], "/b": []}
    excluded = await console.call("page", source="docs", address="/a/2")
    assert (excluded["rules"], excluded["reason"], excluded["document"]) == (["/a/*"], "excluded", None)
    assert (await console.call("page", source="docs", address="/b"))["document"]["title"] == "/b"


async def test_push(open_console, serve, trial, tmp_path):
    await trial.crawl(serve(hub(2)))
    console = await open_console('[sinks.files]\ntype = "folder"\npath = "out"')
    assert (await console.call("state"))["sinks"][0]["behind"] == 3
    assert "no sink" in await console.refuses("push", sink=str(tmp_path))
    await console.call("push", sink="files")
    assert (await console.finished("push files"))["result"]["sent"] == 3
    assert len(list((tmp_path / "out").rglob("*.md"))) == 3
    await console.until(lambda state: state["sinks"][0]["behind"] == 0)


async def test_training_can_fail_be_stopped_and_succeed(open_console, serve, trial):
    pytest.importorskip("numpy")
    model, asked = "broken", asyncio.Event()

    async def embed(texts):
        asked.set()
        if model == "stuck":
            await asyncio.Event().wait()
        return [] if model == "broken" else [[1.0, len(text)] for text in texts]

    await trial.crawl(Website(serve(hub(2)).url))
    console = await open_console(Config(embedder=Embedding("lengths", function=embed)))
    await console.call("train")
    assert (await console.finished("train"))["error"]

    model = "stuck"
    asked.clear()
    await console.call("train")
    await asked.wait()
    await console.call("stop", job="train")
    assert not (await console.call("state"))["jobs"]["train"]["running"]

    model = "sound"
    await console.call("train")
    assert (await console.finished("train"))["result"]["embedded"] == 3
    assert (await console.call("training"))["total"] == 0
    assert len((await console.call("search", query="unheard of", mode="vectors"))["hits"]) == 3


async def test_a_malformed_or_huge_form_gets_a_plain_answer(console):
    for body, status in ((b"", 400), (b"[]", 400), (b'{"url": "\xff"}', 400), (b" " * 5_000_001, 413)):
        async with console.http.post(console.url + "api/add", data=streamed(body)) as response:
            assert (response.status, response.content_type) == (status, "text/plain")


async def streamed(body):
    yield body


async def test_an_edit_of_the_configuration_is_not_undone(open_console, serve, trial, tmp_path):
    site = serve(hub(2))
    console = await open_console(text := f'[sources.docs]\nurl = "{site.url}"\n')
    await console.call("crawl", source="docs")
    await console.settled()
    (tmp_path / "asynccrawl.toml").write_text(text + "exclude = [")
    assert (await console.settled())["documents"] == 3
    assert "not valid TOML" in await console.refuses("crawl", source="docs")
    (tmp_path / "asynccrawl.toml").write_text(text + 'exclude = ["/p0"]\nallow = ["staff"]\n')
    await console.call("crawl", source="docs")
    await console.settled()
    documents = await trial.documents(site)
    assert set(documents) == {"/", "/p1"}
    assert all(each.permissions.restricted for each in documents.values())


async def test_what_another_tab_has_changed_is_not_overwritten(console, serve, trial):
    site = serve(hub(3))
    await console.call("add", url=site.url, name="docs")
    shown = (await console.settled())["settings"]
    await console.call("crawl", source="docs", settings={"exclude": ["/p0"]}, shown=shown)
    await console.settled()
    assert "elsewhere" in await console.refuses("crawl", source="docs", settings={"exclude": ["/p1"]}, shown=shown)
    await console.call("crawl", source="docs", settings={"depth": 0}, shown=shown)
    await console.settled()
    assert "look at them again" in await console.refuses("prune", source="docs", shown=1)
    assert (await console.call("prune", source="docs", shown=2))["deleted"] == 2
