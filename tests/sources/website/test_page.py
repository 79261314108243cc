import pickle

import msgspec
import pytest

from asynccrawl.extraction.settings import Extraction
from asynccrawl.model import PUBLIC
from asynccrawl.sources.website.page import Page, Style, read_page
from asynccrawl.sources.website.site import Site
from tests.support.sites import html

STYLE = Style("site", Site("https://site.test"), Extraction(), PUBLIC)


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
    read = read_page(Page("/p1", "https://site.test/p1", body, content_type), STYLE)
    arrived = pickle.loads(pickle.dumps(read))
    assert msgspec.json.encode(arrived) == msgspec.json.encode(read)
    assert (type(arrived.visit.state), type(arrived.visit.reason)) == (type(read.visit.state), type(read.visit.reason))
