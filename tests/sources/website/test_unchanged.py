"""An answer that is the same as the last is not read again, whatever its validators say."""

from datetime import date, timedelta
from itertools import pairwise
from types import SimpleNamespace

import pytest

from asynccrawl.sources.website import following
from asynccrawl.sources.website.pages import Pages
from tests.support.resolver import StubResolver
from tests.support.sites import Reply, by_host, html, hub, page, sitemap, text


@pytest.fixture
def parsed(monkeypatch):
    keys, parse = [], Pages.parse

    async def noting(self, node, *rest):
        keys.append(node.key)
        return await parse(self, node, *rest)

    monkeypatch.setattr(Pages, "parse", noting)
    return keys


async def test_only_what_has_changed_is_parsed_again(serve, trial, parsed):
    site = serve(hub(3) | {"/p2": page("p2", "/behind"), "/behind": page("behind")})
    await trial.crawl(site)
    site.routes["/p1"] = page("edited")
    parsed.clear()
    report = await trial.crawl(site)
    assert (parsed, report.updated, report.unchanged, report.deleted) == (["/p1"], 1, 4, 0)


@pytest.mark.parametrize("way", [{"rebuild": True}, {"only": ["/"]}])
async def test_it_can_be_asked_for(serve, trial, parsed, way):
    await trial.crawl(site := serve(hub(0)))
    await trial.crawl(site, **way)
    assert parsed == ["/", "/"]


async def test_new_validators_for_the_same_bytes_are_remembered(serve, trial, parsed):
    site = serve()
    for release in "abcc":
        site.routes["/"] = page("home", headers={"ETag": f'"{release}"'})
        await trial.crawl(site)
    assert parsed == ["/", "/"]
    assert [hit.headers.get("If-None-Match") for hit in site.log if hit.path == "/"] == [None, '"a"', '"b"', '"c"']


async def test_the_same_bytes_with_other_headers_are_read_again(serve, trial):
    site = serve(hub(2) | {"/p1": Reply(html("café"), content_type="text/html; charset=windows-1252")})
    await trial.crawl(site)
    site.routes |= {"/p0": page("/p0", headers={"X-Robots-Tag": "noindex"}), "/p1": page("café")}
    await trial.crawl(site)
    assert {each.title for each in (await trial.documents()).values()} == {"home", "café"}


@pytest.mark.parametrize(("title", "folder"), [("Welcome", "/"), ("Page not found", "/shop/")])
async def test_an_unchanged_page_can_still_turn_out_to_be_a_soft_404(serve, trial, title, folder):
    stock = Reply(f"<title>{title}</title><h1>{title}</h1><p>Have a look around.</p>")
    await trial.crawl(site := serve({"/": page("home", "/shop/old"), "/shop/old": stock}))
    assert "/shop/old" in await trial.paths(site)
    site.otherwise = lambda request: stock if request.path.startswith(folder) else Reply(status=404)
    await trial.crawl(site)
    assert trial.reason("/shop/old") == "soft_404"


async def test_the_last_month_of_a_calendar_leads_on_when_its_time_comes(serve, trial, monkeypatch):
    year = date.today().year
    months = [f"/events/{year + number // 12}/{number % 12 + 1:02}" for number in range(72)]
    site = serve({here: page(here, after) for here, after in pairwise(months)} | {"/": page("home", months[0])})
    await trial.crawl(site)
    monkeypatch.setattr(following, "date", SimpleNamespace(today=lambda: date.today() + timedelta(366)))
    assert (await trial.crawl(site)).added >= 12


async def test_an_unchanged_subdomain_may_name_a_new_sitemap(serve, trial):
    trial.resolver, site = StubResolver(), serve()
    one, two = (f"http://{name}.site.test:{site.port}" for name in ("one", "two"))
    second = {"/": page("two"), "/lone": page("lone"), "/map.xml": sitemap(two + "/lone")}
    site.otherwise = by_host(one={"/": page("one", two)}, two=second)
    await trial.crawl(one, subdomains=True)
    second["/robots.txt"] = text(f"Sitemap: {two}/map.xml")
    await trial.crawl(one, subdomains=True)
    assert two + "/lone" in await trial.paths()
