"""A document as rows, one a paragraph, for the sinks that index paragraphs."""

import re
from collections.abc import Iterator
from typing import Any

from asynccrawl.model import Document

DOCUMENT_ID = re.compile("[0-9a-f]{32}")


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
            "metadata": document.metadata,
            "restricted": document.permissions.restricted,
            "permissions": document.permissions,
        }
