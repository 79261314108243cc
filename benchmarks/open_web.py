"""One site made of labelled pages from the open web, for timing a crawl of ordinary markup."""

import gzip
import re
from pathlib import Path
from statistics import mode
from urllib.parse import urlsplit
from zlib import crc32

from selectolax.lexbor import LexborHTMLParser

from benchmarks.extraction import corpus
from benchmarks.sites import CACHE

# Whatever would send a crawler elsewhere, or tell it another encoding.
_DIRECTIONS = (
    "area, base, frame, iframe, meta:is([charset], [http-equiv], [name=robots i]), link:is([rel=canonical], [rel=next])"
)
_NO_PAGE = re.compile(r"#|\s*(mailto|tel|javascript):")


def root(labelled: Path | None) -> Path:
    """Return the site's folder, making it the first time from the folder of labelled pages."""
    folder = CACHE / "sites" / "open-web"
    if not (index := folder / "index.html").exists():
        if labelled is None:
            raise SystemExit("The open-web site is made from labelled pages: name their folder with --labelled.")
        pages = corpus.load(labelled, corpus.TRAINING_SETS)
        folder.mkdir(parents=True, exist_ok=True)
        for number, page in enumerate(pages):
            (folder / f"{number}.html").write_bytes(html := _rewired(page.html, number, len(pages)))
            (folder / f"{number}.html.gz").write_bytes(gzip.compress(html, 6))
        index.write_text("<title>Pages</title>" + "".join(f"<a href={n}.html>{n}</a> " for n in range(len(pages))))
    return folder


def _rewired(html: bytes, number: int, pages: int) -> bytes:
    """Point each link within the page's own site at some page of ours. Links to other hosts stay."""
    tree = LexborHTMLParser(html)
    for element in tree.css(_DIRECTIONS):
        element.unwrap(delete_empty=True)
    anchors = [(each, href) for each in tree.css("a[href]") if not _NO_PAGE.match(href := each.attrs["href"] or "")]
    own = mode([host for _, href in anchors if (host := _host(href))] or [""])
    for anchor, href in anchors:
        if _host(href) in ("", own):
            anchor.attrs["href"] = f"/{crc32(f'{number} {href}'.encode()) % pages}.html"
    return (tree.html or "").encode()


def _host(href: str) -> str:
    try:
        return urlsplit(href.strip()).netloc.removeprefix("www.")
    except ValueError:
        return ""
