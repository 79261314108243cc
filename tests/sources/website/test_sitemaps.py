import gzip
from datetime import UTC, datetime, timedelta

import pytest

from asynccrawl import NodeError
from asynccrawl.sources.website.site import Site
from asynccrawl.sources.website.sitemaps import read_sitemap
from tests.support.sites import Reply, page, redirect, sitemap, text

A, B = "http://s.test/a", "http://s.test/b?x=1&region=2"
XML = sitemap(A, B).body


def read(body, limit=1_000_000):
    return read_sitemap(
        body if isinstance(body, bytes) else body.encode(), "http://s.test/s", Site("http://s.test"), limit
    )


def listed(visit):
    [children] = visit.links.children
    return list(map(children.url, children.urls))


@pytest.mark.parametrize(
    "body",
    [
        XML,
        "\n " + XML,
        "\ufeff" + XML,
        XML.encode("utf-16"),
        gzip.compress(XML.encode()),
        XML.replace("&amp;", "&"),
        XML.replace("<loc>", "<loc>\n    ").replace("</loc>", "\n</loc>"),
        XML.replace("<url>", "<url><loc></loc></url><url>", 1),
        XML.replace("?><", "?><!DOCTYPE urlset><"),
        XML.replace(B.replace("&", "&amp;"), f"<![CDATA[{B}]]>"),
        XML.replace(A, "/a"),
        sitemap((A, "last Tuesday"), (B, "2024-13-45")).body,
        sitemap((A, "0000-00-00"), (B, "99999999999999999999")).body,
        sitemap((A, "2024-01-01T00:00:00+99:00"), (B, "2024")).body,
        "<br />\n<b>Warning</b>: Undefined variable in <b>/var/www/map.php</b><br />\n" + XML,
        XML.replace("</loc>", "</loc><image:image><image:title>No address</image:title></image:image>", 1),
        XML.replace("</loc>", '</loc><xhtml:link rel="alternate"/><video:video><video:x/></video:video>', 1),
        f"{A}\r\n\r\n{B}\r\n",
        f"<rss><channel><link>http://s.test/</link><item><link>{A}</link></item>"
        f"<item><title>B</title><description/><link>{B}</link></item></channel></rss>",
        f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="{A}"/></entry>'
        f'<entry><title>B</title><link rel="alternate" href="{B}"/></entry></feed>',
        f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="{A}"/><link rel="self" href="/1"/>'
        f"</entry><entry><link rel='edit' href='/2'></link><link rel='alternate' href='{B}'/></entry></feed>",
    ],
)
def test_every_form_gives_every_entry(body):
    visit = read(body)
    assert (visit.state, listed(visit)) == ("crawled", [A, B])


def test_a_sitemap_cut_short_gives_what_it_has_and_removes_nothing():
    visit = read(XML[:-30])
    assert (visit.state, visit.links.complete, listed(visit)) == ("failed", False, [A])


def test_a_long_sitemap_is_read_whole_wherever_it_is_cut():
    wanted = [f"{A}{number}" for number in range(20_000)]
    body = sitemap(*wanted).body.replace("</url>", f"</url><!-- <url><loc>{A}</loc></url> -->")
    visit = read(body, limit=5_000_000)
    assert (visit.state, listed(visit)) == ("crawled", wanted)
    assert not read(body[:-100], limit=5_000_000).links.complete


def test_the_limit_is_on_the_inflated_size():
    with pytest.raises(NodeError) as error:
        read(gzip.compress(b" " * 2_000_000))
    assert error.value.reason == "too_large"


async def test_sitemaps_are_found_and_each_is_read_once(serve, trial):
    site = serve({"/": page("home", "/map.html"), "/a": page("a"), "/b": page("b"), "/map.html": page("map")})
    named = "".join(f"Sitemap: {site.url}{path}\n" for path in ("/robots.txt", "/index.xml", "/map.html"))
    site.routes |= {
        "/robots.txt": text(named),
        "/index.xml": sitemap(*(site.url + path for path in ("/index.xml", "/s.xml.gz", "/t.xml")), index=True),
        "/s.xml.gz": sitemap(site.url + "/a"),
        "/t.xml": Reply(gzip.compress(sitemap(site.url + "/b").body.encode())),
    }
    report = await trial.crawl(site)
    depths = {path: document.depth for path, document in (await trial.documents(site)).items()}
    assert depths == {"/": 0, "/a": 1, "/b": 1, "/map.html": 1}
    assert (report.failed, report.warnings) == (0, ())
    assert [site.requested().count(path) for path in ("/index.xml", "/robots.txt")] == [1, 1]


async def test_an_empty_child_warns_and_loses_nothing(serve, trial):
    site = serve({"/": page("home"), "/a": page("a"), "/b": page("b")})
    site.routes["/sitemap.xml"] = sitemap(site.url + "/1.xml", site.url + "/2.xml", index=True)
    site.routes |= {"/1.xml": sitemap(site.url + "/a"), "/2.xml": sitemap(site.url + "/b")}
    await trial.crawl(site)
    site.routes["/2.xml"] = Reply()
    report = await trial.crawl(site)
    assert (report.unchanged, report.deleted) == (3, 0)
    assert "discovery is incomplete" in report.warnings[0]


@pytest.mark.parametrize("path", ["/sitemap.xml", "/map.xml"])
async def test_a_sitemap_must_be_missing_twice_to_lose_its_pages(serve, trial, path):
    site = serve({"/": page("home"), "/a": page("a")})
    site.routes |= {"/robots.txt": text(f"Sitemap: {site.url}{path}"), path: sitemap(site.url + "/a")}
    await trial.crawl(site)
    del site.routes[path]
    report = await trial.crawl(site)
    assert (report.unchanged, report.deleted) == (2, 0)
    assert "discovery is incomplete" in report.warnings[0]
    assert (await trial.crawl(site)).deleted == 1


async def test_a_page_that_leaves_the_sitemap_is_rechecked_and_deleted(serve, trial):
    site = serve({"/": page("home"), "/a": page("a"), "/b": page("b")})
    site.routes["/sitemap.xml"] = sitemap(site.url + "/a", site.url + "/b")
    await trial.crawl(site)
    site.log.clear()
    site.routes = {"/": page("home"), "/b": Reply(status=500), "/sitemap.xml": sitemap()}
    await trial.crawl(site)
    assert "/a" in site.requested()
    assert await trial.paths(site) == {"/", "/b"}


@pytest.mark.parametrize(
    ("robots", "kept"),
    [(Reply(status=403), True), (page("Blocked"), True), (Reply(status=404), False), (text(""), False)],
)
async def test_sitemaps_outlast_a_robots_txt_that_is_withheld(serve, trial, robots, kept):
    site = serve({"/": page("home"), "/a": page("a")})
    site.routes |= {"/robots.txt": text(f"Sitemap: {site.url}/map.xml"), "/map.xml": sitemap(site.url + "/a")}
    await trial.crawl(site)
    site.routes["/robots.txt"] = robots
    await trial.crawl(site)
    assert ("/a" in await trial.paths(site)) == kept


async def test_a_quick_refresh_fetches_only_what_lastmod_names(serve, trial):
    site = serve({"/": page("home", "/linked")} | {path: page(path) for path in ("/a", "/b", "/new", "/linked")})
    site.routes["/sitemap.xml"] = sitemap((site.url + "/a", "2020-01-01"), (site.url + "/b", "2020-01-01"))
    await trial.crawl(site)
    site.log.clear()
    soon = (datetime.now(UTC) + timedelta(seconds=5)).isoformat()
    site.routes["/sitemap.xml"] = sitemap((site.url + "/a", "2020-01-01"), (site.url + "/b", soon), site.url + "/new")
    site.routes["/b"] = page("edited")
    report = await trial.crawl(site, quick=True)
    assert (report.added, report.updated, report.unchanged, report.deleted) == (1, 1, 3, 0)
    assert not {"/a", "/linked"} & set(site.requested())
    assert not report.warnings


async def test_a_quick_refresh_says_when_it_has_no_dates_to_go_by(serve, trial):
    site = serve({"/": page("home"), "/a": page("a")})
    site.routes["/sitemap.xml"] = sitemap(site.url + "/a")
    await trial.crawl(site)
    assert "no sitemap gives a lastmod" in (await trial.crawl(site, quick=True)).warnings[0]


async def test_a_missing_sitemap_that_leads_to_the_sign_in_page_is_no_failure(serve, trial):
    routes = {"/sitemap.xml": redirect("/sitemap.xml/"), "/sitemap.xml/": redirect("/login?next=/sitemap.xml/", 302)}
    report = await trial.crawl(serve(routes | {"/": page("home"), "/login?next=/sitemap.xml/": page("sign in")}))
    assert (report.added, report.failed, report.warnings) == (1, 0, ())


async def test_a_sitemap_of_another_host_is_reported(serve, trial):
    site = serve({"/": page("home"), "/sitemap.xml": sitemap("https://production.invalid/a")})
    (warning,) = (await trial.crawl(site)).warnings
    assert "lists only pages of other sites, such as production.invalid" in warning


async def test_a_quick_refresh_reads_what_robots_txt_allows_again(serve, trial):
    site = serve({"/": page("home", "/a"), "/a": page("a")})
    await trial.crawl(site)
    site.routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /a", content_type="text/plain")
    assert (await trial.crawl(site)).deleted == 1
    del site.routes["/robots.txt"]
    assert (await trial.crawl(site, quick=True)).added == 1
