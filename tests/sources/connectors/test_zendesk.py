import random
from base64 import b64encode

import pytest

from asynccrawl import PUBLIC, RESTRICTED, Permissions, UsageError
from asynccrawl.sources.connectors import bodies, zendesk
from asynccrawl.sources.connectors.zendesk import Zendesk
from tests.sources.connectors.fakes import TOO_FAST, Fake, answer, stored_bytes
from tests.sources.connectors.faults import SEEDS, check_every_fault, http_faults

CLIENT = {"client_id": "crawler", "client_secret": "zd-client-secret"}


class HelpCenter(Fake):
    def __init__(self, serve):
        super().__init__(serve)
        self.tokens, self.issued, self.closed = set(), 0, False
        self.sections = {1: {"id": 1, "name": "Billing", "category_id": 5}, 2: {"id": 2, "name": "Draft section"}}
        plain = {"section_id": 1, "draft": False, "user_segment_id": None, "user_segment_ids": [], "label_names": []}
        self.articles = {n: plain | {"id": n, "body": f"<p>Answer {n}.</p>"} for n in range(1, 8)}
        self.articles[5] |= {"user_segment_id": 70, "user_segment_ids": [70, 71]}
        self.articles[6] |= {"section_id": 2}
        self.articles[7] |= {"draft": True}

    def source(self, **settings):
        return Zendesk(f"{self.url}/hc/en-us", **{"locales": ["en-US"], "retries": 1, "patience": 0} | settings)

    def refusal(self, request):
        token = request.headers.get("Authorization")
        if request.method == "GET" and token not in self.tokens and (token or self.closed):
            return answer({"error": "invalid_token"}, 401)
        return None

    async def on_token(self, request):
        """POST /oauth/tokens"""
        if await request.json() != CLIENT | {"grant_type": "client_credentials", "scope": "read"}:
            return answer({"error": "invalid_client"}, 401)
        self.issued += 1
        self.tokens.add(f"Bearer zd-issued-{self.issued}")
        return answer({"access_token": f"zd-issued-{self.issued}", "token_type": "bearer"})

    async def on_me(self, request):
        """GET /api/v2/users/me.json"""
        return answer({"user": {"id": 1 if request.headers.get("Authorization") in self.tokens else None}})

    async def on_locales(self, request):
        """GET /api/v2/help_center/locales.json"""
        return answer({"locales": ["en-us", "fr"], "default_locale": "en-us"})

    async def on_sections(self, request):
        """GET /api/v2/help_center/(?:en-us|fr)/sections.json"""
        return self.page(
            request, "sections", [*self.sections.values()][: 2 if "Authorization" in request.headers else 1]
        )

    async def on_articles(self, request, locale):
        """GET /api/v2/help_center/(en-us|fr)/articles.json"""
        return self.page(request, "articles", self.visible(request, locale))

    async def on_article(self, request, locale, number):
        r"""GET /api/v2/help_center/(en-us|fr)/articles/(\d+).json"""
        found = [each for each in self.visible(request, locale) if each["id"] == int(number)]
        return answer({"article": found[0]}) if found else answer({"error": "RecordNotFound"}, 404)

    def visible(self, request, locale):
        return [
            each | {"title": f"{locale} {n}", "html_url": f"{self.url}/{locale}/{n}"}
            for n, each in self.articles.items()
            if request.headers.get("Authorization") in self.tokens
            or not (each["draft"] or each.get("user_segment_id") or n == 6)
        ]

    def page(self, request, name, records):
        size, after = int(request.query["page[size]"]), int(request.query.get("page[after]", "0+=")[:-2])
        rest = [each for each in records if each["id"] > after]
        meta = {"has_more": len(rest) > size, "after_cursor": f"{rest[:size][-1]['id']}+=" if rest else None}
        sideloads = {"sections": [*self.sections.values()], "categories": [{"id": 5, "name": "Accounts"}]}
        body = {name: rest[:size], "meta": meta, "links": {"next": "http://127.0.0.1:1/elsewhere"}}
        return answer((sideloads if "include" in request.query else {}) | body)


@pytest.fixture
def centre(serve, monkeypatch):
    monkeypatch.setattr(zendesk, "_PAGE", 2)
    return HelpCenter(serve)


async def readers(trial, centre):
    return {int(path.rpartition("/")[2]): each.permissions for path, each in (await trial.documents(centre)).items()}


async def test_a_visitor_reads_the_public_articles_of_every_locale(trial, centre):
    assert (await trial.crawl(centre.source(locales=()))).added == 8
    article = (await trial.documents(centre))["/fr/3"]
    assert (article.text, article.language, article.permissions) == ("fr 3\n\nAnswer 3.", "fr", PUBLIC)
    assert article.metadata == {"category": "Accounts", "section": "Billing"}
    assert centre.count(r"articles/\d") == 0


async def test_only_what_a_visitor_can_reach_is_public(trial, centre):
    await trial.crawl(centre.source(**CLIENT))
    segments = Permissions.only(["zendesk:segment:70", "zendesk:segment:71"])
    assert await readers(trial, centre) == dict.fromkeys(range(1, 5), PUBLIC) | {5: segments, 6: RESTRICTED}
    centre.closed = True
    assert (await trial.crawl(centre.source(**CLIENT))).updated == 4
    assert PUBLIC not in (await readers(trial, centre)).values()


async def test_a_refresh_follows_edits_segments_and_deletions(trial, centre):
    await trial.crawl(centre.source(**CLIENT))
    centre.articles[1]["body"] = "<p>New.</p>"
    centre.articles[2]["user_segment_id"] = 9
    centre.articles[4]["draft"] = True
    del centre.articles[3]
    report = await trial.crawl(centre.source(**CLIENT))
    assert (report.updated, report.deleted, report.unchanged) == (2, 2, 2)
    assert (await readers(trial, centre))[2] == Permissions.only(["zendesk:segment:9"])


async def test_an_article_that_names_no_audience_is_for_nobody(trial, centre):
    del centre.articles[1]["user_segment_id"], centre.articles[1]["user_segment_ids"]
    await trial.crawl(centre.source(**CLIENT, public=True))
    assert (await readers(trial, centre))[1] == Permissions.only([])


async def test_an_expired_token_is_renewed_once_and_never_stored(trial, centre):
    centre.once("articles.*after", centre.tokens.clear)
    report = await trial.crawl(centre.source(**CLIENT, locales=()))
    assert (report.added, report.failed, centre.issued) == (12, 0, 2)
    assert b"zd-" not in stored_bytes(trial)


@pytest.mark.parametrize("served_as_a_visitor", [False, True])
async def test_a_revoked_api_token_fails_the_run_and_deletes_nothing(trial, centre, served_as_a_visitor):
    if served_as_a_visitor:
        centre.refusal = lambda request: None
    centre.tokens.add("Basic " + b64encode(b"me@example.com/token:zd-api-token").decode())
    source = centre.source(email="me@example.com", token="zd-api-token")
    assert (await trial.crawl(source)).added == 6
    centre.once("articles.*after", centre.tokens.clear)
    report = await trial.crawl(source)
    assert (report.status, report.deleted) == ("failed", 0)
    assert "expired" in report.error


async def test_a_429_is_waited_out_and_a_lost_page_deletes_nothing(trial, centre):
    centre.once("articles.*after", TOO_FAST)
    assert (await trial.crawl(centre.source())).added == 4
    centre.always("articles.*after", answer({}, 500))
    report = await trial.crawl(centre.source())
    assert (report.failed, report.deleted) == (1, 0)


async def test_an_article_restricted_since_it_was_listed_is_not_stored_as_public(trial, centre, monkeypatch):
    monkeypatch.setattr(bodies, "_HELD_BYTES", 0)
    centre.once("articles/2", lambda: centre.articles[2].update(user_segment_id=9))
    report = await trial.crawl(centre.source(**CLIENT))
    assert (report.added, report.failed) == (5, 1)
    assert 2 not in await readers(trial, centre)


@pytest.mark.parametrize("status", [403, 429, 500])
async def test_a_failed_look_as_a_visitor_changes_nobodys_access(trial, centre, status):
    source = centre.source(**CLIENT, retries=0)
    await trial.crawl(source)
    before = await readers(trial, centre)
    centre.always("sections.json", answer({}, status))
    centre.articles[2]["user_segment_id"] = 9
    centre.articles[8] = centre.articles[1] | {"id": 8}
    assert "which articles are public" in (await trial.crawl(source)).warnings[0]
    assert await readers(trial, centre) == before | {2: Permissions.only(["zendesk:segment:9"]), 8: RESTRICTED}


async def test_a_restriction_on_the_last_page_holds_though_the_login_cannot_be_confirmed(trial, centre):
    source = centre.source(**CLIENT, retries=0)
    await trial.crawl(source)
    centre.articles = {1: centre.articles[1] | {"user_segment_id": 9}}
    centre.once("articles.json", lambda: centre.always("users/me", answer({}, 500)))
    report = await trial.crawl(source)
    assert (report.deleted, len(report.warnings)) == (0, 1)
    assert (await readers(trial, centre))[1] == Permissions.only(["zendesk:segment:9"])


async def test_withdrawn_articles_lose_their_readers_while_their_deletion_is_held(trial, centre):
    source = centre.source(mass_delete_count=0)
    await trial.crawl(source)
    centre.articles[1]["user_segment_id"] = 9
    centre.articles[2]["draft"] = True
    assert len((await trial.crawl(source)).held) == 2
    assert [n for n, each in sorted((await readers(trial, centre)).items()) if each.admits([])] == [3, 4]


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_single_fault_leaks_or_deletes(monkeypatch, centre, seed):
    rng = random.Random(seed)

    def edit():
        centre.articles[rng.randint(1, 6)]["body"] = "<p>Rewritten.</p>"
        centre.articles[rng.randint(1, 6)]["user_segment_id"] = 9
        del centre.articles[rng.randint(1, 6)]

    source = centre.source(**CLIENT, retries=0)
    await check_every_fault(source, http_faults(monkeypatch), edit, rng)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"locales": ["../x"]}, "it has en-us, fr"), (CLIENT | {"client_secret": "mistaken"}, "no token: invalid_client")],
)
async def test_wrong_settings_are_explained(trial, centre, settings, cause):
    assert cause in (await trial.crawl(centre.source(**settings))).error


@pytest.mark.parametrize("settings", [{"client_id": "a"}, {"email": "a@example.com"}, CLIENT | {"token": "zd-both"}])
def test_half_a_login_is_refused(settings):
    with pytest.raises(UsageError):
        Zendesk("example.zendesk.com", **settings)
