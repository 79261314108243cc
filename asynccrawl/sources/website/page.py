"""Reading a page or a linked file, in a worker: one parse gives its links and its paragraphs."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import msgspec
from w3lib.encoding import html_encoding

from asynccrawl.errors import NodeError
from asynccrawl.extraction.formats import extract, finish, sniff
from asynccrawl.extraction.html import html_document, parse_html
from asynccrawl.extraction.settings import Extraction
from asynccrawl.extraction.sniffing import HTML, TEXT
from asynccrawl.model import Document, Permissions, Reason, State, document_id
from asynccrawl.net import urls
from asynccrawl.sources.website import impostors, traps
from asynccrawl.sources.website.browser import shells
from asynccrawl.sources.website.impostors import NotFoundPage
from asynccrawl.sources.website.links import Links, find_links
from asynccrawl.sources.website.series import Series, series_of
from asynccrawl.sources.website.site import Site
from asynccrawl.store.records import Record, pack
from asynccrawl.store.visits import Children, Edge, Visit

_BRIEF = 500
_UNRENDERED = Visit.failure(Reason.NEEDS_BROWSER, "scripts make the content")


@dataclass(frozen=True)
class Style:
    """What is the same for all of a source's pages."""

    source: str
    site: Site
    extraction: Extraction
    permissions: Permissions
    documents: bool = True
    extract: bool = True
    ignore_robots: bool = False


class Page(msgspec.Struct, frozen=True):
    key: str
    url: str
    body: bytes
    content_type: str | None
    robots: frozenset[str] = frozenset()
    """Directives from the headers."""
    not_found: NotFoundPage | None = None
    is_start: bool = False
    address: str | None = None
    """Of a rendered page: the URL that its links are relative to."""


class Read(msgspec.Struct, frozen=True):
    visit: Visit
    mime_type: str | None = None
    series: Series | None = None
    brief: str | None = None
    """Its title and text, if there is little."""
    is_stock: bool = False
    """It is what the host answers for a URL that cannot exist."""
    is_blank: bool = False
    """Of a rendered page: it has no text but a placeholder."""

    def with_visit(self, visit: Visit) -> "Read":
        return msgspec.structs.replace(self, visit=visit)


unpack_read = msgspec.msgpack.Decoder(Read).decode


def read_packed(*fields: Any, style: Style) -> bytes:
    """`read_page` between plain values. Pickle would look up each class by name, which takes longer than the data."""
    return msgspec.msgpack.encode(read_page(Page(*fields), style))


def read_page(page: Page, style: Style) -> Read:
    mime_type = sniff(page.body, page.content_type, page.url)
    if mime_type != HTML:
        scrap = page.body.decode(errors="replace") if len(page.body) <= _BRIEF else None
        return Read(_read_file(page, style, mime_type), mime_type, brief=scrap)

    dom = parse_html(page.body, page.content_type, page.url)
    site = Site(style.site.origin, routes=True) if page.address else style.site
    links = find_links(dom, page.address or page.url, site, lambda: html_encoding(page.content_type, page.body))
    links.urls.pop(page.key, None)
    linked = Children(Edge.LINK, "page", links.urls, origin=site.origin)
    if links.redirect and links.redirect[0] != page.key:
        return Read(moved(*links.redirect, gone=True), HTML)
    document = html_document(dom, page.url, style.extraction)
    text = document.text
    if impostors.reads_as_challenge(document, text, page.body):
        return Read(Visit.failure(Reason.CHALLENGE, "a bot challenge stands in for the page"), HTML)
    # Before any comparison: an app answers every path, real or not, with the same shell.
    is_shell = not page.address and shells.is_shell(
        text, page.body, lambda: parse_html(page.body, page.content_type, page.url).tree
    )
    is_stock = not is_shell and page.not_found is not None and page.not_found.matches(page.url, text)
    if not is_shell and (impostor := _impostor(page, document, text, linked, is_stock)):
        return Read(impostor, HTML)

    robots = set() if style.ignore_robots else links.robots | page.robots
    series = series_of(page.key, text, links.urls)
    if "nofollow" in robots:
        children = [linked.mentioned(Reason.NOT_FOLLOWED, "nofollow")]
    else:
        endless = traps.beyond_the_calendar(page.key, series.steps, date.today()) if series else []
        children = cut(linked, endless, "a calendar without an end")
        children += links.recordings
    outcome = _UNRENDERED if is_shell else _outcome(page, style, document, text, links, robots)
    is_blank = bool(page.address) and shells.is_blank(text)
    return Read(outcome.replace(children=children), HTML, series, _brief(document.title, text), is_stock, is_blank)


def needs_scripts(body: bytes, content_type: str | None, url: str, always: bool) -> bool:
    if sniff(body, content_type, url) != HTML:
        return False
    if always:
        return True
    text = html_document(parse_html(body, content_type, url), url, Extraction()).text
    return shells.is_shell(text, body, lambda: parse_html(body, content_type, url).tree)


def brief_of(body: bytes, content_type: str | None, url: str) -> str | None:
    if sniff(body, content_type, url) not in (HTML, TEXT):
        return None
    document = html_document(parse_html(body, content_type, url), url, Extraction())
    return _brief(document.title, document.text)


def read_not_found(body: bytes, content_type: str | None, url: str, style: Style) -> NotFoundPage:
    dom = parse_html(body, content_type, url)
    links = frozenset(find_links(dom, url, style.site).urls)
    return NotFoundPage(url, html_document(dom, url, style.extraction).text, links)


def moved(key: str, url: str, *, gone: bool, kind: str = "page") -> Visit:
    """A redirect. Unless it is evidence for deletion, the node's document and links stay."""
    children = [Children(Edge.ALIAS, kind, {key: url})]
    return Visit(
        state=State.SKIPPED, reason=Reason.REDIRECT, detail=url, children=children, gone=gone, partial=not gone
    )


def cut(links: Children, keys: list[str], why: str) -> list[Children]:
    """Turn some links into mentions of a trap."""
    if not (trapped := links.only(keys)).urls:
        return [links]
    return [links.only(key for key in links.urls if key not in trapped.urls), trapped.mentioned(Reason.TRAP, why)]


def _read_file(page: Page, style: Style, mime_type: str | None) -> Visit:
    if "noindex" in page.robots and not style.ignore_robots:
        return _skipped(Reason.NOINDEX, gone=True)
    if mime_type and not style.documents:
        return _skipped(Reason.UNSUPPORTED_TYPE, "documents are off")
    if mime_type and not style.extract:
        return Visit(state=State.DISCOVERED)
    try:
        document = extract(page.body, page.content_type, page.url, settings=style.extraction)
    except NodeError as error:
        if error.reason not in (Reason.UNSUPPORTED_TYPE, Reason.LANGUAGE):
            raise
        return _skipped(error.reason, error.detail)
    return Visit(state=State.CRAWLED, record=record(page.key, style, document), children=())


def _brief(title: str, text: str) -> str | None:
    return f"{title}\n{text}" if len(text) <= _BRIEF else None


def _impostor(page: Page, document: Document, text: str, links: Children, is_stock: bool) -> Visit | None:
    if is_stock and impostors.says_maintenance(f"{document.title}\n{text[: 2 * _BRIEF]}"):
        return Visit.failure(Reason.STAND_IN, "a maintenance notice is the answer to every URL")
    # Many sites answer unknown URLs with their home page, which is no less real for that.
    if page.is_start or page.url == urls.origin(page.url) + "/":
        return None
    if is_stock and page.not_found:
        # This may be the one URL at which the page belongs, so the links that it has everywhere still count.
        fixed = links.only(key for key in links.urls if key in page.not_found.links)
        soft_404 = _skipped(Reason.SOFT_404, "the same page as for a URL that cannot exist", gone=True)
        return soft_404.replace(children=[fixed])
    if impostors.says_not_found(document, text):
        return _skipped(Reason.SOFT_404, "it only says that it was not found", gone=True).replace(children=())
    return None


def _outcome(page: Page, style: Style, document: Document, text: str, links: Links, robots: set[str]) -> Visit:
    if "noindex" in robots:
        return _skipped(Reason.NOINDEX, gone=True)
    if not style.extract:
        return Visit(state=State.DISCOVERED)
    try:
        document = finish(document, style.extraction)
    except NodeError as error:
        return _skipped(error.reason, error.detail)
    canonical = links.canonical if links.canonical != page.key else None
    return Visit(state=State.CRAWLED, record=record(page.key, style, document, canonical, text))


def _skipped(reason: Reason, detail: str = "", *, gone: bool = False) -> Visit:
    detail = detail.encode(errors="replace").decode()  # it may quote a header that is not UTF-8
    return Visit(state=State.SKIPPED, reason=reason, detail=detail, gone=gone)


def record(key: str, style: Style, document: Document, canonical: str | None = None, text: str | None = None) -> Record:
    identity = document_id(style.source, key)
    return pack(document.replace(id=identity, source=style.source, permissions=style.permissions), canonical, text)
