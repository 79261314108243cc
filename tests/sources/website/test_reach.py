from tests.support.sites import hub, page, sitemap, text


async def test_a_sitemap_on_another_host_is_read_without_credentials(trial, serve):
    site, cdn = serve({"/": page("home"), "/a": page("a")}), serve({"/theirs": page("theirs")}, "127.0.0.2")
    site.routes["/robots.txt"] = text(f"Sitemap: {cdn.url}/index.xml")
    cdn.routes["/index.xml"] = sitemap(cdn.url + "/pages.xml", index=True)
    cdn.routes["/pages.xml"] = sitemap(site.url + "/a", cdn.url + "/theirs")
    await trial.crawl(site, bearer="sesame", cookies={"id": "sesame"})
    assert await trial.paths(site) == {"/", "/a"}
    assert cdn.requested() == ["/robots.txt", "/index.xml", "/pages.xml"]
    assert not any("sesame" in str(hit.headers) for hit in cdn.log)


async def test_ignore_noindex_keeps_such_pages_and_lifts_nothing_else(trial, serve):
    meta = '<meta name="robots" content="noindex, nofollow">'
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/": page("home", "/meta", "/header", "/private"),
            "/meta": page("meta", "/behind", head=meta, etag=True),
            "/header": page("header", headers={"X-Robots-Tag": "noindex"}, etag=True),
        }
    )
    await trial.crawl(site)
    assert await trial.paths(site) == {"/"}
    await trial.crawl(site, ignore_noindex=True)
    assert await trial.paths(site) == {"/", "/meta", "/header"}
    assert not {"/private", "/behind"} & set(site.requested())
    assert (await trial.crawl(site)).deleted == 2


async def test_a_start_that_leads_mostly_outside_its_folder_gets_advice_once(trial, serve):
    site = serve(hub(5) | {"/docs/": page("docs", "/docs/a", "/"), "/docs/a": page("a")})
    (advice,) = (await trial.crawl(site.url + "/docs/")).warnings
    assert advice == "6 of the 8 new pages are outside /docs/; to stay in that folder, use --subtree"
    assert not (await trial.crawl(site.url + "/docs/")).warnings
    assert not (await trial.crawl(site.url + "/docs/", name="inside", subtree=True)).warnings
    assert not (await trial.crawl(site)).warnings
