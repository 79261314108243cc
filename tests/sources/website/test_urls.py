import json
import random

import pytest

from asynccrawl import UsageError, Website
from asynccrawl.extraction.html import parse_html
from asynccrawl.net import urls
from asynccrawl.sources.patterns import Patterns
from asynccrawl.sources.website.links import find_links
from asynccrawl.sources.website.site import Site
from tests.support import public_data
from tests.support.sites import Reply, html, page, redirect

SITE = Site("https://www.example.com")


async def test_links_resolve_against_the_final_address(serve, trial):
    site = serve(
        {
            "/": page("home", "/old", "http://[host", "/start.html", "/x/y/", "mailto:a@b.test", "javascript:go()"),
            "/old": redirect("/docs/v2/"),
            "/docs/v2/": page("v2", "a.aspx"),
            "/start.html": page("start", "b.jsp"),
            "/x/y/": page("y", "../z.shtml"),
        }
        | {path: page(path) for path in ("/docs/v2/a.aspx", "/b.jsp", "/x/z.shtml")}
    )
    report = await trial.crawl(site)
    assert await trial.paths(site) == set(site.routes) - {"/old"}
    assert (report.status, report.failed) == ("complete", 0)


async def test_a_url_is_requested_as_written(serve, trial):
    paths = ["/i.php?print", "/i.php?/topic/7/", "/q?b=2&a=%2F", "/%7euser", "/a%26b"]
    site = serve({"/": page("home", *paths[:-1], "/a&amp;b"), "/a&b": redirect("/a%26b")} | {p: page(p) for p in paths})
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", *paths}
    assert site.requested().count("/a%26b") == 1


async def test_frames_areas_bases_and_refreshes_are_links(serve, trial):
    site = serve(
        {
            "/": Reply('<frameset><frame src="left.html"><frame src="main.html"></frameset>'),
            "/left.html": page("left", body='<map><area href="/area"></map><iframe src="/inner"></iframe>'),
            "/main.html": page("main", "leaf", "?page=2", "/stub", head='<base href="/deep/index">'),
            "/stub": Reply('<meta http-equiv="Refresh" content="0; URL=\'/target\'">Redirecting'),
        }
        | {path: page(path) for path in ("/area", "/inner", "/deep/leaf", "/deep/index?page=2", "/target")}
    )
    await trial.crawl(site)
    assert await trial.paths(site) == set(site.routes) - {"/stub"}
    assert trial.reason("/stub") == "redirect"


async def test_tracking_and_session_ids_make_no_new_pages(serve, trial):
    noise = ["/a?utm_source=x&id=1", "/a?id=1&fbclid=9#top", "/a;jsessionid=AB12?id=1", "/a?id=1&sid=" + "a1" * 16]
    noise += ["/a?PHPSESSID=0a1b;id=1", "/a?CFID=2&id=1&CFTOKEN=3"]
    site = serve({"/": page("home", *noise, "/talks?session=3"), "/a?id=1": page("a"), "/talks?session=3": page("t")})
    await trial.crawl(site)
    assert await trial.paths(site) == set(site.routes)
    assert [path for path in site.requested() if path.startswith(("/a?", "/a;"))] == ["/a?id=1"]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("http://example.com/a", "https://www.example.com/a#b", True),
        ("https://example.com/%7e%2f", "https://example.com/~%2F", True),
        ("https://example.com/?a=1&b=2", "https://example.com/?b=2&a=1&", True),
        ("https://example.com/?a=1&a=2", "https://example.com/?a=2&a=1", False),
        ("https://example.com/a", "https://example.com/a/", False),
        ("https://example.com/a", "https://example.com:8443/a", False),
        ("https://example.com//other.test/a", "https://other.test/a", False),
    ],
)
def test_which_urls_are_one_page(one, other, same):
    assert (SITE.locate(one)[0] == SITE.locate(other)[0]) == same


def test_locating_is_idempotent():
    rng = random.Random(1)
    parts = ["/", "a", "%41", "%2f", "?", "&", "=", "#", ";", "utm_x=1", "..", "é", " ", ";jsessionid=1"]
    for _ in range(2000):
        if url := urls.join("https://example.com/x/", "".join(rng.choices(parts, k=6))):
            key, request = SITE.locate(url)
            assert SITE.locate(request) == (key, request)


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" Example.COM ", "https://example.com/"),
        ("example.com/docs", "https://example.com/docs"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1:8000/a", "http://127.0.0.1:8000/a"),
        ("bücher.example", "https://xn--bcher-kva.example/"),
    ],
)
def test_a_typed_url_may_be_bare(typed, url):
    assert Website(typed).url == url


@pytest.mark.parametrize(
    "typed", ["", "http://", "ftp://a.test", "http://[x", "two words", "./docs", "https://u:pw@a.test", "u:pw@a.test"]
)
def test_a_bad_url_is_refused(typed):
    with pytest.raises(UsageError) as error:
        Website(typed)
    assert "pw" not in str(error.value)


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("https://example.com/p0", "/p0", True),
        ("https://example.com/p0", "/p01", False),
        ("example.com/docs/*", "/docs/a/b", True),
        ("docs/*", "/docs/a", True),
        ("/docs/*", "/old/docs/a", False),
        ("*/docs/*", "/old/docs/a", True),
        ("*.pdf", "/a.pdf?v=2", True),
        ("/list?sort=*", "/list?sort=up&a=1", True),
        ("/list?sort=*", "/listXsort=up", False),
        ("/café/*", "/caf%C3%A9/a", True),
        ("/a[1]*", "/a[1]b", True),
        ("https://*.example.com/a", "/a", True),
    ],
)
def test_patterns(pattern, path, matches):
    assert Patterns([pattern], SITE).match(*SITE.locate(SITE.origin + path)) == matches


def test_the_web_platform_url_cases():
    """These are only parsed. We differ on purpose in two ways: other schemes give None, and passwords are dropped."""
    cases = [each for each in json.loads(public_data("url/urltestdata.json").read_text()) if isinstance(each, dict)]
    wrong = []
    for case in cases:
        expected = None
        if case.get("protocol") in ("http:", "https:"):
            expected = f"{case['protocol']}//{case['host']}" + case["href"][case["href"].index("/", 8) :]
        if urls.join(case["base"] or "about:blank", case["input"]) != expected:
            wrong.append(case["input"])
    assert len(cases) > 800
    assert not wrong


async def test_a_query_is_sent_in_the_encoding_of_its_page(serve, trial):
    home = Reply(html("home", "/café?q=été").encode("cp1252"), content_type="text/html; charset=windows-1252")
    site = serve({"/": home, "/caf%C3%A9?q=%E9t%E9": page("found")})
    assert (await trial.crawl(site)).added == 2


@pytest.mark.parametrize("routes", [False, True])
def test_the_shortcuts_for_links_agree_with_the_url_parser(routes):
    rng, site = random.Random(7), Site(SITE.origin, routes)
    parts = [
        "/",
        "/",
        "../",
        "../",
        "./",
        "..",
        ".",
        "a",
        "b.html",
        "-",
        "%7e",
        "é",
        "?q=1",
        "#/x",
        ";jsessionid=1",
        ":",
    ]
    for _ in range(5000):
        origin = rng.choice([site.origin, "http://example.com", "https://other.test:8443"])
        base = urls.join(origin, origin + "/" + "".join(rng.choices(parts, k=rng.randrange(6))))
        href = "".join(rng.choices(parts, k=rng.randrange(1, 6)))
        url = urls.join(base, href)
        found = find_links(parse_html(f'<a href="{href}">', None, None), base, site).urls
        spelled = {key: short or site.origin + key for key, short in found.items()}
        assert spelled == dict([site.locate(url)] if url else []), (base, href)


def test_a_link_resolves_against_a_base_of_any_depth():
    dom = parse_html(f'<base href="{"/a" * 200_000}/"><a href="../b">', None, None)
    assert list(find_links(dom, f"{SITE.origin}/", SITE).urls) == ["/a" * 199_999 + "/b"]


async def test_a_page_whose_links_would_fill_the_memory_fails_alone(serve, trial):
    heavy = page("heavy", *map(str, range(20_000)), head=f'<base href="{"/a" * 500_000}/">')
    site = serve({"/": page("home", "/heavy"), "/heavy": heavy})
    report = await trial.crawl(site)
    assert (report.status, report.added, trial.reason("/heavy")) == ("complete", 1, "too_large")


def test_every_way_of_naming_a_document_is_a_link():
    markup = (
        "<link rel=prev href=/1><link rel=alternate hreflang=de href=/2><meta name=citation_pdf_url content=/3>"
        "<link rel=stylesheet href=/no><embed src=/4><object data=/5></object>"
        "<object><param name=src value=/6></object>"
        "<iframe data-src=/7></iframe><embed src=/no.swf><object type=image/svg+xml data=/no></object>"
        "<x-y><template shadowrootmode=open><a href=/8>in a shadow root</a></template></x-y>"
    )
    found = find_links(parse_html(markup, None, None), "http://h/", Site("http://h")).urls
    assert sorted(found) == [f"/{number}" for number in range(1, 9)]
