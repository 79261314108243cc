"""The classifier as a table: what is stored, what the server answered, and the outcome."""

import pytest

from asynccrawl import PUBLIC, Extraction, Website, extract
from asynccrawl.net.response import Response
from asynccrawl.sources.website.classify import classify
from asynccrawl.sources.website.facts import Facts, Redirect
from asynccrawl.sources.website.parse import parse
from asynccrawl.sources.website.parsed import Glance, Page, PageOptions
from asynccrawl.sources.website.scope import EXCLUDED, FORBIDDEN, Refusal
from asynccrawl.sources.website.site import Site
from asynccrawl.store.outcomes import NodeRow
from tests.support.sites import html

URL = "https://site.test/a"
NEW = NodeRow(1, "/a", URL)
KNOWN = NEW.replace(state="crawled", visited=1, mime_type="text/html", version="[]")
SITEMAP = NodeRow(1, "sitemap://docs.site.test/sitemap.xml", URL, "sitemap")


def answer(body="", status=200, **headers):
    response = Response(URL, status, headers, body.encode())
    options = PageOptions("site", Site("https://site.test"), Extraction(), PUBLIC)
    return Facts(
        response, parse(Page("/a", URL, response.body, "text/html"), options) if body and response.ok else None
    )


def to(key, kind="temporary", status=200, target=None):
    return Facts(Redirect(kind, key, f"https://site.test{key}", status, target and Glance(target)))


@pytest.mark.parametrize(
    ("node", "facts", "verdict", "reason"),
    [
        (NEW, answer(html("a")), "stored", None),
        (NEW, answer("<title>404 Not Found</title><p>The server cannot find it.</p>"), "stored", None),
        (NEW, answer("<title>Human verification</title><a href=/>Home</a><p>How we check orders.</p>"), "stored", None),
        (NEW, answer("<title>Just a moment...</title><p>Wait.</p>"), "unavailable", "challenge"),
        (NEW, answer("<div id=app></div><script src=a.js></script>"), "unavailable", "needs_browser"),
        (NEW, answer(), "unavailable", "empty"),
        (KNOWN, answer(status=304), "not_modified", None),
        (KNOWN, answer(status=404), "gone", "http_error"),
        (KNOWN, answer(status=403), "unavailable", "http_error"),
        (KNOWN, answer(html("a"), status=206), "unavailable", "http_error"),
        (KNOWN, answer("<script>_cf_chl_opt</script>", 503), "unavailable", "challenge"),
        (KNOWN, answer(html("a", head="<meta name=robots content=noindex>")), "gone", "noindex"),
        (KNOWN, answer(html("a"), **{"X-Robots-Tag": "none"}), "gone", "noindex"),
        (KNOWN, answer("<p>Fatal error</p>"), "unavailable", "stand_in"),
        (KNOWN, answer("<p>Kurze Pause.</p>"), "unavailable", "stand_in"),
        (KNOWN.replace(mime_type="application/pdf"), answer(html("terms")), "unavailable", "stand_in"),
        (KNOWN, answer("<title>a</title><nav><a href=/>Home</a></nav><p>Sold out.</p>"), "stored", None),
        (KNOWN, answer('<meta http-equiv=refresh content="0; /b">'), "gone", "redirect"),
        (KNOWN, to("/b", "permanent", None), "gone", "redirect"),
        (KNOWN, to("/b"), "gone", "redirect"),
        (KNOWN, to("/b", status=500), "skipped", "redirect"),
        (KNOWN, to("/login"), "unavailable", "login"),
        (KNOWN, to("/b", target="Down for maintenance"), "unavailable", "http_error"),
        (NEW, to("/auth", target="How to authenticate. " * 50), "gone", "redirect"),
        (KNOWN, Facts(FORBIDDEN), "gone", "robots"),
        (KNOWN, Facts(EXCLUDED), "gone", "excluded"),
        (KNOWN, Facts(Refusal("out_of_scope", "outside /docs/")), "refused", "out_of_scope"),
        (KNOWN, Facts(answer(status=404).answer, site_is_down=True), "unavailable", "http_error"),
        (SITEMAP, answer(status=404), "skipped", "http_error"),
        (SITEMAP, answer(status=500), "unavailable", "http_error"),
    ],
)
def test_outcomes(node, facts, verdict, reason):
    if node.mime_type:
        facts.stored, facts.stored_links = extract(html("a"), "text/html"), {"/"}
    outcome = classify(node, facts, Website(URL))
    assert (outcome.verdict, outcome.reason) == (verdict, reason)
