"""The console as its users meet it, in Chromium."""

import re

import pytest

from asynccrawl import CustomSource, Embedding, Listing, Node, Permissions
from asynccrawl.config import Config
from asynccrawl.model import Reason, State
from tests.console.controls import ESCAPED, MARKUP, assert_inert, button, expect, link, row
from tests.support.commands import Shell
from tests.support.sites import Reply, hub, page, prose

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest.fixture
def served(tmp_path):
    """The address that the real command prints."""
    with Shell(tmp_path).start("serve", "--port", 0) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


async def test_from_an_empty_database_to_a_search(served, tab, serve, trial):
    partner = serve(hub(1))
    hostile = f"""<title>{ESCAPED}</title><meta name="description" content='{MARKUP}'><main><h1>{ESCAPED}</h1>
        <p>The quokka {ESCAPED} {prose("odd")}</p><p><a href="javascript:alert(3)">press</a>
        <a href="/missing">gone</a> <a href="/blog/a">blog</a> <a href="{partner.url}/p0">partner</a></p></main>"""
    site = serve(
        {"/": page("home", "/odd", "/blog/a", "/blog/b"), "/odd": Reply(hostile)}
        | {path: page(path) for path in ("/blog/a", "/blog/b")}
    )
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    main, dialog, info = tab.get_by_role("main"), tab.get_by_role("dialog"), tab.get_by_label("Page info")

    await tab.goto(served)
    await button(main, "Add a website").click()
    await tab.get_by_label("Start address").fill("file:///notes")
    await button(dialog, "Discover only").click()
    await expect(dialog).to_contain_text("is not an http or https URL")
    await tab.get_by_label("Start address").fill(site.url)
    await tab.get_by_label("Name").fill("<b>docs</b>")
    await button(dialog, "Discover only").click()
    await expect(main).to_contain_text("4 pages found")
    await expect(tab.get_by_role("heading", level=1)).to_contain_text("<b>docs</b>")
    assert not await trial.paths()

    await link(main, "Review pages").click()
    await row(tab, "/blog/").get_by_title("Exclude").click()
    await button(dialog, "Exclude").click()
    await expect(row(tab, "/blog/")).to_contain_text("Excluded")
    await button(main, "Extract 2").click()
    await expect(tab.get_by_role("heading", level=1)).to_contain_text("Complete")
    assert await trial.paths(site) == {"/", "/odd"}

    await row(tab, "/odd").click()
    await expect(info.get_by_role("heading", level=2)).to_have_text(MARKUP)
    await expect(info.get_by_role("article")).to_contain_text(f"The quokka {MARKUP}")
    await assert_inert(tab)
    await button(info, re.compile("^Links")).click()
    await expect(info.get_by_role("listitem")).to_have_text(
        [re.compile("/missing.*404.*HTTP error"), re.compile("/blog/a.*Excluded"), re.compile("/p0.*External")]
    )
    await assert_inert(tab)
    await button(info, re.compile("^Linked from")).click()
    await expect(info.get_by_role("listitem")).to_have_text(["/"])
    await button(info, "Details").click()
    await expect(info.get_by_role("definition").filter(has_text=MARKUP)).to_be_visible()
    await expect(info).to_contain_text("ReadersAnyone")
    await assert_inert(tab)

    await link(tab, "Search").click()
    await tab.get_by_label("Query").fill("quokka")
    await tab.keyboard.press("Enter")
    await expect(main.locator("mark")).to_have_text("quokka")
    await expect(main.get_by_role("link", name=f"{site.url}/odd")).to_have_attribute("rel", "noopener noreferrer")
    await assert_inert(tab)
    await link(main, "<img").click()
    await expect(row(tab, "/odd")).to_have_attribute("aria-selected", "true")

    await link(tab, "External domains").click()
    await button(main, re.compile("^Make a source")).click()
    assert not partner.log
    await button(dialog, "Crawl").click()
    await expect(tab.get_by_role("heading", level=1)).to_have_text(re.compile(f"{partner.port}Complete"))
    assert all(url.startswith(served) for url in requested)


async def test_a_node_whose_url_is_a_script_is_only_text(console, tab, trial):
    async def discover(parent, cursor):
        readers = Permissions.only([MARKUP])
        return Listing([Node("n", name=MARKUP, url="javascript:alert(4)", metadata={MARKUP: 1}, permissions=readers)])

    async def extract(node):
        return f"A quokka. {prose('n')}"

    await trial.crawl(CustomSource("wiki", discover=discover, extract=extract))
    await tab.goto(console.url + "#pages?source=wiki")
    await row(tab, MARKUP).click()
    await button(tab, "Details").click()
    await expect(tab.get_by_label("Page info")).to_contain_text(f"one of {MARKUP}")
    await tab.get_by_text("javascript:alert(4)").click()
    await assert_inert(tab)
    await tab.goto(console.url + "#search?q=quokka")
    await tab.get_by_text("javascript:alert(4)").click()
    await assert_inert(tab)

    refusal = await tab.evaluate(
        "() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } }"
    )
    assert refusal == "TypeError"


async def test_the_tree_by_keyboard_alone(console, tab, serve, trial):
    paths = ["/about", *(f"/guide/{number:03}" for number in range(105)), "/missing"]
    site = serve({"/": page("home", *paths)} | {path: page(path) for path in paths[:-1]})
    await trial.crawl(site, name="docs")
    tree, active = tab.get_by_role("tree"), tab.locator("[role=treeitem][data-active]")

    async def press(*keys, reaching=None):
        for key in keys:
            await tab.keyboard.press(key)
        if reaching:
            await expect(active).to_contain_text(reaching)
            await expect(tree).to_have_attribute("aria-activedescendant", await active.get_attribute("id"))

    await tab.goto(console.url + "#pages?source=docs")
    await expect(tree).to_be_visible()
    await press("Tab", "Enter", *["Tab"] * 9)  # the skip link, the heading, the tabs and the filters
    await expect(tree).to_be_focused()
    await press("g", "ArrowRight", reaching="/guide/")
    await expect(tab.get_by_role("treeitem")).to_have_count(4 + 100 + 1)
    await press("End", "ArrowUp", reaching="Show more")
    await press("Enter", reaching="100")
    await press("ArrowDown", "Enter")
    await expect(tab.get_by_label("Page info").get_by_role("heading", level=2)).to_have_text("/guide/101")

    await press("ArrowLeft", "Delete", reaching="/guide/")
    await expect(tab.get_by_role("dialog")).to_contain_text("This deletes 105 documents")
    await press("Enter")
    await expect(active).to_contain_text("Excluded")
    assert await trial.paths(site) == {"/", "/about"}
    await expect(tree).to_be_focused()
    await press("ArrowRight", "Delete")
    await expect(tab.get_by_role("dialog")).to_contain_text("is excluded by /guide/*")
    await press("Enter")
    await expect(active).to_contain_text("Discovered")
    await press("ArrowLeft", "ArrowLeft", reaching="/guide/")
    await expect(active).to_have_attribute("aria-expanded", "false")

    await press("Shift+Tab", "f")
    await expect(tab.get_by_role("treeitem")).to_have_text([re.compile("/missing.*HTTP error")])
    await press("Shift+Tab", "z")
    await expect(tab.get_by_role("main")).to_contain_text("Nothing matches")
    await button(tab, "Clear the filter").press("Enter")
    await tab.get_by_label("Filter by text").fill(f"{site.url}/guide/104")
    await expect(row(tab, "104")).to_have_attribute("aria-selected", "true")


async def test_pasting_exclusions(console, tab, serve, trial):
    site = serve(hub(4))
    await trial.crawl(site, name="docs")
    await tab.goto(console.url + "#exclusions?source=docs")
    main = tab.get_by_role("main")

    async def paste(text, then):
        await tab.get_by_label("URLs or globs").fill(text)
        await button(tab, then).click()

    for text, cause in {'["/p0",]': "not valid JSON", "[“/p0”]": "curly", "[1]": "of strings", " ": "at least"}.items():
        await paste(text, "Exclude these")
        await expect(main.get_by_role("alert")).to_contain_text(cause)
    await paste(f'\ufeff [\r\n"/p0", "{site.url}/p1", " /p2 "]\n', "Exclude these")
    await button(tab.get_by_role("dialog"), "Exclude").click()
    await expect(main.locator(".rows li")).to_have_count(3)
    assert await trial.paths(site) == {"/", "/p3"}
    await expect(tab.get_by_label("URLs or globs")).to_be_empty()
    await paste("# two of them\n/p0\n\n/p1", "Restore these")
    await expect(main.locator(".rows li")).to_have_count(1)
    await button(tab, "Restore /p2").click()
    await expect(main).to_contain_text("Nothing is excluded")
    await expect(button(tab, "Extract 3")).to_be_visible()


async def test_live_progress_keeps_the_focus_and_held_deletions_can_be_applied(console, tab, serve, trial):
    site = serve(hub(20))
    await trial.crawl(site, name="docs")
    await console.call("crawl", source="docs", settings={"throttle": 0.5})
    await tab.goto(console.url + "#overview?source=docs")
    await button(tab, "Pause").focus()
    await expect(tab.locator(".chart rect.pages").nth(1)).to_be_attached()
    await tab.keyboard.press("Enter")
    await expect(button(tab, "Resume")).to_be_focused()

    site.routes = {"/": site.routes["/"]}
    await button(tab, "Change").click()
    await tab.get_by_label("Throttle").fill("0")
    await tab.keyboard.press("Enter")
    await button(tab, "Review").click()
    await expect(tab.get_by_role("dialog")).to_contain_text(f"{site.url}/p19")
    assert len(await trial.paths()) == 21
    await button(tab, "Crawl and delete").click()
    await expect(tab.get_by_role("heading", level=1)).to_contain_text("Complete")
    assert await trial.paths(site) == {"/"}


async def test_a_search_by_meaning_asks_for_training_and_then_answers(open_console, tab, serve, trial):
    pytest.importorskip("numpy")

    async def embed(texts):
        return [[1.0, len(text)] for text in texts]

    await trial.crawl(serve(hub(2)))
    console = await open_console(Config(embedder=Embedding("lengths", function=embed)))
    await tab.goto(console.url + "#search?q=unheard&mode=vectors")
    await expect(tab.get_by_role("main")).to_contain_text("Meaning needs training")
    await button(tab, "Train").press("Enter")
    await expect(tab.locator(".hits li")).to_have_count(3)
    await expect(tab.get_by_label("Query")).to_be_focused()


async def test_the_sources_say_why_a_run_failed(console, tab, serve):
    await console.call("add", url=serve({}).url)
    await tab.goto(console.url)
    await expect(tab.locator("li.source")).to_contain_text("HTTP 404")


async def test_every_outcome_has_words(console, tab):
    await tab.goto(console.url)
    script = "async (all) => { const { label } = await import('./js/words.js'); return all.map(label) }"
    outcomes = [each.value for each in (*State, *Reason)]
    assert set(await tab.evaluate(script, outcomes)).isdisjoint(outcomes)


async def test_no_view_is_wider_than_a_phone(console, tab, serve, trial):
    long = "/" + "long" * 60
    site = serve({"/": page("home", long, f"http://{'far' * 20}.invalid/"), long: page(long)})
    await trial.crawl(site, name=(name := "name" * 30))
    await tab.set_viewport_size({"width": 340, "height": 700})
    for place, shown in {
        "sources": "Sinks",
        f"overview?source={name}": "Recent runs",
        f"pages?source={name}": long,
        f"pages?source={name}&at={long}": "has been weighed",
        f"exclusions?source={name}": "Nothing is excluded",
        f"pages?source={name}&at={long}&part=Markdown": "Show its source",
        f"learned?source={name}": "Families of URLs",
        "external": "Make a source",
        "search?q=weighed": "2 paragraphs",
        "overview?source=other": "There is no source named other",
    }.items():
        await tab.goto(f"{console.url}#{place}")
        await expect(tab.get_by_role("main")).to_contain_text(shown)
        assert await tab.evaluate("document.documentElement.scrollWidth") == 340, place
