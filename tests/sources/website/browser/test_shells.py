"""Which pages need a browser, and what happens to them without one."""

import subprocess
import sys

import pytest

from asynccrawl import PUBLIC, Browser, Extraction, UsageError
from asynccrawl.sources.website.parse import parse
from asynccrawl.sources.website.parsed import Page, PageOptions
from asynccrawl.sources.website.site import Site
from tests.support.apps import shell
from tests.support.sites import html, hub, page, prose

SCRIPT = '<script src="/a.js"></script>'
MENU = "<nav>" + "".join(f'<a href="/{n}">Chapter number {n}</a>' for n in range(20)) + "</nav>"
FOOTER = f"<footer>{prose('footer')}</footer>"


def parsed(body):
    page = Page("/", "http://a.test/", f"<!doctype html><title>T</title><body>{body}".encode(), "text/html")
    return parse(page, PageOptions("a", Site("http://a.test"), Extraction(), PUBLIC))


def needs(body):
    return parsed(body).is_shell


@pytest.mark.parametrize(
    "body",
    [
        "",
        '<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>',
        '<div id="app"><div class="spinner"><img src="s.gif"></div></div>',
        '<div id="__next"></div>' + FOOTER,
        "<app-root>Loading...</app-root>",
        MENU + '<main id="content">Loading…</main>' + FOOTER,
        MENU + '<h1>Prices</h1><div id="table"></div>' + FOOTER,
        '<h1>Orders</h1><table><tbody id="rows"></tbody></table>',
        '<div id="page"><h1>{{ title }}</h1><p>{{ body }}</p></div>',
        "<p>Please enable JavaScript to continue using this application.</p>",
        f'<div class="cookie-banner">{prose("cookies")}</div><div id="app"></div>',
        "<my-page></my-page>",
        '<h1>Menu</h1><div id="menu"></div>',
    ],
)
def test_a_shell(body):
    assert needs(body + SCRIPT)
    assert not needs(body + '<script type="application/ld+json">{}</script>')


@pytest.mark.parametrize(
    "body",
    [
        html("article") + '<div id="app"></div>',
        f'<div id="root">{html("made on the server")}</div>',
        "<h1>Contact</h1><p>Write to us.</p>",
        "<h1>Hello</h1>",
        '<h1>Contact</h1><p>Write to us at the harbour office, on any weekday.</p><div id="map"></div>',
        '<h1>Index</h1><ul><li><a href="/a">Loading a ship</a></li><li><a href="/b">Unloading it again</a></li></ul>',
        '<div id="fb-root"></div><img src="photo.jpg">',
        '<form><input name="user"><input type="password"></form><div id="messages"></div>',
    ],
)
def test_a_page_with_little_to_say_is_no_shell(body):
    assert not needs(body + SCRIPT)


@pytest.mark.parametrize(
    ("body", "has_gap"),
    [
        (f'<p>{prose("notice")}</p><div id="root"></div>', True),
        ('<article><h1>Valves</h1><p>What we learned from a winter of tests.</p><div id="x"></div></article>', True),
        (html("lead", body='<div id="rest">Loading…</div><script>fill("#rest")</script>'), True),
        (html("lead", body='<div id="page-content"></div>'), True),
        (html("lead", body="<span>Loading hours...</span>"), True),
        ("<main><h1>Loading a ship</h1><p>Loading takes an hour... or more, with the old crane.</p></main>", False),
        (html("lead", body='<div id="clear"></div>'), False),
        (html("lead", body='<div id="map"></div><script>draw("map")</script><div id="fb-root"></div>'), False),
        ('<main><p>This chapter is still to be written, by us.</p><section id="a"><h2>A</h2></section></main>', False),
        (html("long", body=f"<p>{prose('a')}{prose('b')}</p>") + '<div id="root"></div>', False),
    ],
)
def test_a_gap(body, has_gap):
    assert parsed(body + SCRIPT).has_gap == has_gap


async def test_without_the_extra_a_page_with_a_gap_is_read_as_it_is(serve, trial, without_the_extra):
    site = serve({"/": page("home", body='<div id="root"></div>' + SCRIPT)})
    report = await trial.crawl(site)
    assert (report.status, report.added, report.warnings) == ("complete", 1, ())


@pytest.mark.parametrize("name", ["search-results", "roadmap"])
def test_a_short_page_beside_an_empty_widget_is_read_with_or_without_its_scripts(name):
    facts = parsed(f'<h1>Garden</h1><p>Welcome.</p><div id="{name}"></div>{SCRIPT}')
    assert (facts.is_shell, facts.has_gap) == (False, True)


@pytest.fixture
def without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)


async def test_without_the_extra_a_shell_fails_and_nothing_is_lost(serve, trial, without_the_extra):
    site = serve({"/": page("home", "/app"), "/app": page("app", "/deep"), "/deep": page("deep"), "/b": page("b")})
    await trial.crawl(site)
    site.routes["/app"] = shell("", '<nav><a href="/b">b</a></nav><div id="app"></div>')
    report = await trial.crawl(site)
    assert (report.status, report.deleted, trial.reason("/app")) == ("complete", 0, "needs_browser")
    assert "pip install '.[browser]'" in report.warnings[0]
    assert await trial.paths(site) == {"/", "/app", "/deep", "/b"}
    assert prose("app") in (await trial.documents(site))["/app"].text


@pytest.mark.parametrize(("render", "advice"), [("auto", ".[browser]"), ("never", "render is never")])
async def test_a_start_page_that_cannot_be_rendered_fails_the_run(serve, trial, without_the_extra, render, advice):
    report = await trial.crawl(serve({"/": shell("")}), render=render)
    assert report.status == "failed"
    assert advice in report.error


async def test_a_missing_program_is_named(serve, trial):
    pytest.importorskip("playwright")
    report = await trial.crawl(serve({"/": shell("")}), browser=Browser(executable="/no/chromium"))
    assert "there is no program at /no/chromium" in report.error


def test_a_static_crawl_imports_no_browser_login_or_speech(serve):
    code = """if True:
        import asyncio, sys, asynccrawl
        async def main():
            async with asynccrawl.crawl(sys.argv[1]) as run:
                assert (await run.wait()).added == 3
        asyncio.run(main())
        print(*sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code, serve(hub(2)).url], capture_output=True, text=True, check=True)
    unwanted = "playwright", "faster_whisper", "browser.pool", "login.session", "media.recordings", "extraction.media"
    assert not [name for name in done.stdout.split() if name.endswith(unwanted)]


@pytest.mark.parametrize("options", [{"tabs": 0}, {"timeout": 0}, {"wait_for": " "}, {"script": 3}])
def test_bad_settings_are_refused(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        Browser(**options)
