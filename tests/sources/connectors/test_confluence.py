import random
from base64 import b64encode
from urllib.parse import quote

import pytest
from aiohttp import web

from asynccrawl import PUBLIC, Permissions, UsageError
from asynccrawl.sources.connectors import confluence_editions
from asynccrawl.sources.connectors.confluence import Confluence
from tests.sources.connectors.fakes import TOO_FAST, Fake, answer, stored_bytes
from tests.sources.connectors.faults import SEEDS, check_every_fault, http_faults
from tests.support.sites import Reply, redirect

KNOWN = web.RequestKey("known", bool)
TOKEN = "wiki-token-value"
STAFF, ANN, BO = "confluence:group:staff", "confluence:user:ann", "confluence:user:bo"


class Wiki(Fake):
    """Space ENG holds 1 > 2 > 3, then 4 to 6; space OPEN, which visitors can see, holds 7. Page 3 has a file."""

    def __init__(self, serve):
        super().__init__(serve)
        self.media = serve({"/file": Reply("Rota for the winter.", content_type="application/octet-stream")})
        self.expired = False
        self.spaces = {"ENG": ["staff"], "OPEN": ["staff"], "~odd/key": ["staff"]}
        self.pages = {str(n): {"space": "ENG", "version": 1, "text": f"Words of page {n}."} for n in range(1, 8)}
        self.pages["7"]["space"] = "OPEN"
        self.parents = {"2": "1", "3": "2"}
        self.restrictions = {}
        self.hidden = set()  # from the account
        self.files = {"3": {"att1": "rota.txt", "att2": "photo.png"}}

    def source(self, **settings):
        return Confluence(f"{self.url}/wiki", **self.login | {"retries": 1, "patience": 0} | settings)

    def refusal(self, request):
        """An expired token is served as a visitor is, which is the more dangerous of the real behaviours."""
        request[KNOWN] = request.headers.get("Authorization") == self.authorization and not self.expired

    def visible_spaces(self, request):
        spaces = ({"id": str(n), "key": key, "name": key} for n, key in enumerate(self.spaces))
        return [space for space in spaces if request[KNOWN] or space["key"] == "OPEN"]

    def pages_in(self, request, key):
        return [
            self.record(number, f"Page {number}", page["version"])
            for number, page in self.pages.items()
            if page["space"] == key and (request[KNOWN] or (key == "OPEN" and number not in self.restrictions))
        ]

    def files_of(self, page):
        return [
            (self.record(number, name), "image/png" if name.endswith("png") else "text/plain")
            for number, name in self.files.get(page, {}).items()
        ]

    def record(self, number, title, version=1):
        links = {"webui": f"/{number}", "download": f"/download/attachments/{number}?version=1"}
        return {"id": number, "title": title, "version": {"number": version}, "_links": links}

    def line(self, number):
        return [*self.line(parent), {"id": parent}] if (parent := self.parents.get(number)) else []

    def body(self, number):
        if number in self.hidden or number not in self.pages:
            return answer({}, 404)
        return answer({"body": {"storage": {"value": f"<p>{self.pages[number]['text']}</p>"}}})

    async def on_user(self, request):
        """GET /wiki/rest/api/user/current"""
        return answer({"type": "known" if request[KNOWN] else "anonymous"})

    async def on_restrictions(self, request, number):
        r"""GET /wiki/rest/api/content/(\w+)/restriction/byOperation/read"""
        assert request.query["expand"] == "restrictions.user,restrictions.group"
        start, parts = int(request.query["start"]), {}
        for kind in ("user", "group"):
            names = [each.rpartition(":")[2] for each in self.restrictions.get(number, ()) if f":{kind}:" in each]
            parts[kind] = {"results": [{self.keys[kind]: name} for name in names[start : start + 2]], "limit": 2}
        return answer({"operation": "read", "restrictions": parts})


class Cloud(Wiki):
    login = {"edition": "cloud", "user": "me@example.com", "token": TOKEN}  # noqa: RUF012
    keys = {"user": "accountId", "group": "id"}  # noqa: RUF012
    authorization = "Basic " + b64encode(f"me@example.com:{TOKEN}".encode()).decode()
    second_page = "spaces/0/pages.*cursor"

    def listed(self, request, records):
        limit, after = int(request.query["limit"]), request.query.get("cursor", "+=")
        assert limit <= 250
        assert after.endswith("+=")
        rest = [each for each in records if each["id"] > after[:-2]]
        links = {"base": self.media.url}
        if len(rest) > limit:
            links["next"] = f"{self.media.url}{request.path}?cursor={quote(rest[limit - 1]['id'] + '+=')}"
        return answer({"results": rest[:limit], "_links": links})

    async def on_spaces(self, request):
        """GET /wiki/api/v2/spaces"""
        return self.listed(request, self.visible_spaces(request))

    async def on_permissions(self, request, space):
        r"""GET /wiki/api/v2/spaces/(\d+)/permissions"""
        grants = [(name, "read") for name in [*self.spaces.values()][int(space)]] + [("exporters", "export")]
        records = [
            {"id": name, "principal": {"type": "group", "id": name}, "operation": {"key": key, "targetType": "space"}}
            for name, key in grants
        ]
        return self.listed(request, records)

    async def on_pages(self, request, space):
        r"""GET /wiki/api/v2/spaces/(\d+)/pages"""
        pages = [each for each in self.pages_in(request, [*self.spaces][int(space)]) if each["id"] not in self.hidden]
        return self.listed(request, [page | {"parentId": self.parents.get(page["id"])} for page in pages])

    async def on_ancestors(self, request, number):
        r"""GET /wiki/api/v2/pages/(\d+)/ancestors"""
        return answer({"results": self.line(number), "_links": {}})

    async def on_page(self, request, number):
        r"""GET /wiki/api/v2/pages/(\d+)"""
        return self.body(number) if request.query["body-format"] == "storage" else answer({}, 400)

    async def on_attachments(self, request, number):
        r"""GET /wiki/api/v2/pages/(\d+)/attachments"""
        return self.listed(request, [record | {"mediaType": kind} for record, kind in self.files_of(number)])

    async def on_download(self, request):
        """GET /wiki/rest/api/content/3/child/attachment/att1/download"""
        return redirect(f"{self.media.url}/file", 302)


class DataCenter(Wiki):
    login = {"token": TOKEN}  # noqa: RUF012
    keys = {"user": "userKey", "group": "name"}  # noqa: RUF012
    authorization = f"Bearer {TOKEN}"
    second_page = "start=[1-9].*spaceKey=ENG"

    def listed(self, request, records):
        start, limit = int(request.query["start"]), int(request.query["limit"])
        links = {"next": f"{self.media.url}/next"} if start + limit < len(records) else {}
        shown = [each for each in records[start : start + limit] if each["id"] not in self.hidden]
        return answer({"results": shown, "start": start, "limit": limit, "_links": links})

    async def on_spaces(self, request):
        """GET /wiki/rest/api/space"""
        return self.listed(request, [space | {"id": int(space["id"])} for space in self.visible_spaces(request)])

    async def on_permissions(self, request, key):
        """GET /wiki/rest/api/space/(.+)/permissions"""
        assert request.raw_path.count("/") == 6
        grants = [({"type": "group", "name": name}, "read") for name in self.spaces[key]]
        grants += [({"type": "group", "name": "exporters"}, "export"), ({"type": "anonymous"}, "read")]
        return answer(
            [{"subject": who, "operation": {"operationKey": what, "targetType": "space"}} for who, what in grants]
        )

    async def on_pages(self, request):
        """GET /wiki/rest/api/content"""
        assert (request.query["type"], request.query["expand"]) == ("page", "version,ancestors")
        pages = self.pages_in(request, request.query["spaceKey"])
        return self.listed(request, [page | {"ancestors": self.line(page["id"])} for page in pages])

    async def on_page(self, request, number):
        r"""GET /wiki/rest/api/content/(\d+)"""
        return self.body(number) if request.query["expand"] == "body.storage" else answer({})

    async def on_attachments(self, request, number):
        r"""GET /wiki/rest/api/content/(\d+)/child/attachment"""
        return self.listed(request, [each | {"metadata": {"mediaType": kind}} for each, kind in self.files_of(number)])

    async def on_download(self, request):
        """GET /wiki/download/attachments/att1"""
        return redirect(f"{self.media.url}/file", 302)


@pytest.fixture(params=[Cloud, DataCenter])
def wiki(request, serve, monkeypatch):
    monkeypatch.setattr(confluence_editions, "_PAGE", 2)
    wiki = request.param(serve)
    yield wiki
    assert all(hit.path == "/file" and "Authorization" not in hit.headers for hit in wiki.media.log)


async def documents(trial):
    return {url.rpartition("/")[2]: each for url, each in (await trial.documents()).items()}


async def readable(trial, *identities):
    return {number for number, each in (await documents(trial)).items() if each.permissions.admits(identities)}


async def test_pages_and_attachments_are_read_once(trial, wiki):
    report = await trial.crawl(wiki.source())
    assert (report.added, report.skipped, report.failed) == (8, 1, 0)
    found = await documents(trial)
    assert (found["2"].text, found["2"].metadata) == ("Page 2\n\nWords of page 2.", {"space": "ENG"})
    assert (found["att1"].text, found["att1"].permissions) == ("Rota for the winter.", Permissions.only([STAFF]))
    assert found["7"].permissions == PUBLIC
    assert TOKEN.encode() not in stored_bytes(trial)
    wiki.site.log.clear()
    assert (await trial.crawl(wiki.source())).unchanged == 8
    assert wiki.count("body|download") == 0


async def test_a_visitor_reads_the_open_spaces(trial, wiki):
    await trial.crawl(wiki.source(user=None, token=None))
    assert await readable(trial) == set(await documents(trial)) == {"7"}


async def test_a_refresh_follows_edits_moves_and_deletions(trial, wiki):
    await trial.crawl(wiki.source())
    wiki.pages["4"] |= {"version": 2, "text": "Rewritten."}
    wiki.pages["7"]["space"] = "ENG"
    del wiki.pages["3"]
    report = await trial.crawl(wiki.source())
    assert (report.added, report.updated, report.deleted) == (0, 2, 2)
    assert await readable(trial) == set()


async def test_a_restriction_alone_reaches_all_beneath_it(trial, wiki):
    await trial.crawl(wiki.source())
    cursor = (await trial.changes())[-1].cursor
    wiki.parents["1"] = "folder9"
    wiki.restrictions = {"folder9": ["confluence:user:x", "confluence:user:y", ANN, BO], "3": [ANN], "7": [BO]}
    wiki.site.log.clear()
    await trial.crawl(wiki.source())
    assert len(await trial.changes(cursor)) == 5
    assert wiki.count("body|download") == 0
    assert await readable(trial, STAFF) == {"4", "5", "6"}
    assert await readable(trial, STAFF, BO) == {"1", "2", "4", "5", "6", "7"}
    assert await readable(trial, STAFF, ANN) == {"1", "2", "3", "att1", "4", "5", "6"}
    assert await readable(trial, ANN, "confluence:group:exporters") == set()


async def test_a_change_to_a_spaces_readers_is_noticed(trial, wiki):
    await trial.crawl(wiki.source())
    wiki.spaces["ENG"] = ["leads"]
    assert (await trial.crawl(wiki.source())).updated == 7
    assert await readable(trial, STAFF) == {"7"}


FAULTS = [answer({}, 403), answer({}, 429), answer({}, 500), answer({"operation": "read"})]


@pytest.mark.parametrize("reply", FAULTS)
async def test_restrictions_that_cannot_be_read_change_nobodys_access(trial, wiki, reply):
    wiki.restrictions["2"] = [ANN, BO]
    source = wiki.source(public=True, retries=0)
    await trial.crawl(source)
    before = await documents(trial)
    wiki.always("content/2/restriction", reply)
    report = await trial.crawl(source)
    assert await documents(trial) == before
    assert "restrictions of page 2" in report.warnings[0]

    wiki.restrictions["1"] = [ANN]
    wiki.pages["2"] |= {"version": 2, "text": "For fewer."}
    assert (await trial.crawl(source)).failed == 1
    assert await readable(trial, STAFF, BO) == {"4", "5", "6", "7"}
    assert (await documents(trial))["2"].text == before["2"].text


@pytest.mark.parametrize("settings", [{}, {"public": True}, {"allow": [STAFF, "team"]}])
@pytest.mark.parametrize("reply", [*FAULTS, answer({}, 404)])
async def test_a_space_keeps_its_known_readers_while_they_cannot_be_read(trial, wiki, reply, settings):
    source = wiki.source(retries=0, attachments=False, **settings)
    await trial.crawl(source)
    before = await documents(trial)
    wiki.always("permissions", reply)
    wiki.pages["8"] = {"space": "ENG", "version": 1, "text": "New."}
    for _ in range(2):
        assert "who may read the space ENG" in (await trial.crawl(source)).warnings[0]
        found = await documents(trial)
        assert not found.pop("8").permissions.admits([STAFF, "team"])
        assert found == before


@pytest.mark.parametrize("status", [403, 404, 500])
async def test_where_a_spaces_readers_are_withheld_the_user_names_them(trial, wiki, status):
    if status == 500 and isinstance(wiki, Cloud):
        pytest.skip("only Data Center refuses with a 500")
    wiki.restrictions["2"] = [ANN]
    wiki.always("permissions", answer({}, status))
    report = await trial.crawl(wiki.source(spaces="ENG", retries=0))
    assert (report.added, report.failed) == (7, 0)
    assert ("admin permission" in report.warnings[0]) == (status != 404)
    assert await readable(trial, STAFF, ANN) == set()
    await trial.crawl(wiki.source(spaces="ENG", retries=0, public=True))
    assert await readable(trial) == ({"1", "4", "5", "6"} if status == 404 else set())
    source = wiki.source(spaces="ENG", retries=0, allow=["team"])
    await trial.crawl(source)
    assert await readable(trial, "team") == {"1", "4", "5", "6"}
    wiki.restrictions = {}
    await trial.crawl(source)
    assert len(await readable(trial, "team")) == 7


@pytest.mark.parametrize("status", [403, 404])
async def test_pages_under_a_draft_are_read_for_nobody(trial, wiki, status):
    wiki.parents["1"] = "draft9"
    wiki.always("draft9/restriction", answer({}, status))
    report = await trial.crawl(wiki.source(public=True))
    assert (report.added, report.failed) == (8, 0)
    assert "draft" in report.warnings[0]
    assert await readable(trial, STAFF) == {"4", "5", "6", "7"}
    assert (await trial.crawl(wiki.source(public=True))).unchanged == 8
    wiki.pages["2"] |= {"version": 2, "text": "Rewritten."}
    report = await trial.crawl(wiki.source(public=True))
    assert (report.updated, report.failed) == (1, 0)


async def test_only_a_clear_refusal_of_visitors_closes_a_public_space(trial, wiki):
    def answer_visitors(reply):
        wiki.before = lambda request: None if "Authorization" in request.headers else reply

    await trial.crawl(wiki.source())
    answer_visitors(answer({}, 403))
    wiki.spaces["ENG"] = ["leads"]
    assert "which spaces are public" in (await trial.crawl(wiki.source())).warnings[0]
    assert await readable(trial, STAFF) == await readable(trial) == {"7"}
    assert len(await readable(trial, "confluence:group:leads")) == 8
    answer_visitors(answer({"message": "Current user not permitted to use Confluence"}, 403))
    assert not (await trial.crawl(wiki.source())).warnings
    assert await readable(trial) == set()


async def test_hidden_pages_lose_their_readers_while_their_deletion_is_held(trial, wiki):
    source = wiki.source(mass_delete_count=0)
    await trial.crawl(source)
    wiki.hidden = set("2345")
    for _ in range(2):
        report = await trial.crawl(source)
        assert (len(report.held), report.warnings) == (5, ())
        assert await readable(trial, STAFF) == {"1", "6", "7"}
    wiki.hidden = set()
    await trial.crawl(source)
    assert len(await readable(trial, STAFF)) == 8


async def test_a_listing_that_wrongly_omits_pages_takes_no_readers(trial, wiki):
    source = wiki.source(mass_delete_count=0)
    await trial.crawl(source)
    wiki.always("spaces/0/pages|spaceKey=ENG", answer({"results": [], "_links": {}}))
    assert (await trial.crawl(source)).held
    assert len(await readable(trial, STAFF)) == 8


async def test_a_page_that_moved_to_a_space_that_cannot_be_listed_is_kept(trial, wiki):
    await trial.crawl(wiki.source())
    wiki.pages["4"]["space"] = "OPEN"
    del wiki.pages["5"]
    wiki.always("spaces/1/pages|spaceKey=OPEN", answer({}, 500))
    assert (await trial.crawl(wiki.source(retries=0))).deleted == 0
    assert await readable(trial, STAFF) == {*"123467", "att1"}


async def test_a_restriction_that_was_seen_holds_though_the_run_fails(trial, wiki):
    await trial.crawl(wiki.source())
    wiki.spaces["ENG"] = ["leads"]
    wiki.once("spaces/0/pages|spaceKey=ENG", lambda: setattr(wiki, "expired", True))
    assert (await trial.crawl(wiki.source())).status == "failed"
    assert await readable(trial, STAFF) == {"7"}


async def test_a_scoped_token_goes_through_the_gateway(trial, serve):
    wiki, prefix = Cloud(serve), "/ex/confluence/11-ab"
    route = wiki.site.otherwise
    wiki.site.otherwise = lambda request: route(request.clone(rel_url=request.raw_path.removeprefix(prefix)))
    assert (await trial.crawl(Confluence(wiki.url + prefix, user="me@example.com", token=TOKEN))).added == 8
    assert all(path.startswith(f"{prefix}/wiki/") for path in wiki.site.requested())
    assert f"{wiki.media.url}/2" in await trial.paths()


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_single_fault_leaks_or_deletes(monkeypatch, wiki, seed):
    rng = random.Random(seed)
    del wiki.spaces["~odd/key"], wiki.pages["4"], wiki.pages["5"], wiki.pages["6"], wiki.files["3"]["att2"]
    wiki.restrictions["2"] = [ANN]

    def edit():
        edited, restricted = rng.choice("1237"), rng.choice("137")
        wiki.pages[edited] |= {"version": 2, "text": "Rewritten."}
        wiki.restrictions[restricted] = [BO]

    source = wiki.source(retries=0, public=True)
    await check_every_fault(source, http_faults(monkeypatch), edit, rng)


async def test_a_deletion_between_pages_loses_no_other_page(trial, wiki):
    await trial.crawl(wiki.source())
    wiki.once(wiki.second_page, lambda: [wiki.pages.pop(number) for number in "12"])
    await trial.crawl(wiki.source())
    assert set(await documents(trial)) >= set("34567")
    await trial.crawl(wiki.source())
    assert set(await documents(trial)) == {*"34567", "att1"}


async def test_a_token_that_expires_midway_deletes_nothing(trial, wiki):
    await trial.crawl(wiki.source())
    wiki.once(wiki.second_page, lambda: setattr(wiki, "expired", True))
    for _ in ("midway", "from the start"):
        report = await trial.crawl(wiki.source())
        assert (report.status, report.deleted) == ("failed", 0)
        assert "has expired" in report.error


async def test_a_login_page_is_not_taken_for_an_attachment(trial, wiki):
    wiki.always("download", Reply("<html><p>Please log in."))
    await trial.crawl(wiki.source())
    assert trial.reason("attachment/att1") == "login"


async def test_macros_give_their_own_text_and_not_another_pages(trial, wiki):
    wiki.pages["1"]["text"] = """See <ac:link><ri:page ri:space-key="X" ri:content-title="Q &amp; A" /></ac:link> or
        <ac:link><ri:page ri:content-title="Target" />
        <ac:plain-text-link-body><![CDATA[this]]></ac:plain-text-link-body></ac:link>
        by <time datetime="2026-01-02" />.</p>
        <ac:structured-macro ac:name="code"><ac:parameter ac:name="theme" />
        <ac:parameter ac:name="language">xml</ac:parameter>
        <ac:plain-text-body><![CDATA[<ac:task>\n  a < b]]></ac:plain-text-body></ac:structured-macro>
        <ac:structured-macro ac:name="include"><ac:parameter ac:name="">
        <ac:link><ri:page ri:content-title="Salaries" /></ac:link></ac:parameter></ac:structured-macro>
        <ac:structured-macro ac:name="note"><ac:parameter ac:name="title">Careful</ac:parameter>
        <ac:rich-text-body><p>It is hot.</p></ac:rich-text-body></ac:structured-macro>
        <ac:task-list><ac:task><ac:task-id>1</ac:task-id><ac:task-status>complete</ac:task-status>
        <ac:task-body>Ship it</ac:task-body></ac:task></ac:task-list><p>"""
    await trial.crawl(wiki.source())
    assert (await documents(trial))["1"].text.split("\n\n")[1:] == [
        "See Q & A or this by 2026-01-02.",
        "```\n<ac:task>\n  a < b\n```",
        "Careful",
        "It is hot.",
        "- Ship it",
    ]


async def test_a_429_is_waited_out(trial, wiki):
    wiki.once("restriction", TOO_FAST)
    report = await trial.crawl(wiki.source(attachments=False))
    assert (report.added, report.failed) == (7, 0)


async def test_a_space_that_cannot_be_seen_is_named(trial, wiki):
    assert "'NOPE'" in (await trial.crawl(wiki.source(spaces=["ENG", "NOPE"]))).error


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.atlassian.net", "https://example.atlassian.net/wiki"),
        ("https://example.atlassian.net/wiki/spaces/ENG/overview", "https://example.atlassian.net/wiki"),
        ("https://example.com/confluence/display/ENG/Home", "https://example.com/confluence"),
        ("https://api.atlassian.com/ex/confluence/1-a/", "https://api.atlassian.com/ex/confluence/1-a/wiki"),
        ("https://pages/dashboard.action#all", "https://pages"),
    ],
)
def test_an_address_may_be_copied_from_the_browser(typed, url):
    assert Confluence(typed).url == url


def test_a_cloud_token_needs_its_user():
    with pytest.raises(UsageError, match="email"):
        Confluence("example.atlassian.net", token=TOKEN)
