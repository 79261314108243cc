import pytest

from asynccrawl import UrlList
from tests.console.controls import button, expect, row, standing
from tests.support.sites import hub

pytestmark = pytest.mark.asyncio(loop_scope="session")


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


async def test_a_pasted_list_becomes_a_source(console, tab, serve, trial):
    site, dialog = serve(hub(3)), tab.get_by_role("dialog")
    await tab.goto(console.url)
    await button(tab, "Add a list of URLs").click()
    await dialog.get_by_role("textbox", name="URLs").fill(f"{site.url}/p0\n/etc/hosts")
    await button(dialog, "Crawl").click()
    await expect(dialog).to_contain_text("line 2: '/etc/hosts' is not a URL")
    await dialog.get_by_role("textbox", name="URLs").fill(f"Title\tURL\nOne\t{site.url}/\nTwo\t{site.url}/p2\n")
    await button(dialog, "Crawl").click()
    await expect(standing(tab)).to_have_text("Complete")
    assert await trial.paths(site) == {"/", "/p2"}
