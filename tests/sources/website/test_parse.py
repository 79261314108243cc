import gzip
from dataclasses import replace

import pytest

from asynccrawl.extraction.settings import Extraction
from asynccrawl.model import PUBLIC
from asynccrawl.sources.website.jobs import parse_packed, unpack_parsed
from asynccrawl.sources.website.parse import parse
from asynccrawl.sources.website.parsed import Page, PageOptions
from asynccrawl.sources.website.site import Site
from tests.support.sites import Reply, html, page, prose

OPTIONS = PageOptions("site", Site("https://site.test"), Extraction(), PUBLIC)


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (html("é", "/p2", "//other.test/é", body="<video src=a.mp4><track src=a.vtt></video>").encode(), "text/html"),
        (html("shy", "/a", head="<meta name=robots content=none>").encode(), "text/html"),
        (b'<meta http-equiv=refresh content="0; /b">', "text/html"),
        (b"<div id=app></div><script src=a.js></script>", "text/html"),
        (b"Some notes \xff", "text/plain"),
        (bytes(range(256)), "image/\udcff"),  # how aiohttp gives a header that is not UTF-8
    ],
)
def test_what_a_worker_read_arrives_whole(body, content_type):
    fields = "/p1", "https://site.test/p1", body, content_type
    arrived, read = unpack_parsed(parse_packed(*fields, options=OPTIONS)), parse(Page(*fields), OPTIONS)
    assert arrived.robots == read.robots  # a set, which JSON may list in any order
    assert arrived.replace(robots=()).to_dict() == read.replace(robots=()).to_dict()


@pytest.mark.parametrize(("head", "has_title"), [("<TITLE>Notes</TITLE>", True), ("<!-- <title> -->", False)])
def test_only_an_element_counts_as_a_title(head, has_title):
    body = f"{head}<p>Back soon.".encode()
    assert parse(Page("/a", "https://site.test/a", body, "text/html"), OPTIONS).has_title is has_title


async def test_a_large_gzipped_page_is_inflated_by_its_worker_within_the_limit(serve, trial):
    def gzipped(name, paragraphs):
        body = html(name, body="".join(f"<p>{prose(f'{name}{n}')}</p>" for n in range(paragraphs)))
        return Reply(gzip.compress(body.encode()), headers={"Content-Encoding": "gzip"})

    site = serve({"/": page("home", "/a", "/huge", "/cut"), "/a": gzipped("a", 200), "/huge": gzipped("huge", 600)})
    site.routes["/cut"] = replace(cut := gzipped("cut", 200), body=cut.body[:-500])
    await trial.crawl(site, max_bytes=150_000)
    assert prose("a199") in (await trial.documents(site))["/a"].text
    assert (trial.reason("/huge"), trial.reason("/cut")) == ("too_large", "network_error")
