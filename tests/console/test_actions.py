"""Every action does exactly what it says, in Chromium."""

import re

import pytest

from tests.console.controls import button, expect, link, row, standing
from tests.support.sites import Reply, hub, page

pytestmark = pytest.mark.asyncio(loop_scope="session")


def site_of(*paths):
    return {"/": page("home", *paths)} | {path: page(path) for path in paths}


def rules(tab):
    return tab.locator(".rows .code")


async def test_restoring_a_glob_leaves_the_rules_within_it(console, tab, serve, trial):
    await trial.crawl(site := serve(site_of("/news/n1.html", "/news/n2.html", "/about")), name="docs")
    await console.call("exclude", source="docs", patterns=["/about", "/news/n2.html", "/news/*"])
    await tab.goto(console.url + "#exclusions?source=docs")
    await button(tab, "Restore /news/*").click()
    await expect(rules(tab)).to_have_text(["/news/n2.html", "/about"])
    await button(tab, "Extract 1").click()
    await expect(standing(tab)).to_have_text("Complete")
    assert await trial.paths(site) == {"/", "/news/n1.html"}


async def test_a_page_with_a_star_in_its_name_is_excluded_alone(console, tab, serve, trial):
    await trial.crawl(site := serve(site_of("/wiki/A*", "/wiki/Ant", "/wiki/Apple")), name="docs")
    dialog, info = tab.get_by_role("dialog"), tab.get_by_label("Page info")
    await tab.goto(console.url + "#pages?source=docs&at=/wiki/A*")
    for exclude in (row(tab, "A*").get_by_title("Exclude"), button(info, "Exclude")):
        await exclude.click()
        await expect(dialog).to_contain_text(re.compile(r"Exclude this page\?.*This deletes 1 document:"))
        await expect(dialog.get_by_role("listitem")).to_contain_text(["/wiki/A*"])
        await tab.keyboard.press("Escape")
    await exclude.click()
    await button(dialog, "Exclude").click()
    await expect(button(info, "Restore")).to_be_visible()
    await trial.crawl(site, name="docs")
    assert await trial.paths(site) == {"/", "/wiki/Ant", "/wiki/Apple"}


async def test_a_double_click_is_one_press(console, tab, serve, trial):
    await trial.crawl(site := serve(hub(3)), name="docs")
    await console.call("exclude", source="docs", patterns=["/x", "/y", "/z"])
    site.routes["/p0"] = page("/p0", delay=60)
    calls = []
    tab.on("request", lambda request: calls.append(request.url.rpartition("/")[2]))

    async def slow_double_click(control, then):
        await control.click()
        await expect(then).to_be_visible()
        await tab.mouse.down(click_count=2)
        await tab.mouse.up(click_count=2)

    await tab.goto(console.url + "#exclusions?source=docs")
    await slow_double_click(button(tab, "Restore /z"), tab.locator(".rows li:first-child", has_text="/y"))
    await slow_double_click(button(tab, "Crawl again"), button(tab, "Pause"))
    await link(tab, "Overview").click()
    await expect(standing(tab)).to_have_text("Crawling")
    assert (calls.count("restore"), calls.count("pause")) == (1, 0)


async def test_settings_show_what_they_would_delete(console, tab, serve, trial):
    await trial.crawl(site := serve(site_of("/a/1", "/a/2", "/b")), name="docs")
    question = tab.get_by_role("dialog", name="Delete what")
    await tab.goto(console.url + "#overview?source=docs")
    await button(tab, "Change").click()
    await tab.get_by_role("textbox", name="Exclude").fill("/a/*")
    await button(tab, "Save and crawl").click()
    await expect(question).to_contain_text("deletes 2 documents")
    await expect(question.get_by_role("link")).to_have_text([f"{site.url}/a/1", f"{site.url}/a/2"])
    await button(question, "Cancel").click()
    assert (len(await trial.paths()), (await console.settled())["exclusions"]) == (4, [])
    await button(tab, "Save and crawl").click()
    await button(question, "Crawl and delete").click()
    await expect(tab.get_by_role("dialog")).to_have_count(0)
    await console.settled()
    assert await trial.paths(site) == {"/", "/b"}

    await button(tab, "Remove source").click()
    await expect(tab.get_by_role("dialog")).to_contain_text("This deletes 2 documents")
    await expect(tab.get_by_role("dialog")).to_contain_text(f"{site.url}/b")


async def test_each_pasted_entry_gets_its_result(console, tab, serve, trial):
    await trial.crawl(site := serve(site_of("/a/1", "/a/2", "/b", "/c", "/d")), name="docs")
    box, results = tab.get_by_label("URLs or globs"), tab.locator(".results-of-rules li")
    failing = ["/typo", "https://other.invalid/b", f"{site.url}/c,{site.url}/d"]
    await tab.goto(console.url + "#exclusions?source=docs")
    await box.fill("\n".join(["/a/*", *failing, "/b"]))
    await button(tab, "Exclude these").click()
    await expect(tab.get_by_role("dialog")).to_contain_text(re.compile("Exclude 2 of 5.*This deletes 3 documents"))
    await button(tab.get_by_role("dialog"), "Exclude").click()
    await expect(results).to_contain_text(["matches nothing", "not part of docs", "several", "2 URLs", "1 URL"])
    await expect(box).to_have_value("\n".join(failing))
    await expect(rules(tab)).to_have_text(["/b", "/a/*"])

    await box.fill("/a/1\n/b\n/a/**")
    await button(tab, "Restore these").click()
    await expect(results).to_contain_text(["still excluded by /a/*", "Not restored", "Restored"])
    await expect(box).to_have_value("/a/1\n/a/**")

    await box.fill("/later/*")
    await button(tab, "Exclude these").click()
    await tab.get_by_label("Also save 1 rule").check()
    await button(tab.get_by_role("dialog"), "Exclude").click()
    await expect(rules(tab)).to_have_text(["/later/*", "/a/*"])


async def test_what_is_too_deep_stays_out_when_it_is_restored(console, tab, serve, trial):
    site = serve(site_of("/a", "/b") | {"/a": page("a", "/deep"), "/deep": page("deep")})
    await trial.crawl(site, name="docs", depth=1)
    await console.call("exclude", source="docs", patterns=["/deep", "/b"])
    await tab.goto(console.url + "#pages?source=docs")
    for name, outcome in {"/deep": "Too deep", "/b": "Discovered"}.items():
        await row(tab, name).get_by_title("Restore").click()
        await expect(row(tab, name)).to_contain_text(outcome)
    await button(tab, "Extract 1").click()
    await expect(standing(tab)).to_have_text("Complete")
    assert await trial.paths(site) == {"/", "/a", "/b"}


async def test_a_hold_is_listed_whole_and_its_approval_outlasts_a_pause(console, tab, serve, trial, monkeypatch):
    monkeypatch.setattr("asynccrawl.console.previews._PAGE", 100)
    await trial.crawl(site := serve(hub(120)), name="docs")
    site.routes = {"/": page("home", "/slow"), "/slow": page("slow")}
    await trial.crawl(site, name="docs")
    site.routes["/slow"], dialog = page("slow", delay=60), tab.get_by_role("dialog")
    await tab.goto(console.url + "#overview?source=docs")
    await expect(tab.get_by_role("main")).to_contain_text("120 deletions held back")
    assert "--" not in await tab.get_by_role("main").text_content()
    await button(tab, "Review").click()
    await button(dialog, "Show more (20 left)").click()
    await expect(dialog.get_by_role("listitem")).to_have_count(120)
    await button(dialog, "Crawl and delete").click()
    await button(tab, "Pause").click()
    await expect(standing(tab)).to_have_text("Paused")
    site.routes["/slow"] = page("slow")
    await button(tab, "Resume").click()
    await expect(standing(tab)).to_have_text("Complete")
    assert await trial.paths(site) == {"/", "/slow"}


async def test_an_approval_covers_only_what_was_listed(console, serve, trial):
    await trial.crawl(site := serve(hub(30)), name="docs")
    site.routes = hub(18)
    await trial.crawl(site, name="docs")
    site.routes = hub(0)
    await console.call("crawl", source="docs", approve=(await console.settled())["runs"][0]["id"])
    source = await console.settled()
    assert (source["documents"], source["runs"][0]["held"]) == (31, 30)


async def test_a_stand_in_is_accepted_and_stale_documents_are_pruned(console, tab, serve, trial):
    await trial.crawl(site := serve(hub(5)), name="docs")
    site.routes |= {"/p0": Reply("<h1>Down for maintenance</h1><p>Please try later.</p>"), "/p1": Reply("", 500)}
    await trial.crawl(site, name="docs")
    main, dialog = tab.get_by_role("main"), tab.get_by_role("dialog")
    await tab.goto(console.url + "#overview?source=docs")
    await expect(main).to_contain_text("2 stale documents")
    assert "--" not in await main.text_content()
    await link(main, "Review").click()
    await button(tab, "Accept this answer").click()
    await button(dialog, "Accept").click()
    await expect(tab.get_by_label("Page info")).to_contain_text("Please try later")

    await link(main, "Overview").click()
    await button(tab, "Prune").click()
    await expect(dialog.get_by_role("link")).to_have_text([f"{site.url}/p1"])
    await button(dialog, "Prune").click()
    await expect(main).not_to_contain_text("stale document")
    assert await trial.paths(site) == {"/", "/p0", "/p2", "/p3", "/p4"}
