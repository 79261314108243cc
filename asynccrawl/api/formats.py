"""A page as one of Firecrawl's documents, in JSON. It is made in a worker, so the event loop only passes it on."""

from collections.abc import Sequence
from typing import Any

import msgspec
from w3lib.encoding import html_encoding, html_to_unicode

from asynccrawl.extraction.html import parse_html
from asynccrawl.extraction.sniffing import HTML
from asynccrawl.sources.website.links import find_links
from asynccrawl.sources.website.site import Site
from asynccrawl.store.records import unpack

_METADATA = {"description": "description", "author": "author", "published": "publishedTime", "modified": "modifiedTime"}


class Wanted(msgspec.Struct, frozen=True, array_like=True):
    formats: Sequence[str]
    warnings: Sequence[str]
    content: str | None
    """The selector that the caller expects to match."""


def write(
    packed: bytes, body: bytes, content_type: str | None, status: int, asked: str | None, wanted: Wanted
) -> bytes:
    """The first four are a `WebPage`. `asked` is the URL that the caller gave, if any."""
    document, formats, warnings = unpack(packed), wanted.formats, list(wanted.warnings)
    url, is_html = document.url or "", document.mime_type == HTML
    fields: dict[str, Any] = {}
    markdown = document.markdown if "markdown" in formats or "html" in formats else ""
    if "markdown" in formats:
        fields["markdown"] = markdown
    if "html" in formats:
        fields["html"] = _html(markdown)
    if "rawHtml" in formats and is_html:
        fields["rawHtml"] = html_to_unicode(content_type, body, url=url)[1]
    elif "rawHtml" in formats:
        warnings.append(f"there is no rawHtml of {document.mime_type}")
    dom = parse_html(body, content_type, url) if is_html and ("links" in formats or wanted.content) else None
    if "links" in formats and dom:
        found = find_links(dom, url, Site("", routes=True), lambda: html_encoding(content_type, body)).urls
        fields["links"] = list(found.values())
    elif "links" in formats:
        spans = (span for paragraph in document.paragraphs for span in paragraph.spans or ())
        fields["links"] = list(dict.fromkeys(span.target for span in spans if span.kind == "link"))
    if wanted.content and not (dom and dom.tree.css_first(wanted.content)):
        warnings.append("includeTags matches nothing, so the page was read as if it were not given")
    metadata = {theirs: document.metadata[ours] for ours, theirs in _METADATA.items() if ours in document.metadata}
    metadata |= {"title": document.title, "sourceURL": asked or url, "url": url, "statusCode": status}
    metadata |= {"contentType": content_type or document.mime_type}
    if document.language:
        metadata["language"] = document.language
    return _encode(fields, metadata, warnings)


def write_error(asked: str, status: int, error: str, wanted: Wanted) -> bytes:
    """Firecrawl reports a site's error status inside a document. This one has no text, so nobody indexes the error."""
    fields = {name: [] if name == "links" else "" for name in wanted.formats}
    metadata = {"sourceURL": asked, "url": asked, "statusCode": status, "error": error}
    return _encode(fields, metadata, [f"the site answered {error}", *wanted.warnings])


def _encode(fields: dict[str, Any], metadata: dict[str, Any], warnings: Sequence[str]) -> bytes:
    return msgspec.json.encode(fields | {"metadata": metadata} | ({"warning": "; ".join(warnings)} if warnings else {}))


def _html(markdown: str) -> str:
    import pyromark

    options = pyromark.Options
    return pyromark.html(
        markdown, options=options.ENABLE_TABLES | options.ENABLE_STRIKETHROUGH | options.ENABLE_TASKLISTS
    )
