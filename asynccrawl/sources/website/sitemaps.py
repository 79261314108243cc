"""Reading a sitemap, in a worker. The only module that uses ultimate-sitemap-parser, and only on bytes we fetched."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from email.utils import parsedate_tz

from w3lib.encoding import html_to_unicode

from asynccrawl.errors import NodeError
from asynccrawl.model import Reason
from asynccrawl.net import codings, urls
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.website.actions import action_in
from asynccrawl.sources.website.site import SITEMAP_PREFIX, Site
from asynccrawl.store.outcomes import Children, Edge, Outcome, Outlinks, Verdict

_HTML = lazy_regex(r"(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b", re.IGNORECASE | re.DOTALL)
_CDATA = lazy_regex(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_AMPERSAND = lazy_regex(r"&(?:amp;|#0*38;|#x0*26;|(?!(?:lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);))")
_EMPTY_ELEMENT = lazy_regex(r"<((?:\w+:)?(?:loc|link|title|description|summary|name|language))(?:\s*/>|>\s*</\1>)")
_FEED_ENTRY = lazy_regex(r"<(?:item|entry)(?:\s[^<>]*)?(?<!/)>")
_ATOM_LINK = lazy_regex(r"<((?:\w+:)?link)\s[^<>]*+>(?:\s*</\1>)?")
_OTHER_RELATION = lazy_regex(r"""\srel\s*=\s*["'](?!(?:[^"']*/)?alternate["'])""")
_EXTENSION = lazy_regex(
    r"<((?:image:image|video:video|news:news))\b[^<>]*+(?<!/)>(?:[^<]++|<(?!/?\1\b))*+</\1>|<xhtml:link\b[^<>]*+>"
)
_DATE = lazy_regex(r"<((?:\w+:)?(?:lastmod|pubDate|updated|published|issued|modified))>([^<]*+)</\1>")
_START = lazy_regex(r"<\?xml\s|<(?:urlset|sitemapindex)[\s>]")
_URLSET = lazy_regex(r"<urlset\b[^<>]*+>")
_PORTION = 200_000
_NOISE = lazy_regex(r"[\0-\x08\x0b\x0c\x0e-\x1f]|<!DOCTYPE[^<>\[]*>|<!--.*?(?:-->|\Z)", re.DOTALL)


def read_sitemap(body: bytes, url: str, site: Site, limit: int) -> Outcome:
    text = html_to_unicode(None, codings.decode(body, "gzip", limit))[1].strip()
    if not text:
        raise NodeError(Reason.EMPTY, "the sitemap is empty")
    if _HTML.match(text[:2000]) or text.lower().startswith(("user-agent:", "sitemap:")):
        return Outcome(Verdict.REFUSED, Reason.UNSUPPORTED_TYPE, "not a sitemap")

    if start := _START.search(text, 0, 10_000):  # a script's warnings may come first
        text = text[start.start() :]

    found: dict[str, str | None] = {}
    modified = {}
    is_index = False
    with _parse_errors() as errors:
        for portion in _portions(_repaired(text)) if text.startswith("<") else [text]:
            is_index, entries = _entries(portion)
            for address, moment in entries:
                if target := urls.join(url, address):
                    key, target = (site.literal if is_index else site).locate(target)
                    listed = SITEMAP_PREFIX + key if is_index else key
                    found[listed] = None if target == site.origin + listed else target
                    if moment:
                        modified[key] = moment.isoformat()
                    elif action_in(key):  # so that its node counts as listed
                        modified.setdefault(key, "")
    edge, kind, payloads = (Edge.ALIAS, "sitemap", None) if is_index else (Edge.CHILD, "page", modified)
    children = Children(edge, kind, found, payloads, origin=site.origin)
    if errors or not (found or text.startswith("<")):
        return Outcome(
            Verdict.UNAVAILABLE, Reason.UNREADABLE, "the sitemap is malformed or cut short", Outlinks([children])
        )
    return Outcome(Verdict.STORED, links=Outlinks([children], complete=True))


def _entries(text: str) -> tuple[bool, list[tuple[str, datetime | None]]]:
    """Return whether a sitemap is an index, and its addresses, each with its last change."""
    # Slow to import, and most sites have no sitemap.
    from usp.objects.sitemap import AbstractIndexSitemap, InvalidSitemap
    from usp.tree import sitemap_from_str

    sitemap = sitemap_from_str(text)
    if isinstance(sitemap, InvalidSitemap):
        raise NodeError(Reason.UNREADABLE, "not a sitemap or feed that can be read")
    if isinstance(sitemap, AbstractIndexSitemap):
        return True, [(child.url, None) for child in sitemap.sub_sitemaps]
    return False, [(page.url, page.last_modified) for page in sitemap.all_pages()]


def _portions(xml: str) -> Iterator[str]:
    """Cut a long list of pages into short ones, since the parser holds more than a kilobyte for each entry."""
    head, start = "", 0
    if opening := _URLSET.search(xml, 0, 10_000):
        while (end := xml.find("</url>", start + _PORTION)) >= 0:
            yield f"{head}{xml[start : (start := end + len('</url>'))]}</urlset>"
            head = opening[0]
    yield head + xml[start:]


def _repaired(xml: str) -> str:
    """Mend what would make the parser drop the rest of the file, or entries of it."""
    xml = _CDATA.sub(lambda data: data[1].replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"), xml)
    xml = _AMPERSAND.sub("&amp;amp;", xml)  # it unescapes twice, which would turn `&region=` into `®ion=`
    xml = _EMPTY_ELEMENT.sub("", _EXTENSION.sub("", _NOISE.sub("", xml)))
    xml = _DATE.sub(lambda date: date[0] if _is_date(date[2].strip()) else "", xml)
    feed, *entries = xml.split("<entry")
    xml = "<entry".join([feed, *map(_with_page_link_only, entries)])
    return _FEED_ENTRY.sub(r"\g<0><title>-</title>", xml)  # it skips entries without a title


def _with_page_link_only(entry: str) -> str:
    """An Atom entry's page is its `alternate` link. The parser would take `self`, which is the entry's own XML."""
    page = next((link for link in _ATOM_LINK.finditer(entry) if not _OTHER_RELATION.search(link[0])), None)
    return _ATOM_LINK.sub(lambda link: link[0] if link.start() == page.start() else "", entry) if page else entry


def _is_date(text: str) -> bool:
    try:
        return 1970 < datetime.fromisoformat(text).year < 3000
    except ValueError:
        return parsedate_tz(text) is not None


@contextmanager
def _parse_errors() -> Iterator[list[str]]:
    """The parser reports that it gave up halfway only in its log."""
    errors = []

    def note(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR and record.getMessage().startswith("Parsing sitemap"):
            errors.append(record.getMessage())
        return False

    log = logging.getLogger("usp.fetch_parse")
    log.addFilter(note)
    try:
        yield errors
    finally:
        log.removeFilter(note)
