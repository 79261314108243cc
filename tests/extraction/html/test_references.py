import random

import ada_url
import pytest

from asynccrawl import extract
from asynccrawl.ada import join_url
from asynccrawl.extraction.html.references import Targets
from asynccrawl.extraction.targets import safe_target

PIECES = ["/", "/", "//", "../", "./", "..", ".", "a", "B-c", "x.html", "#", "#top", "?q", "%2e", " ", "\\", ":", "@"]
PIECES += [
    "https://h.test",
    "http://",
    "HTTP://H:80/",
    "u:p@",
    "mailto:",
    "é",
    "~+,=",
    '"',
    ";jsessionid=1",
    "?zenid=2",
]


def test_a_plain_path_resolves_as_the_url_parser_has_it():
    rng = random.Random(1)
    for base in ("http://h/a/b/c?x#y", "https://u:p@h", "http://h//a//?x/y", "ftp://h/a/b", "file:///a/b", None):
        targets = Targets(base)
        for _ in range(5000):
            href = "".join(rng.choices(PIECES, k=rng.randint(1, 5)))
            assert targets.resolve(href) == safe_target(base, href), (base, href)


@pytest.mark.parametrize(
    ("given", "published"),
    [
        (f"/topic?t=5&sid={'0a' * 16}#p3", "/topic?t=5#p3"),
        ("/a.do;jsessionid=0A1B?x=1", "/a.do?x=1"),
        ("/view?PHPSESSID=0a1b", "/view"),
        ("/quiz?sesskey=Ab3dEf9hIj&id=3", "/quiz?id=3"),
        ("/talks?session=12&&a", "/talks?session=12&&a"),
        ("/app?#/a?zenid=1", "/app?#/a?zenid=1"),
        ("/?PHPSESSID=0a1b;topic=5.0", "/?topic=5.0"),
        ("/?topic=5.0;PHPSESSID=0a1b&all", "/?topic=5.0&all"),
        ("/a.cfm?CFID=12&CFTOKEN=34", "/a.cfm"),
        ("/field?cfid=12", "/field?cfid=12"),
        (f"/talk?session_id={'5f' * 12}", f"/talk?session_id={'5f' * 12}"),
    ],
)
def test_the_crawlers_session_is_not_published(given, published):
    html = f'<link rel=canonical href="{given}"><p>See <a href="{given}">this</a> <img src="{given}" alt=map> now.'
    document, url = extract(html, "text/html", url="https://h.test/"), f"https://h.test{published}"
    assert {span.target for span in document.paragraphs[0].spans} == {url}
    assert document.metadata["canonical"] == url


def test_a_link_to_another_site_has_no_session_of_ours():
    for page in "https://h.test/", None:
        assert safe_target(page, "https://other.test/a?zenid=1") == "https://other.test/a?zenid=1"
    assert safe_target("https://h.test/", "https://www.h.test/a?zenid=1") == "https://www.h.test/a"


def test_the_binding_gives_what_the_package_does():
    rng = random.Random(2)
    for _ in range(5000):
        base, href = ("".join(rng.choices([*PIECES, "\0", "\ud800"], k=rng.randint(0, 4))) for _ in range(2))
        base = rng.choice(("", "http://h/")) + base
        try:
            expected = ada_url.join_url(base, href)
        except ValueError:
            expected = None
        assert join_url(base, href) == expected, (base, href)
