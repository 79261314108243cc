import base64
import json
import random
from itertools import pairwise

import pytest
from protego import Protego

from asynccrawl.sources.website.robots import Rules, directives
from tests.support import public_data
from tests.support.sites import Reply, hub, page, redirect, text


@pytest.mark.parametrize(
    ("robots", "path", "allowed"),
    [
        ("User-agent: *\nDisallow: /*q=", "/?q=1", False),
        ("\ufeffUser-agent: *\nDisallow: /x", "/x", False),
        ("User-agent: *\n\nDisallow: /x", "/x", False),
        ("User-agent: *\rDisallow: /x", "/x", False),
        ("User-agent: *\nDisallow: /\nUser-agent: AsyncCrawl/1.0\nAllow: /", "/x", True),
        ("User-agent: *\nDisallow: /\nUser-agent: async\nAllow: /", "/x", False),
        ("User-agent: *\nDisallow: /\nAllow: /index.html", "/index.html", True),
        ("User-agent: *\nDisallow: /\nAllow: /index.html # home", "/", False),
        ("User-agent: *\nDisallow: /a\nAllow: /a/index.html\nAllow: /b", "/a/", False),
        ("User-agent: *\nDisallow: /index.html$\nAllow: /index.html", "/index.html", False),
        ("User-agent: *\nNoindex: /y\nUser-agent: other\nDisallow: /x", "/x", False),
        ("User-agent: *\nCrawl-delay: 1\nUser-agent: other\nDisallow: /x", "/x", False),
        ("User-agent: *\nDisallow:\nUser-agent: other\nDisallow: /x", "/x", True),
    ],
)
def test_rules(robots, path, allowed):
    assert Rules.parse(robots.encode()).allows("http://site.test" + path) == allowed


def test_a_delay_is_for_the_agents_above_it():
    assert Rules.parse(b"User-agent: *\nCrawl-delay: 2\nUser-agent: other\nCrawl-delay: 90").crawl_delay == 2


@pytest.mark.parametrize(
    ("value", "found"),
    [
        ("NOINDEX, follow", {"noindex", "follow"}),
        ("none", {"none", "noindex", "nofollow"}),
        ("otherbot: noindex, nofollow", set()),
        ("otherbot: nofollow, asynccrawl: noindex", {"noindex"}),
        ("max-image-preview:none, noindex", {"noindex"}),
    ],
)
def test_directives(value, found):
    assert directives(value) == found


@pytest.mark.parametrize("reply", [Reply(status=503), Reply(status=429), Reply(status=408), Reply(delay=5)])
async def test_without_robots_nothing_is_fetched_or_deleted(serve, trial, reply):
    site = serve(hub(2))
    await trial.crawl(site)
    site.log.clear()
    site.routes["/robots.txt"] = reply
    report = await trial.crawl(site, timeout=0.3)
    assert (report.status, site.requested()) == ("failed", ["/robots.txt"])
    assert "robots.txt" in report.error
    assert len(await trial.paths()) == 3


async def test_a_time_budget_ends_the_retries_as_a_failure(serve, trial):
    site = serve({"/robots.txt": Reply(status=503)})
    assert (await trial.crawl(site, retries=50, max_time=0.5)).status == "failed"


@pytest.mark.parametrize("status", [401, 403, 404])
async def test_a_4xx_allows_everything(serve, trial, status):
    site = serve(hub(1) | {"/robots.txt": Reply("User-agent: *\nDisallow: /", status)})
    assert (await trial.crawl(site)).added == 2


async def test_rules_five_hops_away_apply_up_to_the_size_limit(serve, trial):
    rules = "User-agent: *\nDisallow: /p0\n" + "# padding\n" * 60_000 + "Disallow: /p1\n"
    other = serve({f"/{n}": redirect(f"/{n + 1}") for n in range(4)} | {"/4": text(rules)})
    site = serve(hub(2) | {"/robots.txt": redirect(other.url + "/0")})
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/p1"}


async def test_a_redirect_cannot_lead_past_robots(serve, trial):
    site = serve({"/": page("home", "/a", "/b"), "/a": redirect("/no"), "/b": redirect("/no", 302)})
    site.routes["/robots.txt"] = text("User-agent: *\nDisallow: /no")
    await trial.crawl(site)
    assert "/no" not in site.requested()
    assert trial.reason("/no") == "robots"


async def test_crawl_delay_holds_for_all_workers(serve, trial):
    site = serve(hub(4) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.2")})
    await trial.crawl(site)
    assert len(site.log) > 6
    assert site.log[-1].at - site.log[0].at > 0.19 * (len(site.log) - 1) - 0.1
    assert min(later.at - earlier.at for earlier, later in pairwise(site.log)) > 0.05


async def test_a_long_crawl_delay_is_named(serve, trial, monkeypatch):
    monkeypatch.setattr("asynccrawl.sources.website.visitor._LONG_DELAY", 0.1)
    site = serve(hub(0) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.1")})
    assert "robots.txt asks for 0.1 s between requests" in (await trial.crawl(site)).warnings[0]


async def test_a_ban_on_the_whole_site_is_named_beside_the_held_deletions(serve, trial):
    await trial.crawl(site := serve(hub(20)))
    site.routes["/robots.txt"] = text("User-agent: *\nDisallow: /")
    report = await trial.crawl(site)
    assert (report.error.startswith("robots.txt forbids"), len(report.held)) == (True, 21)


async def test_a_forbidden_start_fails_unless_the_owner_says_otherwise(serve, trial):
    site = serve(hub(1) | {"/robots.txt": text("User-agent: *\nDisallow: /")})
    report = await trial.crawl(site)
    assert (report.status, site.requested()) == ("failed", ["/robots.txt"])
    assert (await trial.crawl(site, ignore_robots=True)).added == 2


async def test_a_start_that_says_nofollow_is_reported(serve, trial):
    site = serve({"/": page("home", "/a", head="<meta name=robots content=index,nofollow>"), "/a": page("a")})
    (warning,) = (await trial.crawl(site)).warnings
    assert warning == f"{site.url}/ says not to follow its links; if the site is yours, see --ignore-robots"
    assert not (await trial.crawl(site, ignore_robots=True)).warnings


async def test_a_page_that_comes_to_say_nofollow_still_leads_where_it_did(serve, trial):
    site = serve({"/": page("home", "/a", "/b"), "/a": page("a"), "/b": page("b"), "/new": page("new")})
    await trial.crawl(site)
    site.routes |= {"/": page("home", "/a", "/new", head="<meta name=robots content=nofollow>"), "/a": page("edited")}
    for _ in range(2):
        await trial.crawl(site)
        assert {path: each.title for path, each in (await trial.documents(site)).items()} == {
            "/": "home",
            "/a": "edited",
        }
    assert (trial.reason("/new"), trial.reason("/b")) == ("not_followed", "unlinked")


async def test_noindex_and_nofollow(serve, trial):
    site = serve({"/": page("home", "/a", "/b", "/c.txt"), "/a1": page("a1"), "/b1": page("b1")})
    site.routes["/a"] = page("a", "/a1", head='<meta name="Robots" content="noindex">')
    site.routes["/b"] = page("b", "/b1", headers={"X-Robots-Tag": "nofollow"})
    site.routes["/c.txt"] = Reply("Notes.", content_type="text/plain", headers={"X-Robots-Tag": "noindex"})
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/a1", "/b"}
    assert [trial.reason(path) for path in ("/a", "/b1", "/c.txt")] == ["noindex", "not_followed", "noindex"]


DIFFERENCES = {
    "Only Google lets /index.html stand for /": "correctness/index-page:0:0",
    "RFC 9309 always allows /robots.txt itself": (
        "stress/327748:0:5 stress/369883:0:5 stress/369883:0:9 stress/860237:0:9"
    ),
    "RFC 9309 compares paths with their escapes normalised; the suite, which is older, does not": (
        "correctness/non-ascii-paths:1:1 correctness/non-ascii-paths:2:1 correctness/non-ascii-paths:3:0"
    ),
}


def test_googles_robots_cases():
    cases = [json.loads(line) for line in public_data("robots/robots_cases.jsonl").read_text().splitlines()]
    differing = {
        case["id"]
        for case in cases
        if Rules.parse(base64.b64decode(case["robots_b64"]), case["agent"]).allows(case["url"])
        != (case["expected"] == "ALLOWED")
    }
    assert differing == {case for ids in DIFFERENCES.values() for case in ids.split()}


async def test_a_noindex_header_comes_and_goes_while_the_page_stays_the_same(serve, trial):
    site = serve(hub(1, etag=True))
    for headers, is_stored in [({}, True), ({"X-Robots-Tag": "noindex"}, False), ({}, True)]:
        site.routes["/p0"].headers = headers
        await trial.crawl(site)
        assert ("/p0" in await trial.paths(site)) == is_stored


@pytest.mark.parametrize("seed", range(5))
def test_many_rules_decide_as_protego_does_with_all_of_them(seed):
    rng = random.Random(seed)
    parts = ["/shop", "/caf%C3%A9", "/a", "?sort=", "&page=2", ".pdf", "/%7Eann", "/~ann", "12345", "/"]

    def some(choices):
        return "/" + "".join(rng.choices(choices, k=rng.randint(1, 4))).lstrip("/")

    lines = [
        f"{rng.choice(('Allow', 'Disallow'))}: {some([*parts, '*', '*'])}{rng.choice(('', '$'))}" for _ in range(60)
    ]
    text = "\n".join(["User-agent: *", *lines])
    ours, theirs = Rules.parse(text.encode()), Protego.parse(text)
    urls = [f"http://s.test{some(parts)}" for _ in range(300)]
    assert [ours.allows(url) for url in urls] == [theirs.can_fetch(url, "asynccrawl") for url in urls]
    assert len(set(map(ours.allows, urls))) == 2
