"""A document as rows, one a paragraph, for the sinks that index paragraphs."""

from collections.abc import Iterator
from typing import Any

from asynccrawl.extraction.settings import JSON_LD
from asynccrawl.model import Document


def metadata_at(document: Document, position: int) -> dict[str, Any]:
    """The metadata of a paragraph's row. Only the first has the JSON-LD."""
    if not position or JSON_LD not in document.metadata:
        return document.metadata
    return {key: value for key, value in document.metadata.items() if key != JSON_LD}


def rows_of(document: Document) -> Iterator[dict[str, Any]]:
    for position, paragraph in enumerate(document.paragraphs):
        yield {
            "document": document.id,
            "paragraph": paragraph.id,
            "position": position,
            "source": document.source,
            "url": document.url,
            "title": document.title,
            "headings": paragraph.headings,
            "text": paragraph.text,
            "anchor": paragraph.anchor,
            "page": paragraph.page,
            "sheet": paragraph.sheet,
            "start": paragraph.start,
            "mime_type": document.mime_type,
            "language": document.language,
            "metadata": metadata_at(document, position),
            "restricted": document.permissions.restricted,
            "permissions": document.permissions,
        }
