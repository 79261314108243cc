"""Finding one's way, in Chromium."""

import re

import pytest

from tests.console.controls import ESCAPED, MARKUP, assert_inert, button, expect, link, row
from tests.support.sites import hub, page, prose

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_hit_opens_at_its_paragraph_and_can_be_excluded(console, tab, serve, trial):
    body = "".join(f"<h2>Part {n}</h2><p>{prose(n)} {'A quokka.' * (n == 130)}</p>" for n in range(170))
    await trial.crawl(serve(hub(1) | {"/p0": page("long", body=body)}), name="docs")
    info = tab.get_by_label("Page info")
    await tab.goto(console.url + "#search?q=quokka")
    await link(tab, "long").click()
    await expect(info.locator("[aria-current]")).to_contain_text("A quokka.")
    await expect(info.locator("[aria-current]")).to_be_in_viewport()

    await button(info, "Exclude").click()
    await button(tab.get_by_role("dialog"), "Exclude").click()
    await expect(info).to_contain_text(re.compile("/p0.*Restore.*Excluded"))
    await tab.go_back()
    await expect(tab.get_by_role("main")).to_contain_text("Nothing found")


async def test_back_finds_things_as_they_were(console, tab, serve, trial):
    await trial.crawl(serve(hub(60)), name="docs")
    info, hits = tab.get_by_label("Page info"), tab.locator(".hits .title")
    await tab.goto(console.url + "#search?q=weighed")
    await button(tab, "Show more").click()
    await hits.nth(35).click()
    await expect(info).to_contain_text("Paragraphs")
    await tab.go_back()
    await expect(hits).to_have_count(40)
    await expect(hits.nth(35)).to_be_in_viewport()

    await tab.goto(console.url + "#pages?source=docs&at=/")
    await button(info, re.compile("^Links")).click()
    await link(info, "/p55").click()
    await button(info, "Details").click()
    await expect(info.get_by_role("heading", level=2)).to_have_text("/p55")
    await tab.go_back()
    await expect(link(info, "/p55")).to_be_in_viewport()

    await link(tab, "Exclusions").click()
    await tab.get_by_label("URLs or globs").fill("/p1\n/p2")
    await link(tab, "Search").click()
    await tab.go_back()
    await expect(tab.get_by_label("URLs or globs")).to_have_value("/p1\n/p2")


async def test_the_filter_stays_on_a_phone_and_ignores_case_in_any_script(console, tab, serve, trial):
    paths = ["/%C3%9Cber", "/%D0%BC%D0%B8%D1%80", "/plain"]
    site = serve({"/": page("home", *paths)} | {path: page(path) for path in paths})
    await trial.crawl(site, name="docs")
    await tab.set_viewport_size({"width": 390, "height": 700})
    await tab.goto(console.url + "#pages?source=docs")
    text = tab.get_by_label("Filter by text")
    await text.fill(f"{site.url}/pl")
    await expect(tab.get_by_label("Page info")).to_contain_text("Never seen")
    await expect(text).to_be_focused()
    await tab.keyboard.type("ain")
    await expect(tab.get_by_label("Page info")).to_contain_text("has been weighed")
    for typed, found in {"über": "/Über", "МИР": "/мир", "PLAIN": "/plain"}.items():
        await text.fill(typed)
        await expect(tab.get_by_role("treeitem")).to_have_text([found])
    await expect(row(tab, "/plain")).to_be_visible()


async def test_a_page_as_markdown_holds_nothing_that_runs_or_loads(console, tab, serve, trial):
    body = f"""<p>{ESCAPED} is <strong>bold</strong>, as <a href="/p0">the next page</a> and
        <a href="javascript:alert(3)">this one</a> say. [not](javascript:alert(4)) {prose(1)}</p>
        <p><img src="/picture.png" alt="A pump" width="600" height="400"> {prose(2)}</p>
        <ol><li>First do this step.</li><li>Then do that step.</li></ol><pre><code>a &lt; b</code></pre>
        <table><tr><th>Size</th><th>Price</th></tr><tr><td>Small</td><td>12</td></tr></table>"""
    await trial.crawl(site := serve(hub(1) | {"/": page("home", body=body)}), name="docs")
    await tab.goto(console.url + "#pages?source=docs&at=/")
    await button(tab, "Markdown").click()
    shown = tab.locator(".markdown")
    await expect(shown).to_contain_text(f"{MARKUP} is bold")
    await expect(shown).to_contain_text("[not](javascript:alert(4))")
    await expect(shown.locator("strong, ol li, pre, td")).to_have_text(
        ["bold", "First do this step.", "Then do that step.", "a < b", "Size", "Price", "Small", "12"]
    )
    await expect(link(shown, "the next page")).to_have_attribute("href", f"{site.url}/p0")
    await assert_inert(tab)
    assert "/picture.png" not in site.requested()
    await button(tab, "Show its source").click()
    await expect(tab.locator(".raw")).to_contain_text("**bold**")
