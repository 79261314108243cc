import pytest

from tests.support.sites import Reply, hub, page, prose, redirect, sitemap


@pytest.mark.parametrize("status", [301, 302])
async def test_a_loop_is_one_failure(serve, trial, status):
    site = serve({"/": page("home"), "/ok": page("ok"), "/l": redirect("/m", status), "/m": redirect("/l", status)})
    site.routes["/sitemap.xml"] = sitemap(site.url + "/ok", site.url + "/l")
    report = await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/ok"}
    assert [(each.reason, each.count) for each in report.failures] == [("redirect_loop", 1)]


@pytest.mark.parametrize("status", [301, 302])
@pytest.mark.parametrize(("hops", "reached"), [(10, True), (11, False)])
async def test_ten_redirects_and_no_more(serve, trial, status, hops, reached):
    site = serve({f"/r{n}": redirect(f"/r{n + 1}", status) for n in range(hops)})
    site.routes |= {"/": page("home", "/r0"), f"/r{hops}": page("end")}
    await trial.crawl(site, depth=1)
    assert (f"/r{hops}" in await trial.paths(site)) == reached
    assert site.requested().count(f"/r{hops}") == reached


@pytest.mark.parametrize(("there", "back"), [(302, 302), (301, 302), (308, 301)])
async def test_a_detour_to_set_a_cookie_comes_back(serve, trial, there, back):
    def guarded(request):
        return page(request.path) if request.cookies.get("seen") else redirect(f"/enter{request.path}", there)

    site = serve({"/": page("home", "/a", "/b"), "/a": guarded, "/b": guarded})
    site.routes |= {f"/enter{path}": redirect(path, back, **{"Set-Cookie": "seen=1; Path=/"}) for path in ("/a", "/b")}
    for _ in range(2):
        assert (await trial.crawl(site)).failed == 0
        assert await trial.paths(site) == {"/", "/a", "/b"}


async def test_a_location_in_raw_utf8(serve, trial):
    site = serve({"/": page("home", "/a"), "/a": redirect("/café"), "/caf%C3%A9": page("café")})
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/caf%C3%A9"}


@pytest.mark.parametrize(
    ("reply", "deleted"),
    [
        (redirect("/p1"), True),
        (redirect("http://elsewhere.invalid/"), True),
        (redirect("/p1", 302), True),
        (redirect("/missing", 307), True),
        (redirect("/broken", 302), False),
        (redirect("/accounts/login/?next=/p0", 302), False),
        (redirect("/maintenance.html", 302), False),
        (redirect("http://elsewhere.invalid/", 302), False),
        (redirect("/back"), False),
        (Reply(status=301), False),
    ],
)
async def test_which_redirects_are_evidence(serve, trial, reply, deleted):
    site = serve(hub(2, etag=True))
    await trial.crawl(site)
    before = site.routes["/p0"]
    site.routes |= {"/p0": reply, "/broken": Reply(status=500), "/back": redirect("/p0")}
    site.routes |= {"/accounts/login/?next=/p0": page("Sign in"), "/maintenance.html": page("Back soon")}
    await trial.crawl(site)
    assert await trial.paths(site) == ({"/", "/p1"} if deleted else {"/", "/p0", "/p1"})
    site.routes["/p0"] = before
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/p0", "/p1"}
    assert trial.reason("/p0") is None


@pytest.mark.parametrize("target", ["/docs/auth", "/features/offline"])
async def test_a_real_page_may_be_named_like_a_detour(serve, trial, target):
    site = serve({"/": page("home", "/old"), "/old": redirect(target, 302), target: page("real")})
    for _ in range(2):
        assert (await trial.crawl(site)).failed == 0
        assert await trial.paths(site) == {"/", target}


async def test_a_page_does_not_show_those_viewed_before_it(serve, trial):
    site = serve({"/": page("home", "/a"), "/a": page("a", "/b", headers={"Set-Cookie": "recently_viewed=a; Path=/"})})
    site.routes["/b"] = lambda request: page(request.cookies.get("recently_viewed", "b"))
    await trial.crawl(site)
    assert (await trial.documents(site))["/b"].title == "b"


async def test_a_language_link_does_not_change_the_pages_after_it(serve, trial):
    site = serve({"/": page("home", "/lang/de", "/hub"), "/hub": page("hub", "/a", delay=0.1)})
    site.routes["/lang/de"] = redirect("/", 302, **{"Set-Cookie": "site_language=de; Path=/"})
    site.routes["/a"] = lambda request: page(request.cookies.get("site_language", "en"))
    await trial.crawl(site)
    assert (await trial.documents(site))["/a"].title == "en"


@pytest.mark.parametrize(
    ("body", "is_redirect"),
    [
        ('Redirecting to <a href="latest/">latest/</a>', True),
        ('<p>Turn on scripts.</p><a href="/help">Help</a>', False),
        (f'<p>{prose("slide")}</p><a href="latest/">Next</a>', False),
    ],
)
async def test_a_delayed_refresh_is_a_redirect_if_the_page_has_nothing_else(serve, trial, body, is_redirect):
    stub = Reply(f'<title>Wait</title><noscript><meta http-equiv=refresh content="1; url=latest/"></noscript>{body}')
    site = serve({"/": page("home", "/docs/"), "/docs/": stub, "/docs/latest/": page("latest")})
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/docs/latest/", *["/docs/"] * (not is_redirect)}
