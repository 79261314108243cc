"""Parsing a page or a linked file, in a worker. It reports facts, and decides nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from w3lib.encoding import html_encoding

from asynccrawl.errors import NodeError
from asynccrawl.extraction.formats import extract, finish, sniff
from asynccrawl.extraction.html import html_document, parse_html
from asynccrawl.extraction.html.document import outlined_document
from asynccrawl.extraction.settings import Extraction
from asynccrawl.extraction.sniffing import HTML, TEXT, file_name
from asynccrawl.extraction.template.outline import Outline
from asynccrawl.extraction.template.trimming import Trim, trim
from asynccrawl.model import Document, Permissions, Reason, Value, document_id
from asynccrawl.net import codings
from asynccrawl.net.response import Response
from asynccrawl.sources.website import soft_errors
from asynccrawl.sources.website.browser import shells
from asynccrawl.sources.website.links import find_links
from asynccrawl.sources.website.login import signs
from asynccrawl.sources.website.series import Series, series_of
from asynccrawl.sources.website.site import Site
from asynccrawl.sources.website.soft_errors import StockAnswer
from asynccrawl.store.outcomes import Children, Edge
from asynccrawl.store.records import Record, pack

BRIEF = 500  # characters: no error, notice or challenge says more


@dataclass(frozen=True)
class PageOptions:
    """What is the same for all of a source's pages."""

    source: str
    site: Site
    extraction: Extraction
    permissions: Permissions
    extract: bool = True
    extract_files: bool = True
    selectors: Sequence[str] = ()
    """To look for, because they are not yet known to match anything."""
    outlines: bool = False

    def record(
        self,
        key: str,
        document: Document,
        canonical: str | None = None,
        text: str | None = None,
        outline: Outline | None = None,
    ) -> Record:
        identity = {"id": document_id(self.source, key), "source": self.source, "permissions": self.permissions}
        return pack(document.replace(**identity), canonical, text, outline)


class Page(Value, frozen=True):
    key: str
    url: str
    body: bytes
    content_type: str | None
    stock: StockAnswer | None = None
    address: str | None = None
    """Of a rendered page: the URL that its links are relative to."""
    name: str | None = None
    """Of a download: the file name that the server gives it."""
    shared: Collection[int] = ()
    """This and the next are the site's template: see `Trim`."""
    spared: Collection[int] = ()
    inflate_to: int = 0
    """Of a body that is still gzipped: the most bytes that it may hold."""


class Parsed(Value, frozen=True):
    mime_type: str | None
    record: Record | None = None
    error: tuple[Reason, str] | None = None
    """Why extraction gave no record."""
    title: str = ""
    brief: str = ""
    """Its title and the start of its text."""
    size: int = 0
    """Characters of text."""
    links: Children = Children(Edge.LINK, "page", {})
    recordings: Sequence[Children] = ()
    robots: frozenset[str] = frozenset()
    canonical: str | None = None
    refresh: tuple[str, str] | None = None
    """The key and URL that it sends browsers on to at once."""
    series: Series | None = None
    selectors: Sequence[str] = ()
    is_stock: bool = False
    is_shell: bool = False
    """Scripts have yet to make its content."""
    has_gap: bool = False
    """Scripts may add to its content."""
    is_blank: bool = False
    """Of a rendered page: it has no text but a placeholder."""
    has_title: bool = True
    has_challenge: bool = False
    says_not_found: bool = False


class Glance(Value, frozen=True):
    """What is needed of a page that is only evidence about another: a probe, or the end of a redirect."""

    text: str = ""
    """With its title."""
    links: frozenset[str] = frozenset()
    asks_for_password: bool = False
    is_login_form: bool = False


unpack_parsed = msgspec.msgpack.Decoder(Parsed).decode


def parse_packed(*fields: Any, options: PageOptions) -> bytes:
    """`parse` between plain values. Pickle would look up each class by name, which takes longer than the data."""
    return msgspec.msgpack.encode(parse(Page(*fields), options))


def parse(page: Page, options: PageOptions) -> Parsed:
    if page.inflate_to:
        page = page.replace(body=codings.decode(page.body, "gzip", page.inflate_to))
    if (mime_type := sniff(page.body, page.content_type, page.name or page.url)) != HTML:
        return _parse_file(page, options, mime_type)
    dom = parse_html(page.body, page.content_type, page.url)
    site = options.site.routed if page.address else options.site
    links = find_links(dom, page.address or page.url, site, lambda: html_encoding(page.content_type, page.body))
    links.urls.pop(page.key, None)
    selectors = [each for each in options.selectors if dom.tree.css_first(each)]
    if options.outlines:
        whole, untrimmed = outlined_document(dom, page.url, options.extraction)
        document, outline = trim(whole, untrimmed, Trim(page.shared, page.spared))
    else:
        document = whole = html_document(dom, page.url, options.extraction)
        outline = None
    text, record, error = whole.text, None, None
    canonical = links.canonical if links.canonical != page.key else None
    try:
        record = (
            options.record(page.key, finish(document, options.extraction), canonical, text, outline)
            if options.extract
            else None
        )
    except NodeError as refusal:
        error = _described(refusal)
    is_brief, need = len(text) <= BRIEF, shells.Need.NONE
    if not page.address:
        need = shells.need_of(text, page.body, lambda: parse_html(page.body, page.content_type, page.url).tree)
    return Parsed(
        HTML,
        record,
        error,
        document.title,
        f"{document.title}\n{text[:BRIEF]}",
        len(text),
        Children(Edge.LINK, "page", links.urls, origin=site.origin),
        links.recordings,
        frozenset(links.robots),
        links.canonical,
        links.redirect if links.redirect and links.redirect[0] != page.key else None,
        series_of(page.key, text, links.urls, lambda: dom.values("src", "img")),
        selectors,
        is_stock=page.stock is not None and page.stock.matches(page.url, f"{document.title}\n{text}"),
        is_shell=need is shells.Need.SHELL,
        has_gap=need is shells.Need.GAP,
        is_blank=bool(page.address) and shells.is_blank(text),
        has_title=not is_brief or b"<title" in page.body.lower(),
        says_not_found=is_brief and bool(soft_errors.NOT_FOUND.search(f"{document.title}\n{text}")),
        has_challenge=is_brief and soft_errors.has_challenge_script(page.body, text),
    )


def glance(url: str, body: bytes, content_type: str | None, options: PageOptions) -> Glance:
    if sniff(body, content_type, url) not in (HTML, TEXT):
        return Glance(" " * 2 * BRIEF)
    dom, response = parse_html(body, content_type, url), Response(url, 200, {}, body)
    links = frozenset(find_links(dom, url, options.site).urls)
    document = html_document(dom, url, options.extraction)
    return Glance(
        f"{document.title}\n{document.text}", links, signs.asks_for_password(response), signs.is_form(response)
    )


def _parse_file(page: Page, options: PageOptions, mime_type: str | None) -> Parsed:
    facts = Parsed(mime_type, brief=f"\n{page.body[:BRIEF].decode(errors='replace')}", size=len(page.body))
    if mime_type and not (options.extract and options.extract_files):
        return facts
    # The download's name may have told its type, which its label and URL do not.
    label = f"{mime_type};{(page.content_type or '').partition(';')[2]}" if mime_type else page.content_type
    try:
        document = extract(page.body, label, page.url, settings=options.extraction)
        if page.name and document.title == file_name(page.url):
            document = finish(
                document.replace(title="".join(filter(str.isprintable, file_name(page.name)))[:1000]),
                options.extraction,
            )
    except NodeError as error:
        return facts.replace(error=_described(error))
    return facts.replace(record=options.record(page.key, document))


def _described(error: NodeError) -> tuple[Reason, str]:
    return error.reason, error.detail.encode(errors="replace").decode()  # it may quote a header that is not UTF-8
