"""Signing in by plain HTTP, and staying signed in."""

import pytest

from asynccrawl import RESTRICTED, Login, Secret, UsageError, Website
from tests.support.members import FORM, PASSWORD, USER, Members
from tests.support.sites import Reply, hub, page, prose, redirect

LOGIN = Login("/enter", username=USER, password=PASSWORD)
WAYS_TO_TURN_AWAY = {
    "302": None,
    "301": lambda request: redirect("/enter", 301),
    "401": lambda request: Reply("who?", 401),
    "403": lambda request: Reply("no", 403),
    "404": lambda request: Reply("not found", 404),
    "form": lambda request: Reply(FORM.format(token="", notice="")),
    "teaser": lambda request: page("teaser", body='<a href="/enter">Sign in</a>'),
    "home": lambda request: page("teaser") if request.path == "/" else redirect("/", 302),
}


async def test_a_member_s_pages_are_crawled_and_restricted(serve, trial):
    members = Members(serve)
    report = await trial.crawl(members.site, login=LOGIN)
    documents = await trial.documents(members.site)
    assert (report.status, set(documents), members.attempts) == ("complete", set(members.pages), 1)
    assert {each.permissions for each in documents.values()} == {RESTRICTED}
    assert (trial.reason("/logout"), trial.reason("/enter")) == ("logout", "login")
    assert "/logout" not in members.site.requested()
    assert PASSWORD.encode() not in trial.db.read_bytes()


async def test_wrong_credentials_fail_at_once(serve, trial):
    members = Members(serve)
    members.password = "another"
    report = await trial.crawl(members.site, login=LOGIN)
    assert (report.status, report.added, members.attempts) == ("failed", 0, 1)
    assert report.error.endswith("/enter: the user name or password was not accepted (No such member.)")


@pytest.mark.parametrize("way", WAYS_TO_TURN_AWAY)
async def test_a_session_that_lapses_every_few_pages_loses_nothing(serve, trial, way):
    members = Members(serve, 20, lifetime=5, turn_away=WAYS_TO_TURN_AWAY[way])
    for _ in range(2):
        report = await trial.crawl(members.site, login=LOGIN)
        assert (report.status, report.failed, report.updated, report.deleted) == ("complete", 0, 0, 0)
    documents = await trial.documents(members.site)
    assert set(documents) == set(members.pages)
    assert all(prose(path) in each.text for path, each in documents.items() if path != "/")


async def test_one_lapse_is_one_sign_in_for_all_who_wait(serve, trial):
    members = Members(serve, 30, lifetime=25)
    assert (await trial.crawl(members.site, login=LOGIN)).added == 31
    assert members.attempts == 2


@pytest.mark.parametrize("way", ["302", "404", "form"])
async def test_a_login_that_cannot_be_renewed_ends_the_run_and_deletes_nothing(serve, trial, way):
    members = Members(serve, 8, turn_away=WAYS_TO_TURN_AWAY[way])
    await trial.crawl(members.site, login=LOGIN)
    before = await trial.documents()

    def lock_out(request):
        members.password, members.sessions = "changed", {}
        return members.answer(request)

    members.site.routes["/p2"] = lock_out
    report = await trial.crawl(members.site, login=LOGIN)
    assert (report.status, members.attempts, await trial.documents()) == ("failed", 3, before)
    assert report.error.startswith("the login was lost")


async def test_a_page_closed_to_this_member_is_no_lapse(serve, trial):
    members = Members(serve, 4)
    await trial.crawl(members.site, login=LOGIN)
    members.pages |= {"/p0": redirect("/enter", 302), "/p1": Reply("no", 403), "/p2": Reply("gone", 404)}
    report = await trial.crawl(members.site, login=LOGIN)
    assert (report.status, members.attempts) == ("complete", 2)
    assert (trial.reason("/p0"), await trial.paths(members.site)) == ("login", {"/", "/p0", "/p1", "/p3"})


async def test_a_lapse_is_noticed_behind_a_public_start_page(serve, trial):
    members = Members(serve, 12, lifetime=5)
    members.site.routes["/"] = hub(12)["/"]
    report = await trial.crawl(members.site, login=LOGIN)
    assert (report.added, report.failed) == (13, 0)


async def test_a_form_in_two_steps(serve, trial):
    members = Members(serve)

    async def enter(request):
        sent = dict(await request.post())
        if sent == {"who": USER, "key": PASSWORD}:
            return members.welcome()
        first, second = (
            '<input name="login">',
            f'<input type=hidden name=who value="{USER}"><input type=password name=key>',
        )
        fields = second if sent == {"login": USER} else first
        return Reply(f'<form method=POST enctype="multipart/form-data">{fields}<input type=submit></form>')

    members.site.routes["/enter"] = enter
    assert (await trial.crawl(members.site, login=LOGIN)).added == 4


async def test_selectors_override_the_guess(serve, trial):
    members = Members(serve)

    async def enter(request):
        if dict(await request.post()) == {"user": "", "b": USER, "c": PASSWORD, "do": "in"}:
            return members.welcome()
        buttons = "<button name=do value=help>?</button><button name=do value=in id=in>!</button>"
        return Reply(f"<form method=post><input name=user><input name=b><input name=c>{buttons}</form>")

    members.site.routes["/enter"] = enter
    fields = {"username_field": "[name=b]", "password_field": "[name=c]", "submit": "#in"}
    assert (
        await trial.crawl(members.site, login=Login("/enter", username=USER, password=PASSWORD, **fields))
    ).added == 4


@pytest.mark.parametrize("how", ["action", "redirect", "307"])
async def test_the_password_goes_to_no_other_origin(serve, trial, how):
    members, other = Members(serve), serve()
    other.otherwise = members.form()
    form = "<form method=post action={}><input name=user><input type=password name=key></form>"
    members.site.routes |= {
        "action": {"/enter": Reply(form.format(other.url))},
        "redirect": {"/enter": redirect(other.url, 302)},
        "307": {"/enter": Reply(form.format("/post")), "/post": redirect(other.url, 307)},
    }[how]
    report = await trial.crawl(members.site, login=LOGIN)
    assert f"it leads to {other.url}" in report.error
    assert not any("Content-Length" in hit.headers for hit in other.log)


async def test_a_second_factor_is_explained(serve, trial):
    members = Members(serve)
    members.welcome = lambda: Reply("<form method=post>Enter the code that we sent <input name=code></form>")
    assert "session_file" in (await trial.crawl(members.site, login=LOGIN)).error


async def test_with_plain_cookies_a_form_never_replaces_a_page(serve, trial):
    members = Members(serve, turn_away=WAYS_TO_TURN_AWAY["form"])
    cookies = {"session": members.admit()}
    await trial.crawl(members.site, cookies=cookies)
    before, members.sessions = await trial.documents(), {}
    report = await trial.crawl(members.site, cookies=cookies)
    assert (report.status, await trial.documents()) == ("failed", before)


def test_only_a_reference_to_the_password_is_remembered():
    assert "login" in Website("a.test", login=LOGIN).remembered()["unsaved"]
    assert PASSWORD not in repr(LOGIN)
    settings = Website("a.test", login=Login("/in", username="ann", password=Secret(env="KEY")))
    assert settings.remembered()["login"] == {"url": "https://a.test/in", "username": "ann", "password": {"env": "KEY"}}


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({}, "no url"),
        ({"url": "/in", "username": "ann"}, "no password"),
        ({"session_file": "a", "submit": "[["}, "not a valid CSS selector"),
    ],
)
def test_bad_settings_are_refused(options, fault):
    with pytest.raises(UsageError, match=fault):
        Login(**options)


async def test_the_login_page_is_known_with_any_return_address(serve, trial):
    members = Members(serve)
    members.pages["/p0"] = page("p0", "/enter?goto=/p0")
    await trial.crawl(members.site, login=Login("/enter?goto=/", username=USER, password=PASSWORD))
    assert trial.outcome("/enter?goto=/p0") == ("login", "it is the login page")


@pytest.mark.parametrize("status", [408, 429, 503])
async def test_a_start_page_in_trouble_is_no_reason_to_sign_in(serve, trial, status):
    members = Members(serve)
    members.site.routes["/"] = Reply(status=status)
    report = await trial.crawl(members.site, login=LOGIN)
    assert (report.error, members.attempts) == (f"cannot fetch {members.site.url}/: HTTP {status}", 0)
