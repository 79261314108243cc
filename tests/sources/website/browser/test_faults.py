"""Apps whose servers fail or refuse them, in real Chromium."""

import json

import pytest

from asynccrawl import Login
from asynccrawl.sources.website.browser.failures import status_in_data
from tests.support.apps import require_chromium, shell, shows, view
from tests.support.members import PASSWORD, USER, Members
from tests.support.sites import Reply, page, prose, redirect

PATHS = ["/a", "/b", "/c"]
LONG = "The hives are opened in spring. " * 30
APP = """fetch('/api/me'); fetch('/api/comments' + location.pathname);
    fetch('/api' + location.pathname).then(async answer => app.innerHTML =
    answer.ok && !answer.redirected ? await answer.text() :
    answer.status == 401 ? '<p>Please sign in to read this page.</p>' :
    answer.status == 403 ? '<p>You do not have permission to view this page.</p>' :
    answer.status == 404 ? '<p>Sorry, that page was not found.</p>' : '<p>Oops, something went wrong.</p>')"""


@pytest.fixture(autouse=True)
def chromium():
    require_chromium()


@pytest.fixture
def app(serve):
    """A plain home page, and one shell for every other path. `missing` answers for unknown data."""
    site = serve({"/": page("home", *PATHS), "/robots.txt": Reply(status=404), "/sitemap.xml": Reply(status=404)})
    site.routes |= {f"/api{path}": Reply(view(path)) for path in PATHS}
    site.missing = Reply(status=404)
    site.otherwise = lambda request: site.missing if request.path.startswith("/api/") else shell(APP)
    return site


@pytest.mark.parametrize("status", [401, 403, 503])
async def test_an_apology_for_every_url_deletes_nothing(app, trial, status):
    await trial.crawl(app)
    app.missing = Reply(status=status)
    app.routes |= {f"/api{path}": app.missing for path in PATHS}
    report = await trial.crawl(app, retries=0)
    assert (report.failed, report.updated, report.deleted) == (3, 0, 0)
    assert trial.outcome("/a")[1].endswith(f": HTTP {status}")


@pytest.mark.parametrize("always", [401, 404, 500])
async def test_missing_data_deletes_its_page_whatever_else_always_fails(app, trial, always):
    app.routes["/api/me"] = Reply(status=always)
    await trial.crawl(app, retries=0)
    del app.routes["/api/a"]
    assert [each.reason for each in (await trial.crawl(app, retries=0)).deletions] == ["soft_404"]


async def test_an_apology_for_missing_data_deletes_its_page_but_a_missing_script_does_not(serve, trial):
    part = """fetch('/api' + location.pathname).then(async answer =>
        app.innerHTML = answer.ok ? await answer.text() : '<p>We could not load this part.')"""
    member = shell(
        "fetch('/api/photo'); app.innerHTML = '<p>In sales.'", "<div id=app></div><script src=/old.js></script>"
    )
    site = serve({"/": page("home", "/parts/1", "/parts/2", "/team/3/profile")})
    site.routes |= {"/api/parts/1": Reply("<p>The pump moves 40 litres."), "/api/parts/2": Reply("<p>It is of brass.")}
    folders = {"parts": shell(part), "team": member}
    site.otherwise = lambda request: folders.get(request.path.split("/")[1], Reply(status=404))
    await trial.crawl(site)
    del site.routes["/api/parts/1"]
    report = await trial.crawl(site)
    assert (report.updated, [each.reason for each in report.deletions]) == (0, ["soft_404"])
    assert await trial.paths(site) == {"/", "/parts/2", "/team/3/profile"}


async def test_a_refusal_is_no_document(app, trial):
    app.routes |= {"/api/a": Reply(status=401), "/api/b": Reply(status=403), "/api/me": Reply(status=401)}
    app.routes["/api/c"] = Reply("<p>To change your password, sign in and open the settings.")
    await trial.crawl(app)
    assert await trial.paths(app) == {"/", "/c"}
    assert (trial.reason("/a"), trial.reason("/b")) == ("login", "http_error")


async def test_a_page_whose_data_comes_to_need_a_login_is_restricted(app, trial):
    await trial.crawl(app)
    app.routes["/api/a"] = Reply(status=401)
    await trial.crawl(app, only=[app.url + "/a"])
    closed = (await trial.documents(app))["/a"]
    assert (closed.permissions.public, prose("/a") in closed.text) == (False, True)


async def test_a_lasting_notice_is_believed_in_the_third_run(app, trial):
    await trial.crawl(app)
    app.routes["/api/a"] = Reply(status=400)
    reports = [await trial.crawl(app) for _ in range(3)]
    assert [(each.failed, each.updated) for each in reports] == [(1, 0), (1, 0), (0, 1)]


@pytest.mark.parametrize("for_strangers", [Reply(status=404), redirect("/enter", 302)], ids=["404", "redirect"])
async def test_a_lapse_is_seen_in_the_answers_to_an_app(app, trial, for_strangers):
    views = {}  # that each session has left

    async def enter(request):
        if request.method == "GET":
            return Reply("<form method=post><input name=user><input name=key type=password></form>")
        views[session := f"s{len(views)}"] = 1
        return Reply(status=302, headers={"Location": "/", "Set-Cookie": f"session={session}"})

    def data(request):
        if not views.get(session := request.cookies.get("session")):
            return for_strangers
        views[session] -= 1
        return Reply(view(request.path))

    app.routes |= {"/enter": enter} | {f"/api{path}": data for path in PATHS}
    await trial.crawl(app, login=Login("/enter", username=USER, password=PASSWORD))
    assert await trial.paths(app) == {"/", *PATHS}


async def test_data_that_a_whole_page_does_without_is_no_sign_of_a_lapse(serve, trial):
    members = Members(serve)
    members.pages |= {
        f"/p{n}": shell(shows(f"p{n}") + f"app.append('{LONG}'); fetch('/comments/{n}')") for n in range(3)
    }
    members.site.routes["/"] = page("home", *members.pages)
    await trial.crawl(members.site, login=Login("/enter", username=USER, password=PASSWORD))
    assert (len(await trial.paths(members.site)), members.attempts) == (4, 1)


def as_json(value):
    return Reply(json.dumps(value), content_type="application/json")


def answered_in_json(site):
    """Make the app one whose server always answers 200, and whose router knows only the folder /item/."""
    code = """fetch('/api' + location.pathname).then(answer => answer.json()).then(({html, errors, nodes}) =>
        app.innerHTML = html ?? `<p>${(errors?.[0] ?? nodes?.[1].error)?.message ?? 'Product not found'}</p>`)"""
    site.routes |= {"/": page("home", "/item/a", "/item/b")}
    site.routes |= {f"/api/item/{name}": as_json({"html": view(name)}) for name in "ab"}
    site.otherwise = lambda request: (
        as_json({}) if request.path.startswith("/api/") else shell(code if "/item/" in request.path else shows("lost"))
    )


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ({"data": None, "errors": [{"message": "connect ECONNREFUSED"}]}, "http_error"),
        ({"errors": [{"message": "Please sign in", "extensions": {"code": "UNAUTHENTICATED"}}]}, "login"),
        ({"type": "data", "nodes": [None, {"type": "error", "error": {"message": "Bad luck"}}]}, "http_error"),
    ],
)
async def test_an_error_in_the_data_counts_as_its_status(app, trial, data, reason):
    answered_in_json(app)
    await trial.crawl(app)
    app.routes |= {"/api/item/a": as_json(data), "/api/item/b": as_json(data)}
    report = await trial.crawl(app)
    assert (report.failed, report.updated, report.deleted, trial.reason("/item/a")) == (2, 0, 0, reason)


async def test_an_app_may_have_its_own_answer_for_a_missing_item(app, trial):
    answered_in_json(app)
    await trial.crawl(app)
    del app.routes["/api/item/a"]
    assert [each.reason for each in (await trial.crawl(app)).deletions] == ["soft_404"]


async def test_a_part_that_react_failed_to_stream_is_a_fault(app, trial):
    await trial.crawl(app)
    app.routes["/a"] = shell("""app.innerHTML = '<p>Bad luck.</p>'; const $RX = () => {}; $RX("B:1","1880020400")""")
    await trial.crawl(app)
    assert "failed to make a part" in trial.outcome("/a")[1]
    assert prose("/a") in (await trial.documents(app))["/a"].text


async def test_an_apology_for_lost_code_is_no_document(app, trial):
    app.routes["/a"] = shell("import('/old.js').catch(() => app.innerHTML = '<p>An unexpected error occurred.</p>')")
    await trial.crawl(app)
    assert trial.outcome("/a")[1] == f"it needs {app.url}/old.js: the answer is a page, not a script"


@pytest.mark.parametrize(
    ("data", "status"),
    [
        ({"data": {"item": None}, "errors": [{"message": "Item not found"}]}, 404),
        ({"errors": [{"message": "No", "extensions": {"code": "forbidden"}}]}, 403),
        ({"data": {"item": {"name": "Pump"}, "viewer": None}, "errors": [{"message": "No viewer"}]}, None),
        ({"nodes": [{"type": "error", "status": 404}]}, 404),
        ({"errors": []}, None),
        ({"errors": 3, "passed": 9}, None),
        (["errors"], None),
    ],
)
def test_the_status_that_data_stands_for(data, status):
    assert status_in_data(json.dumps(data).encode()) == status
