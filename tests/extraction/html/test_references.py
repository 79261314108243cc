import random

from ada_url import join_url

from asynccrawl.extraction.html.references import Targets
from asynccrawl.extraction.targets import absolute, is_normal, safe_target

PIECES = ["/", "/", "//", "../", "./", "..", ".", "a", "B-c", "x.html", "#", "#top", "?q", "%2e", " ", "\\", ":", "@"]
PIECES += ["https://h.test", "http://", "HTTP://H:80/", "u:p@", "mailto:", "é", "~+,=", '"']


def test_a_plain_path_resolves_as_the_url_parser_has_it():
    rng = random.Random(1)
    for base in ("http://h/a/b/c?x#y", "https://u:p@h", "http://h//a//?x/y", "ftp://h/a/b", "file:///a/b", None):
        targets = Targets(base)
        for _ in range(5000):
            href = "".join(rng.choices(PIECES, k=rng.randint(1, 5)))
            assert targets.resolve(href) == safe_target(base, href), (base, href)


def test_a_normal_url_is_what_the_url_parser_gives_back():
    rng = random.Random(2)
    hosts = ["a", "b-c", "xn--", "0x1", "7", "-", ".", ".", "A", "_", "@", ":80", "é", "%41"]
    paths = ["/", "/", "/", "a", ".", "..", "%2e", "%2E", "%", "?", *map(chr, range(32, 128)), "é", "\n"]
    normal = 0
    for _ in range(30_000):
        host = "".join(rng.choices(hosts, k=rng.randint(1, 4)))
        path = "".join(rng.choices(paths[: rng.choice((10, 200))], k=rng.randint(1, 4)))
        if is_normal(url := f"https://{host}/{path}"):
            normal += 1
            assert join_url("http://h/a", url) == absolute("http://h/a", url) == url
            assert join_url(url, "#") == absolute(url, "#")
    assert normal > 500
