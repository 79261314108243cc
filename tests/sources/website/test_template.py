"""Learning a site's template."""

import asyncio
import random

import pytest

from asynccrawl import Extraction, Website
from asynccrawl.engine.template import keep_text
from asynccrawl.extraction.formats import hashed
from asynccrawl.store import template
from tests.support.commands import QuickShell, Shell
from tests.support.crawls import Trial, contents
from tests.support.sites import NOUNS, Reply, prose

SLOGAN = "Pumps you can trust, made in our own works since 1921."
CLOSING = "Our engineers answer the telephone on every working day of the year."


def framed(name, *links, slogan=SLOGAN, body="", after="", **reply):
    menu = " ".join(f'<a href="{link}">menu</a>' for link in links)
    return Reply(
        f"<!doctype html><title>{name}</title><nav>{menu}</nav><div><div>{slogan}</div></div>"
        f"<div><h1>{name}</h1>{body}<p>{prose(name)[:250]}</p></div>{after}",
        **reply,
    )


def works(size, folder="/", **more):
    paths = [f"{folder}p{number}" for number in range(size)]
    return {folder: framed(folder, *paths, **more)} | {path: framed(path, **more) for path in paths}


async def having(trial, site, text):
    return {path for path, document in (await trial.documents(site)).items() if text in document.text}


@pytest.mark.parametrize("etag", [True, False])
async def test_it_is_kept_once_and_a_refresh_changes_nothing(serve, trial, etag):
    site = serve(works(30, after=f"<div><p>{CLOSING}</p></div>", etag=etag))
    report = await trial.crawl(site)
    assert (report.added, report.updated) == (31, 0)
    assert await having(trial, site, SLOGAN) == await having(trial, site, CLOSING) == {"/"}
    assert site.requested().count("/p0") == 1
    document = (await trial.documents(site))["/p7"]
    assert document.text == f"/p7\n\n{prose('/p7')[:250].strip()}"
    assert document == hashed(document)
    cursor = (await trial.changes())[-1].cursor
    assert (await trial.crawl(site)).unchanged == 31
    assert (await trial.crawl(site, rebuild=True)).unchanged == 31
    assert not await trial.changes(cursor)


@pytest.mark.parametrize(
    ("body", "after"),
    [
        ("<pre>import pumps</pre>", ""),
        ("<div class='usage'><code>import pumps</code></div>", ""),
        ("<table><tr><th>Status</th><td>import pumps</td></tr><tr><th>Since</th><td>2.1</td></tr></table>", ""),
        ("<p class='lead'>Before you fit any of them you will import pumps.</p>", ""),
        ("", "<dl><dt>Status</dt><dd>import pumps</dd></dl>"),
        ("", "<div class='status'>Status: import pumps</div>"),
        ("", "<div class='example'><pre>import pumps</pre></div>"),
    ],
)
async def test_shared_content_stays(serve, trial, body, after):
    site = serve(works(9, body=body, after=after))
    await trial.crawl(site)
    assert len(await having(trial, site, "import pumps")) == 10
    assert await having(trial, site, SLOGAN) == {"/"}


async def test_what_extraction_doubts_needs_fewer_pages(serve, trial):
    def story(number):
        menu = "".join(f"<li><a href=/p{n}>Story {n}</a>" for n in range(24))
        body = "".join(f"<p>{prose(f'{number}/{n}')[:200]}.</p>" for n in range(3))
        doubted = f"The river rose overnight, and the bridge was closed until the water fell again. {CLOSING}"
        extra = f"<div class=text><p>{doubted}</p></div>" * (number % 4 == 1)
        return Reply(f"<title>Story {number}</title><ul>{menu}</ul><div><h1>Story {number}</h1>{body}{extra}</div>")

    site = serve({"/": story(24)} | {f"/p{n}": story(n) for n in range(24)})
    await trial.crawl(site, template=False)
    assert len(await having(trial, site, CLOSING)) == 6
    await trial.crawl(site)
    assert await having(trial, site, CLOSING) == {"/p1"}


def news(teaser):
    """Teasers, which change from page to page, slip through beside the one short story."""

    def story(number):
        menu = "".join(f"<li><a href=/p{n}>Story {n}</a>" for n in range(12))
        count, size = (3, 200) if number == 1 else (9, 300)
        body = "".join(f"<p>{prose(f'{number}/{n}')[:size]}.</p>" for n in range(count))
        box = "".join(
            f"<li><a href=/p{n}>Story {n}</a> tells how the {teaser(number, n)} was mended."
            for n in range(number % 3, number % 3 + 4)
        )
        return Reply(
            f"<title>Story {number}</title><ul>{menu}</ul><div><h1>Story {number}</h1>{body}</div>"
            f"<div class=more><ul>{box}</ul></div>",
            etag=True,
        )

    return {"/": story(12)} | {f"/p{n}": story(n) for n in range(12)}


async def test_no_page_keeps_what_extraction_leaves_out_of_most(serve, trial):
    site = serve(news(lambda page, n: NOUNS[n]))
    await trial.crawl(site, template=False)
    assert await having(trial, site, "mended") == {"/p1"}
    await trial.crawl(site)
    assert not await having(trial, site, "mended")
    assert [(each.text.count("mended"), *each[1:]) for each in await dropped(trial)] == [(4, 1, None, False)]
    assert (await trial.crawl(site)).unchanged == 13
    await trial.crawl(site, keep_text=["was mended"])
    assert await having(trial, site, "mended") == {"/p1"}


async def test_a_list_stays_if_one_of_its_items_is_the_pages_own(serve, trial):
    await trial.crawl(site := serve(news(lambda page, n: "weir" if (page, n) == (1, 2) else NOUNS[n])))
    assert await having(trial, site, "the weir was mended") == {"/p1"}


async def test_a_deleted_page_leaves_no_text_in_the_template(serve, trial):
    report = await trial.crawl(serve(news(lambda page, n: NOUNS[n])))
    assert await dropped(trial)
    async with trial.crawler() as crawler:
        await crawler.exclude(report.source, "/p1")
    assert not await dropped(trial)


async def test_a_main_element_keeps_its_facts_and_loses_a_closing_line(serve, trial):
    def entry(name, *links):
        menu = "".join(f"<a href={each}>menu</a>" for each in links)
        above = "<div class=sub>Package pumps.core</div><div><a href=/>pumps.Machine</a></div>"
        below = "<h2>Traits</h2><div class=doc>Converts to this type from any type with the same rate of flow.</div>"
        below += f"<div class=platform>Available on Linux only.</div><div class=end>{CLOSING}</div>"
        body = f"{above}<h1>{name}</h1><p>{prose(name)}</p>{below}"
        return Reply(f"<title>{name}</title><nav>{menu}</nav><main>{body}</main>")

    paths = [f"/p{n}" for n in range(9)]
    await trial.crawl(site := serve({"/": entry("home", *paths)} | {each: entry(each) for each in paths}))
    for text in ("pumps.core", "pumps.Machine", "Traits", "Converts to", "Linux only"):
        assert len(await having(trial, site, text)) == 10
    assert await having(trial, site, CLOSING) == {"/"}


async def test_a_tiny_site_has_none(serve, trial):
    site = serve(works(3))
    await trial.crawl(site)
    assert len(await having(trial, site, SLOGAN)) == 4


async def test_a_section_has_its_own(serve, trial):
    routes = works(30) | works(10, "/old/", slogan="This is the manual of a pump that we no longer make.")
    routes["/p0"] = framed("/p0", "/old/")
    await trial.crawl(site := serve(routes))
    assert await having(trial, site, "no longer make") == {"/old/"}


async def test_the_result_does_not_depend_on_timing_or_interruptions(serve, trial, tmp_path):
    site = serve(works(25) | {f"/p{n}": framed(f"/p{n}", after=f"<div><p>{CLOSING}</p></div>") for n in range(11)})
    await trial.crawl(site)
    assert len(await having(trial, site, CLOSING)) == 11
    for seed in range(3):
        rng, other = random.Random(seed), Trial(tmp_path / f"{seed}.db")
        for reply in site.routes.values():
            reply.delay = rng.random() / 50
        while (await other.crawl(site, max_pages=rng.randint(3, 12))).status != "complete":
            pass
        assert await other.documents(site) == await trial.documents(site)


async def test_it_is_learned_again_after_a_redesign(serve, trial):
    site = serve(works(12, etag=True))
    await trial.crawl(site)
    site.routes |= works(12, slogan="Better pumps, at a better price than ever before.", etag=True)
    assert (await trial.crawl(site)).updated == 13
    assert await having(trial, site, "Better pumps") == {"/"}
    assert SLOGAN.encode() not in b"".join(each.text.encode() for each in await dropped(trial))


async def test_it_outlasts_a_small_majority_and_finds_a_new_keeper(serve, trial):
    site = serve(works(10, etag=True) | {f"/p{n}": framed(f"/p{n}", slogan="", etag=True) for n in range(4)})
    await trial.crawl(site)
    site.routes |= {"/p4": framed("/p4", slogan=""), "/": framed("/", *(f"/p{n}" for n in range(10)), slogan="")}
    assert (await trial.crawl(site)).updated == 2
    assert await having(trial, site, SLOGAN) == {"/p5"}


async def dropped(trial):
    async with trial.crawler() as crawler:
        return await crawler.store.read(template.dropped, 1)


async def test_it_is_listed_and_can_be_overruled_or_turned_off(serve, trial):
    site = serve(works(9, etag=True))
    await trial.crawl(site)
    assert await dropped(trial) == [(SLOGAN, 9, site.url + "/", False)]
    site.log.clear()
    assert (await trial.crawl(site, keep_text=["SINCE 1921"])).updated == 9
    assert {hit.status for hit in site.log if hit.path in site.routes} == {304}
    assert await dropped(trial) == [(SLOGAN, 0, site.url + "/", True)]
    overruled = await trial.documents(site)
    assert (await trial.crawl(site)).updated == 9
    await trial.crawl(site, template=False)
    assert (await trial.documents(site), await dropped(trial)) == (overruled, [])
    await trial.crawl(site, extraction=Extraction(keep=["div > div"]))
    assert len(await having(trial, site, SLOGAN)) == 10


async def test_copies_are_still_copies(serve, trial):
    site = serve(works(9))
    site.routes["/p0"] = framed("/p0", "/index.html")
    site.routes["/index.html"] = site.routes["/"]
    await trial.crawl(site)
    assert trial.reason("/index.html") == "duplicate"


async def test_transforms_run_once_and_what_they_redact_is_not_kept(serve, trial):
    seen = []

    async def redact(document):
        seen.append(document.url)
        paragraphs = (each.replace(text=each.text.replace("weighed", "***")) for each in document.paragraphs)
        return document.replace(paragraphs=tuple(paragraphs))

    site = serve(works(9))
    await trial.crawl(site, transforms=[redact])
    assert (await trial.crawl(site, transforms=[redact])).unchanged == len(seen) == 10
    assert await having(trial, site, SLOGAN) == {"/"}
    assert b"weighed" not in contents(trial.db)


async def test_offline_extraction_uses_it(serve, trial):
    site = serve(works(9))
    await trial.crawl(site, archive=True, template=False)
    assert (await trial.crawl(site, archive=True, offline=True)).updated == 9
    assert (await trial.crawl(site, archive=True, offline=True)).updated == 0


async def test_a_consumer_gets_all_but_the_first_few_pages_once(serve, trial):
    async with trial.crawler() as crawler, crawler.crawl(serve(works(60)).url) as run:
        streamed = [document async for document in run]
    assert len(streamed) <= 61 + 4
    assert sum(SLOGAN in each.text for each in streamed) <= 5


async def test_a_folders_first_pages_do_not_mislead_the_guess(serve, trial):
    note, paths = f"<div><p>{CLOSING}</p></div>", [f"/api/p{n}" for n in range(40)]
    routes = works(20) | {path: framed(path, after=note * (1 < n < 8)) for n, path in enumerate(paths)}
    routes["/p19"] = framed("/p19", *paths)
    async with trial.crawler() as crawler, crawler.crawl(Website(serve(routes).url, concurrency=1)) as run:
        streamed = [document async for document in run if document.url.endswith(tuple(paths[2:8]))]
    assert [CLOSING in each.text for each in streamed] == [True] * 6


def test_the_commands(serve, tmp_path):
    shell, site = QuickShell(tmp_path), serve(works(9))
    shell.run("crawl", site.url, "--name", "works")
    assert SLOGAN in shell.run("read", site.url + "/p3").stdout
    assert SLOGAN not in shell.run("read", site.url + "/p3", "--source", "works").stdout
    assert SLOGAN in shell.run("read", site.url + "/p3", "--source", "works", "--no-template").stdout
    assert SLOGAN in shell.run("read", site.url, "--source", "works").stdout
    assert shell.json("crawl", "--no-template")["updated"] == 9


async def test_the_console_can_overrule_it(serve, trial):
    await trial.crawl(site := serve(works(5)))
    async with trial.crawler() as crawler:
        await crawler.store.write(keep_text, Website(site.url).name, SLOGAN)
    assert (await asyncio.to_thread(Shell(trial.db.parent).json, "crawl"))["updated"] == 5
