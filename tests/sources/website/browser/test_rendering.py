"""Crawls in real Chromium."""

import asyncio
import json

import pytest

import asynccrawl
from asynccrawl import Browser
from tests.support.apps import browser_processes, require_chromium, shell, shows, view
from tests.support.sites import Reply, hub, page, prose, text


@pytest.fixture(autouse=True)
def chromium():
    require_chromium()
    yield
    assert not browser_processes()


def router(views, route="location.hash.slice(1) || '/'", **reply):
    missing = "<h1>Hmm</h1><p>We looked everywhere and came back with empty hands.</p>"
    return shell(f"app.innerHTML = {json.dumps(views)}[{route}] ?? {json.dumps(missing)}", **reply)


async def test_only_shells_are_rendered_and_each_is_fetched_once(serve, trial):
    site = serve(
        {
            "/": page("home", "/app", "/other", body="<script src='/static.js'></script>"),
            "/app": shell("", '<div id="app"></div><script src="/app.js"></script><img src="/a.png">'),
            "/other": shell(
                shows("other") + "app.insertAdjacentHTML('beforeend', '<video preload autoplay src=/v.mp4></video>')",
                "<style>@font-face {font-family: f; src: url(/f.woff)} * {font-family: f}</style><div id=app></div>",
            ),
            "/app.js": Reply(shows("app", "/added"), content_type="text/javascript"),
            "/added": page("added"),
        }
    )
    report = await trial.crawl(site)
    documents = await trial.documents(site)
    assert (report.status, set(documents)) == ("complete", {"/", "/app", "/other", "/added"})
    assert prose("app") in documents["/app"].text
    assert site.requested().count("/app") == 1
    assert not {"/static.js", "/a.png", "/f.woff", "/v.mp4", "/favicon.ico"} & set(site.requested())


async def test_hash_routes_are_pages_and_plain_anchors_are_not(serve, trial):
    views = {"/": view("home", "#/a", "#/b", "#top", "#/a#part", "#/gone"), "/a": view("a"), "/b": view("b", "#/")}
    site = serve({"/": router(views)})
    await trial.crawl(site)
    documents = await trial.documents(site)
    assert set(documents) == {"/", "/#/a", "/#/b"}
    assert prose("b") in documents["/#/b"].text
    assert trial.reason("/#/gone") == "soft_404"


async def test_a_route_can_be_excluded(serve, trial):
    site = serve({"/": router({"/": view("home", "#/a", "#/b"), "/a": view("a"), "/b": view("b")})})
    await trial.crawl(site, exclude=["/#/b"])
    assert await trial.paths(site) == {"/", "/#/a"}


async def test_a_link_that_unfolds_a_section_is_no_route(serve, trial):
    toggles = "".join(f'<button aria-expanded="false"><a href="#/{name}">{name}</a></button>' for name in "ab")
    site = serve({"/": router({"/": view("home", "#/a") + toggles, "/a": view("a"), "/b": view("b")})})
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/#/a"}


async def test_the_time_that_a_script_takes_is_not_quiet(serve, trial):
    # Intervals are never waited for, so only the busy loop tells that more is to come.
    script = f"""const once = (work, delay) => {{ const id = setInterval(() => (clearInterval(id), work()), delay) }};
        const work = () => {{ for (const end = Date.now() + 500; Date.now() < end; ); }};
        once(() => {{ work(); once(() => {{ {shows("late")} }}, 60) }}, 80)"""
    site = serve({"/": shell(script, '<a href="/">Back</a><div id="app"></div>')})
    await trial.crawl(site)
    assert prose("late") in (await trial.documents(site))["/"].text


async def test_a_crawl_can_start_at_a_route(serve, trial):
    site = serve({"/": router({"/": view("home"), "/a": view("a", "#/b"), "/b": view("b")})})
    await trial.crawl(site.url + "/#/a")
    assert await trial.paths(site) == {"/#/a", "/#/b"}
    async with trial.crawler() as crawler:
        assert prose("b") in (await crawler.read(site.url + "/#/b")).text


async def test_an_app_with_one_shell_for_every_path_is_no_soft_404(serve, trial):
    site = serve({"/robots.txt": text("")})
    views = {"/": view("home", "/a", "/b", "/gone"), "/a": view("a"), "/b": view("b")}
    site.otherwise = router(views, "location.pathname")
    for _ in range(2):
        report = await trial.crawl(site)
        assert (report.status, await trial.paths(site)) == ("complete", {"/", "/a", "/b"})
    assert trial.reason("/gone") == "soft_404"


async def test_open_shadow_roots_give_their_text_and_links(serve, trial):
    inner = f"<p>{prose('shadow')}</p><slot></slot><a href='/inside'>more</a>"
    script = f"""customElements.define('x-card', class extends HTMLElement {{
        connectedCallback() {{ this.attachShadow({{mode: 'open'}}).innerHTML = {json.dumps(inner)} }} }})"""
    site = serve({"/": shell(script, "<x-card><p>Slotted words.</p></x-card>"), "/inside": page("inside")})
    await trial.crawl(site)
    documents = await trial.documents(site)
    assert set(documents) == {"/", "/inside"}
    assert f"{prose('shadow')}\n\nSlotted words." in documents["/"].text


async def test_content_is_awaited_however_it_arrives(serve, trial):
    worker = json.dumps(f"postMessage({json.dumps(view('/worker'))})")
    scripts = {
        "/timer": f"app.innerHTML = '<p>Welcome.</p>'; setTimeout(() => {{ {shows('/timer')} }}, 600)",
        "/slow": "app.innerHTML = 'Hi'; fetch('/data', {method: 'POST', body: 'é'}).then(r => r.text())"
        ".then(html => app.innerHTML = html)",
        "/worker": f"new Worker(URL.createObjectURL(new Blob([{worker}]))).onmessage = e => app.innerHTML = e.data",
        "/restless": shows("/restless") + "setInterval(() => app.append(document.createElement('i')), 20)",
        "/dialog": "alert('hello');" + shows("/dialog"),
    }

    async def data(request):
        return Reply(view("/slow") if await request.text() == "é" else "", delay=0.8)

    site = serve({"/": page("home", *scripts), "/data": data} | {path: shell(each) for path, each in scripts.items()})
    await trial.crawl(site)
    documents = await trial.documents(site)
    for path in scripts:
        assert prose(path) in documents[path].text


ACCORDION = shows("faq") + (
    "app.querySelector('main').insertAdjacentHTML('beforeend', '<button>More</button>');"
    "document.querySelector('button').onclick = async () => app.querySelector('main')"
    ".insertAdjacentHTML('beforeend', await (await fetch('/answer')).text())"
)


async def click(page):
    await page.click("button")


@pytest.mark.parametrize("script", ["await document.querySelector('button').click() // open it", click])
async def test_a_script_opens_what_is_closed(serve, trial, script):
    site = serve({"/": shell(ACCORDION), "/answer": Reply(f"<p>{prose('answer')}</p>", delay=0.3)})
    await trial.crawl(site, browser=Browser(script=script))
    assert prose("answer") in (await trial.documents(site))["/"].text


async def test_a_faulty_script_fails_its_page_by_name(serve, trial):
    report = await trial.crawl(serve({"/": shell(shows("a"))}), browser=Browser(script="nonesuch()"))
    assert "the script failed: ReferenceError: nonesuch" in report.error


async def test_a_selector_is_waited_for(serve, trial):
    late = f"app.innerHTML = 'Hi'; setInterval(() => {{ {shows('late', '/never')} }}, 1200)"
    site = serve({"/": shell(late), "/never": shell("app.innerHTML = 'Hi'")})
    await trial.crawl(site, browser=Browser(wait_for="main p", timeout=5))
    assert prose("late") in (await trial.documents(site))["/"].text
    assert trial.outcome("/never") == ("timeout", "nothing matched main p in 5 s")


async def test_a_page_that_spins_is_cut_off_alone(serve, trial):
    spin = shows("spin") + "onload = () => setTimeout(() => { for (;;); })"
    site = serve({"/": shell(shows("home", "/spin", "/a")), "/spin": shell(spin), "/a": shell(shows("a", "/b"))})
    site.routes["/b"] = shell(shows("b"))
    await trial.crawl(site, browser=Browser(timeout=6))
    assert await trial.paths(site) == {"/", "/a", "/b"}
    assert trial.reason("/spin") == "timeout"


@pytest.mark.parametrize("victim", ["renderer", "browser", "driver"])
async def test_a_crash_costs_no_page(serve, trial, victim):
    killed = []

    async def crash(page):
        for process in [] if killed else browser_processes():
            command = " ".join(process.cmdline())
            kind = "driver" if "run-driver" in command else "browser" if "--type=" not in command else command
            if kind == victim or f"--type={victim}" in kind:
                killed.append(process)
                process.kill()
        await page.title()

    site = serve({"/": shell(shows("home", "/a")), "/a": shell(shows("a"))})
    report = await trial.crawl(site, browser=Browser(script=crash))
    assert killed
    assert (report.failures, await trial.paths(site)) == ((), {"/", "/a"})


async def test_navigations_are_vetted_like_links(serve, trial):
    other = serve(hub(1))
    scripts = {
        "/to-new": "location.replace('/new')",
        "/to-private": "location = '/private'",
        "/to-other": f"location = '{other.url}/'",
        "/pops": shows("pops") + f"open('/popped'); app.innerHTML += '<iframe src={other.url}/p0></iframe>'",
        "/again": "location.reload()",
    }
    site = serve({"/": page("home", *scripts), "/robots.txt": text("User-agent: *\nDisallow: /private")})
    site.routes |= {path: shell(each) for path, each in scripts.items()} | {"/new": page("n"), "/popped": page("p")}
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/new", "/pops", "/popped"}
    assert not other.log
    assert "/private" not in site.requested()
    assert [trial.reason(each) for each in ("/to-new", "/private", "/again")] == ["redirect", "robots", "redirect_loop"]


async def test_a_page_s_requests_keep_the_throttle_and_its_code_is_fetched_once(serve, trial):
    code = "Promise.all([1, 2, 3].map(n => fetch('/d' + n))).then(() => app.innerHTML = views[location.pathname])"
    views = json.dumps({"/": view("home", "/a"), "/a": view("a")})
    app = shell("", '<div id="app"></div><script src="/app.js"></script>')
    site = serve({"/": app, "/a": app, "/app.js": Reply(f"views = {views}; {code}", content_type="text/javascript")})
    await trial.crawl(site, throttle=0.15)
    assert await trial.paths(site) == {"/", "/a"}
    assert (site.requested().count("/app.js"), site.requested().count("/d3")) == (1, 2)
    assert site.log[-1].at - site.log[0].at >= 0.15 * (len(site.log) - 2)


async def test_a_refresh_sees_through_an_unchanged_shell_and_survives_an_outage(serve, trial):
    script = """fetch('/data').then(r => r.ok ? r.text() : '<h1>Oops</h1><p>Something went wrong.</p>')
        .then(html => app.innerHTML = html)"""
    site = serve({"/": page("home", "/app"), "/app": shell(script, etag=True), "/a": page("a")})
    site.routes["/data"] = Reply(view("one", "/a"))
    await trial.crawl(site)
    site.routes["/data"] = Reply(view("two", "/a"))
    assert (await trial.crawl(site)).updated == 1

    site.routes["/data"] = Reply("down", 500)
    report = await trial.crawl(site)
    assert (report.updated, report.deleted) == (0, 0)
    assert trial.outcome("/app") == ("http_error", f"it needs {site.url}/data: HTTP 500")
    assert prose("two") in (await trial.documents(site))["/app"].text


async def test_a_page_that_stays_blank_keeps_its_text_and_a_usual_fault_hides_no_change(serve, trial, monkeypatch):
    monkeypatch.setattr("asynccrawl.sources.website.browser.tab._VACANT_SECONDS", 0.2)
    site = serve({"/": page("home", "/broken", "/shorter"), "/me": Reply(status=401)})
    site.routes |= {"/broken": shell(shows("broken")), "/shorter": shell("fetch('/me');" + shows("shorter"))}
    await trial.crawl(site)
    site.routes["/broken"] = shell("nonesuch()", "<div id=app>Loading...</div>")
    site.routes["/shorter"] = shell("fetch('/me'); app.innerHTML = '<p>Closed for the winter.</p>'")
    await trial.crawl(site)
    documents = await trial.documents(site)
    assert trial.outcome("/broken")[1].startswith("its scripts showed nothing")
    assert prose("broken") in documents["/broken"].text
    assert documents["/shorter"].text == "Closed for the winter."


async def test_always_renders_every_page_and_never_deletes_none_of_it(serve, trial):
    adds = "<script>document.querySelector('nav').innerHTML = '<a href=/added>a</a> <a href=/app>b</a>'</script>"
    site = serve({"/": page("home", body=adds), "/added": page("added"), "/notes.txt": text(prose("notes"))})
    site.routes["/app"] = router({"/": view("app", "#/a", "/notes.txt"), "/a": view("a")})
    await trial.crawl(site, render="always")
    rendered = await trial.documents(site)
    assert set(rendered) == {"/", "/added", "/app", "/app#/a", "/notes.txt"}
    report = await trial.crawl(site, render="never")
    assert (report.deleted, await trial.documents(site)) == (0, rendered)
    assert trial.reason("/app") == trial.reason("/app#/a") == "needs_browser"


async def test_tabs_are_bounded_and_processes_do_not_pile_up(serve, trial, monkeypatch):
    monkeypatch.setattr("asynccrawl.sources.website.browser.pool._PAGES_A_TAB", 1)
    tabs, processes = [], []

    async def count(page):
        tabs.append(len(page.context.pages))
        processes.append(len(browser_processes()))

    site = serve({path: shell(shows(path)) for path in hub(80)} | {"/": hub(80)["/"]})
    report = await trial.crawl(site, browser=Browser(tabs=4, script=count))
    assert report.added == 81
    # As many again may be closing.
    assert min(tabs[-12:]) <= 8
    assert min(processes[-12:]) <= max(processes[:12]) + 4


async def test_leaving_in_mid_render_leaves_nothing_behind(serve, trial):
    site = serve({"/": shell("fetch('/wait')"), "/wait": Reply(delay=60)})
    before = asyncio.all_tasks()
    async with trial.crawler() as crawler, crawler.crawl(asynccrawl.Website(site.url)), asyncio.timeout(30):
        while "/wait" not in site.requested():
            await asyncio.sleep(0.05)
    await asyncio.sleep(0)
    assert asyncio.all_tasks() == before


@pytest.mark.parametrize(
    ("body", "label"),
    [
        ('{"info": {"title": "Parcels"}, "openapi": "3.1.0", "paths": {}}', "application/vnd.oai.openapi+json"),
        ("info:\n  title: Parcels\npaths: {}\nswagger: '2.0'\n", "application/yaml"),
    ],
)
async def test_an_openapi_description_that_a_page_loads_is_read_and_other_data_is_not(serve, trial, body, label):
    data = {
        "/schema": Reply(body, content_type=label),
        "/user.yaml": Reply("swagger: true\npaths: [logs]\n", content_type=label),
    }
    data["/guide.json"] = Reply(json.dumps({"example": body}), content_type="application/json")
    script = f"Promise.all({list(data)}.map(url => fetch(url))).then(() => {{ {shows('viewer')} }})"
    await trial.crawl(site := serve({"/": shell(script), **data}))
    documents = await trial.documents(site)
    assert set(documents) == {"/", "/schema"}
    assert "title: Parcels" in documents["/schema"].text
    assert site.requested().count("/user.yaml") == 1


@pytest.mark.parametrize("missing", [Reply(status=404), shell("")])
async def test_an_app_that_shows_the_error_of_a_missing_script_is_not_published(serve, trial, missing):
    site = serve({"/": shell("import('/chunk.js').catch(error => app.textContent = error)"), "/chunk.js": missing})
    (failure,) = (await trial.crawl(site)).failures
    assert failure.detail.startswith(f"it needs {site.url}/chunk.js")
    assert not await trial.paths()


async def test_what_a_style_sheet_means_is_read(serve, trial):
    rules = ".row {display: flex; gap: 1em} .a {display: flex} .b {white-space: pre-wrap}"
    rules += " .c {text-decoration: line-through}"
    markup = """<p class=row><span>sales</span><a href=/>open</a><span>12</span><span>3</span></p>
        <p class=a><span>$</span><span>19</span><span>.</span><span>99</span></p>
        <p class=a><span>Bee</span><span>keeper</span></p>
        <p class=a>1,<span>299</span></p><p><span style="float: left; margin: 9px">“W</span>hen</p>
        <p class=b>Old Mill\n12 High Street</p><p>Now\n<span class=c>90</span> 65</p>"""
    site = serve({"/": shell(f"app.innerHTML = {json.dumps(markup)}", f"<style>{rules}</style><div id=app></div>")})
    await trial.crawl(site)
    lines = (await trial.documents(site))["/"].text.split("\n\n")
    assert lines == [
        "sales open 12 3",
        "$19.99",
        "Beekeeper",
        "1,299",
        "“When",
        "Old Mill\n12 High Street",
        "Now ~~90~~ 65",
    ]
