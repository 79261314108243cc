import asyncio
from itertools import pairwise

import pytest

from asynccrawl.api import server
from asynccrawl.net import secrets
from tests.support.apps import require_chromium
from tests.support.sites import Reply, hub, page, prose, redirect, sitemap, text

GUIDE = page(
    "guide",
    "/other",
    head='<meta name="description" content="How to">',
    body='<p class="note">A <b>bold</b> <a href="https://elsewhere.test/x">link</a> &lt;script&gt;.</p>'
    "</main><footer>Small print</footer>",
)


async def test_every_format(api, serve):
    site = serve({"/old": redirect("/guide"), "/guide": GUIDE})
    formats = ["markdown", {"type": "html"}, "rawHtml", "links"]
    data = await api.scrape(site.url + "/old", formats=formats, origin="sdk", blockAds=True, headers=None)
    assert data["markdown"].startswith(f"# guide\n\n{prose('guide')}")
    assert "**bold** [link](https://elsewhere.test/x)" in data["markdown"]
    assert "<strong>bold</strong>" in data["html"]
    assert "<script>" not in data["html"]
    assert data["rawHtml"] == GUIDE.body
    assert data["links"] == [site.url + "/other", "https://elsewhere.test/x"]
    assert data["metadata"] == {
        "title": "guide",
        "description": "How to",
        "sourceURL": site.url + "/old",
        "url": site.url + "/guide",
        "statusCode": 200,
        "contentType": "text/html; charset=utf-8",
    }
    assert (await api.scrape(site.url + "/guide")).keys() == {"markdown", "metadata"}


async def test_other_encodings_and_types(api, serve):
    latin = Reply("<title>é</title><p>Café</p>".encode("cp1252"), content_type="text/html; charset=windows-1252")
    site = serve({"/": latin, "/a.txt": text("Plain words.")})
    assert "Café" in (await api.scrape(site.url, formats=["rawHtml"]))["rawHtml"]
    data = await api.scrape(site.url + "/a.txt", formats=["markdown", "rawHtml", "links"])
    assert (data["markdown"].strip(), data["links"]) == ("Plain words.", [])
    assert "no rawHtml" in data["warning"]


async def test_choosing_the_content(api, serve):
    url = serve({"/": GUIDE}).url

    async def has(**fields):
        markdown = (await api.scrape(url, **fields))["markdown"]
        return {word for word in ("menu", "weighed", "bold", "Small print") if word in markdown}

    assert await has() == {"weighed", "bold"}
    assert await has(onlyMainContent=False) == {"menu", "weighed", "bold", "Small print"}
    assert await has(onlyMainContent=False, excludeTags=["nav", ".note"]) == {"weighed", "Small print"}
    assert await has(includeTags=[".note", "footer"]) == {"bold", "Small print"}
    assert "includeTags matches nothing" in (await api.scrape(url, includeTags=["#absent"]))["warning"]


async def test_what_we_lack_is_said(api, serve):
    site = serve(hub(0))
    for fields, word in [
        ({"formats": ["markdown", {"type": "json", "prompt": "x"}]}, "'json' is not supported"),
        ({"actions": [{"type": "click"}]}, "actions"),
        ({"redactPII": True}, "redactPII"),
        ({"excludeTags": ["a["]}, "selector"),
        ({"headers": {"Host": "x"}}, "Host"),
        ({"headers": {"X-A": "1\r\nX-B: 2"}}, "line break"),
        ({"timeout": 10**9}, "timeout"),
        ({"url": 3}, "url"),
    ]:
        assert word in await api.refused("/v2/scrape", **{"url": site.url} | fields)
    assert not site.log
    assert "always checked" in (await api.scrape(site.url, skipTlsVerification=True, actions=[]))["warning"]
    for path in ("/v1/scrape", "/v2/search"):
        assert "/v2" in await api.refused(path, 404, url=site.url)


async def test_failures(api, serve):
    robots = text("User-agent: *\nDisallow: /secret")
    site = serve({"/robots.txt": robots, "/slow": Reply(delay=60), "/a.bin": Reply(b"\0\1", content_type="image/png")})
    missing = await api.scrape(site.url + "/missing")
    assert (missing["markdown"], missing["metadata"]["statusCode"]) == ("", 404)
    assert missing["metadata"]["error"] == "HTTP 404"
    assert "robots.txt" in await api.refused("/v2/scrape", 403, url=site.url + "/secret")
    await api.refused("/v2/scrape", 408, url=site.url + "/slow", timeout=200)
    await api.refused("/v2/scrape", 422, url=site.url + "/a.bin")
    (gone := serve()).stop()
    assert "refused" in await api.refused("/v2/scrape", 502, url=gone.url)


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Bearer the-kéy", "Basic the-key"])
async def test_every_call_needs_the_key(api, authorization):
    for method, path in [
        ("POST", "/v2/scrape"),
        ("GET", "/v2/team/credit-usage"),
        ("GET", "/v2/crawl/1"),
        ("GET", "/"),
    ]:
        await api.call(method, path, headers={"Authorization": authorization}, expect=401)


async def test_private_addresses_and_files_are_refused(serving, serve, tmp_path):
    site = serve(hub(1))
    (file := tmp_path / "a.txt").write_text("private")
    async with serving(allow_private=False) as api:
        for path in ("/v2/scrape", "/v2/crawl", "/v2/map"):
            for url in (site.url, f"localhost:{site.port}", f"http://2130706433:{site.port}/"):
                assert "--allow-private" in await api.refused(path, 403, url=url)
            for url in (file.as_uri(), str(file)):
                await api.refused(path, url=url)
        job = await api.start("/v2/batch/scrape", urls=[site.url])
        assert not (await api.until(job))["data"]
        assert (await api.call("GET", job + "/errors"))["errors"][0]["code"] == "private_address"
    assert not site.log


async def test_a_callers_headers_go_to_its_origin_only_and_hide_nothing_from_others(api, serve):
    other = serve(hub(0))
    site = serve({"/": redirect(other.url)})
    await api.scrape(site.url, headers={"X-Token": "a token that is long enough"})
    assert site.log[-1].headers["X-Token"] == "a token that is long enough"
    assert "X-Token" not in other.log[-1].headers
    assert not secrets.telltales()


async def test_bodies_and_scrapes_are_bounded(api, serve, monkeypatch):
    await api.call("POST", "/v2/scrape", data=b"x" * (server.LARGEST_BODY + 1), expect=413)
    for body in (b"", b"{", b"[]", b"\xff", b"[" * 100_000):
        await api.call("POST", "/v2/scrape", data=body, expect=400)
    monkeypatch.setitem(server.AT_ONCE, "scrapes", 1)
    site = serve(hub(0) | {"/slow": Reply(delay=60)})
    slow = asyncio.create_task(api.scrape(site.url + "/slow"))
    while "/slow" not in site.requested():
        await asyncio.sleep(0.02)
    await api.refused("/v2/scrape", 429, url=site.url)
    slow.cancel()  # hanging up frees its place
    await asyncio.sleep(0.3)
    await api.scrape(site.url)


async def test_politeness_holds_across_callers(api, serve):
    site = serve(hub(2) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.15")})
    await api.scrape(site.url)
    await asyncio.gather(api.crawl(site), *(api.scrape(site.url + "/p1") for _ in range(3)))
    times = [hit.at for hit in site.log]
    assert min(after - before for before, after in pairwise(times)) > 0.075


async def test_map(api, serve):
    site = serve({"/": page("home", "/keys/rotate", "/missing", "/a.png", "http://elsewhere.test/", "/keys/")})
    site.routes |= {path: page(path) for path in ("/keys/", "/keys/rotate", "/unlinked")}
    site.routes["/sitemap.xml"] = sitemap(site.url + "/unlinked")

    async def paths(start="", **fields):
        answer = await api.call("POST", "/v2/map", {"url": site.url + start, **fields})
        assert "warning" not in answer
        return [link["url"].removeprefix(site.url) for link in answer["links"]]

    assert sorted(await paths()) == ["/", "/keys/", "/keys/rotate", "/unlinked"]
    assert await paths(sitemap="only") == ["/", "/unlinked"]
    assert "/unlinked" not in await paths(sitemap="skip")
    assert await paths(search="Rotate keys") == ["/keys/rotate", "/keys/"]
    assert await paths("/keys/") == ["/keys/"]
    assert len(await paths(limit=2)) == 2


async def test_a_map_does_not_wait_for_pages_that_it_already_knows(api, serve):
    site = serve(hub(30) | {f"/p{number}": Reply(delay=60) for number in range(30)})
    assert len((await api.call("POST", "/v2/map", {"url": site.url, "limit": 20}))["links"]) == 20
    answer = await api.call("POST", "/v2/map", {"url": site.url, "timeout": 3000})
    assert (len(answer["links"]), "time was up" in answer["warning"]) == (31, True)


async def test_a_page_that_scripts_make_and_wait_for(api, serve):
    require_chromium()
    late = f"setTimeout(() => document.body.innerHTML += '<p>Late. {prose(2)}</p>', 2500)"
    script = f"document.body.innerHTML = '<h1>App</h1><p>{prose(1)}</p>'; {late}"
    site = serve({"/": Reply(f'<title>App</title><div id="root"></div><script>{script}</script>')})
    assert prose(1) in (await api.scrape(site.url))["markdown"]
    data = await api.scrape(site.url, waitFor=3000, formats=["markdown", "rawHtml"])
    assert "Late." in data["markdown"]
    assert "<h1>App</h1><p>" in data["rawHtml"].rpartition("</title>")[2].partition("<script>")[0]
