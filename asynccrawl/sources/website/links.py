"""The links on a page, and what it tells crawlers about itself."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import punctuation
from urllib.parse import quote

from asynccrawl.errors import NodeError
from asynccrawl.extraction.html.dom import Dom
from asynccrawl.extraction.html.references import LONGEST_CACHED, Located, locate_all
from asynccrawl.model import Reason
from asynccrawl.net import urls
from asynccrawl.sources.website.media.players import recordings
from asynccrawl.sources.website.robots import TOKEN, directives
from asynccrawl.sources.website.site import Site
from asynccrawl.store.outcomes import Children

_REFRESH = re.compile(r"""\s*(\d+)[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_MOST_BYTES = 100_000_000  # every link may hold a copy of the base


@dataclass(slots=True)
class Links:
    urls: Located
    """In the page's order. None stands for the site's origin and the key, as in `Children`."""
    robots: set[str]
    canonical: str | None = None
    """A key."""
    redirect: tuple[str, str] | None = None
    """The key and URL that the page sends browsers on to at once."""
    recordings: Sequence[Children] = ()


def find_links(dom: Dom, url: str, site: Site, encoding: Callable[[], str] = lambda: "utf-8") -> Links:
    links = Links({}, set())
    base = next(filter(None, (urls.join(url, href) for href in dom.values("href", "base"))), url)
    hrefs = dom.values("href", "a", "area") + dom.values("src", "frame", "iframe")
    for link in dom.named("link"):
        relations = (link.attrs.get("rel") or "").lower().split()
        if ("canonical" in relations or "next" in relations) and (href := link.attrs.get("href")):
            hrefs.append(href)
            if "canonical" in relations and not links.canonical and (found := _resolve(base, href, site)):
                links.canonical = found[0]
    for meta in dom.named("meta"):
        attributes = meta.attributes
        if (attributes.get("name") or "").lower() in ("robots", TOKEN):
            links.robots |= directives(attributes.get("content") or "")
        elif (attributes.get("http-equiv") or "").lower() == "refresh" and (
            refresh := _REFRESH.match(attributes.get("content") or "")
        ):
            hrefs.append(refresh[2])
            if refresh[1] == "0" and not (meta.parent and meta.parent.tag == "noscript"):
                links.redirect = _resolve(base, refresh[2], site)
    if len(hrefs) * len(base) > _MOST_BYTES:
        raise NodeError(Reason.TOO_LARGE, f"{len(hrefs):,} links are too many for a base of {len(base):,} characters")
    links.urls = _resolve_all(base, hrefs, site, encoding)
    if players := dom.named("video") + dom.named("audio"):
        links.recordings = list(recordings(players, base, site))
    return links


def _resolve_all(base: str, hrefs: list[str], site: Site, encoding: Callable[[], str]) -> Located:
    folder = base[: base.partition("#")[0].partition("?")[0].rindex("/") + 1]

    def locate(href: str) -> tuple[str, str | None] | None:
        if not href.isascii() and "?" in href:
            href = _with_query_in(encoding(), href)
        if not href or href[0] in "?#" or href[0] <= " " or len(href) > LONGEST_CACHED or href.endswith(":"):
            return _locate(base, href, site)
        is_rooted = href.startswith(("/", "http://", "https://"))
        return _locate_cached(urls.origin(folder) if is_rooted else folder, href, site)

    return locate_all(hrefs, locate, with_fragments=site.routes)


def _with_query_in(encoding: str, href: str) -> str:
    """A browser writes a link's query in the encoding of its page, and the server expects that."""
    if encoding.startswith("utf"):
        return href
    path, _, query = href.partition("?")
    return f"{path}?{quote(query.strip(), safe=punctuation, encoding=encoding, errors='xmlcharrefreplace')}"


def _resolve(base: str, href: str, site: Site) -> tuple[str, str] | None:
    url = urls.join(base, href) if href else base.partition("#")[0]  # most pages link to a part of themselves
    return site.locate(url) if url else None


def _locate(base: str, href: str, site: Site) -> tuple[str, str | None] | None:
    found = _resolve(base, href, site)
    return (found[0], None) if found and found[1] == site.origin + found[0] else found


_locate_cached = lru_cache(maxsize=20_000)(_locate)  # navigation repeats on every page
