"""Parsing a page or a linked file, in a worker. It reports facts, and decides nothing."""

from w3lib.encoding import html_encoding

from asynccrawl.errors import NodeError
from asynccrawl.extraction.formats import read_document, sniff, with_language
from asynccrawl.extraction.html import html_document, parse_html
from asynccrawl.extraction.html.document import outlined_document
from asynccrawl.extraction.sniffing import HTML, file_name
from asynccrawl.extraction.template.trimming import Trim, trim
from asynccrawl.model import Reason
from asynccrawl.net import codings
from asynccrawl.sources.website import soft_errors
from asynccrawl.sources.website.browser import shells
from asynccrawl.sources.website.links import find_links
from asynccrawl.sources.website.parsed import BRIEF, Page, PageOptions, Parsed
from asynccrawl.sources.website.series import series_of
from asynccrawl.store.outcomes import Children, Edge

_A_CAPTION = 150  # characters: a page with more is more than a login form or a redirect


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
        if options.extract:
            record = options.record(page.key, with_language(document, options.extraction), canonical, text, outline)
    except NodeError as refusal:
        error = _described(refusal)
    is_brief, series = len(text) <= BRIEF, series_of(page.key, text, links.urls, lambda: dom.values("src", "img"))
    has_title = not is_brief or bool(dom.elements("title"))
    redirect = links.redirect or (links.forward if len(text) < _A_CAPTION else None)
    is_sign_in = (
        len(text) < _A_CAPTION
        and soft_errors.is_named_sign_in(page.key, document.title)
        and bool(dom.tree.css_first("input[type=password i]"))
    )
    # This takes the tree apart, so nothing may read `dom` after it.
    need = shells.Need.NONE if page.address else shells.need_of(text, page.body, dom.tree)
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
        redirect if redirect and redirect[0] != page.key else None,
        series,
        selectors,
        is_stock=page.stock is not None and page.stock.matches(page.url, f"{document.title}\n{text}"),
        is_shell=need is shells.Need.SHELL,
        has_gap=need is shells.Need.GAP,
        is_blank=bool(page.address) and shells.is_blank(text),
        has_title=has_title,
        says_not_found=is_brief and bool(soft_errors.NOT_FOUND.search(f"{document.title}\n{text}")),
        has_challenge=is_brief and soft_errors.has_challenge_script(page.body, text),
        is_sign_in=is_sign_in,
    )


def _parse_file(page: Page, options: PageOptions, mime_type: str | None) -> Parsed:
    facts = Parsed(mime_type, brief=f"\n{page.body[:BRIEF].decode(errors='replace')}", size=len(page.body))
    if mime_type and not (options.extract and options.extract_files):
        return facts
    # The download's name may have told its type, which its label and URL do not.
    label = f"{mime_type};{(page.content_type or '').partition(';')[2]}" if mime_type else page.content_type
    try:
        document = read_document(page.body, label, page.url, options.extraction)
        if page.name and document.title == file_name(page.url):
            document = document.replace(title="".join(filter(str.isprintable, file_name(page.name)))[:1000])
    except NodeError as error:
        return facts.replace(error=_described(error))
    return facts.replace(record=options.record(page.key, document))


def _described(error: NodeError) -> tuple[Reason, str]:
    return error.reason, error.detail.encode(errors="replace").decode()  # it may quote a header that is not UTF-8
