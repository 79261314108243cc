"""Gaps, scrolling, folded sections and tabs, in real Chromium."""

import json

import pytest

from asynccrawl import Browser
from tests.support.apps import require_chromium, shell
from tests.support.sites import Reply, page, prose

TALL = f'<div style="height: 4000px"><p>{prose("top")}</p></div>'
METALS = ("brass", "steel", "iron")
WATCH = "new IntersectionObserver(seen => seen[0].isIntersecting && {}).observe(document.getElementById('{}'));"


@pytest.fixture(autouse=True)
def chromium():
    require_chromium()


def app(markup, script=""):
    main = json.dumps(f"<main><h1>Valves</h1>{markup}</main>")
    return shell(f"document.title = location.pathname; app.innerHTML = {main};{script}")


async def texts(serve, trial, pages, **options):
    site = serve({"/": page("home", *pages)} | pages)
    report = await trial.crawl(site, **options)
    assert report.status == "complete"
    return site, {path: each.text for path, each in (await trial.documents(site)).items()}


async def test_a_gap_is_filled_and_what_was_rendered_outlasts_the_browser(serve, trial):
    gap = '<div id="story"></div><script>document.getElementById("story").innerHTML = {!r}</script>'.format
    pages = {"/a": page("a", body=gap(f"<p>{prose('rest')}</p>")), "/b": page("b", body=gap(""), etag=True)}
    site, found = await texts(serve, trial, pages)
    assert prose("rest") in found["/a"]
    site.log.clear()
    await trial.crawl(site, browser=Browser(executable="/no/chromium"))
    assert prose("rest") in (await trial.documents(site))["/a"].text
    assert [hit.status for hit in site.log if hit.path == "/b"] == [304]


async def test_an_unchanged_page_has_its_gap_filled_once_there_is_something_for_it(serve, trial):
    fill = 'fetch("/story").then(got => got.text()).then(text => document.getElementById("story").innerHTML = text)'
    site = serve({"/": page("home", body=f'<div id="story"></div><script>{fill}</script>'), "/story": Reply()})
    await trial.crawl(site)
    site.routes["/story"] = Reply(f"<p>{prose('late')}</p>")
    await trial.crawl(site)
    assert prose("late") in (await trial.documents(site))["/"].text


async def test_scrolling(serve, trial):
    add = "(feed.insertAdjacentHTML('beforeend', `<p style='height: 2000px'>Post number ${++n} is here.</p>`))"
    fill = f"(lazy.innerHTML = '<p>{prose('lazy')}</p>')"
    feed, lazy = '<div id="feed"></div><div id="end">.</div>', '<div id="lazy" style="height: 9px"></div>'
    pages = {
        "/middle": app(TALL + lazy + '<div style="height: 4000px"></div>', WATCH.format(fill, "lazy")),
        "/pane": app(f'<div style="height: 400px; overflow: auto">{TALL}{lazy}</div>', WATCH.format(fill, "lazy")),
        "/endless": app(TALL + feed, "let n = 0;" + WATCH.format(add, "end")),
        "/next": app(TALL + lazy, WATCH.format(f"(history.pushState(0, '', '/other'), {fill})", "lazy")),
        "/virtual": app(TALL, "onscroll = () => document.querySelector('p').textContent = 'Only the last row.'"),
    }
    site, found = await texts(serve, trial, pages)
    assert prose("lazy") in found["/middle"]
    assert prose("lazy") in found["/pane"]
    assert found["/endless"].count("Post number") == 10
    assert found["/next"].endswith(prose("top"))
    assert found["/virtual"].endswith(prose("top"))
    assert (await trial.crawl(site)).updated == 0


async def test_tabs_are_opened_and_nothing_else_is_pressed(serve, trial):
    draw = """
        const draw = open => {
            box.innerHTML = `<div role="tablist">${["Brass", "Steel", "Iron"].map(name =>
                `<button role="tab" aria-selected="${name == open}">${name}</button>`).join("")}</div>
                <div role="tabpanel"><p>Valves of ${open.toLowerCase()} open at their own pressure.</p></div>`;
            box.querySelectorAll("button").forEach(tab => tab.onmousedown = async () => {
                await fetch("/data"); draw(tab.textContent) });
        };
        draw("Steel");
        trap.addEventListener("click", () => fetch("/pressed"));"""
    traps = """<div id="trap"><button>Delete</button><form><div role="tablist"><i role="tab">One</i>
        <button role="tab">Send</button><a role="tab" href="/">Away</a><i role="tab" aria-disabled="true">Off</i>
        </div><div role="tabpanel">First</div></form></div>"""
    pages = {"/a": app(f'<p>{prose("a")}</p><div id="box"></div>{traps}', draw)}
    site, found = await texts(serve, trial, pages)
    places = [found["/a"].index(f"Valves of {name} ") for name in METALS]
    assert places == sorted(places)
    assert found["/a"].count("Valves of") == 3
    assert "/pressed" not in site.requested()
    await trial.crawl(site, browser=Browser(explore=False))
    assert (await trial.documents(site))["/a"].text.count("Valves of") == 1


def accordion(is_exclusive):
    """Its sections are in the page only while they are open."""
    return f"""
        for (const name of ["brass", "steel", "iron"]) {{
            const item = box.appendChild(document.createElement("div"));
            item.innerHTML = `<div><button aria-expanded="false">All about ${{name}}</button></div>`;
            item.querySelector("button").onclick = async ({{ target }}) => {{
                if ({json.dumps(is_exclusive)}) for (const open of box.querySelectorAll("[aria-expanded=true]")) {{
                    open.ariaExpanded = false;
                    open.parentNode.nextSibling.remove();
                }}
                target.ariaExpanded = true;
                const panel = item.appendChild(document.createElement("div"));
                await fetch("/data");
                panel.innerHTML = `<p>Valves of ${{name}} last.</p><h4>Care</h4><p>Wipe the ${{name}}.</p>`;
            }};
        }}"""


@pytest.mark.parametrize("is_exclusive", [False, True])
async def test_folded_sections_are_opened(serve, trial, is_exclusive):
    site, found = await texts(serve, trial, {"/a": app('<div id="box"></div>', accordion(is_exclusive))})
    sections = [f"All about {name}\n\nValves of {name} last.\n\nCare\n\nWipe the {name}." for name in METALS]
    assert found["/a"] == "\n\n".join(["Valves", *sections])
    assert (await trial.documents(site))["/a"].paragraphs[-1].headings == ("Valves", "All about iron", "Care")


async def test_menus_and_forms_are_not_unfolded(serve, trial):
    button = '<button aria-expanded="false" {}>Open</button>'.format
    traps = [
        f"<nav>{button('')}</nav><aside>{button('')}</aside><form>{button('')}</form>",
        *map(
            button,
            ('aria-haspopup="menu"', 'role="combobox"', "disabled", "hidden", "id=popover-1", 'aria-controls="there"'),
        ),
        '<div id="there" hidden>In the page already</div>',
    ]
    script = 'trap.addEventListener("click", () => fetch("/pressed"))'
    site, _ = await texts(
        serve, trial, {"/a": app(f'<p>{prose("a")}</p><div id="trap">{"".join(traps)}</div>', script)}
    )
    assert "/pressed" not in site.requested()


async def test_a_popup_that_passes_for_a_fold_changes_and_adds_nothing(serve, trial):
    script = """bell.onclick = async () => {
        bell.ariaExpanded = true;
        bell.insertAdjacentHTML("afterend", "<div style='position: absolute'>No new notifications</div>");
        await fetch("/news");
        await fetch("/mark-read", { method: "POST" });
    }"""
    markup = f'<p>{prose("a")}</p><div><button id="bell" aria-expanded="false"><svg></svg></button></div>'
    site, found = await texts(serve, trial, {"/a": app(markup, script)})
    assert "/news" in site.requested()
    assert "/mark-read" not in site.requested()
    assert "notifications" not in found["/a"]


@pytest.mark.parametrize("title", ["<button", "<div role=tab"])
async def test_sections_within_sections_and_tabs_are_opened(serve, trial, title):
    script = f"""
        function fold(parent, name, fill) {{
            const item = parent.appendChild(document.createElement("div"));
            item.innerHTML = `{title} aria-expanded="false">About ${{name}}`;
            item.firstChild.onclick = ({{ target }}) => {{
                target.ariaExpanded = true;
                fill(item.appendChild(document.createElement("div")));
            }};
        }}
        function draw(name) {{
            panel.replaceChildren();
            fold(panel, name, outer => fold(outer, `its care`, inner => inner.append(`Wipe the ${{name}} dry.`)));
        }}
        for (const tab of document.querySelectorAll("[aria-selected]")) tab.onclick = () => draw(tab.textContent);
        draw("brass");"""
    tabs = "".join(f'<i role="tab" aria-selected="{str(name == "brass").lower()}">{name}</i>' for name in METALS)
    markup = f'<div role="tablist">{tabs}</div><div role="tabpanel" id="panel"></div><p>{prose("end")}</p>'
    _, found = await texts(serve, trial, {"/a": app(markup, script)})
    panels = [f"{name}\n\nAbout {name}\n\nAbout its care\n\nWipe the {name} dry." for name in METALS]
    assert found["/a"] == "\n\n".join(["Valves", *panels, prose("end")])


async def test_hundreds_of_sections_may_share_one_parent(serve, trial):
    script = """for (let n = 0; n < 500; n++) {
        const button = box.appendChild(document.createElement("button"));
        button.ariaExpanded = false;
        button.append(`What of valve ${n}?`);
        button.onclick = () => {
            button.ariaExpanded = true;
            const line = `<div><div><p>It <b>opens</b> at ${n} bar.</p></div></div>`;
            button.insertAdjacentHTML("afterend", line.repeat(6));
        };
    }"""
    _, found = await texts(serve, trial, {"/a": app('<div><div id="box"></div></div>', script)})
    assert found["/a"].count("It opens at") == 3000
