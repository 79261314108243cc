"""What workers do with pages. Each job imports the parser itself, so the process that only hands them out need not."""

from typing import Any

import msgspec

from asynccrawl.extraction.sniffing import HTML, TEXT, sniff
from asynccrawl.sources.website.parsed import BRIEF, Glance, Page, PageOptions, Parsed

unpack_parsed = msgspec.msgpack.Decoder(Parsed).decode


def parse_packed(*fields: Any, options: PageOptions) -> bytes:
    """`parse` between plain values. Pickle would look up each class by name, which takes longer than the data."""
    from asynccrawl.sources.website.parse import parse

    return msgspec.msgpack.encode(parse(Page(*fields), options))


def glance(url: str, body: bytes, content_type: str | None, options: PageOptions) -> Glance:
    from asynccrawl.extraction.html import html_document, parse_html
    from asynccrawl.net.response import Response
    from asynccrawl.sources.website.links import find_links
    from asynccrawl.sources.website.login import signs

    if sniff(body, content_type, url) not in (HTML, TEXT):
        return Glance(" " * 2 * BRIEF)
    dom, response = parse_html(body, content_type, url), Response(url, 200, {}, body)
    links = frozenset(find_links(dom, url, options.site).urls)
    document = html_document(dom, url, options.extraction)
    return Glance(
        f"{document.title}\n{document.text}", links, signs.asks_for_password(response), signs.is_form(response)
    )
