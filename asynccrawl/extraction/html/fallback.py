"""trafilatura's reading of a page, turned back into HTML so that the same walk gives it structure."""

import warnings
from functools import cache
from html import escape
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from asynccrawl.extraction.html.dom import Dom
from asynccrawl.extraction.html.layout import Layout
from asynccrawl.extraction.html.walk import walk
from asynccrawl.extraction.settings import Extraction

TAGS = {"p": "p", "item": "li", "quote": "blockquote", "table": "table", "row": "tr", "lb": "br", "div": "div"}
TAGS |= {"del": "del"}
STYLES = {"#b": "b", "#i": "i", "#t": "code", "#sup": "sup", "#sub": "sub"}


def trafilatura_content(tree: LexborHTMLParser, base: str | None, settings: Extraction) -> Layout:
    found = _trafilatura().bare_extraction(
        tree.html or "",
        url=base,
        include_comments=False,
        include_links=True,
        include_images=True,
        include_formatting=True,
    )
    body = Dom(LexborHTMLParser(_markup(found.body) if found else "")).tree.body
    return walk([body] if body else [], settings, base, {}, False)


@cache
def _trafilatura() -> Any:
    warnings.filterwarnings("ignore", "SOCKS support", module="urllib3")  # from its downloader, which is not used
    import trafilatura  # a quarter of a second

    return trafilatura


def _markup(element: Any) -> str:
    inner = escape(element.text or "") + "".join(_markup(child) + escape(child.tail or "") for child in element)
    match element.tag:
        case "ref":
            return f'<a href="{escape(element.get("target", ""))}">{inner}</a>'
        case "graphic":
            return f'<img src="{escape(element.get("src", ""))}" alt="{escape(element.get("alt", ""))}">{inner}'
        case "lb":
            return f"<br>{inner}"
        case "head":
            tag = rend if (rend := element.get("rend")) in ("h1", "h2", "h3", "h4", "h5", "h6") else "h2"
        case "hi":
            tag = STYLES.get(element.get("rend"), "span")
        case "list":
            tag = "ol" if element.get("rend") == "ol" else "ul"
        case "cell":
            tag = "th" if element.get("role") == "head" else "td"
        case "code":
            tag = "pre" if "\n" in inner or element.getparent().tag == "body" else "code"
        case other:
            tag = TAGS.get(other, "span")
    return f"<{tag}>{inner}</{tag}>"
