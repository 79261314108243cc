"""The extractors that are compared. Each takes a page in UTF-8 and returns its main text."""

from selectolax.lexbor import LexborHTMLParser

from asynccrawl.extraction.formats import hashed, with_language
from asynccrawl.extraction.html import html_document, parse_html
from asynccrawl.extraction.settings import Extraction
from asynccrawl.model import PUBLIC
from asynccrawl.sources.website.jobs import parse_packed
from asynccrawl.sources.website.links import find_links
from asynccrawl.sources.website.parsed import PageOptions
from asynccrawl.sources.website.site import Site

DEFAULTS = Extraction()
SITE = Site("https://site.test")
URL = "https://site.test/a/b/c/page.html"
OPTIONS = PageOptions("site", SITE, DEFAULTS, PUBLIC, outlines=True)


def bare_parse(html):
    LexborHTMLParser(html)


def asynccrawl(html):
    """All that a crawl takes from a page: its links, and its hashed paragraphs with their spans."""
    dom = parse_html(html, "text/html; charset=utf-8", URL)
    find_links(dom, URL, SITE)
    return hashed(with_language(html_document(dom, URL, DEFAULTS), DEFAULTS)).text


def whole_job(html):
    """All that a worker does: also the template's outline, the checks for traps and shells, and the stored record."""
    return parse_packed("/a/b/c/page.html", URL, html, "text/html; charset=utf-8", options=OPTIONS)


def trafilatura(html):
    from trafilatura import extract

    return extract(html.decode(errors="replace"), include_comments=False) or ""


def resiliparse(html):
    from resiliparse.extract.html2text import extract_plain_text

    return extract_plain_text(html.decode(errors="replace"), main_content=True, alt_texts=False)
