"""What the console says of a source is true, in Chromium."""

import re
import shutil

import pytest

from asynccrawl import Embedding
from asynccrawl.config import Config
from tests.console.controls import ESCAPED, MARKUP, assert_inert, button, expect, link, row, standing
from tests.sources.website.test_template import works
from tests.support import variants
from tests.support.sites import Reply, hub, page

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_extracting_a_paused_discovery_is_not_complete(console, tab, serve, trial):
    await trial.crawl(serve(hub(9)), name="docs", extract=False, max_pages=4)
    await tab.goto(console.url + "#overview?source=docs")
    await button(tab, "Extract 4").click()
    await expect(standing(tab)).to_have_text("Partly crawled")
    await expect(tab.get_by_role("main")).to_contain_text("The last crawl did not finish")
    await button(tab, "Resume").click()
    await button(tab, "Extract 6").click()
    await expect(standing(tab)).to_have_text("Complete")
    assert len(await trial.paths()) == 10


async def test_a_declared_source_says_where_each_setting_is_from(open_console, tab, serve, trial):
    await trial.crawl(site := serve(hub(2)), name="docs", depth=3, concurrency=5)
    console = await open_console(f'[sources.docs]\nurl = "{site.url}"\nconcurrency = 2\nexclude = ["/p1"]')
    await tab.goto(console.url + "#overview?source=docs")
    await expect(tab.get_by_role("definition")).to_contain_text(
        ["3 (remembered)", "Up to 2 requests at once (from the file)", "The whole site (default)"]
    )
    await button(tab, "Crawl again").click()
    await expect(tab.get_by_role("dialog").get_by_role("link")).to_have_text([f"{site.url}/p1"])


async def test_a_sink_whose_folder_is_gone_is_behind(open_console, tab, serve, trial, tmp_path):
    await trial.crawl(serve(hub(2)))
    await tab.goto((await open_console('[sinks.files]\ntype = "folder"\npath = "out"')).url)
    await button(tab, "Push to files").click()
    await expect(tab.get_by_role("main")).to_contain_text("Up to date")
    shutil.rmtree(tmp_path / "out")
    await expect(tab.get_by_role("main")).to_contain_text("3 changes to push")


async def test_training_is_counted_as_of_now_and_a_fallback_is_told(open_console, tab, serve, trial):
    pytest.importorskip("numpy")

    async def embed(texts):
        return [[1.0, len(text)] for text in texts]

    main = tab.get_by_role("main")
    await trial.crawl(site := serve(hub(2)))
    await tab.goto((await open_console(Config(embedder=Embedding("lengths", function=embed)))).url)
    await button(tab, "Train").click()
    await expect(main).to_contain_text("3 paragraphs, all embedded")
    site.routes = hub(4)
    await button(tab, "Crawl again").click()
    await expect(main).to_contain_text("Only keywords find 2 paragraphs")

    await tab.goto((restarted := await open_console()).url)
    await expect(main).to_contain_text(re.compile("Only keywords find 2 paragraphs.*Last trained"))
    await tab.goto(restarted.url + "#search?q=weighed")
    await expect(main).to_contain_text(re.compile("fell back to keywords.*5 paragraphs, by keywords"))


async def test_a_wait_and_a_start_marked_noindex_are_explained(console, tab, serve):
    site, main = serve({"/": page("home", head='<meta name="robots" content="noindex">')}), tab.get_by_role("main")
    await console.call("add", url=site.url, name="docs")
    await tab.goto(console.url + "#overview?source=docs")
    await expect(standing(tab)).to_have_text("No documents")
    await expect(main).to_contain_text("1 noindex")
    assert "--" not in await main.text_content()
    await button(tab, "Keep pages marked noindex").click()
    await expect(standing(tab)).to_have_text("Complete")

    site.routes["/"] = Reply("", 429, {"Retry-After": "50"})
    await button(tab, "Crawl again").click()
    await expect(standing(tab)).to_have_text("Waiting")
    await expect(main).to_contain_text("The site answered 429 and asked for 50 seconds")


async def test_external_domains_appear_during_a_crawl(console, tab, serve):
    site = serve({"/": page("home", "http://partner.invalid/", "/slow"), "/slow": page("slow", delay=60)})
    await tab.goto(console.url + "#external")
    await expect(tab.get_by_role("main")).to_contain_text("No links to other sites yet")
    await console.call("add", url=site.url)
    await expect(tab.get_by_role("main")).to_contain_text("partner.invalid")


async def test_a_folder_is_not_excluded_with_its_index_page(console, tab, serve, trial):
    await trial.crawl(serve({"/": page("home", "/a/", "/a/1"), "/a/": page("a"), "/a/1": page("1")}), name="docs")
    await console.call("exclude", source="docs", patterns=["/a/"])
    await tab.goto(console.url + "#pages?source=docs")
    await expect(row(tab, "/a/").locator(".badge")).to_have_text("Index page: Excluded")
    await expect(row(tab, "/a/").get_by_title("Exclude")).to_be_attached()


async def test_each_run_lists_what_it_added_and_updated(console, tab, serve, trial):
    await trial.crawl(site := serve(hub(2)), name="docs")
    site.routes = hub(3) | {"/p0": page("changed")}
    await trial.crawl(site, name="docs")
    await tab.goto(console.url + "#overview?source=docs")
    for run in range(2):
        await tab.locator(".run summary").nth(run).click()
    for name, paths in {"3 added": ["/", "/p0", "/p1"], "1 added": ["/p2"], "1 updated": ["/p0"]}.items():
        await button(tab, f"See the {name}").click()
        links = tab.get_by_role("dialog").get_by_role("link")
        await expect(links).to_have_count(len(paths))
        assert sorted(await links.all_text_contents()) == [site.url + path for path in paths]
        await button(tab, "Close").click()


async def test_a_stopped_family_can_be_kept(console, tab, serve, trial):
    site = serve()
    site.otherwise = variants.blog(10)
    await trial.crawl(site, name="docs")
    await tab.goto(console.url + "#overview?source=docs")
    await link(tab, "Learned").click()
    await button(tab, "Keep /tag/*").click()
    await expect(tab.get_by_role("main")).to_contain_text("Kept from the next crawl")
    await button(tab, "Crawl again").click()
    await expect(tab.get_by_role("main")).not_to_contain_text("/tag/*")
    assert any(path.startswith("/tag/") for path in await trial.paths(site))


async def test_the_template_is_shown_and_can_be_overruled(console, tab, serve, trial):
    notice, main = f"Our pumps are tested by hand before they leave the works, {MARKUP} says.", tab.get_by_role("main")
    await trial.crawl(serve(works(30, slogan=notice.replace(MARKUP, ESCAPED))), name="docs")

    async def pages_with_it():
        return sum(notice in each.text for each in (await trial.documents()).values())

    assert await pages_with_it() == 1
    await tab.goto(console.url + "#learned?source=docs")
    await expect(main).to_contain_text(f"{notice}Left out of 30 pages, and kept on")
    await assert_inert(tab)
    for press, becomes, pages in (("Keep everywhere", "Kept everywhere", 31), ("Drop again", "and kept on", 1)):
        await button(tab, press).click()
        await expect(main).to_contain_text("the next crawl")
        await button(tab, "Crawl again").click()
        await expect(main).to_contain_text(becomes)
        await console.settled()
        assert await pages_with_it() == pages
