"""A server that is broken and says 200 all the same."""

import pytest

from tests.support.sites import Reply, hub, page, redirect, sitemap, text

NOTICE = "<h1>Down for maintenance</h1><p>Please try later.</p>"


def branch():
    return {"/": page("home", "/hub"), "/hub": page("hub", "/a", "/b"), "/a": page("a"), "/b": page("b")}


@pytest.mark.parametrize("path", ["/", "/hub"])
@pytest.mark.parametrize(
    "reply",
    [
        Reply("\n"),
        Reply("<html><body></body></html>"),
        Reply("<br /><b>Fatal error</b>: Allowed memory size exhausted in <b>/var/www/a.php</b> on line <b>7</b>"),
        Reply("<h1>Error establishing a database connection</h1>"),
        Reply(f"<meta name=robots content=noindex><nav><a href=/>Home</a></nav>{NOTICE}"),
        Reply("<p>Kurze Pause.</p>"),
        Reply('<meta http-equiv=refresh content="0; url=/maintenance.html">'),
        Reply('{"error": "busy"}', content_type="application/json"),
        text("upstream is restarting"),
        redirect("/notice", 302),
        redirect("/site-down/", 307),
    ],
)
async def test_a_lapse_changes_nothing_and_passes(serve, trial, path, reply):
    site = serve(branch() | {"/notice": Reply(NOTICE), "/site-down/": page("Sorry")})
    await trial.crawl(site)
    before = await trial.documents()
    site.routes[path] = reply
    assert (await trial.crawl(site)).failed == 1
    assert await trial.documents() == before
    site.routes |= branch()
    report = await trial.crawl(site)
    assert (report.unchanged, report.failed) == (4, 0)


async def test_asking_for_the_page_takes_it_at_its_word(serve, trial):
    site = serve(branch())
    await trial.crawl(site)
    site.routes["/hub"] = Reply("<p>Withdrawn.</p>")
    await trial.crawl(site)
    assert "--only" in trial.outcome("/hub")[1]
    assert (await trial.crawl(site, only=["/hub"])).updated == 1
    assert (await trial.crawl(site)).deleted == 2


async def test_a_page_may_be_cut_short_or_be_about_maintenance(serve, trial):
    site = serve(hub(2) | {"/p1": Reply("<p>Scheduled maintenance is on Monday.</p>")})
    await trial.crawl(site)
    site.routes |= {"/p0": Reply("<p>Sold out.</p>"), "/p1": Reply("<p>Scheduled maintenance is on Friday.</p>")}
    assert (await trial.crawl(site)).updated == 2


async def test_a_page_that_was_first_seen_as_text_recovers(serve, trial):
    site = serve(branch() | {"/hub": text("warming up")})
    await trial.crawl(site)
    site.routes |= branch()
    await trial.crawl(site)
    assert await trial.paths(site) == set(branch())


@pytest.mark.parametrize("notice", [Reply(NOTICE), page("This domain is for sale", "/buy")])
async def test_one_notice_on_every_url_changes_nothing_and_leaves_no_evidence(serve, trial, notice):
    site = serve(hub(3))
    await trial.crawl(site)
    before = await trial.documents()
    site.routes, site.otherwise = {}, notice
    assert (await trial.crawl(site)).status == "failed"
    assert await trial.documents() == before
    site.routes, site.otherwise = hub(3) | {"/p0": Reply(status=500)}, Reply(status=404)
    await trial.crawl(site)
    assert await trial.documents() == before


async def test_a_home_page_that_answers_for_every_url_may_change(serve, trial):
    site = serve({"/a": page("a")})
    site.otherwise = page("home", "/a")
    await trial.crawl(site)
    site.otherwise = page("new home", "/a")
    assert (await trial.crawl(site)).updated == 1


async def test_an_html_notice_does_not_replace_a_file(serve, trial):
    site = serve({"/": page("home"), "/a.csv": Reply("name,size\nbolt,3\n", content_type="text/csv")})
    site.routes["/sitemap.xml"] = sitemap(site.url + "/a.csv")
    await trial.crawl(site)
    site.routes["/a.csv"] = page("Please accept our terms")
    assert (await trial.crawl(site)).failed == 1
    assert "bolt" in (await trial.documents(site))["/a.csv"].text


def framed(title, words):
    return Reply(f"<title>{title}</title><nav><a href=/>Home</a></nav><main><h1>{title}</h1><p>{words}</p></main>")


def leaves(count):
    return hub(count) | {f"/p{n}": page(f"/p{n}", "/") for n in range(count)}


async def test_a_page_that_keeps_its_frame_is_updated_at_once_whatever_it_says(serve, trial):
    site = serve(leaves(3))
    await trial.crawl(site)
    site.routes |= {f"/p{n}": framed(f"Pool {n}", "The pool is closed for maintenance.") for n in range(3)}
    report = await trial.crawl(site)
    assert (report.status, report.updated, report.failed) == ("complete", 3, 0)


@pytest.mark.parametrize("notice", [Reply(NOTICE), framed("Shop", "Service unavailable."), redirect("/outage", 302)])
async def test_a_notice_that_many_urls_share_is_never_believed(serve, trial, notice):
    site = serve(leaves(9) | {"/outage": Reply(NOTICE)})
    await trial.crawl(site)
    before = await trial.documents()
    site.routes |= dict.fromkeys(("/p0", "/p1", "/p2"), notice)
    for controls in ({}, {}, {}, {}, {"rebuild": True}):
        assert (await trial.crawl(site, **controls)).failed == 3
    assert await trial.documents() == before


DOUBTFUL = [("/p0", Reply("<body></body>")), ("/p0", Reply()), ("/p0", Reply(NOTICE)), ("/a.txt", page("Moved"))]


async def doubted(serve, trial, path, reply):
    """Return a site that has begun to give a doubtful answer, and a test of whether that is believed."""
    site = serve(leaves(4) | {"/a.txt": text("Terms.")})
    site.routes["/p1"] = page("one", "/a.txt")
    await trial.crawl(site)
    before = (await trial.documents(site))[path]
    site.routes[path] = reply

    async def is_believed_after(**controls):
        await trial.crawl(site, **controls)
        return (await trial.documents(site)).get(path) != before

    return site, is_believed_after


@pytest.mark.parametrize(("path", "reply"), DOUBTFUL)
async def test_a_doubtful_answer_is_believed_on_the_third_run(serve, trial, path, reply):
    _, is_believed_after = await doubted(serve, trial, path, reply)
    assert [await is_believed_after() for _ in range(3)] == [False, False, True]


@pytest.mark.parametrize(("path", "reply"), DOUBTFUL)
async def test_or_at_once_on_a_rebuild(serve, trial, path, reply):
    _, is_believed_after = await doubted(serve, trial, path, reply)
    assert await is_believed_after(rebuild=True)


@pytest.mark.parametrize(
    "changes", [{"/p0": Reply(status=500)}, dict.fromkeys(("/p1", "/p2", "/p3", "/a.txt"), Reply(status=500))]
)
async def test_the_runs_count_only_in_a_row_and_on_a_healthy_host(serve, trial, changes):
    site, is_believed_after = await doubted(serve, trial, "/p0", Reply())
    routes = dict(site.routes)
    believed = []
    for run in range(6):
        site.routes = routes | (changes if run == 2 else {})
        believed.append(await is_believed_after())
    assert believed == [False] * 5 + [True]


async def test_discovering_first_gives_the_same_documents(serve, trial):
    site = serve(hub(3) | {f"/p{n}": framed(f"Handle {n}", "This returns the database connection.") for n in range(3)})
    await trial.crawl(site, extract=False)
    await trial.crawl(site, discovered=True)
    assert await trial.paths(site) == set(site.routes)


BOX = "<form method=post><input name=user><input type=PASSWORD name=word><button>Go</button></form>"


def form(title, *links):
    menu = "".join(f'<a href="{link}">menu</a>' for link in links)
    return Reply(f"<title>{title}</title><nav>{menu}</nav>{BOX}<p>Forgotten your password?</p>")


@pytest.mark.parametrize(
    ("path", "title"),
    [
        ("/accounts/login/?next=/", "Pumps"),
        ("/signin.php", "Pumps"),
        ("/ucp.php?mode=7", "User Control Panel - Login"),
        ("/members", "Log in to Pumps"),
        ("/konto", "Anmelden | Pumpen"),
    ],
)
async def test_a_login_form_is_no_document_and_its_links_are_followed(serve, trial, path, title):
    site = serve({"/": page("home", path), path: form(title, "/help"), "/help": page("help")})
    for _ in range(2):
        report = await trial.crawl(site)
        assert (report.status, report.failed, await trial.paths(site)) == ("complete", 0, {"/", "/help"})
        assert trial.outcome(site.url + path) == ("login", "it is only a login form")


async def test_a_page_beside_a_login_box_is_a_page(serve, trial):
    routes = {
        "/login": page("Log in to the VPN", body=BOX),
        "/topic/cannot-log-in": Reply(f"<title>Cannot log in - Forum</title>{BOX}<p>Same here.</p>"),
        "/auth": Reply("<title>Login</title><p>Use your badge.</p>"),
    }
    site = serve({"/": page("home", *routes), **routes})
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", *routes}


async def test_a_login_form_in_place_of_a_page_leaves_its_text(serve, trial):
    site = serve(branch())
    await trial.crawl(site)
    before = await trial.documents()
    site.routes |= dict.fromkeys(["/hub", "/a"], form("Sign in", "/"))
    report = await trial.crawl(site)
    assert [(each.reason, each.count) for each in report.failures] == [("login", 2)]
    assert await trial.documents() == before


async def test_a_login_form_that_was_stored_is_deleted(serve, trial):
    site = serve({"/": page("home", "/login"), "/login": Reply("<title>Sign in</title><p>Not yet.")})
    await trial.crawl(site)
    site.routes["/login"] = form("Sign in")
    assert ((await trial.crawl(site)).deleted, await trial.paths(site)) == (1, {"/"})


def notice(title="Soon"):
    return Reply(f'<title>{title}</title><a href="/login">Log in</a><p>Stay tuned!</p>')


@pytest.mark.parametrize("title", ["Soon", "/p0"])
@pytest.mark.parametrize("controls", [{}, {"max_pages": 1, "concurrency": 1}])
async def test_a_notice_in_any_words_does_not_replace_most_of_a_site(serve, trial, title, controls):
    site = serve(hub(6) | {f"/p{n}": page(f"/p{n}", "/") for n in range(6)} | {"/login": form("Log in")})
    await trial.crawl(site)
    before = await trial.documents()
    site.routes |= dict.fromkeys(["/p0", "/p2", "/p3", "/p5"], notice(title))
    for _ in range(5):
        await trial.crawl(site, **controls)
        assert await trial.documents() == before
    assert [(each.count, each.detail) for each in (await trial.crawl(site)).failures] == [
        (4, "4 URLs give the same notice")
    ]


async def test_a_notice_in_place_of_a_few_pages_is_an_edit(serve, trial):
    site = serve(hub(8) | {"/login": form("Log in")})
    await trial.crawl(site)
    site.routes |= dict.fromkeys(["/p0", "/p1", "/p2"], notice("Withdrawn"))
    assert (await trial.crawl(site)).failed == 0
    assert [each.title for each in (await trial.documents()).values() if "/p" in each.title] == [
        f"/p{n}" for n in range(3, 8)
    ]


async def restricted(trial, site):
    return sorted(path for path, each in (await trial.documents(site)).items() if not each.permissions.public)


@pytest.mark.parametrize(
    "wall",
    [redirect("/login", 302), redirect("/login?next=%2F", 301), form("Password required"), Reply(status=401)],
)
async def test_a_page_that_keeps_asking_for_a_login_is_restricted_until_it_opens_again(serve, trial, wall):
    site = serve(hub(3, etag=True) | dict.fromkeys(["/login", "/login?next=%2F"], form("Log in")))
    await trial.crawl(site, archive=True)
    before, closed = await trial.documents(site), ["/p0", "/p1", "/p2"]
    site.routes |= dict.fromkeys(closed, wall)
    for run in range(1, 8):
        report = await trial.crawl(site, archive=True)
        assert (report.failed, report.unchanged, report.updated) == (3, 1, 3 * (run == 3))
        assert await restricted(trial, site) == closed * (run >= 3)
    assert (await trial.crawl(site, archive=True, offline=True)).updated == 0
    assert await restricted(trial, site) == closed
    assert (await trial.documents(site))["/p0"].text == before["/p0"].text
    site.routes |= hub(3, etag=True)
    await trial.crawl(site, archive=True)
    assert await trial.documents(site) == before


@pytest.mark.parametrize("path", ["/", "/p0"])
async def test_asking_for_a_closed_page_restricts_it_at_once_and_publishes_no_copy(serve, trial, path):
    site = serve(hub(2) | {"/p1": page("/p0")})
    await trial.crawl(site)
    site.routes[path] = redirect("/login", 302)
    await trial.crawl(site, only=[site.url + path])
    assert (await restricted(trial, site), await trial.paths(site)) == ([path], {"/", "/p0"})


async def test_a_login_before_the_whole_site_restricts_nothing(serve, trial):
    site = serve(hub(6))
    await trial.crawl(site)
    before = await trial.documents()
    site.routes = dict.fromkeys(site.routes, redirect("/login", 302))
    for _ in range(4):
        await trial.crawl(site)
    assert await trial.documents() == before
