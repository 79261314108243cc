"""Bytes to a tree."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_encoding, html_to_unicode

from asynccrawl.extraction.html.dom import Dom
from asynccrawl.extraction.html.limits import within_limits


def parse_html(data: bytes | str, content_type: str | None, url: str | None) -> Dom:
    """Decode a page as a browser would, and parse it."""
    # The parser reads UTF-8, so a page that is in it already is spared the round trip.
    if isinstance(data, bytes) and html_encoding(content_type, data, url=url) != "utf-8":
        data = html_to_unicode(content_type, data, url=url)[1]
    markup = (data.encode(errors="replace") if isinstance(data, str) else data).removeprefix(b"\xef\xbb\xbf")
    return Dom(LexborHTMLParser(within_limits(markup), options=LexborDocumentOptions.WO_EVENTS))
