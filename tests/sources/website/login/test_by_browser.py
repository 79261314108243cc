"""Logins and signed-in pages that need real Chromium."""

import json

import pytest

from asynccrawl import Login
from tests.extraction.test_pdf import lines, pdf
from tests.support.apps import require_chromium, shell, shows, view
from tests.support.members import PASSWORD, USER, Members
from tests.support.sites import Reply, prose

LOGIN = Login("/enter", username=USER, password=PASSWORD)
TWO_STEPS = """app.innerHTML = '<input placeholder=Search><input id=email><button>Next</button><p role=alert></p>';
    app.querySelector('button').onclick = () => {
        const user = email.value;
        email.outerHTML = '<input id=key type=password>';
        app.querySelector('button').onclick = async () => {
            const answer = await fetch('/api', {method: 'POST', body: JSON.stringify([user, key.value])});
            if (answer.ok) location = '/'; else app.querySelector('p').textContent = 'Try again.' } }"""


@pytest.fixture(autouse=True)
def chromium():
    require_chromium()


@pytest.fixture
def scripted(serve):
    members = Members(serve)

    async def api(request):
        members.attempts += 1
        is_member = await request.json() == [USER, members.password]
        return Reply(headers=members.welcome().headers) if is_member else Reply(status=401)

    members.site.routes |= {"/enter": shell(TWO_STEPS), "/api": api}
    return members


async def test_a_form_made_by_scripts_then_plain_http(scripted, trial):
    report = await trial.crawl(scripted.site, login=LOGIN)
    assert (report.status, report.added, scripted.attempts) == ("complete", 4, 1)


async def test_wrong_credentials_in_the_browser(scripted, trial):
    scripted.password = "another"
    report = await trial.crawl(scripted.site, login=LOGIN)
    assert report.error.endswith("was not accepted (Try again.)")
    assert scripted.attempts == 1


async def test_a_signed_in_rendered_page_links_a_pdf(serve, trial):
    members = Members(serve, 0)
    members.pages["/"] = shell("fetch('/data').then(r => r.text()).then(html => app.innerHTML = html)")
    members.pages["/data"] = Reply(view("home", "/report.pdf"))
    members.pages["/report.pdf"] = Reply(pdf(lines(["For members only."])), content_type="application/pdf")
    await trial.crawl(members.site, login=Login("/enter", username=USER, password=PASSWORD, in_browser=True))
    documents = await trial.documents(members.site)
    assert prose("home") in documents["/"].text
    assert documents["/report.pdf"].text == "For members only."


def token_app(serve, tokens, area):
    """An app that keeps a token in web storage. A token is good for so many views."""
    code = f"""const form = () => {{
            app.innerHTML = '<form><input id=user><input id=key type=password><button>Go</button></form>';
            app.firstChild.onsubmit = async event => {{ event.preventDefault();
                {area}.token = await (await fetch('/token', {{method: 'POST', body: key.value}})).text(); show() }} }};
        const show = async () => {{
            const answer = await fetch('/view', {{headers: {{token: {area}.token, route: location.hash}}}});
            if (answer.ok) app.innerHTML = await answer.text(); else {{ location.hash = '/login'; form() }} }};
        show()"""

    async def issue(request):
        tokens[token := f"t{len(tokens)}"] = 4 if await request.text() == PASSWORD else 0
        return Reply(token)

    def answer(request):
        if tokens.get(token := request.headers["token"], 0) <= 0:
            return Reply(status=401)
        tokens[token] -= 1
        route = request.headers["route"]
        return Reply(view(route, "#/a", "#/b", "#/c") if route in ("", "#/a", "#/b", "#/c", "#/login") else "<p>?</p>")

    return serve({"/": shell(code), "/token": issue, "/view": answer})


async def test_an_app_with_a_token_signs_in_again_when_it_lapses(serve, trial):
    site = token_app(serve, tokens := {}, "sessionStorage")
    report = await trial.crawl(site, login=Login("/#/login", username=USER, password=PASSWORD))
    assert (report.status, await trial.paths(site)) == ("complete", {"/", "/#/a", "/#/b", "/#/c"})
    assert len(tokens) == 2


async def test_a_storage_state_signs_an_app_in_until_it_ends(serve, trial, tmp_path):
    site = token_app(serve, {"saved": 6}, "localStorage")
    login = saved_storage(tmp_path / "state.json", site, token="saved")
    assert (await trial.crawl(site, login=login)).added == 4
    report = await trial.crawl(site, login=login)
    assert (report.status, report.updated, report.deleted) == ("failed", 0, 0)
    assert "state.json has ended" in report.error


async def test_a_script_cannot_log_out(serve, trial):
    members = Members(serve, 1)
    members.pages["/p0"] = shell(shows("p0") + "fetch('/logout')")
    assert (await trial.crawl(members.site, login=LOGIN)).added == 2
    assert "/logout" not in members.site.requested()


def saved_storage(path, site, **items):
    listed = [{"name": name, "value": value} for name, value in items.items()]
    path.write_text(json.dumps({"cookies": [], "origins": [{"origin": site.url, "localStorage": listed}]}))
    return Login(session_file=path)


async def test_an_app_that_only_asks_to_sign_in_shows_that_a_saved_session_has_ended(serve, trial, tmp_path):
    code = "fetch('/data').then(() => app.innerHTML = '<p>Please sign in to read this page.</p>')"
    site = serve({"/": shell(code), "/data": Reply(status=401)})
    report = await trial.crawl(site, login=saved_storage(tmp_path / "state.json", site, token="old"))
    assert "state.json has ended" in report.error
    assert not report.added


async def test_tokens_in_web_storage_are_secrets_and_its_other_items_are_not(serve, trial, tmp_path):
    code = "app.lastChild.insertAdjacentHTML('beforeend', `<p>${localStorage.user} ${localStorage.author}</p>`)"
    site = serve({"/": shell(shows("home") + code)})
    items = {"user": json.dumps({"accessToken": "5f2c9a7e41b8d3606c1e"}), "author": "release-team-of-2026"}
    await trial.crawl(site, login=saved_storage(tmp_path / "state.json", site, **items))
    assert '{"accessToken": "[secret]"} release-team-of-2026' in (await trial.documents(site))["/"].text
