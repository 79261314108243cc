from asynccrawl import UrlList
from tests.console.test_browser import button, expect, row
from tests.support.sites import hub


async def test_a_list_is_reviewed_by_host_and_refreshed(console, tab, serve, trial):
    one, other = serve(hub(2)), serve({}, "127.0.0.2")
    await trial.crawl(UrlList([one.url + "/p0", one.url + "/p1", other.url + "/a", other.url + "/b"], name="mine"))
    await tab.goto(f"{console.url}#overview?source=mine")
    await expect(tab.get_by_role("main")).to_contain_text("The listed URLs")
    await tab.goto(f"{console.url}#pages?source=mine&at={one.url}/p0")
    await expect(tab.get_by_label("Page info")).to_contain_text("has been weighed")
    await expect(row(tab, "p0")).to_have_attribute("aria-selected", "true")
    await row(tab, f"//127.0.0.2:{other.port}/").get_by_title("Exclude").click()
    await button(tab.get_by_role("dialog"), "Exclude").click()
    await expect(row(tab, f"//127.0.0.2:{other.port}/")).to_contain_text("Excluded")

    for site in (one, other):
        site.log.clear()
    await console.call("crawl", source="mine")
    await console.settled()
    assert sorted(one.requested()) == ["/p0", "/p1", "/robots.txt"] and not other.log
