import pytest

from tests.support.resolver import StubResolver
from tests.support.sites import Reply, by_host, hub, page, redirect, sitemap, text


async def test_depth_is_the_shortest_route_whatever_the_timing(serve, trial):
    site = serve(
        {
            "/": page("home", "/slow", "/a"),
            "/slow": page("slow", "/c", delay=0.5),
            "/a": page("a", "/b"),
            "/b": page("b", "/c"),
            "/c": page("c", "/d"),
            "/d": page("d", "/e"),
            "/e": page("e"),
        }
    )
    await trial.crawl(site, depth=3)
    depths = {path: document.depth for path, document in (await trial.documents(site)).items()}
    assert depths == {"/": 0, "/slow": 1, "/a": 1, "/b": 2, "/c": 2, "/d": 3}
    assert trial.reason("/e") == "depth"


async def test_other_sites_are_recorded_and_never_requested(serve, trial):
    other = serve(hub(3))
    site = serve(
        {
            "/": page("home", "/out", "/for-now", other.url + "/p0", "/q"),
            "/out": redirect(other.url + "/p1"),
            "/for-now": redirect(other.url + "/p2", 302),
            "/q": page("q", head=f'<link rel="canonical" href="{other.url}/">'),
            "/sitemap.xml": sitemap(other.url + "/listed"),
        }
    )
    await trial.crawl(site, depth=1)
    assert not other.log
    assert await trial.paths(site) == {"/", "/q"}
    assert {trial.reason(other.url + path) for path in ("/", "/p0", "/p1", "/p2", "/listed")} == {"external"}


async def test_www_is_the_same_site(serve, trial):
    trial.resolver = StubResolver()
    site = serve()
    bare, www = f"http://site.test:{site.port}", f"http://www.site.test:{site.port}"
    site.otherwise = by_host(site={"/": redirect(www)}, www={"/": page("home", "/a", bare + "/a"), "/a": page("a")})
    await trial.crawl(bare)
    assert await trial.paths() == {www + "/", www + "/a"}


@pytest.mark.parametrize(("domain", "shared"), [("example.co.uk", True), ("github.io", False)])
async def test_subdomains_go_by_the_public_suffix_list(serve, trial, domain, shared):
    trial.resolver = StubResolver()
    site = serve()
    one, two = (f"http://{name}.{domain}:{site.port}" for name in ("one", "two"))
    second = {"/": page("two", "/no"), "/robots.txt": text("User-agent: *\nDisallow: /no"), "/lone": page("lone")}
    site.otherwise = by_host(one={"/": page("one", two)}, two=second | {"/sitemap.xml": sitemap(two + "/lone")})
    await trial.crawl(one)
    assert trial.reason(two + "/") == "external"
    await trial.crawl(one, subdomains=True)
    assert await trial.paths() == ({one + "/", two + "/", two + "/lone"} if shared else {one + "/"})


@pytest.mark.parametrize("start", ["/docs/", "/docs/index.html", "/docs"])
async def test_subtree(serve, trial, start):
    site = serve({start: page("docs", "/docs/a", "/docs-old/a", "/"), "/docs/a": page("a"), "/": page("home")})
    await trial.crawl(site.url + start, subtree=True)
    assert await trial.paths(site) == {start, "/docs/a"}
    assert trial.reason("/docs-old/a") == "out_of_scope"


async def test_include_and_exclude(serve, trial):
    site = serve(hub(12))
    await trial.crawl(site, include=["/p1*"], exclude=[site.url + "/p10"])
    assert await trial.paths(site) == {"/", "/p1", "/p11"}
    assert trial.reason("/p2") == trial.reason("/p10") == "excluded"
    assert not {"/p2", "/p10"} & set(site.requested())


async def test_an_excluded_start_is_still_read_for_its_links(serve, trial):
    site = serve(hub(2))
    for _ in range(2):
        await trial.crawl(site, exclude=[site.url])
        assert await trial.paths(site) == {"/p0", "/p1"}


async def test_a_start_that_moves_keeps_its_ids(serve, trial):
    old, new = serve(hub(2, etag=True)), serve(hub(2, etag=True))
    new.routes |= {"/sitemap.xml": sitemap(new.url + "/lone"), "/lone": page("lone")}
    await trial.crawl(old)
    ids = {path: document.id for path, document in (await trial.documents(old)).items()}

    old.routes = {"/": redirect(new.url, 302)}
    report = await trial.crawl(old)
    assert (report.status, report.deleted, new.log) == ("failed", 0, [])
    assert "301" in report.error

    old.routes = {"/": redirect(new.url, 308)}
    report = await trial.crawl(old)
    assert (report.added, report.updated, report.deleted) == (1, 3, 0)
    assert ids.items() < {path: document.id for path, document in (await trial.documents(new)).items()}.items()


async def test_a_first_crawl_follows_a_temporary_move_and_so_do_later_ones(serve, trial):
    new = serve(hub(2))
    old = serve({"/": redirect(new.url, 302)})
    for _ in range(2):
        assert (await trial.crawl(old)).status == "complete"
    assert await trial.paths(new) == set(new.routes)


async def test_a_source_with_credentials_never_moves(serve, trial):
    new = serve(hub(1))
    report = await trial.crawl(serve({"/": redirect(new.url)}), bearer="open-sesame")
    assert (report.status, new.log) == ("failed", [])


async def test_files_that_are_not_text_get_a_reason(serve, trial):
    png = Reply(b"\x89PNG\r\n\x1a\n" + bytes(range(256)), content_type="image/png")
    site = serve({"/": page("home", "/a.png", "/image", "/wiki/File:A.png", "/Node.js", "/a.txt"), "/image": png})
    site.routes |= {"/wiki/File:A.png": page("file"), "/Node.js": page("node"), "/a.txt": text("Some notes.")}
    await trial.crawl(site, documents=False)
    assert await trial.paths(site) == {"/", "/wiki/File:A.png", "/Node.js"}
    assert {trial.reason(path) for path in ("/a.png", "/image", "/a.txt")} == {"unsupported_type"}
    assert not {"/a.png", "/a.txt"} & set(site.requested())


async def test_a_start_may_pass_through_another_host_on_every_run(serve, trial):
    site = serve(hub(1))
    shortener = serve({"/": redirect(serve({"/": redirect(site.url, 302)}).url, 302)})
    for _ in range(2):
        assert (await trial.crawl(shortener)).status == "complete"


async def test_a_permanent_move_may_end_in_a_temporary_redirect(serve, trial):
    old, new = serve(hub(1)), serve({"/": redirect("/en/", 302), "/en/": page("home", "/p0"), "/p0": page("/p0")})
    await trial.crawl(old)
    old.routes = {"/": redirect(new.url)}
    assert (await trial.crawl(old)).status == "complete"
    assert await trial.paths(new) == {"/en/", "/p0"}


async def test_a_start_that_is_sent_somewhere_forbidden_for_now_deletes_nothing(serve, trial):
    site = serve(hub(2) | {"/robots.txt": text("User-agent: *\nDisallow: /gate")})
    await trial.crawl(site)
    site.routes["/"] = redirect("/gate", 302)
    assert (await trial.crawl(site)).status == "failed"
    assert len(await trial.paths()) == 3


async def test_a_start_that_only_sends_browsers_elsewhere_says_so(serve, trial):
    report = await trial.crawl(serve({"/": Reply('<meta http-equiv=refresh content="0;url=http://new.invalid/">')}))
    assert report.status == "failed"
    assert "http://new.invalid/" in report.error


async def test_the_subtree_is_the_folder_given_though_the_start_redirects_into_it(serve, trial):
    site = serve({"/docs/": redirect("/docs/intro/", 302), "/docs/intro/": page("intro", "/docs/api/", "/blog/")})
    site.routes |= {"/docs/api/": page("api"), "/blog/": page("blog")}
    await trial.crawl(site.url + "/docs/", subtree=True)
    assert await trial.paths(site) == {"/docs/intro/", "/docs/api/"}


@pytest.mark.parametrize(("rule", "left"), [("/app/#/admin", {"/", "/app/"}), ("/app/#admin", {"/"})])
async def test_a_rule_for_a_route_spares_its_page_and_an_anchor_does_not(serve, trial, rule, left):
    site = serve({"/": page("home", "/app/"), "/app/": page("app")})
    await trial.crawl(site)
    await trial.crawl(site, exclude=[rule])
    assert await trial.paths(site) == left


async def test_discovery_knows_a_document_by_its_path_alone(serve, trial):
    site = serve({"/": page("home", "/report.pdf?v=2", "/view?file=a.pdf"), "/view?file=a.pdf": page("view", "/a")})
    await trial.crawl(site, extract=False)
    assert {"/report.pdf?v=2", "/view?file=a.pdf", "/a"}.intersection(site.requested()) == {"/view?file=a.pdf", "/a"}
