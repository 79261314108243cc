"""The links on a page, and what it tells crawlers about itself."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import punctuation
from urllib.parse import quote

from asynccrawl.errors import NodeError
from asynccrawl.extraction.html.dom import Dom
from asynccrawl.extraction.html.nodes import attribute
from asynccrawl.extraction.html.references import LONGEST_CACHED, Located, locate_all
from asynccrawl.model import Reason
from asynccrawl.net import urls
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.website.keys import Keys
from asynccrawl.sources.website.media.players import recordings
from asynccrawl.sources.website.robots import TOKEN, directives
from asynccrawl.sources.website.site import Site
from asynccrawl.store.outcomes import Children

_REFRESH = lazy_regex(r"""\s*(\d+)[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_NAVIGATION = frozenset(("canonical", "next", "prev"))
_ASSETS: set[str] = {"stylesheet", "preload", "modulepreload", "preconnect", "dns-prefetch", "icon", "apple-touch-icon"}
_NO_DOCUMENT = lazy_regex(r"^(image|audio|video)/|^\S*flash|\.(svgz?|swf|png|gif|jpe?g)($|[?#])", re.IGNORECASE)
# These unfold a part of the page, though they may look like routes. An API's reference has hundreds.
_TOGGLES = 'button[aria-expanded] a[href^="#"]'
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
    forward: tuple[str, str] | None = None
    """The same, after a moment or without scripts, where that is also its only link."""
    recordings: Sequence[Children] = ()


def find_links(dom: Dom, url: str, site: Site, encoding: Callable[[], str] | None = None) -> Links:
    """`encoding` gives the page's, if that may not be UTF-8."""
    links, base = Links({}, set()), _base(dom, url)
    resolver: _Resolver = _Resolver(base, site.keys, encoding)
    if site.routes:
        for toggle in dom.tree.css(_TOGGLES):
            del toggle.attrs["href"]
    hrefs = dom.values("href", "a") + dom.values("href", "area") + dom.values("src", "frame")
    hrefs += dom.values("src", "iframe") + dom.values("data-src", "iframe")
    translations, files, neighbours = [], [], []
    for link in dom.elements("link"):
        relations: str = attribute(link, "rel")
        if relations in _ASSETS or not (href := attribute(link, "href")):
            continue
        if attribute(link, "hreflang"):
            translations.append(href)
        if (kind := attribute(link, "type")) and kind.lower() == "application/pdf":
            files.append(href)
        relations = relations.lower()
        if not _NAVIGATION.isdisjoint(relations.split()):
            neighbours.append(href)
            if "canonical" in relations and not links.canonical and (found := _resolve(base, href, site.keys)):
                links.canonical = found[0]
    hrefs += translations + files + _embedded_documents(dom) + neighbours
    has_refresh: bool = False
    for node in dom.elements("meta"):
        if name := attribute(node, "name"):
            name = name.lower()
            if name in ("robots", TOKEN):
                links.robots |= directives(attribute(node, "content"))
            elif name == "citation_pdf_url" and (content := attribute(node, "content")):
                hrefs.append(content)
        if (header := attribute(node, "http-equiv")) and header.lower() == "refresh":
            has_refresh = True
    if has_refresh:
        for meta in dom.tree.css("meta[http-equiv=refresh i]"):
            if refresh := _REFRESH.match(meta.attrs.get("content") or ""):
                hrefs.append(refresh[2])
                if refresh[1] == "0" and not (meta.parent and meta.parent.tag == "noscript"):
                    links.redirect = _resolve(base, refresh[2], site.keys)
                elif refresh[1] in ("0", "1", "2", "3") and set(dom.values("href", "a")) == {refresh[2]}:
                    links.forward = _resolve(base, refresh[2], site.keys)
    if len(hrefs) * len(base) > _MOST_BYTES:
        raise NodeError(Reason.TOO_LARGE, f"{len(hrefs):,} links are too many for a base of {len(base):,} characters")
    links.urls = locate_all(hrefs, resolver.locate, site.routes)
    if players := dom.named("video") + dom.named("audio"):
        links.recordings = list(recordings(players, base, site))
    return links


def _base(dom: Dom, url: str) -> str:
    for href in dom.values("href", "base"):
        if base := urls.join(url, href):
            return base
    return url


def _embedded_documents(dom: Dom) -> list[str]:
    found = []
    for element in dom.named("embed") + dom.named("object"):
        attributes = element.attributes
        source = attributes.get("src") or attributes.get("data")
        if not source and (parameter := element.css_first("param[name=src i]")):
            source = parameter.attributes.get("value")
        if source and not _NO_DOCUMENT.search(f"{attributes.get('type')} {source[:2048]}"):
            found.append(source)
    return found


class _Resolver:
    """Finds where the references of one page lead."""

    base: str
    folder: str
    origin: str
    keys: Keys
    encoding: Callable[[], str] | None

    def __init__(self, base: str, keys: Keys, encoding: Callable[[], str] | None) -> None:
        self.base, self.keys, self.encoding = base, keys, encoding
        self.folder = base[: base.partition("#")[0].partition("?")[0].rindex("/") + 1]
        self.origin = urls.origin(self.folder)

    def locate(self, href: str) -> tuple[str, str | None] | None:
        """See `Links.urls`."""
        if href.startswith(("mailto:", "javascript:", "tel:")):
            return None
        if self.encoding and "?" in href and not href.isascii():
            href = _with_query_in(self.encoding(), href)
        if not href or href[0] in "?#" or href[0] <= " " or len(href) > LONGEST_CACHED or href[-1] == ":":
            return _locate(self.base, href, self.keys)
        base: str = self.origin if href.startswith(("/", "http://", "https://")) else self.folder
        return _remembered(base, href, self.keys)


def _resolve(base: str, href: str, keys: Keys) -> tuple[str, str] | None:
    url = urls.join(base, href)
    return keys.locate(url) if url else None


def _locate(base: str, href: str, keys: Keys) -> tuple[str, str | None] | None:
    found = _resolve(base, href, keys)
    return (found[0], None) if found and found[1] == keys.home + found[0] else found


_remembered = lru_cache(4000)(_locate)  # navigation repeats on every page


def _with_query_in(encoding: str, href: str) -> str:
    """A browser writes a link's query in the encoding of its page, and the server expects that."""
    if encoding.startswith("utf"):
        return href
    path, _, query = href.partition("?")
    return f"{path}?{quote(query.strip(), safe=punctuation, encoding=encoding, errors='xmlcharrefreplace')}"
